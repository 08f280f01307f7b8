//! The flags of every command that searches for a program.

use std::num::NonZeroUsize;
use std::time::Duration;

use clap::builder::TypedValueParser;
use planish_base::{Budget, Limit};
use planish_convolve::Options;
use planish_filter::{MacroSet, Settings, limits};

use super::non_negative;

const DEFAULT_TIME: Duration = Duration::from_secs(1);

#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Search")]
pub struct SearchFlags {
    /// How long to search [default: the file's searchTime, or 1]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, conflicts_with = "work")]
    time: Option<Duration>,
    /// Search this many states instead; the result then depends on the seed alone
    #[arg(long, value_name = "STATES", value_parser = clap::value_parser!(u64).range(..=1 << 50))]
    work: Option<u64>,
    /// Threads to use [default: the file's workers, or all cores]
    #[arg(long, value_name = "N", value_parser = thread_count())]
    pub threads: Option<NonZeroUsize>,
    /// The seed of every random choice
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// The instructions that the program may use [default: the file's ops, or all]
    #[arg(long, value_name = "SET")]
    ops: Option<Ops>,
}

#[derive(clap::ValueEnum, Clone, Copy, Debug)]
enum Ops {
    /// Moves of one pixel, sums of two, and divq, which leaves its mismatch in
    Basic,
    /// Every linear macro but divq
    All,
}

fn seconds(text: &str) -> Result<Duration, String> {
    match non_negative(text)? {
        seconds if seconds <= limits::SECONDS => Ok(Duration::from_secs_f64(seconds)),
        _ => Err(format!("the limit is {} seconds", limits::SECONDS)),
    }
}

fn thread_count() -> impl TypedValueParser<Value = NonZeroUsize> {
    let count = clap::value_parser!(u16).range(1..=limits::THREADS as i64);
    count.try_map(|count| NonZeroUsize::try_from(usize::from(count)))
}

impl SearchFlags {
    /// The flags, laid over what a filter file says.
    pub fn options(&self, settings: &Settings) -> Options<'static> {
        let time = Limit::Time(self.time.or(settings.time).unwrap_or(DEFAULT_TIME));
        let mut budget =
            Budget { seed: self.seed, ..Budget::new(self.work.map_or(time, Limit::Work)) };
        budget.threads = self.threads.or(settings.threads).unwrap_or(budget.threads);
        let macros = match self.ops {
            Some(Ops::Basic) => MacroSet::Basic,
            Some(Ops::All) => MacroSet::All,
            None => settings.macros,
        };
        Options { macros, objective: settings.objective, budget, guide: None }
    }
}
