//! The SCAMP-5 instruction set, exact checker and simulator.
//!
//! Internal to Planish: only the `planish` crate is a promised interface.

mod bus;
mod check;
mod instruction;
mod listing;
mod register;
pub mod symbolic;

pub use bus::{BusFault, BusStep};
pub use check::{CheckFault, Mismatch, Verified, check};
pub use instruction::{Instruction, Op, Operand};
pub use listing::Listing;
pub use register::{AnalogReg, Direction};
