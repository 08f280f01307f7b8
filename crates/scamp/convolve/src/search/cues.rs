//! A step as numbers for the policy network. They come from the operands alone, without building
//! the state that the step leads to.

use super::measures::{Anchors, Join, excess, flag, halvings};
use super::state::{Role, State};
use super::step::{Operand, Source, Step};
use super::zone::ORIGIN;
use crate::problem::Problem;
use crate::program::Operation;
use crate::shapes::{Shapes, Term};

pub const CUES: usize = 32;

/// Up to `Halvings`, each is what the new goals have less what the old goal had.
#[derive(Clone, Copy)]
pub enum Cue {
    Additions,
    Digits,
    Shared,
    SecondShared,
    Shapes,
    Planes,
    Excess,
    Joins,
    Distance,
    NegativeAnchor,
    Negative,
    Positive,
    Halvings,
    Constant,
    Moves,
    Negates,
    Halves,
    HalvesDeepest,
    Subtracts,
    Opens,
    Closes,
    Reused,
    Inputs,
    FreeRegisters,
    Crowding,
    GoalDigits,
    GoalShared,
    GoalIsCopy,
    GoalReplaces,
    GoalHalvings,
    GoalSlack,
    SmallestDigits,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Cues(pub [f32; CUES]);

impl Cues {
    fn add(&mut self, cue: Cue, amount: f32) {
        self.0[cue as usize] += amount;
    }
}

/// The two largest savings of a term with other goals.
#[derive(Clone, Copy, Debug, Default)]
pub struct Savings([f32; 2]);

impl Savings {
    pub fn with(self, saved: f32) -> Self {
        Self([self.0[0].max(saved), self.0[1].max(self.0[0].min(saved))])
    }
}

/// One goal of a state, about to be replaced.
pub struct Expansion<'a> {
    pub problem: &'a Problem,
    pub state: &'a State,
    pub goal: usize,
    /// The cues that do not depend on the step.
    base: Cues,
}

impl<'a> Expansion<'a> {
    pub fn new(problem: &'a Problem, shapes: &mut Shapes, state: &'a State, goal: usize) -> Self {
        let mut expansion = Self { problem, state, goal, base: Cues::default() };
        let (term, role) = (state.goals[goal].term, state.goals[goal].role);
        let savings = expansion.savings(shapes, term);
        let mut had = Cues::default();
        let itself = Operand { term, source: Source::Fresh, floats: false };
        expansion.add_goal(&mut had, shapes, &itself, 0, savings, None);
        let mut base = Cues(had.0.map(|amount| -amount));
        base.add(Cue::Constant, 1.0);
        base.add(Cue::Closes, flag(role == Role::Open));
        base.add(Cue::GoalDigits, shapes[term.shape].digits as f32);
        base.add(Cue::GoalShared, savings.0[0]);
        base.add(Cue::GoalIsCopy, flag(had.0[Cue::Joins as usize] > 0.0));
        base.add(Cue::GoalReplaces, flag(matches!(role, Role::Replaces(_))));
        base.add(Cue::GoalHalvings, halvings(problem, term) as f32);
        base.add(Cue::GoalSlack, state.region(goal).slack().min(16) as f32 / 4.0);
        expansion.base = base;
        expansion
    }

    /// The indices and terms of the other goals.
    pub fn others(&self) -> impl Iterator<Item = (usize, Term)> + use<'a> {
        let own = self.goal;
        self.state
            .goals
            .iter()
            .map(|goal| goal.term)
            .enumerate()
            .filter(move |&(other, _)| other != own)
    }

    pub fn savings(&self, shapes: &mut Shapes, term: Term) -> Savings {
        if shapes[term.shape].digits == 1
            || self.others().any(|(_, other)| other.shape == term.shape)
        {
            return Savings::default();
        }
        self.others()
            .fold(Savings::default(), |best, (_, other)| best.with(shapes.sharing(term, other).1))
    }

    /// The cues of `step`, given the savings of its operands.
    pub fn cues(&self, shapes: &Shapes, step: &Step, savings: [Savings; 2]) -> Cues {
        let mut cues = self.base;
        let (mut goals, mut smallest) = (self.state.goals.len() - 1, u32::MAX);
        for (index, operand) in step.operands().enumerate() {
            goals += usize::from(operand.is_new());
            smallest = smallest.min(shapes[operand.term.shape].digits);
            match operand.source {
                Source::Live(_) | Source::Sibling => cues.add(Cue::Reused, 1.0),
                Source::Input => cues.add(Cue::Inputs, 1.0),
                Source::Fresh | Source::Open => {
                    let sibling = (index == 1 && step.first.is_new()).then_some(&step.first);
                    self.add_goal(
                        &mut cues,
                        shapes,
                        &operand,
                        step.radius,
                        savings[index],
                        sibling,
                    );
                    cues.add(Cue::Opens, flag(operand.source == Source::Open));
                }
            }
        }
        let free = self.problem.names.len().saturating_sub(goals);
        cues.add(Cue::FreeRegisters, free.min(4) as f32);
        cues.add(Cue::Crowding, 2usize.saturating_sub(free).pow(2) as f32);
        cues.add(Cue::SmallestDigits, smallest as f32);
        match step.operation {
            Operation::Sum => cues.add(Cue::Moves, flag(step.second.is_none())),
            Operation::Difference => cues.add(Cue::Subtracts, 1.0),
            Operation::Negation => cues.add(Cue::Negates, 1.0),
            Operation::Half => {
                let own = self.state.goals[self.goal].doublings();
                let alone = self.others().all(|(_, other)| other.transform.doublings > own);
                cues.add(Cue::Halves, 1.0);
                cues.add(Cue::HalvesDeepest, flag(alone && own < self.problem.depth));
            }
            Operation::Input => {}
        }
        cues
    }

    /// Adds what `operand` needs as a goal.
    fn add_goal(
        &self,
        cues: &mut Cues,
        shapes: &Shapes,
        operand: &Operand,
        radius: u8,
        savings: Savings,
        sibling: Option<&Operand>,
    ) {
        let term = operand.term;
        if let Some(join) = self.cheapest_join(shapes, operand, radius, sibling) {
            return cues.add(Cue::Joins, join as f32);
        }
        let shape = &shapes[term.shape];
        let anchors = Anchors::new(shapes, term, self.region(operand, radius, ORIGIN));
        cues.add(Cue::Additions, shape.additions);
        cues.add(Cue::Digits, (shape.digits - 1) as f32);
        cues.add(Cue::Shared, savings.0[0]);
        cues.add(Cue::SecondShared, savings.0[1]);
        cues.add(Cue::Shapes, 1.0);
        cues.add(Cue::Planes, (shape.planes.count_ones() - 1) as f32);
        cues.add(Cue::Excess, excess(self.problem, shapes, term) as f32);
        cues.add(Cue::Distance, anchors.nearest() as f32);
        cues.add(Cue::NegativeAnchor, anchors.negative.unwrap_or(0) as f32);
        cues.add(Cue::Negative, flag(anchors.positive.is_none()));
        cues.add(Cue::Positive, flag(anchors.negative.is_none()));
        cues.add(Cue::Halvings, halvings(self.problem, term) as f32);
    }

    /// Instructions between `operand` and the nearest value of its shape, either way round.
    fn cheapest_join(
        &self,
        shapes: &Shapes,
        operand: &Operand,
        radius: u8,
        sibling: Option<&Operand>,
    ) -> Option<i32> {
        let term = operand.term;
        let between = |other: Term, region| {
            let downwards = other.transform.doublings >= term.transform.doublings;
            let (from, to) = if downwards { (other, term) } else { (term, other) };
            Join::new(self.problem, from, to, region)
        };
        let twins = self.others().filter(|(_, other)| other.shape == term.shape);
        let joins =
            twins.map(|(index, other)| between(other, self.region(operand, radius, index + 1)));
        let from_sibling =
            sibling.filter(|sibling| sibling.term.shape == term.shape).map(|sibling| {
                let own = self
                    .state
                    .zone
                    .region(ORIGIN, ORIGIN)
                    .shifted(operand.offset() - sibling.offset());
                between(
                    sibling.term,
                    own.widened(if operand.floats == sibling.floats { 0 } else { radius.into() }),
                )
            });
        let from_input = (shapes[term.shape].digits == 1)
            .then(|| Join::from_input(self.problem, term, self.region(operand, radius, ORIGIN)));
        joins.chain(from_sibling).chain(from_input).map(|join| join.instructions()).min()
    }

    /// Where `operand` may be, seen from the zone's position `other`.
    pub fn region(&self, operand: &Operand, radius: u8, other: usize) -> super::zone::Region {
        let region = self.state.zone.region(self.goal + 1, other).shifted(operand.offset());
        if operand.floats { region.widened(radius.into()) } else { region }
    }
}
