//! What must be in the registers at one point of a program, for the rest of it to work.

use smallvec::SmallVec;

use super::step::{Operand, Source, Step};
use super::zone::{ORIGIN, Region, Zone};
use crate::allocate::{extra_registers, may_overwrite};
use crate::polynomial::Transform;
use crate::problem::Problem;
use crate::shapes::{Shapes, Term, mix};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A value that may be in any register.
    Free,
    /// This channel as it arrives. Nothing is left to do for it.
    Input(u8),
    /// An output in this channel's register, so the two cannot be live at once.
    Replaces(u8),
    /// The operands that the last instruction has yet to name.
    Open,
}

#[derive(Clone, Copy, Debug)]
pub struct Goal {
    /// With no shift: the zone says where it is.
    pub term: Term,
    pub role: Role,
    /// Whether the open instruction reads it already.
    pub on_bus: bool,
}

impl Goal {
    fn new(term: Term, role: Role) -> Self {
        Self { term: term.then(Transform::shift(-term.transform.shift)), role, on_bus: false }
    }

    pub fn is_input(&self) -> bool {
        matches!(self.role, Role::Input(_))
    }

    pub fn doublings(&self) -> i8 {
        self.term.transform.doublings
    }
}

#[derive(Clone, Debug, Default)]
pub struct State {
    pub goals: SmallVec<[Goal; 8]>,
    pub zone: Zone,
    /// What the steps so far have cost.
    pub cost: f32,
}

impl State {
    /// The end of the program: the targets in order, then the kept inputs.
    pub fn at_the_end(problem: &Problem, shapes: &mut Shapes) -> Self {
        let mut wanted = Vec::new();
        for target in &problem.targets {
            let role = match problem.channel_in(target.register) {
                Some(channel) if problem.input(channel) == target.kernel => {
                    Role::Input(channel as u8)
                }
                Some(channel) => Role::Replaces(channel as u8),
                None => Role::Free,
            };
            wanted.push((shapes.intern(&target.kernel), role));
        }
        for channel in (0..problem.inputs.len()).filter(|&channel| problem.inputs[channel].kept) {
            wanted.push((shapes.intern(&problem.input(channel)), Role::Input(channel as u8)));
        }
        Self {
            goals: wanted.iter().map(|&(term, role)| Goal::new(term, role)).collect(),
            zone: Zone::fixed(wanted.iter().map(|(term, _)| term.transform.shift)),
            cost: 0.0,
        }
    }

    pub fn is_finished(&self) -> bool {
        self.goals.iter().all(Goal::is_input)
    }

    /// The index of the open goal, which is always the last.
    pub fn open_goal(&self) -> Option<usize> {
        self.goals.last().filter(|goal| goal.role == Role::Open).map(|_| self.goals.len() - 1)
    }

    /// Whether `step` keeps within the registers, and puts none of them on the bus twice.
    pub fn allows(&self, problem: &Problem, step: &Step) -> bool {
        let goal = &self.goals[usize::from(step.goal)];
        let mut dying = [false; 2];
        for (index, operand) in step.operands().enumerate() {
            dying[index] = operand.is_new();
            let reused = match operand.source {
                Source::Live(live) => self.goals[usize::from(live)].on_bus,
                _ => false,
            };
            if reused {
                return false;
            }
        }
        let taken =
            step.operands().filter(|o| matches!(o.source, Source::Fresh | Source::Input)).count();
        let extra = match goal.role {
            Role::Open => 0,
            _ => extra_registers(problem.macros, step.operation, &dying),
        };
        self.goals.len() - 1 + taken + extra <= problem.names.len()
    }

    /// Whether operand `index` of `step` can be `channel` as it arrives, with no output in its way.
    pub fn admits_input(&self, problem: &Problem, step: &Step, index: usize, channel: u8) -> bool {
        self.goals.iter().enumerate().all(|(other, goal)| match goal.role {
            Role::Replaces(replaced) if replaced == channel => {
                other == usize::from(step.goal)
                    && may_overwrite(problem.macros, step.operation, index)
            }
            role => role != Role::Input(channel),
        })
    }

    /// Makes `after` the state before `step` runs, at no added cost. False if there is none.
    pub fn take(&self, step: &Step, shapes: &Shapes, scratch: &mut Zone, after: &mut Self) -> bool {
        if !step.advance(&self.zone, self.goals.len(), scratch, &mut after.zone) {
            return false;
        }
        let stays_open = step.operands().any(|operand| operand.source == Source::Open);
        after.cost = self.cost;
        after.goals.clear();
        for (index, goal) in
            self.goals.iter().enumerate().filter(|&(i, _)| i != usize::from(step.goal))
        {
            let read = step.first.source == Source::Live(index as u8);
            after.goals.push(Goal { on_bus: stays_open && (read || goal.on_bus), ..*goal });
        }
        for Operand { term, source, .. } in step.operands().filter(Operand::is_new) {
            let role = match source {
                Source::Input => Role::Input(shapes.terms(term.shape)[0].place.channel() as u8),
                Source::Open => Role::Open,
                _ => Role::Free,
            };
            after.goals.push(Goal { on_bus: stays_open, ..Goal::new(term, role) });
        }
        true
    }

    /// Where goal `index` may be, seen from the output pixel.
    pub fn region(&self, index: usize) -> Region {
        self.zone.region(index + 1, ORIGIN)
    }

    pub fn key(&self, shapes: &Shapes) -> Key {
        let mut key = Key { exact: mix(self.zone.digest()), family: 0 };
        for (index, goal) in self.goals.iter().enumerate() {
            let family = mix(shapes[goal.term.shape].hash.wrapping_add(goal.doublings() as u64));
            let role = match goal.role {
                Role::Free => 0,
                Role::Input(_) => 1,
                Role::Open => 2,
                Role::Replaces(channel) => 3 + u64::from(channel),
            };
            let marks =
                role << 2 | u64::from(goal.on_bus) << 1 | u64::from(goal.term.transform.negated);
            key.family = key.family.wrapping_add(family);
            key.exact =
                key.exact.wrapping_add(mix(mix(family ^ marks) ^ self.region(index).bits()));
        }
        key
    }
}

/// Digests of a state that do not depend on the order of its goals.
#[derive(Clone, Copy, Debug)]
pub struct Key {
    pub exact: u64,
    /// The same for states that differ only in signs and positions.
    pub family: u64,
}
