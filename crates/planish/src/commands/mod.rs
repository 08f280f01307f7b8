//! The subcommands, by family.

pub mod connex;
pub mod loops;
pub mod simulate;

use planish_base::Diagnostic;

/// How a command that ran to its end came out. Only `check` and `verify` can say no.
pub enum Verdict {
    Yes,
    No,
}

#[derive(clap::Subcommand)]
pub enum Command {
    #[command(flatten)]
    Simulate(simulate::Command),
    #[command(flatten)]
    Connex(connex::Command),
    #[command(flatten)]
    Loops(loops::Command),
}

impl Command {
    pub fn run(self, json: bool) -> Result<Verdict, Diagnostic> {
        match self {
            Self::Simulate(command) => command.run(json),
            Self::Connex(command) => command.run(json),
            Self::Loops(command) => command.run(json),
        }
    }
}
