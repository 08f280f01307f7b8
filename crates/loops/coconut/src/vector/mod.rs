//! Runs many iterations of a kernel at once, one to a lane, on either machine.
//!
//! A wide value is a few registers that count as one long vector. Each operation is emitted for
//! all of them in turn, which unrolls the loop and interleaves the copies.

mod memory;
mod translate;

pub use translate::{counter_slot, translate};

use crate::kernel::{Op, Term};
use crate::special::{Accuracy, Function};

/// The most registers of a wide value.
pub const MOST_COPIES: usize = 4;

/// Registers past the number of copies repeat the last one.
pub type Wide<M> = [<M as Machine>::Register; MOST_COPIES];

/// What a target must offer. Offsets count words from an array's place in this trip of the loop.
pub trait Machine: Sized {
    type Register: Copy + PartialEq;
    const LANES: usize;

    fn constant(&mut self, words: &[u32]) -> Self::Register;
    /// A register whose lanes come from any lanes of any registers.
    fn pick(&mut self, lanes: &[(Self::Register, usize)]) -> Self::Register;
    fn transpose(&mut self, rows: &[Self::Register]) -> Vec<Self::Register>;
    /// Whether a load may start at any word, and not only at a whole register.
    const LOADS_UNALIGNED: bool;
    fn load(&mut self, array: usize, offset: usize) -> Self::Register;
    fn store(&mut self, array: usize, offset: usize, value: Self::Register);
    /// One word that is the same in all iterations.
    fn uniform(&mut self, array: usize, word: usize) -> Self::Register;
    fn gather(&mut self, array: usize, index: Self::Register) -> Self::Register;
    /// The register that the last trip left in a slot of the state.
    fn carried(&mut self, slot: usize) -> Self::Register;
    fn carry(&mut self, slot: usize, next: Self::Register);

    /// The instructions of an operation that works lane by lane.
    fn select(code: &mut Code<Self>, op: &Op, operands: &[Wide<Self>]) -> Wide<Self>;
    /// The entry of eight that the index's low three bits name.
    fn look_up(code: &mut Code<Self>, index: Wide<Self>, table: [u32; 8]) -> Wide<Self>;
    /// `set` where the bit of `index` is, or else `clear`.
    fn on_bit(
        code: &mut Code<Self>,
        index: Wide<Self>,
        bit: u32,
        clear_set: [Wide<Self>; 2],
    ) -> Wide<Self>;
    /// `paired` tells that the sine and the cosine of `x` are both wanted.
    fn special(
        code: &mut Code<Self>,
        function: Function,
        paired: bool,
        x: Wide<Self>,
    ) -> Wide<Self>;
}

pub struct Code<M: Machine> {
    pub machine: M,
    pub copies: usize,
    pub accuracy: Accuracy,
}

impl<M: Machine> Code<M> {
    /// The iterations of one trip.
    pub fn width(&self) -> usize {
        self.copies * M::LANES
    }

    pub fn each(&mut self, mut register: impl FnMut(&mut M, usize) -> M::Register) -> Wide<M> {
        let mut wide = [register(&mut self.machine, 0); MOST_COPIES];
        for copy in 1..self.copies {
            wide[copy..].fill(register(&mut self.machine, copy));
        }
        wide
    }

    pub fn bits(&mut self, word: u32) -> Wide<M> {
        [self.machine.constant(&vec![word; M::LANES]); MOST_COPIES]
    }

    pub fn real(&mut self, value: f64) -> Wide<M> {
        self.bits((value as f32).to_bits())
    }

    pub fn op(&mut self, op: Op, operands: &[Wide<M>]) -> Wide<M> {
        M::select(self, &op, operands)
    }

    /// An operation on a value and a constant word.
    pub fn with_bits(&mut self, op: Op, value: Wide<M>, word: u32) -> Wide<M> {
        let word = self.bits(word);
        self.op(op, &[value, word])
    }

    pub fn with_real(&mut self, op: Op, value: Wide<M>, constant: f64) -> Wide<M> {
        self.with_bits(op, value, (constant as f32).to_bits())
    }

    /// A wide value whose lane i is the lane of the wide value that `source(i)` gives.
    pub fn pick(&mut self, source: impl Fn(usize) -> (Wide<M>, usize)) -> Wide<M> {
        self.each(|machine, copy| {
            let sources = (0..M::LANES).map(|lane| source(copy * M::LANES + lane));
            let lanes: Vec<_> =
                sources.map(|(wide, at)| (wide[at / M::LANES], at % M::LANES)).collect();
            machine.pick(&lanes)
        })
    }

    /// The entry of a table of any size: look-ups of eight entries, under a tree of selects.
    pub fn table(&mut self, index: Wide<M>, entries: &[u32]) -> Wide<M> {
        if entries.iter().all(|&entry| entry == entries[0]) {
            return self.bits(entries[0]);
        }
        if entries.len() <= 8 {
            return M::look_up(self, index, std::array::from_fn(|at| entries[at % entries.len()]));
        }
        let half = entries.len().next_power_of_two() / 2;
        let halves = [self.table(index, &entries[..half]), self.table(index, &entries[half..])];
        M::on_bit(self, index, half.ilog2(), halves)
    }
}

/// The word that a constant is in a register.
pub fn word(constant: Term) -> u32 {
    match constant {
        Term::Real(real) => (real as f32).to_bits(),
        Term::Int(int) => int as u32,
        Term::Node(_) => unreachable!("a node is not a constant"),
    }
}
