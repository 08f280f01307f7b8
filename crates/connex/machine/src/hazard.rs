//! The hazards between two neighbouring instructions. A cell shift's wait depends on data, so
//! the lanes check that one.

use crate::fault::Cause;
use crate::isa::{Instruction, Opcode};

/// Why `second` may not come right after `first`, if it may not.
#[inline(always)]
pub fn between(first: Instruction, second: Instruction) -> Option<Cause> {
    if first.opcode == Opcode::Ijmpnzdec {
        return (second.opcode != Opcode::Nop).then_some(Cause::JumpHazard);
    }
    match second.opcode {
        Opcode::Read | Opcode::Write | Opcode::Iwrite => {
            first.written().filter(|&register| second.reads(register)).map(Cause::RegisterHazard)
        }
        opcode if opcode.is_where() => first.opcode.spec().flags.map(|_| Cause::FlagHazard),
        _ => None,
    }
}
