//! `planish compile`: a filter in, a verified listing out.

use std::path::PathBuf;

use planish_base::Diagnostic;
use planish_filter::{Dialect, Request, show_error};
use serde_json::{Value, json};

use super::Verdict;
use super::report::Report;
use crate::compilation::Compilation;
use crate::flags::{FilterFlags, SearchFlags};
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
    /// The listing's dialect [default: the file's outputFormat, or scamp5]
    #[arg(long)]
    format: Option<Format>,
    #[command(flatten)]
    filter: FilterFlags,
    #[command(flatten)]
    search: SearchFlags,
}

#[derive(clap::ValueEnum, Clone, Copy)]
enum Emit {
    /// The program
    Listing,
    /// The filter as approximated, in strict JSON
    Filter,
}

#[derive(clap::ValueEnum, Clone, Copy)]
pub enum Format {
    /// For the vendor's SDK
    Scamp5,
    /// For the JSS simulator
    Jss,
}

impl Arguments {
    pub fn run(self, json: bool) -> Result<Verdict, Diagnostic> {
        let request = self.filter.read(self.file.as_deref())?;
        let report = match self.emit {
            Emit::Listing => self.listing(&request)?,
            Emit::Filter => approximated(&request)?,
        };
        report.deliver(self.output.as_deref(), json)
    }

    fn listing(&self, request: &Request) -> Result<Report, Diagnostic> {
        let dialect = match (self.format, &request.settings.dialect) {
            (Some(Format::Scamp5), _) => Dialect::Scamp5,
            (Some(Format::Jss), Dialect::Scamp5) => Dialect::jss(),
            (_, stated) => stated.clone(),
        };
        let compilation = Compilation::new(request, &self.search.options(&request.settings))?;
        compilation.foreign_registers().iter().for_each(terminal::note);
        Ok(Report {
            result: compilation.listing(&dialect),
            summary: compilation.summary(),
            object: compilation.to_json(&dialect),
        })
    }
}

fn approximated(request: &Request) -> Result<Report, Diagnostic> {
    let approximation = request.approximate()?;
    approximation.warnings.iter().for_each(terminal::note);
    let (filter, error) = (approximation.filter, approximation.error);
    let result = filter.to_json();
    let parsed: Value =
        serde_json::from_str(&result).map_err(|cause| Diagnostic::internal(cause.to_string()))?;
    Ok(Report {
        summary: format!(
            "weights in multiples of 1/{}; approximation error {}",
            1 << filter.depth,
            show_error(error)
        ),
        object: json!({"filter": parsed, "error": error, "approximation_depth": filter.depth}),
        result,
    })
}
