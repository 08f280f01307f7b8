//! The tasks on the array that need no search. Each starts and ends with FLAG = 1.

use planish_base::Diagnostic;
use planish_scamp_machine::{AnalogReg, BitReg, Op, Operand as Part, Point};
use planish_scamp_sdk::array;
use planish_scamp_sdk::write::{Code, Pattern};

use super::numbers::Whole;
use super::registers::Slot;
use super::{Emitter, FIRST_FRAME, Stop};
use crate::graph::{Rectangle, Shape};
use crate::linear::{Range, Scalar, TaskId};
use crate::plan::{Bank, Condition, Operand, Test, Work};

/// A number that is past the range goes to the array in at most so many parts.
const MOST_PARTS: u32 = 16;
/// A level that no noise can take past 0.
const CLEARLY_POSITIVE: i32 = 64;

impl Emitter<'_> {
    pub(super) fn on_array(&mut self, task: TaskId, work: &Work) -> Result<(), Stop> {
        match work {
            // Its readers may have cancelled out, as in `s - s`, and then it has no register.
            Work::State { .. } if self.registers.readers(task) == 0 => return Ok(()),
            Work::State { initial, .. } => return self.start_state(task, initial),
            Work::Offset(image, number) => return self.offset(task, *image, number),
            Work::Choose { condition, yes, no } => return self.choose(task, condition, yes, no),
            _ => {}
        }
        let result = self.registers.take(self.plan.tasks[task].bank, task)?;
        match work {
            Work::Abs(image) => {
                let image = self.registers.of(*image);
                array!(self.code(), Abs, result.analog(), image.analog());
            }
            Work::Compare { test, negated } => {
                self.test(test)?;
                self.logic(result, &[BitReg::FLAG], *negated);
                array!(self.code(), All);
            }
            Work::Logic { masks, negated } => {
                let masks: Vec<BitReg> =
                    masks.iter().map(|mask| self.registers.of(*mask).bit()).collect();
                self.logic(result, &masks, *negated);
            }
            Work::Neighbours(mask, sides) => {
                self.neighbours(result.bit(), self.registers.of(*mask).bit(), *sides)
            }
            Work::Shape(shape) => self.draw(result.bit(), *shape),
            _ => {
                let scratch = self.registers.scratch(Bank::Analog)?;
                array!(self.code(), GetImage, result.analog(), scratch.analog());
            }
        }
        Ok(())
    }

    fn logic(&mut self, result: Slot, masks: &[BitReg], negated: bool) {
        let ops = if negated {
            [Op::Not, Op::Nor, Op::Nor3, Op::Nor4]
        } else {
            [Op::MovBit, Op::Or, Op::Or3, Op::Or4]
        };
        let operands: Vec<Part> =
            [result.bit()].iter().chain(masks).copied().map(Part::Bit).collect();
        self.code().operation(ops[masks.len() - 1], &operands);
    }

    fn neighbours(&mut self, result: BitReg, mask: BitReg, sides: u16) {
        if std::mem::replace(&mut self.chosen_sides, sides) == sides {
            array!(self.code(), Dnews0, result, mask);
        } else {
            array!(self.code(), Dnews, result, mask, sides);
        }
    }

    /// The host counts columns from the east.
    pub(super) fn point(&self, row: usize, column: usize) -> Point {
        Point { row: row as i64, column: (self.pipeline.size.width - 1 - column) as i64 }
    }

    fn draw(&mut self, result: BitReg, shape: Shape) {
        match shape {
            Shape::Rectangle(Rectangle { top, left, height, width }) => {
                let corners =
                    [self.point(top, left + width - 1), self.point(top + height - 1, left)];
                self.code().load_rectangle(result, corners);
            }
            Shape::Grid(step) => {
                let ignored = i64::from(u8::MAX) & !(step as i64 - 1);
                let pattern = Pattern {
                    address: self.point(0, 0),
                    ignored: Point { row: ignored, column: ignored },
                };
                self.code().load_pattern(result, pattern);
            }
        }
    }

    /// Gives every pixel the number. The host sends whole levels, so a fraction is made by halving.
    fn load(&mut self, register: AnalogReg, number: &Scalar) -> Result<(), Stop> {
        let places = number.places();
        if number.is_zero() {
            array!(self.code(), Res, register);
            return Ok(());
        }
        let parts = self.whole_parts(number)?;
        if places == 0 {
            self.code().fill(register, &parts[0]);
            self.add_parts(register, &parts[1..]);
            return Ok(());
        }
        let spare: Vec<Slot> = self.registers.free(Bank::Analog).collect();
        let [p, q, ..] = spare[..] else { return Err(Stop::Full(Bank::Analog)) };
        let fraction = self.expression(number, places)?.masked((1 << places) - 1);
        self.code().fill(register, fraction);
        (0..places).for_each(|_| array!(self.code(), Diva, register, p.analog(), q.analog()));
        self.add_parts(register, &parts);
        Ok(())
    }

    /// Bytes that add up to the number's whole levels.
    fn whole_parts(&self, number: &Scalar) -> Result<Vec<Whole>, Stop> {
        let Range { low, high } = number.range(|task| self.plan.tasks[task].range);
        let parts = ((low / Range::FULL.low).max(high / Range::FULL.high).ceil().clamp(1.0, 1e6)
            as u32)
            .next_power_of_two();
        if parts > MOST_PARTS {
            let error = Diagnostic::error(format!(
                "a number here can be {low:.0} to {high:.0}, which no image can hold"
            ));
            return Err(Stop::Fault(error.remedy(
                "scale it to within -128 to 127, or give its parameter a narrower range",
            )));
        }
        let whole = self.expression(number, number.places())?.shifted(0, number.places());
        Ok((0..parts).map(|part| whole.clone().shifted(part.into(), parts.ilog2())).collect())
    }

    fn add_parts(&mut self, register: AnalogReg, parts: &[Whole]) {
        for part in parts.iter().filter(|part| **part != Whole::Known(0)) {
            self.code().call("scamp5_load_in", &[part]);
            array!(self.code(), Add, register, register, AnalogReg::In);
        }
    }

    fn put(&mut self, to: Slot, operand: &Operand) -> Result<(), Stop> {
        match operand {
            Operand::Number(number) => return self.load(to.analog(), number),
            Operand::Task(task) => {
                Self::copy(&mut self.result.file.frame, to, self.registers.of(*task))
            }
        }
        Ok(())
    }

    fn loaded(&mut self, number: &Scalar) -> Result<AnalogReg, Stop> {
        let register = self.registers.scratch(Bank::Analog)?.analog();
        self.load(register, number).map(|()| register)
    }

    fn start_state(&mut self, task: TaskId, initial: &Operand) -> Result<(), Stop> {
        let before = std::mem::take(self.code());
        self.put(self.registers.of(task), initial)?;
        let body: Code = std::mem::replace(self.code(), before);
        self.code().scope(format!("if ({FIRST_FRAME})"), body);
        Ok(())
    }

    fn offset(&mut self, task: TaskId, image: Option<TaskId>, number: &Scalar) -> Result<(), Stop> {
        let result = self.registers.take(Bank::Analog, task)?.analog();
        self.load(result, number)?;
        if let Some(image) = image {
            array!(self.result.file.frame, Add, result, result, self.registers.of(image).analog());
        }
        Ok(())
    }

    /// Sets FLAG where the test holds.
    fn test(&mut self, Test { sides, constant }: &Test) -> Result<(), Stop> {
        let mut summed = Vec::new();
        if sides.is_empty() {
            let (register, is_positive) =
                (self.registers.scratch(Bank::Analog)?.analog(), self.is_positive(constant)?);
            self.code().fill(
                register,
                format!("{is_positive} ? {CLEARLY_POSITIVE} : -{CLEARLY_POSITIVE}"),
            );
            summed.push(register);
        } else if !constant.is_zero() {
            summed.push(self.loaded(constant)?);
        }
        for &(image, negated) in sides {
            let mut register = self.registers.of(image).analog();
            if negated {
                let plain = std::mem::replace(
                    &mut register,
                    self.registers.scratch(Bank::Analog)?.analog(),
                );
                array!(self.code(), Neg, register, plain);
            }
            summed.push(register);
        }
        let operands: Vec<Part> = summed.into_iter().map(Part::Analog).collect();
        self.code().operation([Op::Where, Op::Where2, Op::Where3][operands.len() - 1], &operands);
        Ok(())
    }

    fn choose(
        &mut self,
        task: TaskId,
        condition: &Condition,
        yes: &Operand,
        no: &Operand,
    ) -> Result<(), Stop> {
        let chosen = match yes {
            Operand::Task(image) => Some(self.registers.of(*image).analog()),
            Operand::Number(number) if number.is_zero() => None,
            Operand::Number(number) => Some(self.loaded(number)?),
        };
        let result = match no {
            Operand::Task(image) if self.registers.readers(*image) == 1 => {
                self.registers.of(*image)
            }
            _ => {
                let result = self.registers.take(Bank::Analog, task)?;
                self.put(result, no).map(|()| result)?
            }
        };
        match condition {
            Condition::Mask(mask) => {
                array!(self.result.file.frame, WhereBit, self.registers.of(*mask).bit())
            }
            Condition::Test(test) => self.test(test)?,
        }
        match chosen {
            Some(chosen) => array!(self.code(), Mov, result.analog(), chosen),
            None => array!(self.code(), Res, result.analog()),
        }
        array!(self.code(), All);
        self.registers.assign(result, task);
        Ok(())
    }
}
