//! The controller: hazards, the hardware loop, transfers, and the count of cycles.

use std::ops::Range;

use crate::config::{Config, Usage};
use crate::fault::{Cause, Fault};
use crate::hazard;
use crate::isa::{Instruction, Opcode};
use crate::lanes::Lanes;
use crate::vectorised::Vectorised;

/// How many past instructions the controller keeps.
const HISTORY: usize = 1024;
/// The longest jump.
const LONGEST_BODY: usize = 1022;

/// A whole array. Instructions run as they arrive, so a stream may be split anywhere.
pub struct Machine<L = Vectorised> {
    config: Config,
    lanes: L,
    /// At least the last [`HISTORY`] instructions received.
    history: Vec<Instruction>,
    counter: u16,
    sums: Vec<i32>,
    usage: Usage,
}

impl<L: Lanes> Machine<L> {
    /// An array whose state is all zero.
    pub fn new(config: Config) -> Self {
        let (history, sums, usage) = Default::default();
        Self { config, lanes: L::new(config), history, counter: 0, sums, usage }
    }

    /// Its shape.
    pub fn config(&self) -> Config {
        self.config
    }

    /// What it has done so far.
    pub fn usage(&self) -> Usage {
        self.usage
    }

    /// Runs the next part of the instruction stream.
    pub fn run(&mut self, code: &[Instruction]) -> Result<(), Fault> {
        let mut start = 0;
        while start < code.len() {
            let placed = |fault: Fault| Fault { position: start + fault.position, ..fault };
            let length = self.check_to_next_jump(&code[start..]).map_err(placed)?;
            let straight = &code[start..start + length];
            self.execute(straight, 1).map_err(placed)?;
            self.remember(straight);
            start += length;
            if code[start - 1].opcode == Opcode::Ijmpnzdec {
                self.finish_loop(start - 1)?;
            }
        }
        Ok(())
    }

    /// Removes the sums that wait for the host, oldest first.
    pub fn take_sums(&mut self) -> impl Iterator<Item = i32> + '_ {
        self.sums.drain(..)
    }

    /// One transfer of whole rows to the local store. It ignores the mask.
    pub fn write_rows(&mut self, first: usize, values: &[u16]) -> Result<(), Cause> {
        let words = self.transfer(first, values.len().div_ceil(self.config.lanes()))?;
        let (given, padding) = self.lanes.store()[words].split_at_mut(values.len());
        given.copy_from_slice(values);
        padding.fill(0);
        Ok(())
    }

    /// One transfer of `count` rows from the local store.
    pub fn read_rows(&mut self, first: usize, count: usize) -> Result<&[u16], Cause> {
        let words = self.transfer(first, count)?;
        Ok(&self.lanes.store()[words])
    }

    fn transfer(&mut self, first: usize, count: usize) -> Result<Range<usize>, Cause> {
        let (lanes, rows) = (self.config.lanes(), self.config.rows());
        if first.saturating_add(count) > rows {
            return Err(Cause::Address { row: first.max(rows), rows });
        }
        self.usage.transfers += 1;
        self.usage.words += (count * lanes) as u64;
        Ok(first * lanes..(first + count) * lanes)
    }

    /// Checks hazards and follows `setlc`, up to and including the first jump. Gives that length.
    fn check_to_next_jump(&mut self, code: &[Instruction]) -> Result<usize, Fault> {
        let mut previous = self.history.last().copied().unwrap_or_default();
        for (position, &instruction) in code.iter().enumerate() {
            if let Some(cause) = hazard::between(previous, instruction) {
                return Err(Fault { position, cause });
            }
            match instruction.opcode {
                Opcode::Setlc => self.counter = instruction.immediate,
                Opcode::Ijmpnzdec => return Ok(position + 1),
                _ => {}
            }
            previous = instruction;
        }
        Ok(code.len())
    }

    fn execute(&mut self, code: &[Instruction], passes: usize) -> Result<(), Fault> {
        let waiting = self.sums.len();
        self.lanes.execute(code, passes, &mut self.sums)?;
        self.usage.instructions += (code.len() * passes) as u64;
        self.usage.sums += (self.sums.len() - waiting) as u64;
        if let Some(vasile) = self.config.vasile() {
            // Every pass of a loop follows its jump, as the first does.
            let pass = vasile.clock(self.history.last().copied(), code);
            self.usage.clocked.periods += pass.periods * passes as u64;
            self.usage.clocked.switches += pass.switches * passes as u64;
        }
        Ok(())
    }

    fn remember(&mut self, code: &[Instruction]) {
        if self.history.len() > 8 * HISTORY {
            self.history.drain(..self.history.len() - HISTORY);
        }
        let recent = &code[code.len().saturating_sub(HISTORY + 1)..];
        self.history.extend_from_slice(recent);
    }

    /// Runs the remaining passes of the loop whose jump, at `position`, was received last.
    fn finish_loop(&mut self, position: usize) -> Result<(), Fault> {
        let pass = self.loop_body().map_err(|cause| Fault { position, cause })?.to_vec();
        let passes = std::mem::take(&mut self.counter).into();
        self.execute(&pass, passes).map_err(|fault| Fault {
            position: (position + 1 + fault.position).saturating_sub(pass.len()),
            ..fault
        })?;
        self.usage.loops += 1;
        Ok(())
    }

    /// The instructions that the last jump repeats, with the jump.
    fn loop_body(&self) -> Result<&[Instruction], Cause> {
        let jump = self.history.len() - 1;
        let back = self.history[jump].immediate;
        if usize::from(back) > LONGEST_BODY.min(jump) {
            return Err(Cause::JumpTooFar(back));
        }
        let (before, pass) = self.history.split_at(jump - usize::from(back));
        let steers = |it: &Instruction| matches!(it.opcode, Opcode::Setlc | Opcode::Ijmpnzdec);
        if pass[..pass.len() - 1].iter().any(steers) {
            return Err(Cause::NestedLoop);
        }
        match before {
            [.., first, second] if first == second => Ok(pass),
            [.., last] if last.opcode == Opcode::Setlc => Err(Cause::CounterHazard),
            _ => Ok(pass),
        }
    }
}
