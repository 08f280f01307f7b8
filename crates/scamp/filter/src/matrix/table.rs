//! A matrix with a row on each line: CSV with any usual separator, spaced text, or what MATLAB
//! prints. Titles, headers, row labels and empty margins around it are passed over.

use planish_base::{Diagnostic, Source, Span};

use super::cells::{self, is_number, slice};
use super::{Array, brackets};
use crate::request::{check_size, ragged_row};
use crate::{limits, parse_number};

/// Filled lines past which a file cannot be one kernel, even printed in blocks of columns.
const MOST_LINES: usize = limits::SIDE * limits::SIDE;

struct Row {
    line: Span,
    cells: Vec<Span>,
}

pub fn read(source: &Source, warnings: &mut Vec<Diagnostic>) -> Result<Array, Diagnostic> {
    let text = source.text();
    let lines = filled_lines(source)?;
    if let [line] = lines[..]
        && is_typed(text, line)
    {
        return brackets::read(source, line);
    }
    let separator = separator(text, &lines);
    let mut rows: Vec<_> = lines.iter().map(|&line| Row::new(text, line, separator)).collect();
    rows.retain(|row| row.filled().next().is_some());
    let scale = take_matlab_scale(text, &mut rows);
    let mut rows = join_matlab_blocks(text, rows);
    if let Some(header) = drop_titles(source, &mut rows, warnings) {
        drop_index(source, &header, &mut rows, warnings);
    }
    drop_margins(text, &mut rows);
    drop_labels(source, &mut rows, warnings);
    let columns = check_shape(source, &rows)?;
    warnings.extend(gap_warning(source, &rows));
    let all: Vec<_> = rows.iter().flat_map(|row| row.cells.iter().copied()).collect();
    if separator == Some(',') && columns == 2 {
        check_two_columns(source, &rows)?;
    }
    let mut values = cells::numbers(source, &all, separator == Some(';'))?;
    values.iter_mut().for_each(|(value, _)| *value *= scale);
    Ok(Array { shape: vec![rows.len(), columns], values })
}

/// The lines that are neither blank nor comments nor rules, without a closing semicolon.
fn filled_lines(source: &Source) -> Result<Vec<Span>, Diagnostic> {
    let (mut lines, mut start) = (Vec::new(), 0);
    for line in source.text().split_inclusive('\n') {
        let code = cells::before_comment(line).trim_end_matches([' ', '\n', ';']);
        let is_rule = code.chars().all(|c| c.is_whitespace() || "-=|+:_".contains(c));
        if !is_rule && !code.trim_start_matches('"').starts_with("sep=") {
            lines.push(Span::new(start, start + code.len()));
        }
        if lines.len() > MOST_LINES {
            return Err(Diagnostic::error(format!("the matrix has over {MOST_LINES} lines"))
                .in_file(source.name())
                .remedy(format!("give it at most {} rows", limits::SIDE)));
        }
        start += line.len();
    }
    Ok(lines)
}

/// Whether a lone line is like `1 2; 3 4`, and not one row with semicolons between its cells.
fn is_typed(text: &str, line: Span) -> bool {
    let pieces = cells::split(text, line, |c| c == ';');
    pieces.len() > 1
        && pieces.iter().any(|&piece| !is_number(slice(text, cells::trim(text, piece))))
}

/// What parts the cells; `None` for spaces. The lines with the most numbers decide.
fn separator(text: &str, lines: &[Span]) -> Option<char> {
    let numbers = |separator| {
        let rows = lines.iter().map(|&line| Row::new(text, line, separator));
        let parted = rows.filter(|row| row.cells.len() > 1);
        parted.map(|row| row.numbers(text)).sum::<usize>()
    };
    let commas_are_decimal = lines.last().is_some_and(|&line| cells::is_spaced(text, line));
    let candidates = [Some(';'), Some('|'), Some('\t'), Some(',')];
    let mut likely = candidates.into_iter().filter(|&c| c != Some(',') || !commas_are_decimal);
    let spaced = if commas_are_decimal { numbers(None) } else { 1 };
    likely.find(|&candidate| {
        numbers(candidate) >= spaced && !is_tab_padding(text, lines, candidate)
    })?
}

/// Whether tabs only line up the cells, as a run of them in some rows alone shows.
fn is_tab_padding(text: &str, lines: &[Span], separator: Option<char>) -> bool {
    let rows: Vec<_> = lines.iter().map(|&line| Row::new(text, line, separator)).collect();
    let numeric: Vec<_> = rows.iter().filter(|row| row.numbers(text) > 1).collect();
    separator == Some('\t')
        && numeric.windows(2).all(|pair| pair[0].numbers(text) == pair[1].numbers(text))
        && numeric.windows(2).any(|pair| pair[0].cells.len() != pair[1].cells.len())
}

impl Row {
    fn new(text: &str, line: Span, separator: Option<char>) -> Self {
        let Some(separator) = separator else {
            return Self { line, cells: cells::words(text, line) };
        };
        let pieces = cells::split(text, line, |c| c == separator).into_iter();
        let mut cells: Vec<_> = pieces.map(|piece| cells::trim(text, piece)).collect();
        while cells.pop_if(|cell| cell.start == cell.end).is_some() {}
        Self { line, cells }
    }

    fn filled(&self) -> impl Iterator<Item = Span> {
        self.cells.iter().copied().filter(|cell| cell.start < cell.end)
    }

    fn numbers(&self, text: &str) -> usize {
        self.cells.iter().filter(|&&cell| is_number(slice(text, cell))).count()
    }

    /// Whether the cells from `skip` on count 0, 1, 2 and so on, as in a data frame's header.
    fn counts_up(&self, text: &str, skip: usize) -> bool {
        let mut cells = self.cells.iter().skip(skip).enumerate();
        cells.all(|(index, &cell)| slice(text, cell) == index.to_string())
    }
}

/// Takes out MATLAB's common factor, a line such as `1.0e-03 *`.
fn take_matlab_scale(text: &str, rows: &mut Vec<Row>) -> f64 {
    let factor = |row: &Row| parse_number(slice(text, row.line).strip_suffix('*')?).ok();
    let found = rows.iter().enumerate().find_map(|(index, row)| Some((index, factor(row)?)));
    found.map_or(1.0, |(index, scale)| {
        rows.remove(index);
        scale
    })
}

/// Puts side by side the blocks that MATLAB heads `Columns 8 through 14`.
fn join_matlab_blocks(text: &str, rows: Vec<Row>) -> Vec<Row> {
    let (mut joined, mut block_start, mut next) = (Vec::<Row>::new(), None, 0);
    for row in rows {
        let words: Vec<_> = slice(text, row.line).split_whitespace().collect();
        if let ["Columns", _, "through" | "and", _] | ["Column", _] = words[..] {
            next = *block_start.get_or_insert(joined.len());
            continue;
        }
        match joined.get_mut(next) {
            Some(left) => left.cells.extend(row.cells),
            None => joined.push(row),
        }
        next += 1;
    }
    joined
}

/// Drops leading lines of words, and returns the last. A line that is as wide as the matrix and mostly numbers stays,
/// so that a slip in the first row is an error and not a title.
fn drop_titles(
    source: &Source,
    rows: &mut Vec<Row>,
    warnings: &mut Vec<Diagnostic>,
) -> Option<Row> {
    let text = source.text();
    let width = rows.last().map_or(0, |row| row.filled().count());
    let is_title = |row: &&Row| {
        let (numbers, filled) = (row.numbers(text), row.filled().count());
        let opens_with_word = row.filled().next().is_some_and(|cell| !is_number(slice(text, cell)));
        let has_words = row.filled().any(|cell| slice(text, cell).contains(char::is_alphabetic));
        has_words && (numbers == 0 || opens_with_word && (filled != width || 2 * numbers < filled))
    };
    let titles = rows.iter().take_while(is_title).count();
    let mut titles: Vec<_> = rows.drain(..titles).collect();
    if let Some(title) = titles.iter().find(|title| title.numbers(text) > 0) {
        let warning = Diagnostic::warning("this line is read as a title, not as weights");
        warnings.push(warning.at(source, title.line).remedy("if it is a row, leave only numbers"));
    }
    titles.pop()
}

/// Drops a first column that numbers the rows, if `header` has no name for it.
fn drop_index(source: &Source, header: &Row, rows: &mut [Row], warnings: &mut Vec<Diagnostic>) {
    let first = |row: &Row| slice(source.text(), row.cells[0]);
    let counts_from = |start| {
        rows.iter().zip(start..).all(|(row, number): (_, usize)| first(row) == number.to_string())
    };
    if rows.len() < 2
        || rows.iter().any(|row| row.cells.len() < 2)
        || !(counts_from(0) || counts_from(1))
    {
        return;
    }
    let width = rows[0].cells.len();
    let is_unnamed = ["", "row", "index", "id"].contains(&first(header).to_lowercase().as_str());
    let is_dropped =
        header.cells.len() == width && is_unnamed || header.cells.len() + 1 == width && width > 2;
    if !(is_dropped && is_unnamed) && header.cells.len() + 1 >= width {
        let reading = if is_dropped { "row numbers" } else { "weights" };
        let warning =
            Diagnostic::warning(format!("the first column counts up, and is read as {reading}"));
        warnings.push(
            warning
                .at(source, rows[0].cells[0])
                .remedy("to be sure, leave only the weights in the file"),
        );
    }
    if is_dropped {
        rows.iter_mut().for_each(|row| drop(row.cells.drain(..1)));
    }
}

/// A line with no weights between some rows may have parted two kernels, or stood for zeros.
fn gap_warning(source: &Source, rows: &[Row]) -> Option<Diagnostic> {
    let gap = |pair: &[Row]| {
        source
            .text()
            .get(pair[0].line.end..pair[1].line.start)
            .map_or(0, |gap| gap.matches('\n').count())
    };
    let pair = rows.windows(2).find(|pair| gap(pair) > 1)?;
    let is_double_spaced = rows.len() > 2 && rows.windows(2).all(|other| gap(other) == gap(pair));
    let warning = Diagnostic::warning("the rows before and after a gap are read as one kernel");
    (!is_double_spaced).then(|| {
        warning
            .at(source, pair[1].line)
            .remedy("write zeros as 0, and several kernels in nested brackets")
    })
}

/// Drops leading columns that are empty in every row.
fn drop_margins(text: &str, rows: &mut [Row]) {
    let margin =
        |row: &Row| row.cells.iter().take_while(|&&cell| slice(text, cell).is_empty()).count();
    let common = rows.iter().map(margin).min().unwrap_or(0);
    rows.iter_mut().for_each(|row| drop(row.cells.drain(..common)));
}

/// Drops a first column of names, or a data frame's header and index.
fn drop_labels(source: &Source, rows: &mut Vec<Row>, warnings: &mut Vec<Diagnostic>) {
    let text = source.text();
    let [header, body @ ..] = &rows[..] else { return };
    let label = |row: &Row| slice(text, row.cells[0]);
    let indexed =
        !body.is_empty() && body.iter().enumerate().all(|(i, row)| label(row) == i.to_string());
    let framed = indexed
        && (label(header).is_empty() && header.counts_up(text, 1)
            || header.cells.len() + 1 == body[0].cells.len() && header.counts_up(text, 0));
    let named =
        rows.len() > 1 && rows.iter().all(|row| !is_number(label(row)) && row.cells.len() > 1);
    if header.cells.len() == body.len() && body.len() > 1 && header.counts_up(text, 0) && !framed {
        let warning = Diagnostic::warning("this line is read as weights, but may be a header");
        warnings.push(warning.at(source, header.line).remedy("if it numbers columns, remove it"));
    }
    if framed {
        rows.remove(0);
    }
    if framed || named {
        rows.iter_mut().for_each(|row| drop(row.cells.drain(..1)));
    }
}

/// The number of columns, which all rows must share.
fn check_shape(source: &Source, rows: &[Row]) -> Result<usize, Diagnostic> {
    let Some(first) = rows.first() else {
        return Err(Diagnostic::error("the file holds no matrix of numbers")
            .in_file(source.name())
            .remedy("write a row of weights on each line, or a JSON object with a `filter`"));
    };
    let columns = first.cells.len();
    check_size(rows.len(), columns).map_err(|fault| fault.at(source, first.line))?;
    match rows.iter().enumerate().find(|(_, row)| row.cells.len() != columns) {
        Some((index, row)) => {
            cells::numbers(source, &row.cells, true)?;
            Err(ragged_row(index, row.cells.len(), columns).at(source, row.line))
        }
        None => Ok(columns),
    }
}

/// Refuses lines like `0,25`, which may as well be one column with decimal commas.
fn check_two_columns(source: &Source, rows: &[Row]) -> Result<(), Diagnostic> {
    let text = source.text();
    let is_fraction = |row: &Row| {
        let line = slice(text, row.line).trim();
        is_number(line) && line.trim_start_matches('-').starts_with("0,")
    };
    if !rows.iter().all(is_fraction) {
        return Ok(());
    }
    Err(Diagnostic::error("this may be two columns, or one with decimal commas")
        .at(source, rows[0].line)
        .remedy("write decimals with a point, or put a space after each comma between columns"))
}
