//! The SCAMP-5 instruction set, exact checker and simulator.
//!
//! Internal to Planish: only the `planish` crate is a promised interface.
