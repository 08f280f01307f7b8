//! Walks back into a finished program, so that a beam can search the rest of it again.
//!
//! The instructions are taken in a random order that their data flow allows, and their shifts are
//! set free again. So each call keeps a different end of the program.

use rand::Rng;

use super::beam::{Node, Searcher};
use super::state::State;
use super::step::{Operand, Source, Step};
use crate::polynomial::{Polynomial, Transform, sum};
use crate::program::{Operation, Program, Value};
use crate::shapes::Term;

impl Searcher<'_> {
    /// The node that keeps `count` of the last instructions of `program`, or as many as it can.
    pub fn retrace(&mut self, program: &Program, count: usize, random: &mut impl Rng) -> Node {
        let mut readers = vec![0; program.nodes.len()];
        program
            .nodes
            .iter()
            .flat_map(|node| &node.operands)
            .for_each(|&operand| readers[operand] += 1);
        let kept =
            (0..self.problem.inputs.len()).filter(|&channel| self.problem.inputs[channel].kept);
        let values = program.results.iter().copied().chain(kept).collect();
        let mut walk = Walk { node: self.end(), values };
        let polynomials = program.evaluate(self.problem);
        for _ in 0..count {
            let is_ready =
                |&value: &Value| readers[value] == 0 && value >= self.problem.inputs.len();
            let mut ready: Vec<_> = walk.values.iter().copied().filter(is_ready).collect();
            // The newest goal is often next, so that one part is undone and the others are not.
            if ready.len() > 1 && random.random_bool(0.4) {
                let turn = random.random_range(1..ready.len());
                ready.rotate_left(turn);
            }
            let undo = |value| Some((value, self.undo(&walk, program, &polynomials, value)?));
            let Some((value, next)) = ready.into_iter().rev().find_map(undo) else { break };
            program.nodes[value].operands.iter().for_each(|&operand| readers[operand] -= 1);
            walk = next;
        }
        walk.node
    }

    /// The walk before the instruction of `value`, if the registers allow that it comes now.
    fn undo(
        &mut self,
        walk: &Walk,
        program: &Program,
        polynomials: &[Polynomial],
        value: Value,
    ) -> Option<Walk> {
        let node = &program.nodes[value];
        let radius = match (node.operation, node.operands.len()) {
            (Operation::Sum, 1) => self.problem.move_radius(),
            (Operation::Sum | Operation::Difference, 2) => self.problem.sum_radius(),
            _ => 0,
        };
        let mut walk = walk.clone();
        let mut goal = walk.values.iter().position(|&live| live == value)?;
        let mut whole = polynomials[value].clone();
        for index in 0..node.operands.len().max(2) - 1 {
            let anchor = Transform::shift(-whole.first()?.place.pixel());
            let mut operand = |index: usize| {
                let (operand, floats) = (node.operands[index], node.floats(index));
                let shift = if floats { anchor.then(Transform::shift(node.shift)) } else { anchor };
                let term = self.term(&polynomials[operand], shift)?;
                Some((Operand { term, source: walk.source(operand), floats }, operand))
            };
            let first = operand(index)?;
            let mut second =
                if index + 2 == node.operands.len() { Some(operand(index + 1)?) } else { None };
            if index + 2 < node.operands.len() {
                whole = sum(&whole, node.transform(index).opposite(), &polynomials[first.1]);
                second = Some((
                    Operand {
                        term: self.term(&whole, anchor)?,
                        source: Source::Open,
                        floats: false,
                    },
                    value,
                ));
            }
            let step = Step {
                goal: goal as u8,
                operation: node.operation,
                radius: radius as u8,
                first: first.0,
                second: second.map(|s| s.0),
            };
            self.advance(&mut walk, step, [Some(first.1), second.map(|s| s.1)])?;
            goal = walk.values.len() - 1;
        }
        Some(walk)
    }

    fn term(&mut self, polynomial: &Polynomial, shift: Transform) -> Option<Term> {
        (!polynomial.is_empty()).then(|| self.shapes.intern(polynomial).then(shift))
    }

    /// Takes `step`, whose operands are `values`.
    fn advance(
        &mut self,
        walk: &mut Walk,
        mut step: Step,
        values: [Option<Value>; 2],
    ) -> Option<()> {
        let (state, unsourced) = (&walk.node.state, step);
        walk.values.remove(step.goal.into());
        let operands = [&mut step.first].into_iter().chain(&mut step.second);
        for (index, (operand, value)) in operands.zip(values.into_iter().flatten()).enumerate() {
            if index == 1 && values[0] == values[1] {
                operand.source = Source::Sibling;
            } else if operand.source == Source::Fresh && value < self.problem.inputs.len() {
                state.admits_input(self.problem, &unsourced, index, value as u8).then_some(())?;
                operand.source = Source::Input;
            }
            walk.values.extend(operand.is_new().then_some(value));
        }
        let possible =
            state.allows(self.problem, &step) && self.take(state, &step, &mut State::default());
        possible.then(|| walk.node = self.child(&walk.node, step, 0.0))
    }
}

/// A node, and the program's value for each of its goals.
#[derive(Clone)]
struct Walk {
    node: Node,
    values: Vec<Value>,
}

impl Walk {
    fn source(&self, value: Value) -> Source {
        let live = self.values.iter().position(|&live| live == value);
        live.map_or(Source::Fresh, |goal| Source::Live(goal as u8))
    }
}
