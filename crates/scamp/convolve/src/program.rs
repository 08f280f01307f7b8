//! A program as data flow in running order, before its values have registers.

use std::fmt;

use smallvec::SmallVec;

use crate::place::Place;
use crate::polynomial::{Polynomial, Transform, sum};
use crate::problem::Problem;

/// An index into [`Program::nodes`].
pub type Value = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// What a channel's register holds at the start. The first nodes are the channels, in order.
    Input,
    /// The shifted sum of one to three distinct operands. With three there is no shift.
    Sum,
    /// The second operand shifted, minus the first.
    Difference,
    Negation,
    Half,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    pub operation: Operation,
    pub operands: SmallVec<[Value; 4]>,
    pub shift: Place,
}

impl Node {
    /// Whether the shift applies to operand `index`.
    pub fn floats(&self, index: usize) -> bool {
        matches!((self.operation, index), (Operation::Sum, _) | (Operation::Difference, 1))
    }

    /// What becomes of operand `index` on its way into the result.
    pub fn transform(&self, index: usize) -> Transform {
        match (self.operation, index) {
            (Operation::Difference, 0) | (Operation::Negation, _) => {
                Transform::default().opposite()
            }
            (Operation::Half, _) => Transform::scale(-1),
            _ => Transform::shift(self.shift),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Program {
    pub nodes: Vec<Node>,
    /// The value of each of the problem's targets. No two are the same.
    pub results: Vec<Value>,
}

impl Program {
    /// Only the inputs.
    pub fn new(problem: &Problem) -> Self {
        let input =
            Node { operation: Operation::Input, operands: SmallVec::new(), shift: Place::CENTRE };
        Self { nodes: vec![input; problem.inputs.len()], results: Vec::new() }
    }

    pub fn push(&mut self, operation: Operation, operands: &[Value], shift: Place) -> Value {
        self.nodes.push(Node { operation, operands: operands.into(), shift });
        self.nodes.len() - 1
    }

    /// The nodes that are instructions.
    pub fn instructions(&self) -> impl DoubleEndedIterator<Item = (Value, &Node)> {
        self.nodes.iter().enumerate().filter(|(_, node)| node.operation != Operation::Input)
    }

    /// What each value is.
    pub fn evaluate(&self, problem: &Problem) -> Vec<Polynomial> {
        let mut values: Vec<_> = (0..problem.inputs.len()).map(|c| problem.input(c)).collect();
        for (_, node) in self.instructions() {
            let operands = node.operands.iter().enumerate();
            let total = operands.fold(Polynomial::new(), |total, (index, &operand)| {
                sum(&total, node.transform(index), &values[operand])
            });
            values.push(total);
        }
        values
    }

    /// For each value, the last node that reads it, or the length of the program if it is live at
    /// the end.
    pub fn last_uses(&self, problem: &Problem) -> Vec<usize> {
        let mut last: Vec<_> = (0..self.nodes.len()).collect();
        for (value, node) in self.instructions() {
            node.operands.iter().for_each(|&operand| last[operand] = value);
        }
        let kept = (0..problem.inputs.len()).filter(|&channel| problem.inputs[channel].kept);
        kept.chain(self.results.iter().copied()).for_each(|value| last[value] = self.nodes.len());
        last
    }

    /// The longest chain of instructions.
    pub fn depth(&self) -> usize {
        let mut depths = vec![0; self.nodes.len()];
        for (value, node) in self.instructions() {
            depths[value] =
                1 + node.operands.iter().map(|&operand| depths[operand]).max().unwrap_or(0);
        }
        depths.into_iter().max().unwrap_or(0)
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (value, Node { operation, operands, shift }) in self.instructions() {
            writeln!(f, "{value} = {operation:?} {operands:?} by ({}, {})", shift.x(), shift.y())?;
        }
        writeln!(f, "results {:?}", self.results)
    }
}
