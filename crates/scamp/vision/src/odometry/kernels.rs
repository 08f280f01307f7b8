//! The tracker's kernel blocks. Pictures are at half range, so that any difference fits.

use planish_scamp_machine::{AnalogReg, BitReg, Op};

use crate::device::{A, B, C, D, E, F, Offset, Routine, S};

const KEYFRAME: AnalogReg = A;
const FRAME: AnalogReg = B;
/// The frame, shifted for one tile.
const SHIFTED: AnalogReg = C;
/// Each tile's part of [`SHIFTED`].
const MOSAIC: AnalogReg = D;
/// What the host sums: -128 for no difference.
pub(super) const DIFFERENCE: AnalogReg = E;
const SCRATCH: AnalogReg = F;

/// The host draws a rectangle here before [`Kernel::Frame`] and [`Kernel::Paste`].
pub(super) const DRAWN: BitReg = S[0];
const OUTSIDE: BitReg = S[1];

/// A larger difference counts as this. It leaves room for a gain of 8, without which the eight-bit
/// readings could not tell one shift of a faint picture from the next.
const MOST_DIFFERENCE: i8 = 32;

#[derive(Clone, Copy, Debug)]
pub(super) enum Kernel {
    Capture,
    /// Makes the frame the keyframe.
    Keep,
    /// Only what is drawn will count.
    Frame,
    /// Starts from the frame as it was captured.
    Rewind,
    /// Takes from at most two pixels away.
    Shift(Offset),
    /// Puts what is drawn into the mosaic.
    Paste,
    /// Compares the mosaic or the shifted frame, as if it were shifted by one of its eight
    /// neighbours more, or by none.
    Compare {
        beyond: Offset,
        is_tiled: bool,
    },
}

impl Kernel {
    pub fn routine(self) -> Routine {
        Routine::build(|code| match self {
            Self::Capture => {
                code.select_all();
                code.analog(Op::GetHalfImage, &[FRAME]);
            }
            Self::Keep => code.copy(KEYFRAME, FRAME),
            Self::Frame => code.logic(Op::Not, &[OUTSIDE, DRAWN]),
            Self::Rewind => code.copy(SHIFTED, FRAME),
            Self::Shift(by) => code.take(SHIFTED, SHIFTED, by),
            Self::Paste => {
                code.select(DRAWN);
                code.copy(MOSAIC, SHIFTED);
                code.select_all();
            }
            Self::Compare { beyond, is_tiled } => {
                // Moving the keyframe instead keeps the mosaic's seams out of the sums.
                let frame = if is_tiled { MOSAIC } else { SHIFTED };
                code.take_less(SCRATCH, KEYFRAME, beyond * -1, frame);
                code.analog(Op::Abs, &[DIFFERENCE, SCRATCH]);
                fill_range(code);
            }
        })
    }
}

/// Clips the difference, clears it outside the window, and spreads it over -128..128.
fn fill_range(code: &mut Routine) {
    code.input(-MOST_DIFFERENCE);
    code.select_positive(&[DIFFERENCE, AnalogReg::In]);
    code.analog(Op::Neg, &[DIFFERENCE, AnalogReg::In]);
    code.select(OUTSIDE);
    code.analog(Op::Res, &[DIFFERENCE]);
    code.select_all();
    code.copy(SCRATCH, DIFFERENCE);
    code.analog(Op::Add3, &[DIFFERENCE, DIFFERENCE, SCRATCH, AnalogReg::In]);
    code.double(DIFFERENCE, SCRATCH);
    code.double(DIFFERENCE, SCRATCH);
}
