//! The `planish` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    planish::command_line(std::env::args_os()).into()
}
