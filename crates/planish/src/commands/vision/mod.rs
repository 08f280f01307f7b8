//! Vision on the focal plane.

use planish_base::Diagnostic;

use super::Verdict;

#[derive(clap::Subcommand)]
pub enum Command {}

impl Command {
    pub fn run(self, _json: bool) -> Result<Verdict, Diagnostic> {
        match self {}
    }
}
