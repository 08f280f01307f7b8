//! Other compilers' figures: a CSV file with a `kernel` column, and maybe a `set` column.

use std::path::Path;

use planish_base::{Diagnostic, Source, Span};
use planish_filter::{limits, parse_number};

const KERNEL: &str = "kernel";
const SET: &str = "set";

#[derive(Default)]
pub struct Baseline {
    /// The names of the columns of figures.
    pub columns: Vec<String>,
    entries: Vec<Entry>,
}

struct Entry {
    set: Option<String>,
    kernel: String,
    figures: Vec<Option<f64>>,
}

impl Baseline {
    pub fn read(path: &Path) -> Result<Self, Diagnostic> {
        let source = Source::read(path, limits::FILE_BYTES)?;
        let mut tables = [b',', b';', b'\t', b'|']
            .into_iter()
            .filter_map(|delimiter| from_header(&source, delimiter));
        let (header, records) = tables.next().ok_or_else(|| {
            Diagnostic::error(format!("the baseline has no `{KERNEL}` column"))
                .in_file(source.name())
                .remedy("start it with a header such as kernel,macros,cycles")
        })?;
        let column = |name: &str| header.iter().position(|own| own.eq_ignore_ascii_case(name));
        let (set, kernel) = (column(SET), column(KERNEL));
        let is_figure = |&index: &usize| {
            Some(index) != set && Some(index) != kernel && !header[index].is_empty()
        };
        let figures: Vec<_> = (0..header.len()).filter(is_figure).collect();
        let mut entries = Vec::new();
        for record in records {
            let start = record.position().map_or(0, |position| position.byte() as usize);
            let cell = |index: Option<usize>| Some(record.get(index?)?.to_owned());
            let figure = |&index: &usize| figure(record.get(index).unwrap_or_default());
            let figures = figures.iter().map(figure).collect::<Result<_, _>>();
            let figures =
                figures.map_err(|fault| fault.at(&source, Span::new(start, usize::MAX)))?;
            entries.push(Entry {
                set: cell(set),
                kernel: cell(kernel).unwrap_or_default(),
                figures,
            });
        }
        Ok(Self {
            columns: figures.iter().map(|&index| header[index].to_owned()).collect(),
            entries,
        })
    }

    /// One for each column. Where several sets have the kernel, `set` decides.
    pub fn figures(&self, set: &str, kernel: &str) -> Vec<Option<f64>> {
        let named = self.entries.iter().filter(|entry| entry.kernel == kernel);
        let best = named.min_by_key(|entry| entry.set.as_deref() != Some(set));
        best.map_or_else(|| vec![None; self.columns.len()], |entry| entry.figures.clone())
    }
}

/// The first record that has a `kernel` cell, and those after it.
fn from_header(
    source: &Source,
    delimiter: u8,
) -> Option<(csv::StringRecord, Vec<csv::StringRecord>)> {
    let mut builder = csv::ReaderBuilder::new();
    builder
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .comment(Some(b'#'))
        .trim(csv::Trim::All);
    let mut records = builder.from_reader(source.text().as_bytes()).into_records().flatten();
    let header =
        records.find(|record| record.iter().any(|cell| cell.eq_ignore_ascii_case(KERNEL)))?;
    Some((header, records.collect()))
}

fn figure(cell: &str) -> Result<Option<f64>, Diagnostic> {
    let is_missing =
        ["", "-", "na", "n/a", "#n/a", "nan", "null"].contains(&cell.to_lowercase().as_str());
    if is_missing { Ok(None) } else { parse_number(cell).map(Some) }
}
