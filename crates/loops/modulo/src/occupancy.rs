//! Which registers are taken at each position of a schedule, which may be a circle.
//!
//! A cycle has two positions, as its even instruction comes first in the program. A value holds
//! its register from its definition up to, but not including, its last use.

use std::ops::Range;

use planish_spu::{Pipe, Register};

pub fn position(cycle: i32, pipe: Pipe) -> i32 {
    2 * cycle + pipe as i32
}

pub struct Occupancy(Vec<u128>);

impl Occupancy {
    /// `positions` at which the first `reserved` registers are always taken.
    pub fn new(positions: i32, reserved: usize) -> Self {
        Self(vec![!u128::MAX.unbounded_shl(reserved as u32); positions as usize])
    }

    /// Takes the lowest register that is free over `life`.
    pub fn allocate(&mut self, life: Range<i32>) -> Option<Register> {
        let taken = life.clone().fold(0, |taken, at| taken | self.0[at as usize % self.0.len()]);
        let register = Register::new(taken.trailing_ones() as usize)?;
        self.occupy(register, life);
        Some(register)
    }

    pub fn occupy(&mut self, register: Register, life: Range<i32>) {
        let circle = self.0.len();
        life.for_each(|at| self.0[at as usize % circle] |= 1 << register.number());
    }
}
