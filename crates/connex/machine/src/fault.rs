//! What stops the simulator.

use planish_base::Diagnostic;

use crate::isa::Reg;

/// Why an instruction or a transfer cannot run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Cause {
    #[error("hazard: the local store uses {0} right after it is written")]
    RegisterHazard(Reg),
    #[error("hazard: the mask is taken from flags that were only just set")]
    FlagHazard,
    #[error("hazard: the cell shift needs {0} more slots before `ldsh`")]
    ShiftHazard(usize),
    #[error("hazard: the loop's body starts right after a single `setlc`")]
    CounterHazard,
    #[error("hazard: the slot after `ijmpnzdec` is not a `nop`")]
    JumpHazard,
    #[error("an active lane shifts by {0}")]
    ShiftCount(u16),
    #[error("a lane asks for a cell shift by {0}")]
    NegativeCellShift(i16),
    #[error("row {row} is past the local store's {rows} rows")]
    Address { row: usize, rows: usize },
    #[error("the jump goes back {0} instructions, further than the controller remembers")]
    JumpTooFar(u16),
    #[error("the loop's body holds `setlc` or another jump")]
    NestedLoop,
    #[error("the word {0:#010x} is no instruction")]
    UnknownWord(u32),
    #[error("a transfer starts with the word {0}")]
    UnknownTransfer(u32),
}

impl Cause {
    /// The message for a user, with its remedy.
    pub fn diagnostic(self) -> Diagnostic {
        Diagnostic::error(self.to_string()).remedy(self.remedy())
    }

    fn remedy(self) -> &'static str {
        match self {
            Self::RegisterHazard(_) | Self::FlagHazard => {
                "put a `nop` or an independent instruction between the two"
            }
            Self::ShiftHazard(_) => "a shift by k needs k instructions before its `ldsh`",
            Self::CounterHazard => "write `setlc` twice",
            Self::JumpHazard => "put a `nop` after the jump",
            Self::ShiftCount(_) => "keep counts from 0 to 15",
            Self::NegativeCellShift(_) => "use a positive count and the opposite direction",
            Self::Address { .. } => "use a lower row, or a larger --memory",
            Self::JumpTooFar(_) => "a body has at most 1022 instructions, all before its jump",
            Self::NestedLoop => "loops do not nest: unroll one of the two",
            Self::UnknownWord(_) => "give little-endian words, as `planish connex asm` writes",
            Self::UnknownTransfer(_) => "start with 1 to write or 0 to read",
        }
    }
}

/// A [`Cause`], and where it struck.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("instruction {position}: {cause}")]
pub struct Fault {
    /// The instruction's place in the code that was given, from 0.
    pub position: usize,
    /// What went wrong.
    pub cause: Cause,
}

impl Fault {
    /// The message for a user of a binary program, which has no lines to point at.
    pub fn diagnostic(self) -> Diagnostic {
        Diagnostic::error(self.to_string()).remedy(self.cause.remedy())
    }
}
