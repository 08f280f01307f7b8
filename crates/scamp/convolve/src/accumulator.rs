//! Builds a sum by carrying one running total from pixel to pixel.

use crate::place::Place;
use crate::problem::Problem;
use crate::program::{Operation, Program, Value};

/// The sum so far is `total`, shifted by `owed`.
pub struct Accumulator<'a> {
    problem: &'a Problem,
    program: &'a mut Program,
    /// Values from here on are this accumulator's own, so it may rewrite the last.
    first_own: Value,
    total: Option<Value>,
    owed: Place,
}

impl<'a> Accumulator<'a> {
    pub fn new(problem: &'a Problem, program: &'a mut Program) -> Self {
        let first_own = program.nodes.len();
        Self { problem, program, first_own, total: None, owed: Place::CENTRE }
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
        self.total = Some(self.program.push(operation, &[value, total], shift));
        self.owed = at;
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
        if total >= self.first_own || Some(total) == shared {
            return total;
        }
        self.emit(Operation::Sum, &[total])
    }

    fn emit(&mut self, operation: Operation, operands: &[Value]) -> Value {
        self.program.push(operation, operands, Place::CENTRE)
    }

    /// Shifts `total` until at most `free` moves of `way` are left, and returns those too.
    fn carry(&mut self, mut total: Value, mut way: Place, free: i32) -> (Value, Place) {
        let last = &mut self.program.nodes[total];
        if total >= self.first_own && last.operation == Operation::Sum && last.operands.len() == 2 {
            last.shift = way.limited_to(self.problem.sum_radius());
            way = way - last.shift;
        }
        while way.length() > free {
            let shift = way.limited_to(self.problem.move_radius());
            total = self.program.push(Operation::Sum, &[total], shift);
            way = way - shift;
        }
        (total, way)
    }
}
