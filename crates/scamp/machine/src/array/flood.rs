//! One step of a flood, on planes packed 64 pixels to a word.

use super::Array;
use super::plane::{Plane, Size};
use crate::step::FLOOD_REACH;
use crate::{BitReg, Direction};

const WORD: usize = u64::BITS as usize;
/// Multiplying eight bytes of 0 or 1 by this gathers them in the top byte, the first lowest.
const GATHER: u64 = 0x0102_0408_1020_4080;

/// Row by row, with the west pixel of a word in its lowest bit. Each row starts a word.
fn packed(plane: &Plane<u8>) -> Vec<u64> {
    let word = |pixels: &[u8]| {
        let (eights, rest) = pixels.as_chunks::<8>();
        let high = rest.iter().rev().fold(0, |word, bit| word << 1 | u64::from(*bit));
        let byte = |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(GATHER) >> 56;
        eights.iter().rev().fold(high, |word, eight| word << 8 | byte(eight))
    };
    plane.rows().flat_map(|row| row.chunks(WORD)).map(word).collect()
}

fn unpack(words: &[u64], plane: &mut Plane<u8>) {
    let spread = |byte: u8| {
        let own_bits = (u64::from(byte) * 0x0101_0101_0101_0101) & 0x8040_2010_0804_0201;
        ((own_bits + 0x7f7f_7f7f_7f7f_7f7f) >> 7 & 0x0101_0101_0101_0101).to_le_bytes()
    };
    let width = plane.size().width;
    for (y, row) in words.chunks(width.div_ceil(WORD)).enumerate() {
        let mut bytes = row.iter().flat_map(|word| word.to_le_bytes());
        let (eights, rest) = plane.row_mut(y, 0..width).as_chunks_mut::<8>();
        eights.iter_mut().zip(&mut bytes).for_each(|(eight, byte)| *eight = spread(byte));
        rest.copy_from_slice(&spread(bytes.next().unwrap_or(0))[..rest.len()]);
    }
}

/// The words that hold the pixels with no neighbour on `side`, and those pixels in each.
fn rim(size: Size, side: Direction) -> (impl Iterator<Item = usize>, u64) {
    let stride = size.width.div_ceil(WORD);
    let all = stride * size.height;
    let (words, step, pixels) = match side {
        Direction::North => (0..stride, 1, u64::MAX),
        Direction::South => (all - stride..all, 1, u64::MAX),
        Direction::West => (0..all, stride, 1),
        Direction::East => (stride - 1..all, stride, 1 << ((size.width - 1) % WORD)),
    };
    (words.step_by(step), pixels)
}

impl Array {
    pub(super) fn flood(&mut self, edge: bool) {
        let (stride, mask) =
            (self.size.width.div_ceil(WORD), packed(&self.bits[BitReg::MASK.index()]));
        let (count, mut from_edge) = (mask.len(), vec![0; mask.len()]);
        // For each side, the pixels that take from a neighbour there.
        let [north, east, south, west] = Direction::ALL.map(|side| {
            let mut takers = packed(&self.bits[BitReg::chooser(side).index()]);
            takers.iter_mut().zip(&mask).for_each(|(takers, open)| *takers &= open);
            let (words, pixels) = rim(self.size, side);
            for at in words {
                from_edge[at] |= if edge { takers[at] & pixels } else { 0 };
                takers[at] &= !pixels;
            }
            takers
        });
        let margin = vec![0; stride];
        let mut flooded =
            [&margin[..], &packed(&self.bits[BitReg::MASKED.index()]), &margin].concat();
        let mut next = flooded.clone();
        for _ in 0..FLOOD_REACH {
            let [above, before, own, after, below] =
                [0, stride - 1, stride, stride + 1, 2 * stride]
                    .map(|start| &flooded[start..][..count]);
            let [north, east, south, west, from_edge] =
                [&north, &east, &south, &west, &from_edge].map(|words| &words[..count]);
            for (at, word) in next[stride..][..count].iter_mut().enumerate() {
                let sideways = (own[at] >> 1 | after[at] << 63) & east[at]
                    | (own[at] << 1 | before[at] >> 63) & west[at];
                *word = own[at]
                    | from_edge[at]
                    | sideways
                    | above[at] & north[at]
                    | below[at] & south[at];
            }
            if next == flooded {
                break;
            }
            std::mem::swap(&mut flooded, &mut next);
        }
        unpack(&flooded[stride..][..count], &mut self.bits[BitReg::MASKED.index()]);
    }
}
