//! Whole programs for SCAMP-5.

pub(super) mod build;
mod cost;
mod net;
mod net_report;

use planish_base::Diagnostic;

use super::Verdict;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Compile a pipeline to a complete C++ program for the SCAMP-5 SDK
    Build(Box<build::Arguments>),
    /// Compile a neural network in an ONNX file for SCAMP-5, and measure its accuracy
    Net(Box<net::Arguments>),
}

impl Command {
    pub fn run(self, json: bool) -> Result<Verdict, Diagnostic> {
        match self {
            Self::Build(arguments) => arguments.run(json),
            Self::Net(arguments) => arguments.run(json),
        }
        .map(|()| Verdict::Yes)
    }
}
