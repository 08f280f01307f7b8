//! Collects x86 instructions with labels, constants and scratch slots, and encodes them.

use std::fmt;

use iced_x86::{
    BlockEncoder, Code, Formatter, Instruction, InstructionBlock, IntelFormatter, OpKind, Register,
};

use crate::Vector;

const VECTOR_BYTES: usize = size_of::<Vector>();
pub const POINTERS: Register = Register::RDI;
pub const COUNT: Register = Register::RSI;
const CONSTANTS: Register = Register::RDX;
const SCRATCH: Register = Register::RCX;
/// Labels are addresses far from the code, which the encoder replaces.
const FIRST_LABEL: u64 = 0x1000_0000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Register(Register),
    /// A base, and bytes from it.
    Memory(Register, usize),
    /// A base, and a register of word indices.
    Indexed(Register, Register),
    Byte(u8),
    Long(usize),
    Label(u64),
}

pub fn ymm(number: usize) -> Operand {
    Operand::Register(Register::YMM0 + number as u32)
}

pub fn xmm(number: usize) -> Operand {
    Operand::Register(Register::XMM0 + number as u32)
}

pub fn pointer(array: usize) -> Operand {
    Operand::Memory(POINTERS, array * size_of::<u64>())
}

#[derive(Default)]
pub struct Assembler {
    code: Vec<Instruction>,
    labels: u64,
    pending_label: Option<u64>,
    pub constants: Vec<Vector>,
    pub scratch_slots: usize,
}

impl Assembler {
    pub fn constant(&mut self, words: Vector) -> Operand {
        let known = self.constants.iter().position(|known| *known == words);
        self.constants.extend(known.is_none().then_some(words));
        Operand::Memory(CONSTANTS, known.unwrap_or(self.constants.len() - 1) * VECTOR_BYTES)
    }

    pub fn scratch(&mut self) -> Operand {
        self.scratch_slots += 1;
        Operand::Memory(SCRATCH, (self.scratch_slots - 1) * VECTOR_BYTES)
    }

    pub fn new_label(&mut self) -> u64 {
        self.labels += 1;
        FIRST_LABEL + self.labels
    }

    /// Makes `label` name the next instruction.
    pub fn place(&mut self, label: u64) {
        if self.pending_label.is_some() {
            self.emit(Code::Nopd, &[]);
        }
        self.pending_label = Some(label);
    }

    pub fn emit(&mut self, code: Code, operands: &[Operand]) {
        let mut instruction = Instruction::default();
        instruction.set_code(code);
        instruction.set_ip(self.pending_label.take().unwrap_or(0));
        for (at, &operand) in (0..).zip(operands) {
            let kind = set_operand(&mut instruction, at, operand);
            instruction.set_op_kind(at, kind);
        }
        self.code.push(instruction);
    }

    /// Copies a vector between a register and a register or memory.
    pub fn copy(&mut self, to: Operand, from: Operand) {
        let code = match to {
            Operand::Register(_) => Code::VEX_Vmovups_ymm_ymmm256,
            _ => Code::VEX_Vmovups_ymmm256_ymm,
        };
        self.emit(code, &[to, from]);
    }

    pub fn leave(&mut self) {
        self.emit(Code::VEX_Vzeroupper, &[]);
        self.emit(Code::Retnq, &[]);
    }

    pub fn encode(&self) -> Vec<u8> {
        let encoded = BlockEncoder::encode(64, InstructionBlock::new(&self.code, 0), 0);
        encoded.expect("every instruction in the table encodes").code_buffer
    }
}

fn set_operand(instruction: &mut Instruction, at: u32, operand: Operand) -> OpKind {
    match operand {
        Operand::Register(register) => {
            instruction.set_op_register(at, register);
            OpKind::Register
        }
        Operand::Memory(base, bytes) => {
            instruction.set_memory_base(base);
            instruction.set_memory_displ_size(1);
            instruction.set_memory_displacement64(bytes as u64);
            OpKind::Memory
        }
        Operand::Indexed(base, index) => {
            instruction.set_memory_base(base);
            instruction.set_memory_index(index);
            instruction.set_memory_index_scale(4);
            OpKind::Memory
        }
        Operand::Byte(byte) => {
            instruction.set_immediate8(byte);
            OpKind::Immediate8
        }
        Operand::Long(number) => {
            instruction.set_immediate32to64(number as i64);
            OpKind::Immediate32to64
        }
        Operand::Label(label) => {
            instruction.set_near_branch64(label);
            OpKind::NearBranch64
        }
    }
}

impl fmt::Display for Assembler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut formatter = IntelFormatter::new();
        formatter.options_mut().set_hex_prefix("0x");
        formatter.options_mut().set_hex_suffix("");
        formatter.options_mut().set_space_after_operand_separator(true);
        for instruction in &self.code {
            let mut text = String::new();
            formatter.format(instruction, &mut text);
            if instruction.ip() != 0 {
                writeln!(f, ".L{}:", instruction.ip() - FIRST_LABEL)?;
            }
            match instruction.near_branch_target().checked_sub(FIRST_LABEL) {
                Some(label) => {
                    writeln!(f, "    {} .L{label}", text.split(' ').next().unwrap_or(""))?
                }
                None => writeln!(f, "    {text}")?,
            }
        }
        for (index, words) in self.constants.iter().enumerate() {
            writeln!(f, "# [rdx+{:#x}] = {words:08x?}", index * VECTOR_BYTES)?;
        }
        Ok(())
    }
}
