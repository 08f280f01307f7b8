//! The commands that assemble, compile and run Connex-S programs.

mod assemble;
mod compile;
pub(super) mod flags;
mod run;
mod sparse;
mod stream;

use planish_base::Diagnostic;

use super::Verdict;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Assemble, compile and run programs for the Connex-S array
    #[command(subcommand)]
    Connex(Action),
}

#[derive(clap::Subcommand)]
pub enum Action {
    /// Turn assembly into the 32-bit words that the array takes
    Asm(assemble::Assemble),
    /// Turn 32-bit words into assembly
    Disasm(assemble::Disassemble),
    /// Compile the loops of a C program
    Cc(compile::Compile),
    /// Run a C program, assembly or binary words on the simulator
    Run(run::Run),
    /// Invert a map of pixels, and write C that walks only an image's stored pixels
    Sparse(sparse::Sparse),
}

impl Command {
    pub fn run(self, json: bool) -> Result<Verdict, Diagnostic> {
        let Self::Connex(action) = self;
        match action {
            Action::Asm(command) => command.run(json),
            Action::Disasm(command) => command.run(json),
            Action::Cc(command) => command.run(json),
            Action::Run(command) => command.run(json),
            Action::Sparse(command) => command.run(json),
        }
        .map(|()| Verdict::Yes)
    }
}
