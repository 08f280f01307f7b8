//! The two machines, and what the front end must know of each.

use std::ops::RangeInclusive;

use planish_minimax::Arithmetic;
use planish_spu::{Effect, Pipe, float};

use crate::kernel::{Interval, Op};
use crate::special::Function;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Target {
    #[default]
    Spu,
    Avx2,
}

/// An instruction that an `asm` function can hold.
pub(crate) struct Embeddable {
    pub name: &'static str,
    pub registers: usize,
    pub immediate: Option<RangeInclusive<i32>>,
    pub op: Op,
}

impl Target {
    pub fn name(self) -> &'static str {
        match self {
            Self::Spu => "spu",
            Self::Avx2 => "avx2",
        }
    }

    pub(crate) fn arithmetic(self) -> Arithmetic {
        match self {
            Self::Avx2 => f32::mul_add,
            Self::Spu => float::multiply_add,
        }
    }

    /// The arguments that a function needs, if it cannot take every one.
    pub(crate) fn domain(self, function: Function) -> Option<Interval> {
        match (self, function) {
            (Self::Spu, Function::Sin | Function::Cos) => Some(Interval(-6000.0, 6000.0)),
            (Self::Spu, Function::Log) => Some(Interval(f32::MIN_POSITIVE.into(), f64::INFINITY)),
            _ => None,
        }
    }

    pub(crate) fn instructions(self) -> Vec<Embeddable> {
        let spu = |&opcode: &planish_spu::Opcode| {
            let description = opcode.describe();
            let per_word = description.pipe == Pipe::Even || description.name.starts_with("fr");
            (per_word
                && description.sources > 0
                && matches!(description.effect, Effect::Compute(_)))
            .then(|| Embeddable {
                name: description.name,
                registers: description.sources,
                immediate: description.immediate.clone(),
                op: Op::Spu(opcode, 0),
            })
        };
        let avx2 = |&opcode: &planish_avx2::Opcode| {
            let (name, registers, immediate) =
                (opcode.name(), opcode.operands(), opcode.lane_immediates());
            opcode.is_lanewise().then_some(Embeddable {
                name,
                registers,
                immediate,
                op: Op::Avx2(opcode, 0),
            })
        };
        match self {
            Self::Spu => planish_spu::Opcode::ALL.iter().filter_map(spu).collect(),
            Self::Avx2 => planish_avx2::Opcode::ALL.iter().filter_map(avx2).collect(),
        }
    }
}
