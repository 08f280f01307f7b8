//! AVX2 with FMA: data-flow graphs of its instructions, interpreted, run natively or written as C.
//!
//! Internal to Planish: only the `planish` crate is a promised interface.

pub mod c;
mod graph;
mod interpret;
mod isa;
mod native;
mod scatter;

pub use graph::{Builder, Graph, Node, Value};
pub use isa::{LANES, Opcode, Vector};
pub use native::{Engine, NativeGraph, NativeScatter, assembly};
pub use scatter::{Row, Scatter};
