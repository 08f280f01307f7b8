//! Strided loads and stores, as whole registers and shuffles.

use super::{Code, Machine, Wide};

impl<M: Machine> Code<M> {
    /// Word `stride * n + offset`, for each iteration n of the trip.
    pub fn load(&mut self, array: usize, stride: usize, offset: usize) -> Wide<M> {
        let lanes = M::LANES;
        self.each(|machine, copy| {
            let word = |lane: usize| stride * (copy * lanes + lane) + offset;
            if stride == 0 {
                return machine.uniform(array, offset);
            }
            if stride == 1 && M::LOADS_UNALIGNED {
                return machine.load(array, word(0));
            }
            let holder = |lane: usize| machine.load(array, word(lane) / lanes * lanes);
            let holders: Vec<_> = (0..lanes).map(holder).collect();
            if stride.is_multiple_of(lanes) {
                return machine.transpose(&holders)[offset % lanes];
            }
            let places: Vec<_> =
                (0..lanes).map(|lane| (holders[lane], word(lane) % lanes)).collect();
            machine.pick(&places)
        })
    }

    /// Stores a record of `fields` for each iteration of the trip, from word `offset`.
    pub fn store(&mut self, array: usize, offset: usize, fields: &[Wide<M>]) {
        let (lanes, stride) = (M::LANES, fields.len());
        for copy in 0..self.copies {
            let start = offset + copy * lanes * stride;
            let registers: Vec<_> = fields.iter().map(|field| field[copy]).collect();
            if stride.is_multiple_of(lanes) {
                for (block, rows) in registers.chunks(lanes).enumerate() {
                    for (lane, record) in self.machine.transpose(rows).into_iter().enumerate() {
                        self.machine.store(array, start + lane * stride + block * lanes, record);
                    }
                }
                continue;
            }
            for first in (0..lanes * stride).step_by(lanes) {
                let words = first..first + lanes;
                let places: Vec<_> =
                    words.map(|at| (registers[at % stride], at / stride)).collect();
                let packed = self.machine.pick(&places);
                self.machine.store(array, start + first, packed);
            }
        }
    }
}
