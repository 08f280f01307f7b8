//! The reverse search. A state is the set of kernels that must be in registers; a step replaces
//! one of them with the operands of an instruction that makes it; the search ends at the inputs.

pub mod beam;
pub mod cues;
pub mod description;
pub mod guide;
mod measures;
pub mod network;
mod pace;
pub mod pricing;
mod retrace;
pub mod schedule;
pub mod searcher;
mod shortlist;
pub mod state;
pub mod step;
mod successors;
pub mod trail;
mod zone;
