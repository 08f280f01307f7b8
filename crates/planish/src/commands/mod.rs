//! The subcommands, by family.

mod bench;
mod compile;
mod completions;
mod connex;
mod example;
mod loops;
mod opencl;
mod optimise;
mod pipeline;
mod report;
mod simulate;
mod vision;

use planish_base::Diagnostic;

pub use self::compile::Arguments as CompileArguments;
pub use self::report::Report;
pub use self::simulate::decimal;

/// How a command that ran to its end came out. Only `check` and `verify` can say no.
pub enum Verdict {
    Yes,
    No,
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// Compile convolution kernels to a short, verified SCAMP-5 program
    Compile(compile::Arguments),
    /// Rewrite a linear SCAMP-5 listing as one that is no worse
    Optimise(optimise::Arguments),
    /// Compile every filter in a folder, and tabulate the results beside a baseline
    Bench(bench::Arguments),
    #[command(flatten)]
    Simulate(simulate::Command),
    #[command(flatten)]
    Pipeline(pipeline::Command),
    #[command(flatten)]
    Vision(vision::Command),
    #[command(flatten)]
    Connex(connex::Command),
    #[command(flatten)]
    OpenCl(opencl::Command),
    #[command(flatten)]
    Loops(loops::Command),
    /// List the example files, or write one out
    Example(example::Arguments),
    /// Write the script that completes this command in a shell
    Completions(completions::Arguments),
}

impl Command {
    pub fn run(self, json: bool) -> Result<Verdict, Diagnostic> {
        match self {
            Self::Compile(arguments) => arguments.run(json),
            Self::Optimise(arguments) => arguments.run(json),
            Self::Bench(arguments) => arguments.run(json),
            Self::Simulate(command) => command.run(json),
            Self::Pipeline(command) => command.run(json),
            Self::Vision(command) => command.run(json),
            Self::Connex(command) => command.run(json),
            Self::OpenCl(command) => command.run(json),
            Self::Loops(command) => command.run(json),
            Self::Example(arguments) => arguments.run(json),
            Self::Completions(arguments) => arguments.run(json),
        }
    }
}
