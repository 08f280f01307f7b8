//! The meaning of each instruction, one lane at a time, written to be read and not to be fast.

use crate::config::Config;
use crate::fault::{Cause, Fault};
use crate::isa::{Instruction, Opcode, REGISTERS};
use crate::lanes::Lanes;

#[derive(Clone, Default)]
struct Lane {
    registers: [u16; REGISTERS],
    carry: bool,
    equal: bool,
    less: bool,
    masked: bool,
    product: u32,
    shifted: u16,
}

/// The plain simulator that tests compare the vectorised one with.
pub struct Reference {
    lanes: Vec<Lane>,
    store: Vec<u16>,
    rows: usize,
    /// Instructions still to pass before the shift register holds its result.
    shift_wait: usize,
}

impl Lanes for Reference {
    fn new(config: Config) -> Self {
        let lanes = vec![Lane::default(); config.lanes()];
        let store = vec![0; config.lanes() * config.rows()];
        Self { lanes, store, rows: config.rows(), shift_wait: 0 }
    }

    fn execute(
        &mut self,
        code: &[Instruction],
        passes: usize,
        sums: &mut Vec<i32>,
    ) -> Result<(), Fault> {
        for (position, &instruction) in (0..passes).flat_map(|_| code.iter().enumerate()) {
            self.step(instruction, sums).map_err(|cause| Fault { position, cause })?;
        }
        Ok(())
    }

    fn store(&mut self) -> &mut [u16] {
        &mut self.store
    }
}

impl Reference {
    fn step(&mut self, instruction: Instruction, sums: &mut Vec<i32>) -> Result<(), Cause> {
        let wait = self.shift_wait;
        self.shift_wait = wait.saturating_sub(1);
        let active = self.lanes.iter().filter(|lane| !lane.masked);
        let terms = active.map(|lane| lane.registers[instruction.left.index()]);
        match instruction.opcode {
            Opcode::Ldsh if wait > 0 => return Err(Cause::ShiftHazard(wait)),
            Opcode::Red => sums.push(terms.map(|term| i32::from(term as i16)).sum()),
            Opcode::RedU => sums.push(terms.map(i32::from).sum()),
            Opcode::Cellshl => self.shift_cells(instruction, 1)?,
            Opcode::Cellshr => self.shift_cells(instruction, self.lanes.len() - 1)?,
            Opcode::Read | Opcode::Write | Opcode::Iread | Opcode::Iwrite => {
                self.access_store(instruction)?;
            }
            _ => {
                for (number, lane) in self.lanes.iter_mut().enumerate() {
                    lane.step(instruction, number as u16)?;
                }
            }
        }
        Ok(())
    }

    fn shift_cells(&mut self, instruction: Instruction, neighbour: usize) -> Result<(), Cause> {
        let count = |lane: &Lane| lane.registers[instruction.right.index()] as i16;
        if let Some(negative) = self.lanes.iter().map(count).find(|&count| count < 0) {
            return Err(Cause::NegativeCellShift(negative));
        }
        for lane in &mut self.lanes {
            lane.shifted = lane.registers[instruction.left.index()];
        }
        let steps = self.lanes.iter().map(count).max().unwrap_or(0);
        for step in 0..steps {
            let before: Vec<u16> = self.lanes.iter().map(|lane| lane.shifted).collect();
            for (number, lane) in self.lanes.iter_mut().enumerate() {
                if step < count(lane) {
                    lane.shifted = before[(number + neighbour) % before.len()];
                }
            }
        }
        self.shift_wait = steps as usize;
        Ok(())
    }

    fn access_store(&mut self, instruction: Instruction) -> Result<(), Cause> {
        let Instruction { opcode, dest, left, right, immediate } = instruction;
        let (width, rows) = (self.lanes.len(), self.rows);
        let direct = matches!(opcode, Opcode::Iread | Opcode::Iwrite);
        for (number, lane) in self.lanes.iter_mut().enumerate() {
            let row = usize::from(if direct { immediate } else { lane.registers[right.index()] });
            if row >= rows && (direct || !lane.masked) {
                return Err(Cause::Address { row, rows });
            }
            if lane.masked {
                continue;
            }
            let word = &mut self.store[row * width + number];
            if matches!(opcode, Opcode::Read | Opcode::Iread) {
                lane.registers[dest.index()] = *word;
            } else {
                *word = lane.registers[left.index()];
            }
        }
        Ok(())
    }
}

impl Lane {
    fn step(&mut self, instruction: Instruction, number: u16) -> Result<(), Cause> {
        let left = self.registers[instruction.left.index()];
        let right = self.registers[instruction.right.index()];
        if !self.masked && instruction.written().is_some() {
            self.registers[instruction.dest.index()] =
                self.result(instruction, left, right, number)?;
        }
        if let Some(rule) = instruction.opcode.spec().flags {
            let addend = u32::from(right) + u32::from(rule.chained && self.carry);
            let wide = u32::from(left);
            self.carry = if rule.subtracts { wide < addend } else { wide + addend > 0xFFFF };
            self.equal = left == right;
            self.less = (left as i16) < (right as i16);
        }
        match instruction.opcode {
            Opcode::Mult => {
                self.product = (i32::from(left as i16) * i32::from(right as i16)) as u32
            }
            Opcode::MultU => self.product = u32::from(left) * u32::from(right),
            Opcode::WhereCarry => self.masked = !self.carry,
            Opcode::WhereEq => self.masked = !self.equal,
            Opcode::WhereLt => self.masked = !self.less,
            Opcode::EndWhere => self.masked = false,
            _ => {}
        }
        Ok(())
    }

    fn result(&self, it: Instruction, left: u16, right: u16, number: u16) -> Result<u16, Cause> {
        let checked = |count| if count < 16 { Ok(count) } else { Err(Cause::ShiftCount(count)) };
        Ok(match it.opcode {
            Opcode::Add => left.wrapping_add(right),
            Opcode::Addc => left.wrapping_add(right).wrapping_add(self.carry.into()),
            Opcode::Sub => left.wrapping_sub(right),
            Opcode::Subc => left.wrapping_sub(right).wrapping_sub(self.carry.into()),
            Opcode::Eq => (left == right).into(),
            Opcode::Lt => ((left as i16) < (right as i16)).into(),
            Opcode::Ult => (left < right).into(),
            Opcode::Or => left | right,
            Opcode::And => left & right,
            Opcode::Xor => left ^ right,
            Opcode::Not => !left,
            Opcode::Popcnt => left.count_ones() as u16,
            Opcode::Shl => left << checked(right)?,
            Opcode::Shr => left >> checked(right)?,
            Opcode::Shra => (left as i16 >> checked(right)?) as u16,
            Opcode::Ishl => left << checked(it.immediate)?,
            Opcode::Ishr => left >> checked(it.immediate)?,
            Opcode::Ishra => (left as i16 >> checked(it.immediate)?) as u16,
            Opcode::Multlo => self.product as u16,
            Opcode::Multhi => (self.product >> 16) as u16,
            Opcode::Ldsh => self.shifted,
            Opcode::Ldix => number,
            _ => it.immediate,
        })
    }
}
