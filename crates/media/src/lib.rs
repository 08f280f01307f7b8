//! Images and arrays in files.
//!
//! Internal to Planish: only the `planish` crate is a promised interface.
