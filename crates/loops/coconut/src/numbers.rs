//! Reads an array from text: numbers in row order, between spaces, commas or semicolons.
//!
//! A missing cell or a decimal comma would shift every later number, so each is an error at its
//! line, whatever the count comes to.

use planish_base::{Diagnostic, Source, Span};

use crate::kernel::{Array, Element};

/// What statistics programs and spreadsheets write for a cell without a value.
const MISSING: [&str; 7] = ["NA", "N/A", "N.A.", "null", "none", "nil", "missing"];
/// These start like a comment.
const SPREADSHEET_ERRORS: [&str; 7] =
    ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"];

enum Fault<'a> {
    EmptyCell,
    Missing(&'a str),
    DecimalComma(&'a str),
    NotANumber(&'a str),
    Overflow(&'a str),
}

/// What the lines so far show of the file's form. It settles what one line leaves open.
#[derive(Default)]
struct Layout {
    /// The most numbers on a line.
    widest: usize,
    /// The shortest line with a separator at its edge, which is an empty cell if others are longer.
    open_ended: Option<(usize, Span)>,
    /// The first line like `1,5`, which is one number or two.
    lone_pair: Option<Span>,
    has_single_numbers: bool,
    has_separating_commas: bool,
}

impl Layout {
    fn note(&mut self, code: &str, count: usize, span: Span) {
        self.widest = self.widest.max(count);
        let is_open =
            code.trim_end().ends_with([',', ';']) || code.starts_with('\t') || code.ends_with('\t');
        if is_open && self.open_ended.is_none_or(|(least, _)| count < least) {
            self.open_ended = Some((count, span));
        }
        self.has_single_numbers |= count == 1;
        if may_be_decimal(code.trim()) {
            self.lone_pair.get_or_insert(span);
        } else {
            self.has_separating_commas |= code.contains(',');
        }
    }

    fn fault<'a>(&self, source: &'a Source, array: &Array) -> Option<(Fault<'a>, Span)> {
        if let Some((_, span)) = self.open_ended.filter(|&(count, _)| count < self.widest) {
            return Some((Fault::EmptyCell, span));
        }
        let takes_pairs = array.element == Element::Complex || array.shape.last() == Some(&2);
        let are_columns = self.has_separating_commas || takes_pairs && !self.has_single_numbers;
        let span = self.lone_pair.filter(|_| !are_columns)?;
        let pair = without_comment(&source.text()[span.start..span.end]).trim();
        Some((Fault::DecimalComma(pair), span))
    }
}

impl Array {
    /// The words that a text gives. Comments, and headings before the numbers, are skipped.
    pub fn read(&self, source: &Source) -> Result<Vec<u32>, Diagnostic> {
        let (mut words, mut layout, mut next_line) = (Vec::new(), Layout::default(), 0);
        let mut last_counted = None;
        for line in source.text().split_inclusive('\n') {
            let span = Span::new(next_line, next_line + line.trim_end().len());
            next_line += line.len();
            let line = line.replace('\u{2212}', "-");
            let code = without_comment(&line);
            if code.trim().is_empty() || words.is_empty() && is_heading(code) {
                continue;
            }
            let before = words.len();
            read_line(code, self.element, &mut words)
                .map_err(|fault| self.explain(&fault).at(source, span))?;
            layout.note(code, words.len() - before, span);
            if before <= self.words() {
                last_counted = Some(span);
            }
        }
        if let Some((fault, span)) = layout.fault(source, self) {
            return Err(self.explain(&fault).at(source, span));
        }
        if words.len() == self.words() {
            return Ok(words);
        }
        let message =
            format!("`{}` takes {} numbers, not {}", self.name, self.words(), words.len());
        let fault =
            Diagnostic::error(message).remedy("give that many, or change the size with `--const`");
        Err(match last_counted {
            Some(span) => fault.at(source, span),
            None => fault.in_file(source.name()),
        })
    }

    fn explain(&self, fault: &Fault) -> Diagnostic {
        let (message, remedy) = match fault {
            Fault::EmptyCell => (
                "this line has an empty cell".to_owned(),
                "write a number in it, or remove the extra separator",
            ),
            Fault::Missing(cell) => {
                (format!("`{cell}` marks a missing value"), "write a number in its place")
            }
            Fault::DecimalComma(cell) => (
                format!("`{cell:.40}` may have a decimal comma"),
                "write decimals with a point; if these are two numbers, put a space after the comma",
            ),
            Fault::NotANumber(cell) => (
                format!("`{cell:.40}` is not a number of type {}", self.element.name()),
                "write plain numbers, with a point for decimals",
            ),
            Fault::Overflow(cell) => (
                format!("`{cell:.40}` is too large for f32"),
                "scale the data to sizes of at most 3.4e38",
            ),
        };
        Diagnostic::error(message).remedy(remedy)
    }
}

fn without_comment(line: &str) -> &str {
    let starts_comment =
        |&at: &usize| !SPREADSHEET_ERRORS.iter().any(|error| line[at..].starts_with(error));
    match line.match_indices('#').map(|(at, _)| at).find(starts_comment) {
        Some(at) => line[..at].trim_end(),
        None => line.trim_end_matches(['\r', '\n']),
    }
}

fn fields(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c: char| c.is_whitespace() || ",;\"".contains(c)).filter(|field| !field.is_empty())
}

fn is_missing(field: &str) -> bool {
    MISSING.iter().chain(&SPREADSHEET_ERRORS).any(|mark| mark.eq_ignore_ascii_case(field))
}

/// `Na,K` is a heading, but `NA,1` is data.
fn is_heading(code: &str) -> bool {
    let is_number = |field: &str| field.parse::<f64>().is_ok();
    let is_word = |field: &str| field.starts_with(char::is_alphabetic) && !is_number(field);
    fields(code).next().is_some_and(is_word)
        && fields(code).any(|field| is_word(field) && !is_missing(field))
}

/// Whether this is a number like `-1,5` or `1,5e3`.
fn may_be_decimal(text: &str) -> bool {
    let are_digits = |part: &str| !part.is_empty() && part.bytes().all(|b| b.is_ascii_digit());
    text.split_once(',').is_some_and(|(whole, rest)| {
        let fraction = rest.split(['e', 'E']).next().unwrap_or(rest);
        are_digits(whole.trim_start_matches(['-', '+']))
            && are_digits(fraction)
            && rest.parse::<f64>().is_ok()
    })
}

/// Separators at the end of the line, and tabs at its start, are left to the [`Layout`].
fn has_empty_cell(code: &str) -> bool {
    let code = code.trim();
    let cells = code.strip_suffix([',', ';']).unwrap_or(code);
    let separators: &[char] = if code.contains([',', ';']) { &[',', ';'] } else { &['\t'] };
    cells.split(separators).any(|cell| fields(cell).next().is_none())
}

fn read_line<'a>(code: &'a str, element: Element, words: &mut Vec<u32>) -> Result<(), Fault<'a>> {
    if has_empty_cell(code) {
        return Err(Fault::EmptyCell);
    }
    let mut cells = code.split(|c: char| c.is_whitespace() || ";\"".contains(c));
    if let Some(cell) = cells.find(|&cell| may_be_decimal(cell) && cell != code.trim()) {
        return Err(Fault::DecimalComma(cell));
    }
    for field in fields(code) {
        words.push(read_number(field, element)?);
    }
    Ok(())
}

fn read_number(field: &str, element: Element) -> Result<u32, Fault<'_>> {
    let Ok(number) = field.parse::<f64>() else {
        return Err(if is_missing(field) {
            Fault::Missing(field)
        } else {
            Fault::NotANumber(field)
        });
    };
    if !element.is_float() && number != f64::from(number as i32) {
        return Err(Fault::NotANumber(field));
    }
    // `inf` has no digit, and is meant.
    if (number as f32).is_infinite() && field.contains(|c: char| c.is_ascii_digit()) {
        return Err(Fault::Overflow(field));
    }
    Ok(element.encode(number))
}
