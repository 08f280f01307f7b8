//! The analogue side of a conversion to bits and back. The constants come from `IN`, so neither
//! direction needs a scratch register.

use planish_filter::{CHIP_REGISTERS, Converter};
use planish_scamp_machine::{AnalogReg, Op};

use crate::routine::Statement;

/// Code k stands for the analogue values over `low + k * step - 1`, up to `step` more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scale {
    pub low: i32,
    pub step: i32,
    pub bits: usize,
}

impl Scale {
    /// All of -128..127.
    pub fn full(bits: usize) -> Self {
        Self { low: -128, step: 256 >> bits, bits }
    }

    pub fn weight(self, bit: usize) -> i32 {
        self.step << bit
    }

    pub fn last_code(self) -> i32 {
        (1 << self.bits) - 1
    }
}

pub fn analog(converter: &Converter) -> AnalogReg {
    let index = CHIP_REGISTERS.iter().position(|name| *name == converter.analog);
    AnalogReg::General(index.expect("the reader takes only the chip's") as u8)
}

fn input(value: i32) -> Statement {
    Statement::Input(i8::try_from(value).expect("a scale lies within a byte"))
}

/// What finds `bit`, most significant first, and leaves it in FLAG. `register` holds the remainder,
/// which stays within half the scale either way.
pub fn compare(register: AnalogReg, scale: Scale, bit: usize) -> Vec<Statement> {
    let is_first = bit + 1 == scale.bits;
    let mut code = Vec::new();
    if !is_first {
        code.extend([input(-scale.weight(bit + 1)), apply(Op::Add, register), open()]);
    }
    let offset = if is_first { 1 - scale.low - scale.weight(bit) } else { scale.weight(bit) };
    code.extend([
        input(offset),
        apply(Op::Add, register),
        Statement::analog(Op::Where, &[register]),
    ]);
    code
}

fn apply(op: Op, register: AnalogReg) -> Statement {
    Statement::analog(op, &[register, register, AnalogReg::In])
}

/// Sets FLAG everywhere.
pub fn open() -> Statement {
    Statement::analog(Op::All, &[])
}

/// Gives `register` the `value`, where FLAG is 1.
pub fn fill(register: AnalogReg, value: i32) -> [Statement; 2] {
    [input(value), Statement::analog(Op::Mov, &[register, AnalogReg::In])]
}

/// Adds `weight`, which may be 128, where FLAG is 1.
pub fn raise(register: AnalogReg, weight: i32) -> [Statement; 2] {
    [input(-weight), apply(Op::Sub, register)]
}
