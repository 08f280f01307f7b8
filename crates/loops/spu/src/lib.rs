//! The Cell SPU: its instructions, a cycle-level simulator, and plans for several cores.
//!
//! Internal to Planish: only the `planish` crate is a promised interface.

pub mod float;
mod isa;
mod memory;
pub mod plan;
mod program;
mod quad;
mod simulator;

pub use isa::{Addressing, Description, Effect, Opcode, Pipe};
pub use memory::{LOCAL_STORE_BYTES, LocalStore};
pub use program::{INSTRUCTION_BYTES, Instruction, Program, REGISTERS, Register};
pub use quad::{QUAD_BYTES, Quad};
pub use simulator::{Fault, HINT_REACH, Permissions, Timing, simulate};
