//! Where a named whole number lies on the array, and how to put it there and read it back.

use std::ops::RangeInclusive;

use planish_filter::Cell;
use planish_scamp_machine::{Array, BitReg, Size};

use crate::bounds::representable;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Port {
    pub name: String,
    /// The register and the pixel of each bit, least significant first.
    pub bits: Vec<(BitReg, Cell)>,
    /// The width and the height of a block.
    pub pitch: (usize, usize),
    pub is_signed: bool,
}

impl Port {
    pub fn range(&self) -> RangeInclusive<i128> {
        representable(self.bits.len(), self.is_signed)
    }

    /// How many values an array of `size` holds each way. Its sides must be whole blocks.
    pub fn size_on(&self, size: Size) -> Size {
        Size { width: size.width / self.pitch.0, height: size.height / self.pitch.1 }
    }

    /// The pixels that hold `cell` of each block, north row first.
    pub(crate) fn pixels(&self, size: Size, cell: Cell) -> impl Iterator<Item = usize> + use<> {
        let (blocks, (across, down)) = (self.size_on(size), self.pitch);
        (0..blocks.pixels()).map(move |block| {
            (block / blocks.width * down + cell.row) * size.width
                + block % blocks.width * across
                + cell.column
        })
    }

    /// Takes one value for each block, and keeps its lowest bits.
    pub fn load(&self, array: &mut Array, values: &[i128]) {
        for (bit, &(register, cell)) in self.bits.iter().enumerate() {
            let mut plane = array.bits(register);
            for (pixel, value) in self.pixels(array.size(), cell).zip(values) {
                plane[pixel] = value >> bit & 1 == 1;
            }
            array.set_bits(register, &plane);
        }
    }

    pub fn read(&self, array: &Array) -> Vec<i128> {
        let mut values = vec![0; self.size_on(array.size()).pixels()];
        for (bit, &(register, cell)) in self.bits.iter().enumerate() {
            let is_sign = self.is_signed && bit + 1 == self.bits.len();
            let (plane, weight) =
                (array.bits(register), if is_sign { -1 << bit } else { 1 << bit });
            for (pixel, value) in self.pixels(array.size(), cell).zip(&mut values) {
                *value += if plane[pixel] { weight } else { 0 };
            }
        }
        values
    }
}
