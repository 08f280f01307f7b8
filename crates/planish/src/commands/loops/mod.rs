//! The commands that build, run and verify loop kernels.

mod build;
mod function;
mod numbers;
mod options;
mod run;
mod summary;
mod verify;

use planish_base::Diagnostic;

use super::Verdict;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Compile typed loop kernels and special functions for the Cell SPU or AVX2
    #[command(subcommand)]
    Loop(Action),
}

#[derive(clap::Subcommand)]
pub enum Action {
    /// Compile a kernel, or schedule a graph of SPU instructions
    Build(build::Arguments),
    /// Run a kernel or a graph, on simulated SPUs or natively
    Run(run::Arguments),
    /// Generate a special function, and measure its error
    Function(function::Arguments),
    /// Prove that a plan's result does not depend on timing, or show why it does
    Verify(verify::Arguments),
}

impl Command {
    pub fn run(self, json: bool) -> Result<Verdict, Diagnostic> {
        let Self::Loop(action) = self;
        match action {
            Action::Build(arguments) => arguments.run(json)?,
            Action::Run(arguments) => arguments.run(json)?,
            Action::Function(arguments) => arguments.run(json)?,
            Action::Verify(arguments) => return arguments.run(json),
        }
        Ok(Verdict::Yes)
    }
}
