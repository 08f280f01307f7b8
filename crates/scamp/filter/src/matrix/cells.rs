//! Cuts text into cells, and reads a cell as a number with either decimal mark.

use planish_base::{Diagnostic, Source, Span};

use crate::number::spelt_number;
use crate::parse_number;

/// Space, quotes and the invisible marks that come with pasted text.
fn is_padding(c: char) -> bool {
    c.is_whitespace() || "\"'\u{200b}\u{200e}\u{200f}\u{feff}".contains(c)
}

pub fn slice(text: &str, span: Span) -> &str {
    &text[span.start..span.end]
}

/// The pieces of `span` between separators that are outside double quotes, empty ones too.
pub fn split(text: &str, span: Span, is_separator: impl Fn(char) -> bool) -> Vec<Span> {
    let (mut pieces, mut start, mut quoted) = (Vec::new(), span.start, false);
    for (offset, c) in slice(text, span).char_indices() {
        quoted = (quoted != (c == '"')) && c != '\n';
        if !quoted && is_separator(c) {
            pieces.push(Span::new(start, span.start + offset));
            start = span.start + offset + c.len_utf8();
        }
    }
    pieces.push(Span::new(start, span.end));
    pieces
}

pub fn trim(text: &str, span: Span) -> Span {
    let tail = slice(text, span).trim_start_matches(is_padding);
    let start = span.end - tail.len();
    Span::new(start, start + tail.trim_end_matches(is_padding).len())
}

/// The pieces of `span` between runs of spaces.
pub fn words(text: &str, span: Span) -> Vec<Span> {
    let pieces = split(text, span, char::is_whitespace).into_iter().map(|word| trim(text, word));
    pieces.filter(|word| word.start < word.end).collect()
}

/// Whether spaces part the cells of `row`, so that its commas can only be decimal marks.
pub fn is_spaced(text: &str, row: Span) -> bool {
    let words = words(text, row);
    let whole = |word: &Span| is_number(slice(text, *word)) && !slice(text, *word).ends_with(',');
    words.len() > 1 && words[1..].iter().all(whole) && !slice(text, words[0]).ends_with(',')
}

/// A cell as `parse_number` takes it: with a decimal point, and a minus for an accountant's
/// parentheses.
fn respelt(cell: &str) -> String {
    let pointed = if cell.starts_with(',') { cell.to_owned() } else { cell.replace(',', ".") };
    match pointed.strip_prefix('(').and_then(|inner| inner.strip_suffix(')')) {
        Some(magnitude) => format!("-{magnitude}"),
        None => pointed,
    }
}

/// Whether `cell` is spelt as a number, finite or not.
pub fn is_number(cell: &str) -> bool {
    spelt_number(&respelt(cell)).is_some()
}

/// Reads `cells`. A comma is a decimal mark, unless it could be a thousands separator in every
/// cell that has one and `comma_is_decimal` does not settle it.
pub fn numbers(
    source: &Source,
    cells: &[Span],
    comma_is_decimal: bool,
) -> Result<Vec<(f64, Option<Span>)>, Diagnostic> {
    let text = |cell: Span| slice(source.text(), cell);
    let mut with_commas = cells.iter().copied().filter(|&cell| text(cell).contains(','));
    if let Some(first) = with_commas.clone().next()
        && !comma_is_decimal
        && with_commas.all(|cell| could_be_thousands(text(cell)))
    {
        return Err(Diagnostic::error("this comma may be a decimal mark or a thousands separator")
            .at(source, first)
            .remedy("write decimals with a point, and thousands with no separator"));
    }
    let number = |&cell: &Span| match text(cell) {
        "" => Err(Diagnostic::error("this cell is empty").remedy("write 0 where there is no tap")),
        written if is_number(written) => parse_number(&respelt(written)),
        written => parse_number(written),
    };
    let placed = |cell| number(cell).map_err(|fault| fault.at(source, *cell));
    cells.iter().map(|cell| Ok((placed(cell)?, Some(*cell)))).collect()
}

fn could_be_thousands(cell: &str) -> bool {
    let digits = cell.trim_start_matches(|c: char| !c.is_ascii_digit());
    digits
        .split_once(',')
        .is_some_and(|(high, low)| !high.starts_with('0') && high.len() <= 3 && low.len() == 3)
}

/// `line` up to a comment, which `#`, `%` or `//` opens at its start or after a space or comma.
pub fn before_comment(line: &str) -> &str {
    let opens = |&(offset, _): &(usize, char)| {
        let (before, after) = line.split_at(offset);
        let parted = before.chars().next_back().is_none_or(|c| " \t,;]".contains(c));
        let is_mark = ["#", "%", "//"].iter().any(|mark| after.starts_with(mark));
        // A spreadsheet's `#N/A` is a cell, and `25 %` is no comment either.
        let is_cell = ["#N/A", "#DIV", "#REF", "#VALUE", "#NUM", "#NAME"];
        let is_percent =
            after.starts_with('%') && before.trim_end().ends_with(|c: char| c.is_ascii_digit());
        parted && is_mark && !is_percent && !is_cell.iter().any(|cell| after.starts_with(cell))
    };
    line.char_indices().find(opens).map_or(line, |(offset, _)| &line[..offset])
}
