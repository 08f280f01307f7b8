//! Measures the search on seeded random filters, and prints one CSV row for each result.
//! benchmarks/scamp/plot_experiments.py draws them.
//!
//!     cargo run --release -p planish-convolve --example experiments -- traversals size sparsity count

use std::num::NonZeroUsize;
use std::time::Duration;

use clap::{Parser, ValueEnum};
use planish_base::{Budget, Diagnostic, Limit};
use planish_convolve::train::random::{Kind, Recipe, any_filter};
use planish_convolve::traversals::Traversal;
use planish_convolve::{Guide, Options, compile};
use planish_filter::Filter;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

/// Not one that training has used.
const SEED: u64 = 20_000;
const CHECKPOINTS: [u64; 5] = [30, 100, 300, 1000, 3000];
const SWEEP_STATES: u64 = 4000;
/// Cain's random filter: a 3x3 kernel of eighths from 0 to 1.
const USUAL: Recipe = Recipe {
    kind: Kind::Positive,
    side: 3,
    depth: 3,
    sparsity: 0.0,
    outputs: 1,
    inputs: 1,
    registers: 6,
};

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Experiment {
    /// Length against states expanded, for each way to walk the graph
    Traversals,
    /// Length against the kernel's side
    Size,
    /// Length against the share of zeros in a 5x5 kernel
    Sparsity,
    /// Length against the number of kernels, compiled together and apart
    Count,
    /// The trained guide against the linear one, at equal time
    Guidance,
}

#[derive(Parser)]
struct Arguments {
    #[arg(required = true)]
    experiments: Vec<Experiment>,
    /// Filters for each point
    #[arg(long, default_value_t = 10)]
    samples: usize,
}

fn main() -> Result<(), Diagnostic> {
    let Arguments { experiments, samples } = Arguments::parse();
    println!("experiment,series,x,macros");
    for experiment in experiments {
        let mut lab = Lab { experiment, random: ChaCha8Rng::seed_from_u64(SEED) };
        for _ in 0..samples {
            match experiment {
                Experiment::Traversals => lab.traversals()?,
                Experiment::Size => lab.size()?,
                Experiment::Sparsity => lab.sparsity()?,
                Experiment::Count => lab.count()?,
                Experiment::Guidance => lab.guidance()?,
            }
        }
    }
    Ok(())
}

struct Lab {
    experiment: Experiment,
    random: ChaCha8Rng,
}

/// The length that the search reaches, and that of the tap-by-tap program.
fn lengths(
    filter: &Filter,
    limit: Limit,
    guide: Option<&Guide>,
) -> Result<(usize, usize), Diagnostic> {
    let options = Options {
        guide,
        ..Options::new(Budget { threads: NonZeroUsize::MIN, ..Budget::new(limit) })
    };
    let compiled = compile(&filter.clone().into(), &options, &|_| ())?;
    Ok((compiled.best.listing.instructions.len(), compiled.direct_macros.unwrap_or(0)))
}

impl Lab {
    fn row(&self, series: &str, x: impl std::fmt::Display, macros: usize) {
        println!("{:?},{series},{x},{macros}", self.experiment);
    }

    fn traversals(&mut self) -> Result<(), Diagnostic> {
        let filter = Recipe { outputs: 2, ..USUAL }.filter(&mut self.random);
        for states in CHECKPOINTS {
            self.row("Planish", states, lengths(&filter, Limit::Work(states), None)?.0);
        }
        for traversal in Traversal::ALL {
            let lengths = traversal.lengths(&filter, CHECKPOINTS[CHECKPOINTS.len() - 1] as usize);
            CHECKPOINTS
                .iter()
                .for_each(|&at| self.row(&format!("{traversal:?}"), at, lengths[at as usize - 1]));
        }
        Ok(())
    }

    fn beside_direct(&mut self, recipe: Recipe, x: f64) -> Result<(), Diagnostic> {
        let (searched, direct) =
            lengths(&recipe.filter(&mut self.random), Limit::Work(SWEEP_STATES), None)?;
        self.row("Planish", x, searched);
        self.row("tap by tap", x, direct);
        Ok(())
    }

    fn size(&mut self) -> Result<(), Diagnostic> {
        (1..=6).try_for_each(|side| self.beside_direct(Recipe { side, ..USUAL }, side as f64))
    }

    fn sparsity(&mut self) -> Result<(), Diagnostic> {
        [0.0, 0.2, 0.4, 0.6, 0.8].into_iter().try_for_each(|sparsity| {
            self.beside_direct(Recipe { side: 5, sparsity, ..USUAL }, sparsity)
        })
    }

    fn count(&mut self) -> Result<(), Diagnostic> {
        let [few, many] = [6, 24].map(|registers| {
            Recipe { outputs: 4, registers, ..USUAL }.filter(&mut self.random.clone())
        });
        let (alone, mut apart) = (Recipe { outputs: 4, ..USUAL }.filter(&mut self.random), 0);
        let length = |filter: Filter| Ok(lengths(&filter, Limit::Work(SWEEP_STATES), None)?.0);
        for count in 1..=4 {
            apart += length(Filter {
                outputs: alone.outputs[count - 1..count].to_vec(),
                ..alone.clone()
            })?;
            self.row("apart", count, apart);
            for (series, filter) in [("together in 6 registers", &few), ("together in 24", &many)] {
                self.row(
                    series,
                    count,
                    length(Filter { outputs: filter.outputs[..count].to_vec(), ..filter.clone() })?,
                );
            }
        }
        Ok(())
    }

    fn guidance(&mut self) -> Result<(), Diagnostic> {
        let (filter, seconds) = (any_filter(&mut self.random), 0.25);
        for (series, guide) in [("trained", None), ("linear", Some(&Guide::linear()))] {
            self.row(
                series,
                seconds,
                lengths(&filter, Limit::Time(Duration::from_secs_f64(seconds)), guide)?.0,
            );
        }
        Ok(())
    }
}
