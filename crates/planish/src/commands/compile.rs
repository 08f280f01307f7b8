//! `planish compile`: a filter in, a verified listing out.

use std::path::PathBuf;

use planish_base::Diagnostic;
use planish_convolve::{Choice, Options};
use planish_filter::{Request, show_error};
use serde_json::json;

use super::Verdict;
use super::report::Report;
use crate::compilation::{add_filter, approximate};
use crate::flags::{BankFlags, DialectFlag, FilterFlags, FilterSource, SearchFlags};
use crate::outcome::Outcome;
use crate::terminal;

#[derive(clap::Args)]
pub struct Arguments {
    /// One of Cain's filter files, or a matrix as text, CSV or .npy
    #[arg(required_unless_present = "kernel", conflicts_with = "kernel")]
    file: Option<PathBuf>,
    /// Write the result here, not to standard output
    #[arg(short, value_name = "OUT")]
    output: Option<PathBuf>,
    /// What to write
    #[arg(long, value_name = "KIND", default_value = "listing")]
    emit: Emit,
    /// Write all the programs found that trade length against noise, shortest first
    #[arg(long, conflicts_with_all = ["prove", "passes", "spill"])]
    pareto: bool,
    #[command(flatten)]
    dialect: DialectFlag,
    #[command(flatten)]
    filter: FilterFlags,
    #[command(flatten)]
    search: SearchFlags,
    #[command(flatten)]
    bank: BankFlags,
}

#[derive(clap::ValueEnum, Clone, Copy)]
enum Emit {
    /// The program
    Listing,
    /// The filter as approximated, in strict JSON
    Filter,
}

impl Arguments {
    pub fn run(self, json: bool) -> Result<Verdict, Diagnostic> {
        let resolved = |path: &Option<PathBuf>| {
            path.as_ref()?.canonicalize().ok().filter(|path| path.is_file())
        };
        if let Some(file) =
            resolved(&self.file).filter(|file| resolved(&self.output).as_ref() == Some(file))
        {
            let error = Diagnostic::error("the result would replace the filter itself");
            return Err(error.in_file(file.display()).remedy("give -o another name"));
        }
        let request =
            self.filter.read_any(self.file.as_deref().map(FilterSource::File), self.bank.passes)?;
        let (options, dialect) = self
            .dialect
            .with_search(&self.search, &request.settings, self.bank)
            .unwrap_or_else(|conflict| conflict.exit());
        let options = Options { pareto: self.pareto, ..options };
        let report = match self.emit {
            Emit::Listing => {
                let (report, warnings) =
                    Outcome::new(&request, &options, self.bank)?.report(&options, &dialect);
                warnings.iter().for_each(terminal::note);
                report
            }
            Emit::Filter => approximated(&request, &options)?,
        };
        report.deliver(self.output.as_deref(), json)
    }
}

fn approximated(request: &Request, options: &Options) -> Result<Report, Diagnostic> {
    let (Choice { filter, .. }, error) = approximate(request, options)?;
    let mut object = json!({});
    add_filter(&mut object, &filter, &request.settings.mode, error);
    let summary = format!(
        "weights in multiples of 1/{}; approximation error {}",
        1 << filter.depth,
        show_error(error)
    );
    Ok(Report { result: filter.to_json_in(&request.settings.mode), summary, object })
}
