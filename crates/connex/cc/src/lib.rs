//! The compiler from C to Connex-S.
//!
//! Internal to Planish: only the `planish` crate is a promised interface.
