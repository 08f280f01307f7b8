//! Rewrites a program of macros as the bus steps that they stand for.

use crate::place::Place;
use crate::problem::Problem;
use crate::program::{Operation, Program, Value};

pub fn to_bus_steps(problem: &Problem, program: &Program) -> Program {
    let (mut lowered, mut renamed) =
        (Program::new(problem), Vec::from_iter(0..program.nodes.len()));
    for (value, node) in program.instructions() {
        let operands: Vec<Value> = node.operands.iter().map(|&operand| renamed[operand]).collect();
        let first_move = node.shift.limited_to(1);
        let mut through_news = |sent: &[Value], subtracted: &[Value]| {
            let news = lowered.push(Operation::BusToNews, sent, first_move);
            lowered.push(
                Operation::BusFromNews,
                &[&[news], subtracted].concat(),
                node.shift - first_move,
            )
        };
        renamed[value] = match node.operation {
            Operation::Sum => through_news(&operands, &[]),
            Operation::Difference => through_news(&operands[1..], &operands[..1]),
            Operation::Half => {
                let negated = lowered.push(Operation::NegatedHalf, &operands, Place::CENTRE);
                lowered.push(Operation::Bus, &[negated], Place::CENTRE)
            }
            operation => lowered.push(operation, &operands, node.shift),
        };
    }
    Program { results: program.results.iter().map(|&result| renamed[result]).collect(), ..lowered }
}
