//! A straight run of device code, and its typed builder.
//!
//! Every method that moves a value needs FLAG = 1, and every one but a `select` leaves FLAG alone.

use planish_scamp_machine::{AnalogReg, Array, BitReg, Instruction, Op, Operand, Point};

use super::{Offset, Rect};

/// Pixels that one macro can carry a value.
pub(crate) const REACH: i32 = 2;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Action {
    Issue(Instruction),
    /// The host sets `IN`.
    Input(i8),
    /// The host sets a register to 1 in these rectangles, at least one, and to 0 elsewhere.
    Draw(BitReg, Vec<Rect>),
    /// The host sets a register to 1 at every second pixel both ways, starting from this one.
    Lattice(BitReg, Point),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Routine {
    pub actions: Vec<Action>,
}

impl Routine {
    pub fn build(write: impl FnOnce(&mut Self)) -> Self {
        let mut routine = Self::default();
        write(&mut routine);
        routine
    }

    pub fn run(&self, array: &mut Array) {
        for action in &self.actions {
            match action {
                Action::Issue(instruction) => array.execute(instruction),
                Action::Input(value) => array.set_input(f32::from(*value)),
                Action::Draw(bit, rects) => {
                    for (index, rect) in rects.iter().enumerate() {
                        let [first, last] = rect.addresses();
                        let rows = |row| (first.row..=last.row).contains(&row);
                        let columns = |column| (first.column..=last.column).contains(&column);
                        array.draw_crossings(*bit, [&rows, &columns], index > 0);
                    }
                }
                Action::Lattice(bit, first) => {
                    let every_second = |from: i64| move |line: i64| (line - from) % 2 == 0;
                    let (rows, columns) = (every_second(first.row), every_second(first.column));
                    array.draw_crossings(*bit, [&rows, &columns], false);
                }
            }
        }
    }

    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.actions.iter().filter_map(|action| match action {
            Action::Issue(instruction) => Some(instruction),
            _ => None,
        })
    }

    pub fn append(&mut self, mut later: Self) {
        self.actions.append(&mut later.actions);
    }

    fn issue(&mut self, op: Op, operands: impl IntoIterator<Item = Operand>) {
        let instruction = Instruction::new(op, operands).expect("the operands fit the form");
        debug_assert!(instruction.bus_steps().all(|step| step.check().is_ok()), "{instruction:?}");
        self.actions.push(Action::Issue(instruction));
    }

    /// An instruction whose operands are all analogue registers.
    pub fn analog(&mut self, op: Op, registers: &[AnalogReg]) {
        self.issue(op, registers.iter().copied().map(Operand::Analog));
    }

    /// An instruction whose operands are all one-bit registers.
    pub fn logic(&mut self, op: Op, registers: &[BitReg]) {
        self.issue(op, registers.iter().copied().map(Operand::Bit));
    }

    pub fn input(&mut self, value: i8) {
        self.actions.push(Action::Input(value));
    }

    pub fn draw(&mut self, bit: BitReg, rects: impl IntoIterator<Item = Rect>) {
        let rects: Vec<_> = rects.into_iter().filter(|rect| rect.area() > 0).collect();
        match rects.is_empty() {
            true => self.logic(Op::Clr, &[bit]),
            false => self.actions.push(Action::Draw(bit, rects)),
        }
    }

    /// FLAG becomes 1 where the sum of one to three registers is over 0.
    pub fn select_positive(&mut self, terms: &[AnalogReg]) {
        self.analog([Op::Where, Op::Where2, Op::Where3][terms.len() - 1], terms);
    }

    pub fn select(&mut self, bit: BitReg) {
        self.logic(Op::WhereBit, &[bit]);
    }

    pub fn select_all(&mut self) {
        self.logic(Op::All, &[]);
    }

    /// One macro of the three in `forms`, by the length of `by`.
    fn carry(&mut self, forms: [Op; 3], before: &[AnalogReg], by: Offset, after: &[AnalogReg]) {
        let [before, after] = [before, after].map(|part| part.iter().copied().map(Operand::Analog));
        let sides = by.directions().map(Operand::Direction);
        self.issue(forms[by.length() as usize], before.chain(sides).chain(after));
    }

    /// Each pixel's `to` takes the `from` of the pixel at `by` from it.
    pub fn take(&mut self, to: AnalogReg, mut from: AnalogReg, mut by: Offset) {
        while by != Offset::ZERO || from != to {
            self.carry([Op::Mov, Op::Movx, Op::Mov2x], &[to, from], by.cut(REACH), &[]);
            (from, by) = (to, by - by.cut(REACH));
        }
    }

    pub fn copy(&mut self, to: AnalogReg, from: AnalogReg) {
        self.take(to, from, Offset::ZERO);
    }

    /// `to` takes `a + b` from the pixel at `by`.
    pub fn take_sum(&mut self, to: AnalogReg, [a, b]: [AnalogReg; 2], by: Offset) {
        self.carry([Op::Add, Op::Addx, Op::Add2x], &[to, a, b], by.cut(REACH), &[]);
        self.take(to, to, by - by.cut(REACH));
    }

    pub fn add(&mut self, to: AnalogReg, a: AnalogReg, b: AnalogReg) {
        self.take_sum(to, [a, b], Offset::ZERO);
    }

    /// `to` takes `a` from the pixel at `by`, less its own `b`.
    pub fn take_less(&mut self, to: AnalogReg, mut a: AnalogReg, by: Offset, b: AnalogReg) {
        let last = by.cut(REACH);
        if by != last {
            self.take(to, a, by - last);
            a = to;
        }
        self.carry([Op::Sub, Op::Subx, Op::Sub2x], &[to, a], last, &[b]);
    }

    pub fn double(&mut self, register: AnalogReg, scratch: AnalogReg) {
        self.copy(scratch, register);
        self.add(register, register, scratch);
    }

    /// Halves `register` so many times, and cancels the mismatch of each split.
    pub fn halve(&mut self, register: AnalogReg, times: u32, [p, q]: [AnalogReg; 2]) {
        (0..times).for_each(|_| self.analog(Op::Diva, &[register, p, q]));
    }
}
