//! Diagnostics, text decoding, budgets and atomic writes.
//!
//! Internal to Planish: only the `planish` crate is a promised interface.

mod budget;
mod diagnostic;
mod files;
pub mod lexer;
pub mod npy;
mod source;

pub use budget::{Budget, Cancellation, Limit, Stopped};
pub use diagnostic::{Diagnostic, Severity, closest};
pub use files::{read_bytes, unwritable, write_atomically};
pub use source::{Source, Span};
