//! Gives out the sixteen registers in program order, evicting the value needed furthest ahead.
//!
//! Constants and inputs stay in memory until an instruction cannot take them from there.

use iced_x86::{Code, Register};

use super::assembler::{Assembler, Operand, pointer, ymm};
use crate::{Graph, Value};

pub const REGISTERS: usize = 16;
/// Holds the pointer of the array that was used last.
pub const BASE: Register = Register::RAX;

#[derive(Clone, Copy)]
pub enum Home {
    Fixed(Operand),
    Array { array: usize, offset: usize },
}

pub struct Allocator<'a> {
    pub assembler: &'a mut Assembler,
    /// For each value, the nodes that will still read it, latest first.
    uses: Vec<Vec<usize>>,
    pub homes: Vec<Option<Home>>,
    held: [Option<Value>; REGISTERS],
    /// Registers that the current instruction needs.
    locked: [bool; REGISTERS],
    base: Option<usize>,
}

impl<'a> Allocator<'a> {
    pub fn new(graph: &Graph, assembler: &'a mut Assembler) -> Self {
        let mut uses = vec![Vec::new(); graph.nodes.len()];
        for (index, (_, operands)) in graph.nodes.iter().enumerate().rev() {
            operands.iter().for_each(|operand| uses[operand.0].push(index));
        }
        let (homes, held, locked) = (vec![None; uses.len()], [None; REGISTERS], [false; REGISTERS]);
        Self { assembler, uses, homes, held, locked, base: None }
    }

    pub fn address(&mut self, home: Home) -> Operand {
        match home {
            Home::Fixed(operand) => operand,
            Home::Array { array, offset } => {
                if self.base.replace(array) != Some(array) {
                    self.assembler
                        .emit(Code::Mov_r64_rm64, &[Operand::Register(BASE), pointer(array)]);
                }
                Operand::Memory(BASE, offset * size_of::<u32>())
            }
        }
    }

    fn holder(&self, value: Value) -> Option<usize> {
        self.held.iter().position(|held| *held == Some(value))
    }

    pub fn in_register(&self, value: Value) -> bool {
        self.holder(value).is_some()
    }

    /// Whether the value is in a register that the current instruction may overwrite.
    pub fn is_spent(&self, value: Value) -> bool {
        self.in_register(value) && self.uses[value.0].len() == 1
    }

    /// A register for the current instruction alone.
    pub fn temporary(&mut self) -> usize {
        let next_use =
            |held: Option<Value>| held.and_then(|value| self.uses[value.0].last().copied());
        let unlocked = (0..REGISTERS).rev().filter(|&register| !self.locked[register]);
        let furthest =
            unlocked.max_by_key(|&register| next_use(self.held[register]).unwrap_or(usize::MAX));
        let register = furthest.expect("no instruction locks every register");
        if let Some(victim) = self.held[register].take().filter(|held| self.homes[held.0].is_none())
        {
            let slot = self.assembler.scratch();
            self.assembler.copy(slot, ymm(register));
            self.homes[victim.0] = Some(Home::Fixed(slot));
        }
        self.locked[register] = true;
        register
    }

    /// The value in a register or in memory. Ask for it last, as its address may use [`BASE`].
    pub fn anywhere(&mut self, value: Value) -> Operand {
        if let Some(register) = self.holder(value) {
            self.locked[register] = true;
            return ymm(register);
        }
        self.address(self.homes[value.0].expect("a value is in a register or in memory"))
    }

    pub fn register(&mut self, value: Value) -> usize {
        let register = self.holder(value).unwrap_or_else(|| self.overwritable(value));
        (self.held[register], self.locked[register]) = (Some(value), true);
        register
    }

    /// A register with the value, which the current instruction may overwrite.
    pub fn overwritable(&mut self, value: Value) -> usize {
        if let Some(register) = self.holder(value).filter(|_| self.is_spent(value)) {
            self.locked[register] = true;
            return register;
        }
        let register = self.temporary();
        let source = self.anywhere(value);
        self.assembler.copy(ymm(register), source);
        register
    }

    /// A register for the result: that of an operand which ends here, or else a new one.
    pub fn result(&mut self, operands: &[Value]) -> usize {
        let spent = operands.iter().find(|&&operand| self.is_spent(operand));
        spent.and_then(|&operand| self.holder(operand)).unwrap_or_else(|| self.temporary())
    }

    /// Ends the instruction that read `operands`, and perhaps left `value` in a register.
    pub fn retire(&mut self, operands: &[Value], value: Value, register: Option<usize>) {
        operands.iter().for_each(|operand| _ = self.uses[operand.0].pop());
        for held in &mut self.held {
            held.take_if(|held| self.uses[held.0].is_empty());
        }
        register.into_iter().for_each(|register| self.held[register] = Some(value));
        self.locked = [false; REGISTERS];
    }
}
