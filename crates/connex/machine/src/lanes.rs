//! What the controller needs from the lanes.

use crate::config::Config;
use crate::fault::Fault;
use crate::isa::Instruction;

/// The state of all lanes, and the instructions that act on it.
pub trait Lanes {
    /// All state zero, and all lanes active.
    fn new(config: Config) -> Self;

    /// Runs `code` in order, `passes` times. The two loop instructions only pass time here.
    fn execute(
        &mut self,
        code: &[Instruction],
        passes: usize,
        sums: &mut Vec<i32>,
    ) -> Result<(), Fault>;

    /// The local store, row after row.
    fn store(&mut self) -> &mut [u16];
}
