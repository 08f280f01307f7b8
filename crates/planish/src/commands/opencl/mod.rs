//! The commands round the OpenCL driver.

mod compile;
mod install;

use planish_base::Diagnostic;

use super::Verdict;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Install the OpenCL driver for the Connex-S array, and see what it makes of kernels
    #[command(subcommand)]
    Opencl(Action),
}

#[derive(clap::Subcommand)]
pub enum Action {
    /// Write the .icd file by which OpenCL programs find the driver
    Install(install::Install),
    /// Check a file of OpenCL C, and print the code of its kernels
    Cc(compile::Compile),
}

impl Command {
    pub fn run(self, json: bool) -> Result<Verdict, Diagnostic> {
        let Self::Opencl(action) = self;
        match action {
            Action::Install(command) => command.run(json),
            Action::Cc(command) => command.run(json),
        }
        .map(|()| Verdict::Yes)
    }
}
