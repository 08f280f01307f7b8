//! AUKE's two formats, APRON and CSIM. They have words for the basic macros alone.

use crate::{AnalogReg, Direction, Instruction, Listing, Op, Operand};

/// One line of either format.
struct Statement {
    action: Action,
    to: AnalogReg,
    from: Vec<AnalogReg>,
}

#[derive(Clone, Copy, PartialEq)]
enum Action {
    Copy,
    Take(Direction),
    Halve,
    Negate,
    Add,
    Subtract,
}

impl Statement {
    fn new(instruction: &Instruction) -> Self {
        let analog = |operand: &Operand| match operand {
            Operand::Analog(register) => Some(*register),
            _ => None,
        };
        let mut from: Vec<_> = instruction.operands().iter().filter_map(analog).collect();
        let to = from.remove(0);
        let action = match (instruction.op(), instruction.operands()) {
            (Op::Mov, _) => Action::Copy,
            (Op::Movx, [.., Operand::Direction(side)]) => Action::Take(*side),
            (Op::Divq, _) => Action::Halve,
            (Op::Neg, _) => Action::Negate,
            (Op::Add, _) => Action::Add,
            (Op::Sub, _) => Action::Subtract,
            (Op::Res, _) => return Self { action: Action::Subtract, to, from: vec![to, to] },
            (op, _) => unreachable!("{} is not a basic macro", op.name()),
        };
        Self { action, to, from }
    }

    /// `copy` is the format's word for a copy.
    fn verb(&self, copy: &'static str) -> &'static str {
        match self.action {
            Action::Copy => copy,
            Action::Take(side) => side.name(),
            Action::Halve => "div2",
            Action::Negate => "neg",
            Action::Add => "add",
            Action::Subtract => "sub",
        }
    }

    fn sources(&self, names: &[String]) -> String {
        self.from.iter().map(|register| register.name(names)).collect::<Vec<_>>().join(", ")
    }

    fn call(&self, names: &[String]) -> String {
        format!("{}({}, {});", self.verb("mov"), self.to.name(names), self.sources(names))
    }
}

pub(crate) fn apron(listing: &Listing) -> Vec<String> {
    let names = &listing.registers;
    let line = |one: Statement| {
        format!("{} = {}({})", one.to.name(names), one.verb("copy"), one.sources(names))
    };
    listing.instructions.iter().map(Statement::new).map(line).collect()
}

pub(crate) fn csim(listing: &Listing) -> Vec<String> {
    let statements: Vec<_> = listing.instructions.iter().map(Statement::new).collect();
    let (mut rest, names, mut lines) = (&statements[..], &listing.registers, Vec::new());
    while let [first, ..] = rest {
        let (run, later) = rest.split_at(run_length(rest));
        if first.from.len() == 1 {
            lines.push(transform(run, names));
            lines.extend(run.iter().map(|step| format!("// {}", step.call(names))));
        } else {
            lines.push(first.call(names));
        }
        rest = later;
    }
    lines
}

/// How many of the first statements pass one value along, and leave nothing else that is used.
fn run_length(statements: &[Statement]) -> usize {
    let continues = |at: &usize| {
        let (before, next) = (&statements[at - 1], &statements[*at]);
        let next_use = statements[at + 1..]
            .iter()
            .find(|later| later.to == before.to || later.from.contains(&before.to));
        let is_dead =
            next.to == before.to || next_use.is_some_and(|later| !later.from.contains(&before.to));
        before.from.len() == 1 && next.from == [before.to] && is_dead
    };
    1 + (1..statements.len()).take_while(continues).count()
}

fn transform(run: &[Statement], names: &[String]) -> String {
    let count = |action| run.iter().filter(|step| step.action == action).count() as isize;
    let towards =
        |side: Direction| count(Action::Take(side)) - count(Action::Take(side.opposite()));
    format!(
        "_transform({}, {}, {}, {}, {}, {});",
        run[run.len() - 1].to.name(names),
        run[0].sources(names),
        towards(Direction::East),
        towards(Direction::North),
        count(Action::Halve),
        count(Action::Negate) % 2
    )
}
