//! The `planish` command: parses the command line and turns each outcome into an exit code.

mod commands;
mod compilation;
mod flags;
mod header;
mod outcome;
mod progress;
mod terminal;

use std::process::ExitCode;

use clap::Parser;
use planish_base::Severity;

use crate::commands::{Command, Verdict};

/// Compilers and simulators for SIMD array processors.
#[derive(Parser)]
#[command(name = "planish", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON object instead of the usual result
    #[arg(long, global = true)]
    json: bool,
}

fn main() -> ExitCode {
    let Arguments { command, json } = Arguments::parse();
    match command.run(json) {
        Ok(Verdict::Yes) => ExitCode::SUCCESS,
        Ok(Verdict::No) => ExitCode::from(4),
        Err(fault) => {
            terminal::note(&fault);
            ExitCode::from(if fault.severity() == Severity::Internal { 3 } else { 1 })
        }
    }
}
