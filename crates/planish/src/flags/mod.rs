//! Flags that mean the same in every command that takes them.

mod bank;
mod dialect;
mod filter;
mod search;

pub use self::bank::BankFlags;
pub use self::dialect::DialectFlag;
pub use self::filter::{FilterFlags, FilterSource};
pub use self::search::{SearchFlags, thread_count};

/// A wrong command line that shows only once the filter is read.
pub fn conflict(message: &str) -> clap::Error {
    clap::Error::raw(clap::error::ErrorKind::ArgumentConflict, format!("{message}\n"))
}

/// A finite decimal number or fraction.
pub fn number(text: &str) -> Result<f64, String> {
    planish_filter::parse_number(text).map_err(|fault| fault.message().to_owned())
}

fn non_negative(text: &str) -> Result<f64, String> {
    number(text)
        .and_then(|n| if n < 0.0 { Err("it must not be negative".to_owned()) } else { Ok(n) })
}
