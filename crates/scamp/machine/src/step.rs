//! What the array can do in one cycle. Every instruction is a list of these.

use smallvec::SmallVec;

use crate::{AnalogReg, BitReg, BusStep, Direction, Operand};

/// The share of the difference to a neighbour that crosses a link in one blur step.
pub(crate) const BLUR_SHARE: f32 = 0.125;
/// `sq` gives the square over this, so that full scale stays full scale.
pub(crate) const SQUARE_SCALE: f32 = 128.0;
/// How many pixels one flood step travels. The SDK's five steps then cross the array.
pub(crate) const FLOOD_REACH: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    Bus(BusStep),
    /// A bus step that writes minus `drive`.
    Driven {
        to: AnalogReg,
        drive: Drive,
    },
    /// FLAG becomes 1 where the sum is over 0.
    Where(SmallVec<[AnalogReg; 4]>),
    /// The OR of `reads`, or its negation.
    Logic {
        writes: SmallVec<[BitReg; 4]>,
        reads: SmallVec<[BitReg; 4]>,
        negate: bool,
    },
    /// The OR of `from` in the chosen neighbours. A missing one holds `edge`.
    Take {
        to: BitReg,
        from: BitReg,
        edge: bool,
    },
    /// The 1s of `R12` spread from the chosen neighbours, where `R0` is 1.
    Flood {
        edge: bool,
    },
    Idle,
}

/// A signal on the bus that is no sum of registers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Drive {
    /// The picture at full range.
    Picture,
    /// Minus the square of the sum.
    Square(SmallVec<[AnalogReg; 4]>),
    /// A register, diffused over the links that `R1` and `R2` open at both ends.
    Blur(AnalogReg, Axes),
    /// The mean of the neighbours' `NEWS`.
    Mix(Axes),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axes {
    Both,
    Horizontal,
    Vertical,
}

impl Axes {
    /// The axes that the last letter of a name such as `blurh` gives.
    pub(crate) fn ending(name: &str) -> Self {
        match name.chars().last() {
            Some('h') => Self::Horizontal,
            Some('v') => Self::Vertical,
            _ => Self::Both,
        }
    }

    pub(crate) fn sides(self) -> &'static [Direction] {
        match self {
            Self::Both => &Direction::ALL,
            Self::Horizontal => &[Direction::East, Direction::West],
            Self::Vertical => &[Direction::North, Direction::South],
        }
    }
}

/// The register that opens a pixel's blur link on this side.
pub(crate) fn blur_gate(side: Direction) -> BitReg {
    BitReg::chooser(if side.step().0 == 0 { Direction::South } else { Direction::West })
}

/// A register that is named twice is connected once.
pub(crate) fn connected(registers: &[AnalogReg]) -> SmallVec<[AnalogReg; 4]> {
    let is_first =
        |(index, register): &(usize, &AnalogReg)| !registers[..*index].contains(register);
    registers.iter().enumerate().filter(is_first).map(|(_, register)| *register).collect()
}

impl Step {
    /// Whether analogue values stay weighted sums of the inputs.
    pub fn is_linear(&self) -> bool {
        !matches!(self, Self::Driven { .. }) && self.sets_flag() != Some(false)
    }

    /// If it writes FLAG: whether that is then certain to be 1 everywhere.
    pub fn sets_flag(&self) -> Option<bool> {
        match self {
            Self::Where(_) => Some(false),
            Self::Logic { writes, reads, .. } if writes.contains(&BitReg::FLAG) => {
                Some(reads.is_empty())
            }
            _ => None,
        }
    }

    pub fn written(&self) -> Vec<Operand> {
        match self {
            Self::Bus(step) => step.writes.iter().copied().map(Operand::Analog).collect(),
            Self::Driven { to, .. } => vec![Operand::Analog(*to)],
            Self::Logic { writes, .. } => writes.iter().copied().map(Operand::Bit).collect(),
            Self::Take { to, .. } => vec![Operand::Bit(*to)],
            Self::Flood { .. } => vec![Operand::Bit(BitReg::MASKED)],
            Self::Where(_) | Self::Idle => Vec::new(),
        }
    }

    pub fn read(&self) -> Vec<Operand> {
        match self {
            Self::Bus(BusStep { reads, .. })
            | Self::Where(reads)
            | Self::Driven { drive: Drive::Square(reads), .. } => {
                reads.iter().copied().map(Operand::Analog).collect()
            }
            Self::Driven { drive: Drive::Picture, .. } => vec![Operand::Analog(AnalogReg::Pix)],
            Self::Driven { drive: Drive::Blur(from, _), .. } => vec![Operand::Analog(*from)],
            Self::Driven { drive: Drive::Mix(_), .. } => vec![Operand::Analog(AnalogReg::News)],
            Self::Logic { reads, .. } => reads.iter().copied().map(Operand::Bit).collect(),
            Self::Take { from, .. } => vec![Operand::Bit(*from)],
            Self::Flood { .. } => vec![Operand::Bit(BitReg::MASKED), Operand::Bit(BitReg::MASK)],
            Self::Idle => Vec::new(),
        }
    }
}
