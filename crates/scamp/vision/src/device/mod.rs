//! Device code: how it is built, and the chip that it runs on.

mod cpp;
mod geometry;
mod routine;
mod slide;

use planish_filter::CHIP_REGISTERS;
use planish_scamp_machine::{AnalogReg, Array, BitReg, NoiseModel, Size};

pub(crate) use geometry::{Axis, Offset};
pub use geometry::{Rect, SIDE};
pub(crate) use routine::{Action, REACH, Routine};

pub(crate) const A: AnalogReg = AnalogReg::General(0);
pub(crate) const B: AnalogReg = AnalogReg::General(1);
pub(crate) const C: AnalogReg = AnalogReg::General(2);
pub(crate) const D: AnalogReg = AnalogReg::General(3);
pub(crate) const E: AnalogReg = AnalogReg::General(4);
pub(crate) const F: AnalogReg = AnalogReg::General(5);

/// The one-bit registers that have no second job, `S0` to `S6`.
pub(crate) const S: [BitReg; 7] = BitReg::GENERAL;

/// One simulated chip, with its own flaws.
#[derive(Clone, Copy, Debug, Default)]
pub struct Chip {
    pub noise: NoiseModel,
    pub seed: u64,
}

impl Chip {
    pub(crate) fn array(&self) -> Array {
        Array::new(Size::CHIP, CHIP_REGISTERS.len() as u8, self.noise, self.seed)
    }
}
