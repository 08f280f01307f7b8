//! Finds the flags that nothing reads. Most arithmetic sets three flags, which would cost more
//! to simulate than its result.

use crate::isa::{Instruction, Opcode};

/// The flags of one instruction that a later one may read.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Needed(u8);

impl Needed {
    pub(super) const NONE: Self = Self(0);
    pub(super) const CARRY: Self = Self(1);
    pub(super) const EQUAL: Self = Self(2);
    pub(super) const LESS: Self = Self(4);
    const ALL: Self = Self(7);

    #[inline(always)]
    pub(super) fn holds(self, flag: Self) -> bool {
        self.0 & flag.0 != 0
    }
}

/// Fills `needed` with an entry for each instruction. Code that comes later may read any flag.
pub(super) fn find_needed(code: &[Instruction], needed: &mut Vec<Needed>) {
    needed.clear();
    needed.resize(code.len(), Needed::NONE);
    let mut live = Needed::ALL.0;
    for (instruction, needed) in code.iter().zip(needed).rev() {
        if let Some(rule) = instruction.opcode.spec().flags {
            *needed = Needed(live);
            live &= if rule.chained { Needed::CARRY.0 } else { 0 };
        }
        live |= match instruction.opcode {
            Opcode::Addc | Opcode::Subc | Opcode::WhereCarry => Needed::CARRY.0,
            Opcode::WhereEq => Needed::EQUAL.0,
            Opcode::WhereLt => Needed::LESS.0,
            _ => 0,
        };
    }
}
