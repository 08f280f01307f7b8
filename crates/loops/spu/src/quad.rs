//! The 128-bit value of a register. Word 0 and byte 0 are leftmost.

use std::array;
use std::fmt;

pub const QUAD_BYTES: u32 = 16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Quad(pub [u32; 4]);

impl Quad {
    pub fn splat(word: u32) -> Self {
        Self([word; 4])
    }

    /// The word that addresses, branches and shift counts come from.
    pub fn preferred(self) -> u32 {
        self.0[0]
    }

    pub fn bits(self) -> u128 {
        self.0.iter().fold(0, |bits, &word| bits << 32 | u128::from(word))
    }

    pub fn from_bits(bits: u128) -> Self {
        Self(array::from_fn(|i| (bits >> (96 - 32 * i)) as u32))
    }

    pub fn bytes(self) -> [u8; 16] {
        self.bits().to_be_bytes()
    }

    pub fn from_bytes(bytes: [u8; 16]) -> Self {
        Self::from_bits(u128::from_be_bytes(bytes))
    }

    /// The `shufb` control that picks words: 0 to 3 of the first operand, 4 to 7 of the second.
    pub fn word_picker(words: [u32; 4]) -> Self {
        Self(words.map(|word| 0x0001_0203 + word * 0x0404_0404))
    }
}

impl fmt::Display for Quad {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [a, b, c, d] = self.0;
        write!(f, "{a:#010x}, {b:#010x}, {c:#010x}, {d:#010x}")
    }
}
