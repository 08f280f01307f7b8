//! A state as numbers for the value network: some for the whole, and some for each goal.

use smallvec::SmallVec;

use super::measures::{Anchors, Join, excess, flag, halvings};
use super::state::{Goal, Role, State};
use crate::problem::Problem;
use crate::shapes::{Shapes, Sharing};

pub const FEATURES: usize = 48;

pub type Features = [f32; FEATURES];

/// Features of the whole state. A root is a goal of several digits that is not a copy of another.
#[derive(Clone, Copy)]
pub enum Whole {
    Constant,
    /// In the roots, each taken alone.
    Additions,
    /// Additions that roots have in common, over a maximum spanning forest.
    Shared,
    Digits,
    /// For the deepest goal.
    Halvings,
    OtherHalvings,
    /// Instructions that make the copies.
    Joins,
    Copies,
    Shapes,
    /// Bit planes past the first, in each root.
    Planes,
    /// Planes that some root uses and that no single digit in a register has.
    MissingPlanes,
    Distance,
    Spread,
    /// Roots with no positive weight.
    Negative,
    Excess,
    /// The square of how far the free registers fall short of two.
    Crowding,
    FreeRegisters,
    NoneFree,
    OneFree,
    TwoFree,
    Open,
    InputsLive,
    InputsReplaced,
    DeepestGoals,
    SingleDigits,
    /// Additions that roots have in common, over all pairs.
    AllShared,
    /// Additions that roots save by using others whole.
    Covered,
    ReadyPlanes,
    NegativeDigits,
    OddWeights,
    Taps,
    InNews,
    Dirty,
    /// Operands that the open instruction has named.
    OnBus,
}

/// Features of one goal. A partner is the root with which it shares most.
#[derive(Clone, Copy)]
enum Part {
    Root,
    Copy,
    SingleDigit,
    TwoDigits,
    ThreeDigits,
    Additions,
    Digits,
    NegativeDigits,
    Taps,
    Spread,
    OddWeights,
    Planes,
    MissingPlanes,
    Halvings,
    Deepest,
    Excess,
    /// For a copy, the moves of its join; for a root, the distance to its nearest positive tap.
    Moves,
    NegativeAnchor,
    NoPositive,
    NoNegative,
    Slack,
    Rescalings,
    Negations,
    Replaces,
    Open,
    Shared,
    SecondShared,
    Unshared,
    UnsharedRescaled,
    PartnerUnshared,
    PartnerGap,
    PartnerNegated,
    AllShared,
    /// Additions that it saves by using other roots whole, and that they save by using it.
    Covered,
    Covers,
    /// Roots that it holds whole, and that are near enough to be used.
    InReach,
    PartnerRepeats,
    /// Goals that are copies of it.
    Copies,
    PlaneIsWanted,
    Magnitude,
    InNews,
    Dirty,
    /// Other goals that differ from it only in position and storage: if one bus step parts them, or two.
    OneStepAway,
    TwoStepsAway,
    /// For a copy, the instructions of its join.
    Join,
    OnBus,
}

/// Slack and free registers past these make no difference.
const AMPLE_SLACK: i32 = 16;
const AMPLE_REGISTERS: usize = 6;

#[derive(Clone, Debug)]
pub struct Description {
    pub whole: Features,
    /// One for each goal that is not an input.
    pub parts: Vec<Features>,
}

/// A root's goal and its entry in [`Description::parts`].
type Root = (usize, usize);

impl Description {
    pub const EMPTY: Self = Self { whole: [0.0; FEATURES], parts: Vec::new() };

    pub fn get(&self, feature: Whole) -> f32 {
        self.whole[feature as usize]
    }

    fn add(&mut self, feature: Whole, amount: f32) {
        self.whole[feature as usize] += amount;
    }

    /// For each goal that is not an input, about how many instructions it needs of its own, apart
    /// from halvings, and how many of those.
    pub fn sizes(&self) -> impl Iterator<Item = (f32, f32)> {
        self.parts.iter().map(|part| {
            let of = |feature: Part| part[feature as usize];
            let halvings =
                if of(Part::Root) > 0.0 { of(Part::Halvings) } else { of(Part::Rescalings) };
            (
                1.2 * of(Part::Additions) - 0.3 * of(Part::Shared) + of(Part::Join)
                    - of(Part::Rescalings),
                halvings,
            )
        })
    }

    pub fn describe(&mut self, problem: &Problem, shapes: &mut Shapes, state: &State) {
        self.whole = [0.0; FEATURES];
        self.parts.clear();
        let single = state.goals.iter().filter(|goal| shapes[goal.term.shape].digits == 1);
        let ready =
            single.fold(1u64 << problem.depth, |planes, goal| planes | 1 << goal.doublings());
        let deepest =
            state.goals.iter().map(|goal| halvings(problem, goal.term)).max().unwrap_or(0);
        let (mut roots, mut missing) = (SmallVec::<[Root; 8]>::new(), 0);
        for (index, goal) in state.goals.iter().enumerate().filter(|(_, goal)| !goal.is_input()) {
            let mut part = [0.0; FEATURES];
            self.any_goal(problem, shapes, (state, index), deepest, &mut part);
            match cheapest_join(problem, shapes, state, index) {
                Some(join) => {
                    let others =
                        state.goals.iter().filter(|other| shapes[other.term.shape].digits > 1);
                    let wants = |other: &&Goal| planes(shapes, other) & planes(shapes, goal) != 0;
                    part[Part::PlaneIsWanted as usize] = others.filter(wants).count() as f32;
                    self.copy(join, &mut part);
                }
                None => {
                    let planes = planes(shapes, goal);
                    part[Part::MissingPlanes as usize] = (planes & !ready).count_ones() as f32;
                    missing |= planes & !ready;
                    self.root(problem, shapes, (state, index), &mut part);
                    roots.push((index, self.parts.len()));
                }
            }
            self.parts.push(part);
        }
        self.add(Whole::Constant, 1.0);
        self.add(Whole::ReadyPlanes, (ready.count_ones() - 1) as f32);
        self.add(Whole::Halvings, deepest as f32);
        self.add(Whole::MissingPlanes, missing.count_ones() as f32);
        self.registers(problem, state);
        self.partners(shapes, state, &roots);
    }

    fn any_goal(
        &mut self,
        problem: &Problem,
        shapes: &Shapes,
        (state, index): (&State, usize),
        deepest: i32,
        part: &mut Features,
    ) {
        let goal = &state.goals[index];
        let (digits, halvings) = (shapes[goal.term.shape].digits, halvings(problem, goal.term));
        let is_deepest = flag(halvings == deepest && deepest > 0);
        let mut set = |feature: Part, value: f32| part[feature as usize] = value;
        set(Part::SingleDigit, flag(digits == 1));
        set(Part::TwoDigits, flag(digits == 2));
        set(Part::ThreeDigits, flag(digits == 3));
        set(Part::Halvings, halvings as f32);
        set(Part::Deepest, is_deepest);
        set(Part::Slack, state.region(index).slack().min(AMPLE_SLACK) as f32 / 4.0);
        set(Part::Replaces, flag(matches!(goal.role, Role::Replaces(_))));
        set(Part::Open, flag(goal.is_open()));
        set(Part::InNews, flag(goal.storage.in_news));
        set(Part::Dirty, flag(goal.storage.dirty));
        set(Part::OnBus, flag(goal.on_bus));
        let alike = || {
            state
                .goals
                .iter()
                .filter(|other| other.term == goal.term && other.storage != goal.storage)
        };
        set(
            Part::OneStepAway,
            flag(alike().any(|other| other.storage.dirty != goal.storage.dirty)),
        );
        set(
            Part::TwoStepsAway,
            flag(alike().any(|other| other.storage.dirty == goal.storage.dirty)),
        );
        let twins = state.goals.iter().filter(|other| other.term.shape == goal.term.shape);
        set(Part::Copies, (twins.count() - 1) as f32);
        self.add(Whole::DeepestGoals, is_deepest);
        self.add(Whole::SingleDigits, flag(digits == 1));
    }

    fn copy(&mut self, join: Join, part: &mut Features) {
        part[Part::Copy as usize] = 1.0;
        part[Part::Join as usize] = join.instructions() as f32;
        part[Part::Moves as usize] = join.moves as f32;
        part[Part::Rescalings as usize] = join.rescalings as f32;
        part[Part::Negations as usize] = join.negations as f32;
        self.add(Whole::Joins, join.instructions() as f32);
        self.add(Whole::Copies, 1.0);
    }

    fn root(
        &mut self,
        problem: &Problem,
        shapes: &Shapes,
        (state, index): (&State, usize),
        part: &mut Features,
    ) {
        let term = state.goals[index].term;
        let shape = &shapes[term.shape];
        let anchors = Anchors::new(shapes, term, state.region(index));
        let negative = match term.transform.negated {
            true => shape.digits - shape.negative_digits,
            false => shape.negative_digits,
        };
        let mut both = |own: Part, whole: Whole, value: f32| {
            part[own as usize] = value;
            self.add(whole, value);
        };
        both(Part::Root, Whole::Shapes, 1.0);
        both(Part::Additions, Whole::Additions, shape.additions);
        both(Part::Digits, Whole::Digits, (shape.digits - 1) as f32);
        both(Part::Spread, Whole::Spread, shape.spread() as f32 / 2.0);
        both(Part::Planes, Whole::Planes, (shape.planes.count_ones() - 1) as f32);
        both(Part::Halvings, Whole::OtherHalvings, halvings(problem, term) as f32);
        both(Part::Excess, Whole::Excess, excess(problem, shapes, term) as f32);
        both(Part::NoPositive, Whole::Negative, flag(anchors.positive.is_none()));
        both(Part::NegativeDigits, Whole::NegativeDigits, negative as f32);
        both(Part::Taps, Whole::Taps, shape.taps() as f32);
        both(Part::OddWeights, Whole::OddWeights, shape.odd_weights as f32);
        self.add(Whole::Distance, anchors.nearest() as f32);
        let mut set = |feature: Part, value: f32| part[feature as usize] = value;
        set(Part::Magnitude, (shape.magnitude as f32 / shape.digits as f32).min(8.0));
        set(Part::Moves, anchors.positive.unwrap_or(0) as f32);
        set(Part::NegativeAnchor, anchors.negative.unwrap_or(0) as f32);
        set(Part::NoNegative, flag(anchors.negative.is_none()));
        set(Part::Unshared, (shape.digits - 1) as f32);
        set(Part::UnsharedRescaled, (shape.digits - 1) as f32);
    }

    fn registers(&mut self, problem: &Problem, state: &State) {
        let in_news = state.goals.iter().any(Goal::holds_news);
        let free = (problem.names.len() + usize::from(in_news)).saturating_sub(state.goals.len());
        self.add(Whole::InNews, flag(in_news));
        self.add(Whole::Crowding, 2usize.saturating_sub(free).pow(2) as f32);
        self.add(Whole::FreeRegisters, free.min(AMPLE_REGISTERS) as f32);
        self.add(Whole::NoneFree, flag(free == 0));
        self.add(Whole::OneFree, flag(free == 1));
        self.add(Whole::TwoFree, flag(free == 2));
        for goal in &state.goals {
            self.add(Whole::Dirty, flag(goal.storage.dirty));
            self.add(Whole::OnBus, flag(goal.on_bus));
            match goal.role {
                Role::Input(_) => self.add(Whole::InputsLive, 1.0),
                Role::Replaces(_) => self.add(Whole::InputsReplaced, 1.0),
                Role::Open(_) => self.add(Whole::Open, 1.0),
                Role::Free => {}
            }
        }
    }

    /// Prim's algorithm, which looks at each pair of roots once.
    fn partners(&mut self, shapes: &mut Shapes, state: &State, roots: &[Root]) {
        let mut outside: SmallVec<[(Root, f32); 8]> =
            roots.iter().map(|&root| (root, 0.0)).collect();
        while let Some(next) =
            (0..outside.len()).max_by(|&a, &b| outside[a].1.total_cmp(&outside[b].1))
        {
            let (joined, saved) = outside.swap_remove(next);
            self.add(Whole::Shared, saved);
            for (other, best) in &mut outside {
                let (sharing, saved) =
                    shapes.sharing(state.goals[joined.0].term, state.goals[other.0].term);
                *best = best.max(saved);
                if saved > 0.0 {
                    self.partner(shapes, state, [joined, *other], sharing, saved);
                    self.partner(
                        shapes,
                        state,
                        [*other, joined],
                        Sharing { shift: -sharing.shift, ..sharing },
                        saved,
                    );
                }
            }
        }
    }

    fn partner(
        &mut self,
        shapes: &Shapes,
        state: &State,
        [own, other]: [Root; 2],
        sharing: Sharing,
        saved: f32,
    ) {
        let (ours, theirs) = (state.goals[own.0].term, state.goals[other.0].term);
        let gap = state.zone.region(own.0 + 1, other.0 + 1).shifted(sharing.shift).gap();
        let covered = sharing.cover(shapes[theirs.shape].digits);
        self.add(Whole::AllShared, 0.25 * saved);
        self.add(Whole::Covered, covered);
        self.parts[other.1][Part::Covers as usize] += covered;
        let part = &mut self.parts[own.1];
        part[Part::AllShared as usize] += 0.5 * saved;
        part[Part::Covered as usize] += covered;
        part[Part::InReach as usize] += flag(covered > 0.0 && gap <= 2);
        let (best, second) = (part[Part::Shared as usize], part[Part::SecondShared as usize]);
        part[Part::SecondShared as usize] = second.max(best.min(saved));
        if saved <= best {
            return;
        }
        let [same, near, _] = sharing.digits.map(f32::from);
        let mut set = |feature: Part, value: f32| part[feature as usize] = value;
        set(Part::Shared, saved);
        set(Part::PartnerRepeats, sharing.repeats.min(6).into());
        set(Part::Unshared, shapes[ours.shape].digits as f32 - same);
        set(Part::UnsharedRescaled, shapes[ours.shape].digits as f32 - near);
        set(Part::PartnerUnshared, (shapes[theirs.shape].digits as f32 - same).min(3.0));
        set(Part::PartnerGap, gap.min(4) as f32);
        set(
            Part::PartnerNegated,
            flag(sharing.negated ^ ours.transform.negated ^ theirs.transform.negated),
        );
    }
}

/// The powers of two that the digits of `goal` use.
fn planes(shapes: &Shapes, goal: &Goal) -> u64 {
    u64::from(shapes[goal.term.shape].planes) << goal.doublings()
}

/// How goal `index` is best made from an input or from a goal of its shape that ranks above it.
pub fn cheapest_join(
    problem: &Problem,
    shapes: &Shapes,
    state: &State,
    index: usize,
) -> Option<Join> {
    let term = state.goals[index].term;
    let rank = |index: usize| {
        let goal = &state.goals[index];
        (
            -(goal.doublings() - problem.depth).max(0),
            goal.doublings(),
            !goal.term.transform.negated,
            index,
        )
    };
    let twins = (0..state.goals.len()).filter(|&other| state.goals[other].term.shape == term.shape);
    let joins = twins.filter(|&other| rank(other) > rank(index)).map(|other| {
        Join::new(problem, state.goals[other].term, term, state.zone.region(index + 1, other + 1))
    });
    let single = shapes[term.shape].digits == 1;
    let from_input = single.then(|| Join::from_input(problem, term, state.region(index)));
    joins.chain(from_input).min_by_key(Join::instructions)
}
