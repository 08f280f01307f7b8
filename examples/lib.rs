//! The files in this folder's folders, built into the command.
//!
//! Internal to Planish: only the `planish` crate is a promised interface.

/// Each file's path from here, and its content, in order.
pub const EXAMPLES: &[(&str, &[u8])] = &include!(concat!(env!("OUT_DIR"), "/examples.rs"));
