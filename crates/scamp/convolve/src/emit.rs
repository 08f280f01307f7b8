//! Spells an allocated program as the machine's instructions.

use planish_filter::MacroSet;
use planish_scamp_machine::{AnalogReg, Instruction, Listing, Op, Operand};

use crate::allocate::{Allocation, Registers, all_registers, allocate};
use crate::problem::{Problem, Register};
use crate::program::{Node, Operation, Program};

/// The listing of `program`, if it fits the registers.
pub fn listing(problem: &Problem, program: &Program) -> Option<Listing> {
    let Allocation { homes, arrivals } = allocate(problem, program)?;
    let last_uses = program.last_uses(problem);
    let mut code: Vec<_> =
        arrivals.iter().map(|&(to, from)| on_registers(Op::Mov, &[to, from])).collect();
    let mut live =
        homes[..problem.inputs.len()].iter().fold(0, |set: Registers, home| set | 1 << home);
    for (value, node) in program.instructions() {
        let result = homes[value];
        let sources: Vec<_> = node.operands.iter().map(|&operand| homes[operand]).collect();
        let scratch = all_registers(problem) & !live & !(1 << result);
        code.push(match node.operation {
            Operation::Half => {
                let source_dies = last_uses[node.operands[0]] == value;
                halving(problem.macros, result, sources[0], source_dies, scratch)
            }
            _ => linear(node, result, &sources),
        });
        for &operand in node.operands.iter().filter(|&&operand| last_uses[operand] == value) {
            live &= !(1 << homes[operand]);
        }
        live |= 1 << result;
    }
    for registers in problem.cleared.chunks(if problem.macros == MacroSet::Basic { 1 } else { 2 }) {
        code.push(on_registers([Op::Res, Op::Res2][registers.len() - 1], registers));
    }
    Some(Listing { registers: problem.names.clone(), instructions: code })
}

fn linear(node: &Node, result: Register, sources: &[Register]) -> Instruction {
    let moves = node.shift.length() as usize;
    let mut operands = vec![analog(result)];
    let directions = node.shift.directions().map(Operand::Direction);
    let op = if let (Operation::Difference, &[subtrahend, minuend]) = (node.operation, sources) {
        operands
            .extend([analog(minuend)].into_iter().chain(directions).chain([analog(subtrahend)]));
        [Op::Sub, Op::Subx, Op::Sub2x][moves]
    } else {
        operands.extend(sources.iter().copied().map(analog).chain(directions));
        match (node.operation, sources.len()) {
            (Operation::Negation, _) => Op::Neg,
            (_, 1) => [Op::Mov, Op::Movx, Op::Mov2x][moves],
            (_, 2) => [Op::Add, Op::Addx, Op::Add2x][moves],
            _ => Op::Add3,
        }
    };
    Instruction::new(op, operands).expect("the operands follow the instruction's form")
}

/// The three-operand `div` leaves error in its source, so that must die here.
fn halving(
    macros: MacroSet,
    result: Register,
    source: Register,
    source_dies: bool,
    scratch: Registers,
) -> Instruction {
    let first = scratch.trailing_zeros() as Register;
    let second = (scratch & scratch.wrapping_sub(1)).trailing_zeros() as Register;
    match macros {
        MacroSet::Basic => on_registers(Op::Divq, &[result, source]),
        _ if result == source => on_registers(Op::Diva, &[result, first, second]),
        _ if source_dies => on_registers(Op::Div3, &[result, first, source]),
        _ => on_registers(Op::Div, &[result, first, second, source]),
    }
}

fn analog(register: Register) -> Operand {
    Operand::Analog(AnalogReg::General(register))
}

fn on_registers(op: Op, registers: &[Register]) -> Instruction {
    Instruction::new(op, registers.iter().copied().map(analog)).expect("it takes only registers")
}
