//! One number as people type it: `-3`, `.5`, `1e-3`, `1/16`, or with a typeset minus sign.

use planish_base::Diagnostic;

/// Minus signs and dashes that editors and papers put for `-`.
const MINUS_SIGNS: [char; 8] = ['−', '–', '—', '‐', '‑', '‒', '﹣', '－'];

/// The value of `text`, which may be NaN or infinite, if it is spelt as a number.
pub(crate) fn spelt_number(text: &str) -> Option<f64> {
    let text = text.trim().replace(MINUS_SIGNS, "-");
    match text.split_once(['/', '⁄']) {
        Some((above, below)) => Some(decimal(above)? / decimal(below)?),
        None => decimal(&text),
    }
}

/// C's `1.0f` too.
fn decimal(text: &str) -> Option<f64> {
    let text = text.trim();
    text.parse().ok().or_else(|| text.strip_suffix('f')?.parse().ok())
}

/// Reads a finite decimal number or fraction.
pub fn parse_number(text: &str) -> Result<f64, Diagnostic> {
    let shown: String = text.trim().chars().take(40).collect();
    match spelt_number(text) {
        Some(number) if number.is_finite() => Ok(number),
        Some(_) => Err(Diagnostic::error(format!("`{shown}` is not a finite number"))
            .remedy("replace it with a finite number, such as 0")),
        None if matches!(shown.as_str(), "..." | "…") => {
            Err(Diagnostic::error("the matrix was printed with part of it left out")
                .remedy("print it whole, or save it with numpy.save"))
        }
        None => Err(Diagnostic::error(format!("`{shown}` is not a number"))
            .remedy("write a number such as -3, 0.25 or 1/16")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fractions_exponents_and_typeset_signs_are_read() {
        for (text, value) in [("1/16", 0.0625), ("−2.", -2.0), (" +.5e1", 5.0), ("–1 / 4", -0.25)]
        {
            assert_eq!(parse_number(text), Ok(value));
        }
    }

    #[test]
    fn what_is_not_finite_is_refused() {
        for text in ["NaN", "-inf", "1/0", "1e999"] {
            assert!(parse_number(text).unwrap_err().message().contains("finite"), "{text}");
        }
    }
}
