//! A C preprocessor, parser and host interpreter.
//!
//! Internal to Planish: only the `planish` crate is a promised interface.
