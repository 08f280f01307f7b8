//! Tries every program of a given length: forwards from the inputs, until two instructions are
//! left, and there it meets the set of values that are one instruction from the output.
//!
//! It allows more than the machine does, which can only make its "no" stronger: registers are
//! unlimited, and what a `div` leaves in its scratch registers counts as free of error.

use planish_filter::MacroSet;
use smallvec::SmallVec;

use super::residue::Residue;
use crate::place::Place;
use crate::problem::Problem;
use crate::program::{Operation, Program};

/// Bits in the filter that stands for the meeting set. A false match costs one more level.
const MEETING_BITS: usize = 1 << 16;
/// Shifts of at most two moves.
const SHIFTS: usize = 13;

/// One instruction, whose operands are indices of earlier values.
#[derive(Clone, Copy, Debug)]
pub struct Choice {
    operation: Operation,
    operands: [usize; 3],
    count: usize,
    /// An index into [`Rules::shifts`].
    shift: usize,
    result: Residue,
}

/// What stays the same throughout a proof.
pub struct Rules<'a> {
    problem: &'a Problem,
    /// Shortest first, with each one's factor and that factor's inverse.
    shifts: Vec<(Place, Residue, Residue)>,
    /// How many of them a sum can make.
    sum_shifts: usize,
    targets: Vec<Target>,
}

struct Target {
    residue: Residue,
    /// Whether one instruction could make both it and another target.
    has_relative: bool,
    /// The values from which one instruction makes it with no other operand.
    sole_operands: Vec<Residue>,
}

impl<'a> Rules<'a> {
    pub fn new(problem: &'a Problem) -> Self {
        let factors = |shift| (shift, Residue::of_shift(shift), Residue::of_shift(-shift));
        let shifts: Vec<_> =
            Place::within(problem.move_radius()).into_iter().map(factors).collect();
        let residues: Vec<_> =
            problem.targets.iter().map(|target| Residue::of(&target.kernel)).collect();
        let target = |(index, &residue): (usize, &Residue)| {
            let is_related = |(other, &value): (usize, &Residue)| {
                let multiples = [value, value + value, value * Residue::HALF];
                other != index
                    && multiples.iter().any(|&multiple| multiple == residue || multiple == -residue)
            };
            let mut sole_operands = vec![-residue, residue + residue, -residue - residue];
            sole_operands.extend(shifts.iter().map(|&(_, _, back)| residue * back));
            // A value less itself shifted, and a half less its negation shifted.
            sole_operands.extend(
                shifts.iter().map(|&(_, factor, _)| residue * (factor + Residue::ONE).inverse()),
            );
            sole_operands.extend(
                shifts[1..]
                    .iter()
                    .map(|&(_, factor, _)| residue * (factor - Residue::ONE).inverse()),
            );
            Target {
                residue,
                has_relative: residues.iter().enumerate().any(is_related),
                sole_operands,
            }
        };
        let targets = residues.iter().enumerate().map(target).collect();
        Self { problem, sum_shifts: Place::within(problem.sum_radius()).len(), shifts, targets }
    }

    /// About how many instructions there are on `values` values.
    pub fn branching(&self, values: usize) -> f64 {
        (values * (self.shifts.len() + 2) + self.sum_shifts * values * (3 * values - 1) / 2) as f64
    }
}

/// A value so far, under each shift.
#[derive(Clone)]
struct Held([Residue; SHIFTS]);

/// A program under construction.
#[derive(Clone)]
pub struct Enumerator<'a> {
    rules: &'a Rules<'a>,
    values: Vec<Held>,
    /// Each instruction, with the index of its result.
    chosen: Vec<(Choice, usize)>,
}

/// Follows an enumeration, and stops it by answering false.
pub trait Listener {
    /// A program that makes all targets, or `None` for one that needs what a `div` leaves behind.
    fn found(&mut self, program: Option<Program>) -> bool;
    fn may_go_on(&mut self) -> bool;
}

impl<'a> Enumerator<'a> {
    pub fn new(rules: &'a Rules<'a>) -> Self {
        let mut enumerator = Self { rules, values: Vec::new(), chosen: Vec::new() };
        (0..rules.problem.inputs.len())
            .for_each(|channel| enumerator.hold(Residue::of(&rules.problem.input(channel))));
        enumerator
    }

    /// Enumerators that together cover this one's programs of `length`, each with what it has left.
    pub fn split(&self, length: usize) -> Vec<(Self, usize)> {
        if length < 3 {
            return vec![(self.clone(), length)];
        }
        let mut parts = Vec::new();
        self.each_choice(|choice| {
            let mut part = self.clone();
            part.push(choice);
            parts.push((part, length - 1));
        });
        parts
    }

    /// Adds `left` more instructions in every way. False if the listener stopped it.
    pub fn run(&mut self, left: usize, listener: &mut impl Listener) -> bool {
        let missing: SmallVec<[&Target; 4]> =
            self.rules.targets.iter().filter(|t| self.index_of(t.residue).is_none()).collect();
        // Each needs an instruction of its own, and those with relatives one between them.
        let alone = missing.iter().filter(|target| !target.has_relative).count();
        let classes = alone + usize::from(alone < missing.len());
        if classes == 0 {
            return listener.found(self.program());
        }
        let halved =
            self.chosen.iter().filter(|(choice, _)| choice.operation == Operation::Half).count();
        let halvings = (self.rules.problem.depth as usize).saturating_sub(halved);
        if classes.max(halvings) > left {
            return true;
        }
        let meeting = (left == 2 && missing.len() == 1).then(|| self.meeting_set(missing[0]));
        let leads_on = |value: Residue| match &meeting {
            Some(set) => set[word(value)] & bit(value) != 0,
            None => classes < left || missing.iter().any(|target| target.residue == value),
        };
        let mut worthwhile = Vec::new();
        self.each_choice(|choice| {
            let is_worthwhile = match choice.operation {
                Operation::Half => halving_yields(choice.result).into_iter().any(leads_on),
                _ => halvings < left && leads_on(choice.result),
            };
            if is_worthwhile && self.is_in_order(&choice) {
                worthwhile.push(choice);
            }
        });
        worthwhile.into_iter().all(|choice| {
            self.push(choice);
            let goes_on = self.run(left - 1, listener) && (left < 4 || listener.may_go_on());
            self.chosen.pop().into_iter().for_each(|(_, first)| self.values.truncate(first));
            goes_on
        })
    }

    /// Of two neighbouring instructions that could run in either order, only one order is tried.
    fn is_in_order(&self, choice: &Choice) -> bool {
        self.chosen.last().is_none_or(|&(previous, first)| {
            choice.result >= previous.result
                || choice.operands[..choice.count].iter().any(|&operand| operand >= first)
        })
    }

    /// Every instruction but those that give zero, which a shortest program never reads.
    fn each_choice(&self, mut visit: impl FnMut(Choice)) {
        let mut offer = |operation, used: &[usize], shift, result| {
            let mut operands = [0; 3];
            operands[..used.len()].copy_from_slice(used);
            if result != Residue::default() {
                visit(Choice { operation, operands, count: used.len(), shift, result });
            }
        };
        let threes = self.rules.problem.macros == MacroSet::All;
        for (a, Held(first)) in self.values.iter().enumerate() {
            offer(Operation::Negation, &[a], 0, -first[0]);
            offer(Operation::Half, &[a], 0, first[0] * Residue::HALF);
            (0..self.rules.shifts.len())
                .for_each(|shift| offer(Operation::Sum, &[a], shift, first[shift]));
            for (b, Held(second)) in self.values.iter().enumerate() {
                for shift in 0..self.rules.sum_shifts {
                    offer(Operation::Difference, &[a, b], shift, second[shift] - first[0]);
                    if b < a {
                        offer(Operation::Sum, &[a, b], shift, first[shift] + second[shift]);
                    }
                }
                for (c, Held(third)) in
                    self.values[..b].iter().enumerate().filter(|_| threes && b < a)
                {
                    offer(Operation::Sum, &[a, b, c], 0, first[0] + second[0] + third[0]);
                }
            }
        }
    }

    /// A superset of the values from which one more instruction makes `target`.
    fn meeting_set(&self, target: &Target) -> Vec<u64> {
        let mut set = vec![0; MEETING_BITS / 64];
        let mut insert = |residue| set[word(residue)] |= bit(residue);
        target.sole_operands.iter().copied().for_each(&mut insert);
        for (a, Held(other)) in self.values.iter().enumerate() {
            for (shift, &(_, _, back)) in
                self.rules.shifts[..self.rules.sum_shifts].iter().enumerate()
            {
                insert(target.residue * back - other[0]);
                insert((target.residue + other[0]) * back);
                insert(other[shift] - target.residue);
            }
            self.values[..a]
                .iter()
                .for_each(|Held(third)| insert(target.residue - other[0] - third[0]));
        }
        set
    }

    fn push(&mut self, choice: Choice) {
        self.chosen.push((choice, self.values.len()));
        self.hold(choice.result);
        if choice.operation == Operation::Half && self.rules.problem.macros == MacroSet::All {
            // `diva` leaves minus the half twice, and `div` leaves that and the source.
            [-choice.result, -choice.result, choice.result + choice.result]
                .into_iter()
                .for_each(|left| self.hold(left));
        }
    }

    fn hold(&mut self, value: Residue) {
        let mut shifted = [value; SHIFTS];
        shifted
            .iter_mut()
            .zip(&self.rules.shifts)
            .for_each(|(held, &(_, factor, _))| *held = value * factor);
        self.values.push(Held(shifted));
    }

    fn index_of(&self, residue: Residue) -> Option<usize> {
        self.values.iter().rposition(|Held(held)| held[0] == residue)
    }

    /// `None` if it reads what a `div` leaves behind.
    fn program(&self) -> Option<Program> {
        let inputs = self.rules.problem.inputs.len();
        let value = |index: usize| match index < inputs {
            true => Some(index),
            false => Some(inputs + self.chosen.iter().position(|&(_, result)| result == index)?),
        };
        let mut program = Program::new(self.rules.problem);
        for (choice, _) in &self.chosen {
            let operands: Vec<_> = choice.operands[..choice.count]
                .iter()
                .map(|&index| value(index))
                .collect::<Option<_>>()?;
            program.push(choice.operation, &operands, self.rules.shifts[choice.shift].0);
        }
        for (target, wanted) in self.rules.targets.iter().zip(&self.rules.problem.targets) {
            let mut result = value(self.index_of(target.residue)?)?;
            let in_place = self.rules.problem.channel_in(wanted.register) == Some(result);
            if program.results.contains(&result) || result < inputs && !in_place {
                result = program.push(Operation::Sum, &[result], Place::CENTRE);
            }
            program.results.push(result);
        }
        Some(program)
    }
}

/// What a `div` leaves, and the sums of two of those, which the next instruction can take as one.
fn halving_yields(half: Residue) -> [Residue; 5] {
    let whole = half + half;
    [half, -half, whole, -whole, whole + half]
}

fn word(residue: Residue) -> usize {
    residue.bits() as usize % MEETING_BITS / 64
}

fn bit(residue: Residue) -> u64 {
    1 << (residue.bits() % 64)
}
