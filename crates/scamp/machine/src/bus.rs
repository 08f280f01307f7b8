//! One cycle on a pixel's analogue bus, which is what every analogue instruction comes down to.

use smallvec::SmallVec;

use crate::AnalogReg;

/// Each written register gets minus the sum of the read ones, divided by the number written, plus
/// a fixed offset.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BusStep {
    pub writes: SmallVec<[AnalogReg; 4]>,
    pub reads: SmallVec<[AnalogReg; 4]>,
}

/// A register that stands twice in one step. `NEWS` and the neighbours' count as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BusFault(pub AnalogReg);

impl BusStep {
    pub fn check(&self) -> Result<(), BusFault> {
        let used = || self.writes.iter().chain(&self.reads).map(|register| register.storage());
        match used().enumerate().find(|&(index, one)| used().take(index).any(|other| other == one))
        {
            Some((_, twice)) => Err(BusFault(twice)),
            None => Ok(()),
        }
    }
}
