//! Builds a sum by carrying one running total from pixel to pixel.

use crate::place::Place;
use crate::problem::Problem;
use crate::program::{Operation, Program, Value};

/// The sum so far is `total`, shifted by `owed`.
pub struct Accumulator<'a> {
    problem: &'a Problem,
    program: &'a mut Program,
    /// The latest instruction of this sum. Nothing else reads it, so its shift may still change.
    own: Option<Value>,
    total: Option<Value>,
    owed: Place,
}

impl<'a> Accumulator<'a> {
    pub fn new(problem: &'a Problem, program: &'a mut Program) -> Self {
        Self { problem, program, own: None, total: None, owed: Place::CENTRE }
    }

    /// The pixel at which a term costs no move. `None` before the first term.
    pub fn position(&self) -> Option<Place> {
        self.total.map(|_| self.owed)
    }

    /// Adds or subtracts `value` as the pixel at `at` holds it.
    pub fn add(&mut self, value: Value, at: Place, negated: bool) {
        let Some(total) = self.total else {
            self.owed = at;
            self.total =
                Some(if negated { self.emit(Operation::Negation, &[value]) } else { value });
            return;
        };
        let free = if negated { self.problem.sum_radius() } else { 0 };
        let (mut total, shift) = self.carry(total, self.owed - at, free);
        if total == value && !negated {
            total = self.emit(Operation::Sum, &[total]);
        }
        let operation = if negated { Operation::Difference } else { Operation::Sum };
        self.total = Some(self.emit_shifted(operation, &[value, total], shift));
        self.owed = at;
    }

    /// Makes the sum `value` at `at`, minus what it was. The total is first carried to `total_at`.
    pub fn subtract_from(&mut self, value: Value, at: Place, total_at: Place) {
        let Some(total) = self.total else { return self.add(value, at, false) };
        let (total, _) = self.carry(total, self.owed - total_at, 0);
        self.total = Some(self.emit_shifted(Operation::Difference, &[total, value], at - total_at));
        self.owed = total_at;
    }

    /// Another sum, to be finished before this one goes on.
    pub fn beside(&mut self) -> Accumulator<'_> {
        Accumulator::new(self.problem, self.program)
    }

    pub fn halve(&mut self) {
        self.total = self.total.map(|total| self.emit(Operation::Half, &[total]));
    }

    pub fn double(&mut self) {
        self.total = self.total.map(|total| {
            let copy = self.emit(Operation::Sum, &[total]);
            self.emit(Operation::Sum, &[total, copy])
        });
    }

    /// The sum at the centre, in a value of its own unless it may be `shared`.
    pub fn finish(mut self, shared: Option<Value>) -> Value {
        let total = self.total.expect("a sum has a term");
        let (total, _) = self.carry(total, self.owed, 0);
        if self.own == Some(total) || Some(total) == shared {
            return total;
        }
        self.emit(Operation::Sum, &[total])
    }

    fn emit(&mut self, operation: Operation, operands: &[Value]) -> Value {
        self.emit_shifted(operation, operands, Place::CENTRE)
    }

    fn emit_shifted(&mut self, operation: Operation, operands: &[Value], shift: Place) -> Value {
        *self.own.insert(self.program.push(operation, operands, shift))
    }

    /// Shifts `total` until at most `free` moves of `way` are left, and returns those too.
    fn carry(&mut self, mut total: Value, mut way: Place, free: i32) -> (Value, Place) {
        let last = &mut self.program.nodes[total];
        if self.own == Some(total) && last.operation == Operation::Sum && last.operands.len() == 2 {
            last.shift = way.limited_to(self.problem.sum_radius());
            way = way - last.shift;
        }
        while way.length() > free {
            let shift = way.limited_to(self.problem.move_radius());
            total = self.emit_shifted(Operation::Sum, &[total], shift);
            way = way - shift;
        }
        (total, way)
    }
}
