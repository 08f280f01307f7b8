//! A step as numbers for the policy network. They come from the operands alone, without building
//! the state that the step leads to.

use planish_filter::MacroSet;
use smallvec::SmallVec;

use super::measures::{Anchors, Join, excess, flag, halvings};
use super::state::{Goal, Role, State};
use super::step::{Operand, Source, Step, Storage};
use super::zone::ORIGIN;
use crate::problem::Problem;
use crate::program::Operation;
use crate::shapes::{Shapes, Term};

pub const CUES: usize = 48;
/// More partners find more to share, at a cost for every split.
const PARTNERS: usize = 6;

/// Up to `Halvings`, each is what the new goals have less what the old goal had.
#[derive(Clone, Copy)]
pub enum Cue {
    Additions,
    Digits,
    Shared,
    SecondShared,
    AllShared,
    Covered,
    Covers,
    Rescalings,
    Negations,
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
    GoalIsSingle,
    PinsGoal,
    Goals,
    GoalInNews,
    GoalDirty,
    /// New goals that are in `NEWS`, that are dirty, and that are both.
    NewInNews,
    NewDirty,
    NewDirtyNews,
    OpenDirty,
    NewsIsHeld,
    OnBus,
}

#[derive(Clone, Copy, Debug)]
pub struct Cues(pub [f32; CUES]);

impl Cues {
    const NONE: Self = Self([0.0; CUES]);

    fn add(&mut self, cue: Cue, amount: f32) {
        self.0[cue as usize] += amount;
    }

    fn add_storage(&mut self, operand: &Operand) {
        let Storage { in_news, dirty } = operand.storage;
        if operand.source == Source::Open {
            self.add(Cue::Opens, 1.0);
            return self.add(Cue::OpenDirty, flag(dirty));
        }
        self.add(Cue::NewInNews, flag(in_news));
        self.add(Cue::NewDirty, flag(dirty));
        self.add(Cue::NewDirtyNews, flag(in_news && dirty));
    }
}

/// What a term can save with the other goals.
#[derive(Clone, Copy, Debug, Default)]
pub struct Savings {
    best: f32,
    second: f32,
    all: f32,
    /// By using others whole, and by being used whole.
    covered: f32,
    covers: f32,
}

impl Savings {
    /// Allows for one more goal, `other`.
    pub fn with(self, shapes: &mut Shapes, term: Term, other: Term) -> Self {
        let (sharing, saved) = shapes.sharing(term, other);
        if saved == 0.0 {
            return self;
        }
        Self {
            best: self.best.max(saved),
            second: self.second.max(self.best.min(saved)),
            all: self.all + 0.5 * saved,
            covered: self.covered + sharing.cover(shapes[other.shape].digits),
            covers: self.covers + sharing.cover(shapes[term.shape].digits),
        }
    }
}

/// One goal of a state, about to be replaced.
pub struct Expansion<'a> {
    pub problem: &'a Problem,
    pub state: &'a State,
    pub goal: usize,
    /// The goals with which it shares most, best first. Its parts can share little with any other.
    pub partners: SmallVec<[Term; PARTNERS]>,
    /// The cues that do not depend on the step.
    base: Cues,
}

impl<'a> Expansion<'a> {
    pub fn new(problem: &'a Problem, shapes: &mut Shapes, state: &'a State, goal: usize) -> Self {
        let mut expansion =
            Self { problem, state, goal, partners: SmallVec::new(), base: Cues::NONE };
        expansion.partners = expansion.best_partners(shapes);
        let (term, role) = (state.goals[goal].term, state.goals[goal].role);
        let savings = expansion.savings(shapes, term);
        let mut had = Cues::NONE;
        let itself = Operand::fixed(term);
        expansion.add_goal(&mut had, shapes, &itself, 0, savings, None);
        let mut base = Cues(had.0.map(|amount| -amount));
        base.add(Cue::Constant, 1.0);
        base.add(Cue::Closes, flag(state.goals[goal].is_open()));
        base.add(Cue::GoalInNews, flag(state.goals[goal].storage.in_news));
        base.add(Cue::GoalDirty, flag(state.goals[goal].storage.dirty));
        base.add(Cue::NewsIsHeld, flag(state.goals.iter().any(Goal::holds_news)));
        base.add(Cue::OnBus, state.goals.iter().filter(|goal| goal.on_bus).count() as f32);
        base.add(Cue::GoalDigits, shapes[term.shape].digits as f32);
        base.add(Cue::GoalShared, savings.best);
        base.add(Cue::GoalIsSingle, flag(shapes[term.shape].digits == 1));
        base.add(Cue::Goals, state.goals.len() as f32);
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
        self.partners
            .iter()
            .fold(Savings::default(), |savings, &other| savings.with(shapes, term, other))
    }

    fn best_partners(&self, shapes: &mut Shapes) -> SmallVec<[Term; PARTNERS]> {
        let term = self.state.goals[self.goal].term;
        let mut ranked = SmallVec::<[(f32, Term); 8]>::new();
        for (_, other) in self.others().filter(|(_, other)| other.shape != term.shape) {
            let (sharing, saved) = shapes.sharing(term, other);
            if saved > 0.0 && ranked.iter().all(|(_, known)| known.shape != other.shape) {
                ranked.push((saved + sharing.cover(shapes[other.shape].digits), other));
            }
        }
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        ranked.into_iter().take(PARTNERS).map(|(_, other)| other).collect()
    }

    /// The cues of `step`, given the savings of its operands.
    pub fn cues(&self, shapes: &Shapes, step: &Step, savings: [Savings; 2]) -> Cues {
        let mut cues = self.base;
        let (mut goals, mut smallest) = (self.state.goals.len() - 1, u32::MAX);
        for (index, operand) in step.operands().enumerate() {
            goals += usize::from(operand.is_new());
            smallest = smallest.min(shapes[operand.term.shape].digits);
            match operand.source {
                Source::Live(_) | Source::Sibling => {
                    cues.add(Cue::Reused, 1.0);
                    cues.add(Cue::PinsGoal, flag(!operand.floats));
                }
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
                    cues.add_storage(&operand);
                }
            }
        }
        self.add_room(&mut cues, goals, smallest);
        match step.operation {
            Operation::Difference => cues.add(Cue::Subtracts, 1.0),
            Operation::Negation => cues.add(Cue::Negates, 1.0),
            Operation::Half | Operation::NegatedHalf => {
                let own = self.state.goals[self.goal].doublings();
                let alone = self.others().all(|(_, other)| other.transform.doublings > own);
                cues.add(Cue::Halves, 1.0);
                cues.add(Cue::HalvesDeepest, flag(alone && own < self.problem.depth));
            }
            _ => cues.add(Cue::Moves, flag(step.second.is_none())),
        }
        cues
    }

    /// The cues of a subtraction of `parts`, if their signs and positions were all that they could be.
    pub fn hopeful_cues(&self, shapes: &Shapes, parts: [Term; 2], savings: [Savings; 2]) -> Cues {
        let (mut cues, mut goals) = (self.base, self.state.goals.len() - 1);
        for (index, term) in parts.into_iter().enumerate() {
            let known = self.others().map(|(_, other)| other).chain(parts[..index].iter().copied());
            let scales = known
                .filter(|other| other.shape == term.shape)
                .map(|other| other.transform.doublings);
            let input = (shapes[term.shape].digits == 1).then_some(self.problem.depth);
            let apart =
                scales.chain(input).map(|scale| (scale - term.transform.doublings).abs()).min();
            goals += usize::from(apart != Some(0));
            match apart {
                Some(0) => cues.add(Cue::Reused, 1.0),
                Some(rescalings) => {
                    cues.add(Cue::Joins, rescalings.into());
                    cues.add(Cue::Rescalings, rescalings.into());
                }
                None => self.add_shape(&mut cues, shapes, term, savings[index]),
            }
        }
        cues.add(Cue::Subtracts, flag(self.problem.macros != MacroSet::Bus));
        self.add_room(
            &mut cues,
            goals,
            shapes[parts[0].shape].digits.min(shapes[parts[1].shape].digits),
        );
        cues
    }

    fn add_room(&self, cues: &mut Cues, goals: usize, smallest_digits: u32) {
        let free = self.problem.names.len().saturating_sub(goals);
        cues.add(Cue::FreeRegisters, free.min(4) as f32);
        cues.add(Cue::Crowding, 2usize.saturating_sub(free).pow(2) as f32);
        cues.add(Cue::SmallestDigits, smallest_digits as f32);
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
            cues.add(Cue::Joins, join.instructions() as f32);
            cues.add(Cue::Rescalings, join.rescalings as f32);
            return cues.add(Cue::Negations, join.negations as f32);
        }
        self.add_shape(cues, shapes, term, savings);
        let anchors = Anchors::new(shapes, term, self.region(operand, radius, ORIGIN));
        cues.add(Cue::Distance, anchors.nearest() as f32);
        cues.add(Cue::NegativeAnchor, anchors.negative.unwrap_or(0) as f32);
        cues.add(Cue::Negative, flag(anchors.positive.is_none()));
        cues.add(Cue::Positive, flag(anchors.negative.is_none()));
    }

    /// Adds what a new shape needs, wherever it lies.
    fn add_shape(&self, cues: &mut Cues, shapes: &Shapes, term: Term, savings: Savings) {
        let shape = &shapes[term.shape];
        cues.add(Cue::Additions, shape.additions);
        cues.add(Cue::Digits, (shape.digits - 1) as f32);
        cues.add(Cue::Shared, savings.best);
        cues.add(Cue::SecondShared, savings.second);
        cues.add(Cue::AllShared, savings.all);
        cues.add(Cue::Covered, savings.covered);
        cues.add(Cue::Covers, savings.covers);
        cues.add(Cue::Shapes, 1.0);
        cues.add(Cue::Planes, (shape.planes.count_ones() - 1) as f32);
        cues.add(Cue::Excess, excess(self.problem, shapes, term) as f32);
        cues.add(Cue::Halvings, halvings(self.problem, term) as f32);
    }

    /// The join between `operand` and the nearest value of its shape, either way round.
    fn cheapest_join(
        &self,
        shapes: &Shapes,
        operand: &Operand,
        radius: u8,
        sibling: Option<&Operand>,
    ) -> Option<Join> {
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
        joins.chain(from_sibling).chain(from_input).min_by_key(Join::instructions)
    }

    /// Where `operand` may be, seen from the zone's position `other`.
    pub fn region(&self, operand: &Operand, radius: u8, other: usize) -> super::zone::Region {
        let region = self.state.zone.region(self.goal + 1, other).shifted(operand.offset());
        if operand.floats { region.widened(radius.into()) } else { region }
    }
}
