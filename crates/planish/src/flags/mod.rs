//! Flags that mean the same in every command that takes them.

mod dialect;
mod filter;
mod search;

pub use self::dialect::DialectFlag;
pub use self::filter::FilterFlags;
pub use self::search::SearchFlags;

/// A finite decimal number or fraction.
fn number(text: &str) -> Result<f64, String> {
    planish_filter::parse_number(text).map_err(|fault| fault.message().to_owned())
}

fn non_negative(text: &str) -> Result<f64, String> {
    number(text)
        .and_then(|n| if n < 0.0 { Err("it must not be negative".to_owned()) } else { Ok(n) })
}
