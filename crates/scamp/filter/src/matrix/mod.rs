//! Bare matrices: tables, bracketed text and NumPy files.
//!
//! Every form comes down to an [`Array`]. With two axes that is one kernel, with three it is one
//! for each output, and with four it is outputs by inputs by rows by columns, as in PyTorch.

mod brackets;
mod cells;
mod factors;
mod npy;
mod table;

use planish_base::{Diagnostic, Source, Span};

use crate::request::{Draft, Weight, check_size};
use crate::{Tap, limits};

/// Numbers with their last axis running fastest.
#[derive(Debug, Default)]
struct Array {
    shape: Vec<usize>,
    values: Vec<(f64, Option<Span>)>,
}

pub(crate) fn read_npy(bytes: &[u8]) -> Result<Draft, Diagnostic> {
    let mut draft = Draft::default();
    npy::read(bytes)?.add_to(&mut draft)?;
    Ok(draft)
}

pub(crate) fn read_text(source: &Source) -> Result<Draft, Diagnostic> {
    let mut draft = Draft::default();
    let array = match brackets::start(source.text()) {
        Some(start) => brackets::read(source, Span::new(start, source.text().len()))?,
        None => table::read(source, &mut draft.warnings)?,
    };
    array.add_to(&mut draft).map_err(|fault| fault.in_file(source.name()))?;
    Ok(draft)
}

/// Reads one matrix from each line of `source`.
pub(crate) fn read_typed(source: &Source) -> Result<Draft, Diagnostic> {
    let mut draft = Draft { name: Some("kernel".to_owned()), ..Draft::default() };
    for line in cells::split(source.text(), Span::new(0, source.text().len()), |c| c == '\n') {
        let skipped = brackets::start(&source.text()[line.start..line.end]).unwrap_or(0);
        let array = brackets::read(source, Span::new(line.start + skipped, line.end))?;
        array.add_to(&mut draft).map_err(|fault| fault.at(source, line))?;
    }
    Ok(draft)
}

impl Array {
    fn add_to(self, draft: &mut Draft) -> Result<(), Diagnostic> {
        let (outputs, channels, rows, columns) = axes(&self.shape)?;
        draft.channels = draft.channels.max(channels);
        for kernel in self.values.chunks(self.values.len() / outputs) {
            let weights = kernel.iter().enumerate().map(|(index, &(value, span))| {
                let cell = (index / columns % rows, index % columns);
                let tap = Tap::of_cell(index / (rows * columns), cell, (rows, columns));
                Weight { tap, value, span }
            });
            draft.kernels.push(weights.collect());
        }
        Ok(())
    }
}

/// The outputs, input channels, rows and columns of an array of this shape.
fn axes(shape: &[usize]) -> Result<(usize, usize, usize, usize), Diagnostic> {
    let layouts =
        "give rows x columns, outputs x rows x columns, or outputs x inputs x rows x columns";
    let (outputs, channels, rows, columns) = match *shape {
        [columns] => (1, 1, 1, columns),
        [rows, columns] => (1, 1, rows, columns),
        [outputs, rows, columns] => (outputs, 1, rows, columns),
        [outputs, channels, rows, columns] => (outputs, channels, rows, columns),
        _ => {
            let message = format!("the array has {} axes", shape.len());
            return Err(Diagnostic::error(message).remedy(layouts));
        }
    };
    check_size(rows, columns)?;
    if [outputs, channels].iter().any(|count| !(1..=limits::REGISTERS).contains(count)) {
        return Err(Diagnostic::error(format!(
            "there are {outputs} outputs and {channels} inputs"
        ))
        .remedy(format!("{layouts}, with 1 to {} outputs and inputs", limits::REGISTERS)));
    }
    Ok((outputs, channels, rows, columns))
}
