//! The Connex-S instruction set, assembler and simulator.
//!
//! Internal to Planish: only the `planish` crate is a promised interface.
