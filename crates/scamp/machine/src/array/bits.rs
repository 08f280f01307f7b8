//! One-bit steps, on planes of one byte a pixel.

use super::Array;
use super::plane::Plane;
use crate::{BitReg, Direction};

impl Array {
    pub(super) fn logic(&mut self, writes: &[BitReg], reads: &[BitReg], negate: bool) {
        if let ([BitReg::FLAG], []) = (writes, reads) {
            self.flag_is_full = negate;
            return self.bits[BitReg::FLAG.index()].fill(negate.into());
        }
        let mut result = Plane::new(self.size);
        result.fill(negate.into());
        for read in reads {
            let source = &self.bits[read.index()];
            result.merge(
                source,
                (0, 0),
                |so_far, bit| if bit == 0 { so_far } else { u8::from(!negate) },
            );
        }
        writes.iter().for_each(|to| self.store(*to, &result));
    }

    pub(super) fn take(&mut self, to: BitReg, from: BitReg, edge: bool) {
        self.store(to, &self.taken(from, edge));
    }

    fn taken(&self, from: BitReg, edge: bool) -> Plane<u8> {
        // Bits are stored relative to the edge's, so that the margin stands for the edge.
        let (mut relative, mut result) = (Plane::new(self.size), Plane::new(self.size));
        relative.merge(&self.bits[from.index()], (0, 0), |_: u8, bit| bit ^ u8::from(edge));
        for side in Direction::ALL {
            let mut offered = self.bits[BitReg::chooser(side).index()].clone();
            offered.merge(&relative, side.step(), |chosen, bit| chosen & (bit ^ u8::from(edge)));
            result.merge(&offered, (0, 0), |so_far, bit| so_far | bit);
        }
        result
    }

    pub(super) fn store(&mut self, to: BitReg, result: &Plane<u8>) {
        if to == BitReg::MASKED {
            let mut changes = self.bits[to.index()].clone();
            changes.merge(result, (0, 0), |old, new| old ^ new);
            changes.merge(&self.bits[BitReg::MASK.index()], (0, 0), |change, open| change & open);
            self.bits[to.index()].merge(&changes, (0, 0), |old, change| old ^ change);
        } else {
            self.bits[to.index()].merge(result, (0, 0), |_, new| new);
        }
        self.note_flag(to);
    }

    pub(super) fn note_flag(&mut self, written: BitReg) {
        if written == BitReg::FLAG {
            self.flag_is_full = self.bits[written.index()].rows().all(|row| !row.contains(&0));
        }
    }
}
