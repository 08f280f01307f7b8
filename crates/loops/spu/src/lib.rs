//! The Cell SPU instruction set, simulator and plan verifier.
//!
//! Internal to Planish: only the `planish` crate is a promised interface.
