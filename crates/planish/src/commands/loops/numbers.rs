//! Arrays as text: numbers in row order, with a complex one as its two parts.

use std::path::Path;

use planish_base::{Diagnostic, Source, Span};
use planish_coconut::{Array, Element};
use serde_json::{Value, json};

const MOST_BYTES: u64 = 1 << 28;

/// Reads numbers between spaces, commas or semicolons. Lines of headings before them are skipped.
pub fn read(path: &Path, array: &Array) -> Result<Vec<u32>, Diagnostic> {
    let source = Source::read(path, MOST_BYTES)?;
    let (mut words, mut next_line) = (Vec::new(), 0);
    for line in source.text().split_inclusive('\n') {
        let span = Span::new(next_line, next_line + line.trim_end().len());
        next_line += line.len();
        let code = line.split('#').next().unwrap_or("").replace('\u{2212}', "-");
        let fields: Vec<_> = code
            .split(|c: char| c.is_whitespace() || ",;\"".contains(c))
            .filter(|f| !f.is_empty())
            .collect();
        if words.is_empty()
            && fields.first().is_some_and(|field| {
                field.starts_with(char::is_alphabetic) && field.parse::<f64>().is_err()
            })
        {
            continue;
        }
        for field in fields {
            let fits =
                |number: &f64| array.element.is_float() || *number == f64::from(*number as i32);
            let number = field.parse().ok().filter(fits).ok_or_else(|| {
                let fault = Diagnostic::error(format!(
                    "`{field:.40}` is not a number of type {}",
                    array.element.name()
                ));
                fault.at(&source, span).remedy("write plain numbers, with a point for decimals")
            })?;
            words.push(array.element.encode(number));
        }
    }
    if words.len() != array.words() {
        return Err(Diagnostic::error(format!(
            "`{}` takes {} numbers, not {}",
            array.name,
            array.words(),
            words.len()
        ))
        .in_file(source.name())
        .remedy("give that many, with a point for decimals, or change the size with `--const`"));
    }
    Ok(words)
}

fn number(element: Element, word: u32) -> String {
    if element.is_float() {
        format!("{:?}", f32::from_bits(word))
    } else {
        (word as i32).to_string()
    }
}

/// A comment with the type, then a line for each row of the last axis, or for each cell of a list.
pub fn write(array: &Array, words: &[u32]) -> String {
    let cells = if let [_, .., last] = array.shape[..] { last } else { 1 };
    let line = |row: &[u32]| {
        row.iter().map(|&word| number(array.element, word)).collect::<Vec<_>>().join(",") + "\n"
    };
    let rows: String = words.chunks(cells * array.element.words()).map(line).collect();
    format!("# {}: {}{:?}\n{rows}", array.name, array.element.name(), array.shape)
}

/// JSON has no NaN or infinity, so those are strings.
pub fn to_json(array: &Array, words: &[u32]) -> Value {
    let value = |&word: &u32| {
        let text = number(array.element, word);
        text.parse().map_or(Value::String(text), Value::Number)
    };
    json!({"element": array.element.name(), "shape": array.shape, "values": words.iter().map(value).collect::<Vec<_>>()})
}
