//! The flags that the loop commands share, and the compiling of a file with them.

use std::path::PathBuf;

use planish_base::{Diagnostic, Source};
use planish_coconut::{
    Accuracy, Engine, GraphProgram, Kernel, MOST_SOURCE_BYTES, Options, Program, Target,
};

use crate::terminal;

#[derive(Clone, Copy, clap::ValueEnum)]
enum TargetName {
    Spu,
    Avx2,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Ulp {
    #[value(name = "1", alias = "1.0")]
    One,
    #[value(name = "3.5")]
    ThreeAndAHalf,
}

#[derive(clap::Args)]
pub struct Machine {
    /// The processor [default: spu, or avx2 where another flag needs that]
    #[arg(long, value_enum, ignore_case = true)]
    target: Option<TargetName>,
    /// The most error of a special function, in units in the last place
    #[arg(long, value_enum, default_value = "3.5")]
    ulp: Ulp,
}

impl Machine {
    pub fn options(&self, needs_avx2: bool) -> Options {
        let accuracy = if self.ulp == Ulp::One { Accuracy::Precise } else { Accuracy::Fast };
        let target = match self.target {
            Some(TargetName::Avx2) => Target::Avx2,
            None if needs_avx2 || accuracy == Accuracy::Precise => Target::Avx2,
            _ => Target::Spu,
        };
        Options { target, accuracy, ..Options::default() }
    }
}

#[derive(clap::Args)]
pub struct Compilation {
    /// A kernel (.loop), or a graph of SPU instructions (.graph)
    pub file: PathBuf,
    #[command(flatten)]
    machine: Machine,
    /// How many simulated SPUs share the loop
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=16))]
    cores: u8,
    /// Do this many iterations of a graph in one body
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=8))]
    unroll: u32,
    /// Give one of the kernel's constants another value
    #[arg(long = "const", value_name = "NAME=NUMBER", value_parser = constant)]
    constants: Vec<(String, f64)>,
}

pub enum Compiled {
    Kernel(Box<Kernel>, Program),
    Graph(Box<GraphProgram>),
}

impl Compilation {
    pub fn compile(&self, needs_avx2: bool) -> Result<Compiled, Diagnostic> {
        let source = Source::read(&self.file, MOST_SOURCE_BYTES)?;
        let (cores, constants) = (usize::from(self.cores), self.constants.clone());
        let options = Options { cores, constants, ..self.machine.options(needs_avx2) };
        let misused = |message: &str, remedy: &str| {
            Err(Diagnostic::error(message).in_file(source.name()).remedy(remedy))
        };
        if let Some(graph) = GraphProgram::compile(&source, self.unroll) {
            if options.target != Target::Spu || cores > 1 || !options.constants.is_empty() {
                return misused(
                    "a graph is code for one SPU",
                    "remove the flags for kernels and for AVX2",
                );
            }
            return graph.map(|graph| Compiled::Graph(Box::new(graph)));
        }
        if self.unroll > 1 {
            return misused(
                "the compiler chooses how far a kernel is unrolled",
                "keep `--unroll` for graphs",
            );
        }
        let kernel = planish_coconut::check(&source, &options)?;
        let program =
            Program::compile(&kernel, &options).map_err(|fault| fault.in_file(source.name()))?;
        Ok(Compiled::Kernel(Box::new(kernel), program))
    }
}

pub fn assignment(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').ok_or("expected a name, `=` and a value")?;
    Ok((name.trim().to_owned(), value.trim().to_owned()))
}

fn constant(text: &str) -> Result<(String, f64), String> {
    let (name, value) = assignment(text)?;
    let number = value.parse().ok().filter(|number: &f64| number.is_finite());
    Ok((name, number.ok_or("expected a number after `=`")?))
}

/// What runs AVX2 code here, with a warning if that cannot be the processor.
pub fn engine(program: &Program, interpret: bool) -> Engine {
    if matches!(program, Program::Avx2(_)) && Engine::detect() == Engine::Interpreter {
        let warning =
            Diagnostic::warning("this processor lacks AVX2 or FMA, so the code is interpreted");
        terminal::note(
            warning.remedy("the results are the same, but for speed use a processor that has both"),
        );
    }
    if interpret { Engine::Interpreter } else { Engine::detect() }
}
