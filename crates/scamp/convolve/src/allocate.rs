//! Gives each value a register, working backwards from the outputs' own.
//!
//! It first looks for an assignment that also leaves each input where it arrives. Failing that,
//! the inputs land anywhere, and [`Allocation::arrivals`] moves them there.

use planish_filter::MacroSet;

use crate::problem::{Problem, Register};
use crate::program::{Operation, Program, Value};

/// Choices that may be taken back before the inputs are allowed to move.
const MOST_BACKTRACKS: usize = 200;

/// A set of registers, a bit for each.
pub type Registers = u64;

pub struct Allocation {
    /// By value.
    pub homes: Vec<Register>,
    /// Copies to run first, as (to, from).
    pub arrivals: Vec<(Register, Register)>,
}

/// Registers that `operation` needs besides those of the values live before it. `dying` says which
/// operands are read for the last time.
pub fn extra_registers(macros: MacroSet, operation: Operation, dying: &[bool]) -> usize {
    let reusable = |(index, &dies): (usize, &bool)| dies && may_overwrite(macros, operation, index);
    let for_result = usize::from(!dying.iter().enumerate().any(reusable));
    match operation {
        Operation::BusToNews => 0,
        Operation::Half if macros != MacroSet::Basic => for_result + 2,
        Operation::NegatedHalf => for_result + 1 + usize::from(!dying.contains(&true)),
        _ => for_result,
    }
}

/// Whether the result of `operation` may go to the register of operand `index`.
pub fn may_overwrite(macros: MacroSet, operation: Operation, index: usize) -> bool {
    match operation {
        Operation::Input | Operation::Sum | Operation::BusToNews => true,
        Operation::Difference => index == 1,
        Operation::Negation | Operation::Bus | Operation::BusFromNews | Operation::NegatedHalf => {
            false
        }
        Operation::Half => macros != MacroSet::Basic,
    }
}

/// The fewest registers in which `program` can run.
pub fn registers_needed(problem: &Problem, program: &Program) -> usize {
    let last_uses = program.last_uses(problem);
    let (mut live, mut most) = (problem.inputs.len(), problem.inputs.len());
    for (value, node) in program.instructions() {
        let dying: Vec<_> = dying_operands(program, value, &last_uses).collect();
        most = most.max(live + extra_registers(problem.macros, node.operation, &dying));
        live = live + usize::from(!program.is_in_news(value))
            - dying.iter().filter(|&&dies| dies).count();
    }
    most
}

/// For each operand of node `at`, whether it frees a register there. A repeated one counts once.
fn dying_operands(program: &Program, at: Value, last_uses: &[usize]) -> impl Iterator<Item = bool> {
    let operands = &program.nodes[at].operands;
    operands.iter().enumerate().map(move |(index, &operand)| {
        last_uses[operand] == at
            && !program.is_in_news(operand)
            && !operands[..index].contains(&operand)
    })
}

pub fn allocate(problem: &Problem, program: &Program) -> Option<Allocation> {
    if registers_needed(problem, program) > problem.names.len() {
        return None;
    }
    let allocator = Allocator::new(problem, program);
    let homes = allocator.assign(true).or_else(|| allocator.assign(false))?;
    let arrivals = arrivals(problem, &homes)?;
    Some(Allocation { homes, arrivals })
}

pub fn all_registers(problem: &Problem) -> Registers {
    Registers::MAX >> (Registers::BITS as usize - problem.names.len())
}

/// What happens to the registers, last instruction first.
#[derive(Clone, Copy)]
enum Event {
    Release(Value),
    Claim { value: Value, apart_from: Option<Value>, near: Value },
}

struct Allocator<'a> {
    problem: &'a Problem,
    program: &'a Program,
    last_uses: Vec<usize>,
    events: Vec<Event>,
    input_registers: Registers,
}

impl<'a> Allocator<'a> {
    fn new(problem: &'a Problem, program: &'a Program) -> Self {
        let last_uses = program.last_uses(problem);
        let mut events = Vec::new();
        for (result, node) in program.instructions().rev() {
            events.extend((!program.is_in_news(result)).then_some(Event::Release(result)));
            for (index, dies) in dying_operands(program, result, &last_uses).enumerate() {
                let apart_from =
                    (!may_overwrite(problem.macros, node.operation, index)).then_some(result);
                let claim = Event::Claim { value: node.operands[index], apart_from, near: result };
                events.extend(dies.then_some(claim));
            }
        }
        let input_registers = problem.inputs.iter().fold(0, |set, input| set | 1 << input.register);
        Self { problem, program, last_uses, events, input_registers }
    }

    /// Depth first over the claims. With `inputs_stay`, each input must be in its own register.
    fn assign(&self, inputs_stay: bool) -> Option<Vec<Register>> {
        let (mut homes, mut free) = self.at_the_end();
        // Each claim so far: its event, the registers free before it, and those not yet tried.
        let mut trail: Vec<(usize, Registers, Registers)> = Vec::new();
        let (mut at, mut untried, mut backtracks) = (0, Registers::MAX, 0);
        while let Some(&event) = self.events.get(at) {
            match event {
                Event::Release(value) => free |= 1 << homes[value],
                Event::Claim { value, apart_from, near } => {
                    let barred = apart_from.map_or(0, |other| 1 << homes[other]);
                    let open = free & untried & !barred & self.allowed(value, inputs_stay);
                    let Some((register, rest)) = self.choose(value, open, homes[near]) else {
                        backtracks += 1;
                        let open_claim = trail.iter().rposition(|&(_, _, rest)| rest != 0);
                        let open_claim = open_claim.filter(|_| backtracks < MOST_BACKTRACKS)?;
                        (at, free, untried) = trail[open_claim];
                        trail.truncate(open_claim);
                        continue;
                    };
                    trail.push((at, free, rest));
                    (homes[value], untried) = (register, Registers::MAX);
                    free &= !(1 << register);
                }
            }
            at += 1;
        }
        Some(homes)
    }

    /// The homes of the outputs and kept inputs, and the registers that those leave free.
    fn at_the_end(&self) -> (Vec<Register>, Registers) {
        let mut homes = vec![0; self.program.nodes.len()];
        let mut free = all_registers(self.problem);
        let kept = self.problem.inputs.iter().enumerate().filter(|(_, input)| input.kept);
        let outputs = self.program.results.iter().zip(&self.problem.targets);
        let outputs = outputs.map(|(&value, target)| (value, target.register));
        for (value, register) in kept.map(|(value, input)| (value, input.register)).chain(outputs) {
            homes[value] = register;
            free &= !(1 << register);
        }
        (homes, free)
    }

    fn allowed(&self, value: Value, inputs_stay: bool) -> Registers {
        let inputs = self.problem.inputs.iter().enumerate();
        match self.problem.inputs.get(value) {
            _ if !inputs_stay => Registers::MAX,
            Some(input) => 1 << input.register,
            None => inputs
                .filter(|&(input, _)| self.last_uses[input] > value)
                .fold(Registers::MAX, |set, (_, input)| set & !(1 << input.register)),
        }
    }

    /// A register from `open`, and the others that are worth trying after it. Inputs' registers go
    /// first, because fewer values may take them. The rest are all alike.
    fn choose(
        &self,
        value: Value,
        open: Registers,
        near: Register,
    ) -> Option<(Register, Registers)> {
        let own = self.problem.inputs.get(value).map_or(0, |input| 1 << input.register);
        let preferences = [own, self.input_registers, 1 << near, Registers::MAX];
        let best = preferences.into_iter().map(|set| set & open).find(|&set| set != 0)?;
        let register = best.trailing_zeros() as Register;
        let rest =
            if self.input_registers >> register & 1 == 1 { open & !(1 << register) } else { 0 };
        Some((register, rest))
    }
}

/// Copies that take the inputs to their homes. A cycle goes through a free register.
fn arrivals(problem: &Problem, homes: &[Register]) -> Option<Vec<(Register, Register)>> {
    let wanted = problem.inputs.iter().zip(homes).map(|(input, &home)| (home, input.register));
    let busy = wanted.clone().fold(0, |set: Registers, (home, _)| set | 1 << home);
    let mut pending: Vec<_> = wanted.filter(|(to, from)| to != from).collect();
    let mut copies = Vec::new();
    while !pending.is_empty() {
        match pending.iter().position(|&(to, _)| pending.iter().all(|&(_, from)| from != to)) {
            Some(ready) => copies.push(pending.swap_remove(ready)),
            None => {
                let spare = (all_registers(problem) & !busy).checked_ilog2()? as Register;
                copies.push((spare, pending[0].1));
                pending[0].1 = spare;
            }
        }
    }
    Some(copies)
}
