//! One beam search, backwards from the outputs, an instruction to a level.
//!
//! Each level has two sieves. The policy ranks all steps from all states by their cues. The best
//! few for each place in the beam are then taken, and the value network ranks the states.

use rustc_hash::FxHashMap;

use super::cues::Cues;
use super::description::{Description, Whole};
use super::guide::Guide;
use super::pace::Pace;
use super::pricing::Pricing;
use super::shortlist::{Jury, Proposal, Shortlist};
use super::state::{Key, State};
use super::step::Step;
use super::successors::successors;
use super::trail::Trail;
use super::zone::Zone;
use crate::problem::Problem;
use crate::program::Program;
use crate::shapes::{Shapes, mix};

pub fn knob(name: &str, default: f32) -> f32 {
    std::env::var(name).map_or(default, |v| v.parse().unwrap())
}
/// Steps taken for each place in the beam, and for the beam as a whole.
static TAKEN_PER_PLACE: std::sync::LazyLock<f32> = std::sync::LazyLock::new(|| knob("TAKEN", 12.0));
const TAKEN_AT_LEAST: usize = 24;
/// States in the beam that may differ only in signs and positions.
static FAMILY_SIZE: std::sync::LazyLock<f32> = std::sync::LazyLock::new(|| knob("FAMILY", 4.0));
/// The features whose weights decide between strategies, such as halving first or last.
const SLANTED: [Whole; 8] = [
    Whole::Halvings,
    Whole::OtherHalvings,
    Whole::Shared,
    Whole::Shapes,
    Whole::Copies,
    Whole::ReadyPlanes,
    Whole::Planes,
    Whole::FreeRegisters,
];
/// No program is searched to more instructions than this.
const MOST_LEVELS: usize = 5000;

#[derive(Clone)]
pub struct Node {
    pub state: State,
    pub trail: Trail,
    /// Its cost so far plus the estimate of the rest.
    pub score: f32,
    pub key: Key,
    pub pace: Pace,
}

/// A state that the value network has ranked. It is built again if it makes the beam.
struct Judged {
    parent: usize,
    step: Step,
    score: f32,
    key: Key,
    is_open: bool,
    pace: Pace,
}

/// Watches the inside of a search, for training.
pub trait Observer {
    /// Whether the steps from `parent` must all be proposed, however hopeless.
    fn wants_every_step(&self, _parent: &Node) -> bool {
        false
    }
    fn proposed(&mut self, _parent: &Node, _step: &Step, _cues: &Cues, _score: f32) {}
    fn reached(&mut self, _parent: &Node, _child: &State, _key: Key) {}
    /// The searcher holds the child's description.
    fn judged(&mut self, _searcher: &Searcher, _child: &State, _key: Key) {}
    fn level_done(&mut self, _beam: &[Node]) {}
}

struct Unwatched;

impl Observer for Unwatched {}

/// Whoever runs a beam: it counts the work and takes the results.
pub trait Supervisor: Observer {
    /// Called before each state is expanded. False stops the search.
    fn may_expand(&mut self) -> bool;
    /// The most that a program of interest may cost.
    fn bound(&self) -> f32;
    fn finished(&mut self, program: Program);
}

/// What one thread needs to search one problem.
pub struct Searcher<'a> {
    pub problem: &'a Problem,
    pub guide: &'a Guide,
    pub pricing: Pricing<'a>,
    pub shapes: Shapes,
    /// The store of shapes is emptied when it passes this.
    pub most_bytes: usize,
    pub description: Description,
    pub scratch: Zone,
}

/// How one beam differs from another.
#[derive(Clone, Copy, Debug)]
pub struct Sweep {
    pub width: usize,
    /// The size of a seeded error in each state's score, in instructions.
    pub jitter: f32,
    /// The size of a seeded error in the weight of each feature, which makes for another strategy.
    pub slant: f32,
    pub seed: u64,
}

impl Sweep {
    fn error(&self, key: Key, description: &Description) -> f32 {
        let slanted = SLANTED
            .iter()
            .map(|&feature| description.get(feature) * unit_noise(self.seed ^ feature as u64));
        self.jitter * unit_noise(key.family ^ self.seed) + self.slant * slanted.sum::<f32>()
    }
}

impl<'a> Searcher<'a> {
    pub fn new(problem: &'a Problem, guide: &'a Guide, most_bytes: usize) -> Self {
        let pricing = Pricing::new(problem);
        let shapes = Shapes::new(problem.spacing);
        Self {
            problem,
            guide,
            pricing,
            shapes,
            most_bytes,
            description: Description::EMPTY,
            scratch: Zone::default(),
        }
    }

    pub fn end(&mut self) -> Node {
        let state = State::at_the_end(self.problem, &mut self.shapes);
        Node {
            key: state.key(&self.shapes),
            state,
            trail: Trail::default(),
            score: 0.0,
            pace: Pace::START,
        }
    }

    /// Makes `after` the state before `step`. False if there is none.
    pub fn take(&mut self, state: &State, step: &Step, after: &mut State) -> bool {
        state.take(step, &self.shapes, &mut self.scratch, after)
            && self.pricing.charge(&self.shapes, state, step, after)
    }

    /// The node that `step`, which must be possible, leads to.
    pub fn child(&mut self, parent: &Node, step: Step, score: f32) -> Node {
        let mut state = State::default();
        self.take(&parent.state, &step, &mut state);
        Node {
            key: state.key(&self.shapes),
            state,
            trail: parent.trail.then(step),
            score,
            pace: parent.pace,
        }
    }

    /// The cost of `state` plus the estimate of the rest. It leaves the state's description.
    pub fn score(&mut self, state: &State) -> f32 {
        self.description.describe(self.problem, &mut self.shapes, state);
        let instructions = self.guide.value.score(&self.description.whole, &self.description.parts);
        self.pricing.base(&self.shapes, state, &self.description) + instructions
    }

    /// The guide's estimate of the length of `problem`, whose taps lie on this searcher's grid.
    pub fn estimate(&mut self, problem: &Problem) -> f32 {
        let state = State::at_the_end(problem, &mut self.shapes);
        self.description.describe(problem, &mut self.shapes, &state);
        self.guide.value.score(&self.description.whole, &self.description.parts)
    }

    /// Up to `count` states that follow `parent` and may finish within `bound`, best first.
    pub fn children(&mut self, parent: &Node, count: usize, bound: f32) -> Vec<Node> {
        let (mut shortlist, mut children) = (Shortlist::new(2 * count), Vec::new());
        let (guide, pricing) = (self.guide, &self.pricing);
        let mut jury = Jury {
            guide,
            pricing,
            observer: &mut Unwatched,
            shortlist: &mut shortlist,
            parent,
            index: 0,
        };
        successors(self.problem, &mut self.shapes, &parent.state, &mut jury);
        shortlist.trim();
        let mut state = State::default();
        for Proposal { step, .. } in shortlist.proposals {
            if self.take(&parent.state, &step, &mut state) {
                let (score, pace) =
                    (self.score(&state), parent.pace.after(&self.description, state.cost));
                if state.cost + self.pricing.least(&self.description) <= bound
                    && !pace.has_stalled(state.cost)
                {
                    children.push(Node {
                        pace,
                        ..self.child(parent, step, score + pace.penalty(state.cost))
                    });
                }
            }
        }
        children.sort_by(|a, b| a.score.total_cmp(&b.score));
        children.truncate(count);
        children
    }

    /// Searches on from `start`. Returns whether the beam had room for every state that it met.
    pub fn beam(&mut self, start: Node, sweep: Sweep, supervisor: &mut impl Supervisor) -> bool {
        let end = State::at_the_end(self.problem, &mut self.shapes);
        let mut run = Run {
            searcher: self,
            supervisor,
            sweep,
            end,
            seen: FxHashMap::default(),
            had_room: true,
        };
        let mut beam = vec![start];
        for _ in 0..MOST_LEVELS {
            let Some(next) = run.level(beam) else { return false };
            if next.is_empty() {
                return run.had_room;
            }
            run.supervisor.level_done(&next);
            beam = next;
        }
        false
    }
}

struct Run<'a, 'p, S> {
    searcher: &'a mut Searcher<'p>,
    supervisor: &'a mut S,
    sweep: Sweep,
    end: State,
    /// The cost of each state that has been in the beam.
    seen: FxHashMap<u64, f32>,
    had_room: bool,
}

impl<S: Supervisor> Run<'_, '_, S> {
    /// The next beam, or `None` if the budget ran out. Open states that earn a place are expanded
    /// again at once, and their children compete for it.
    fn level(&mut self, mut parents: Vec<Node>) -> Option<Vec<Node>> {
        let (mut pool, mut met, mut first) = (Vec::new(), FxHashMap::default(), 0);
        while first < parents.len() {
            let proposals = self.propose(&mut parents, first)?;
            self.judge(&parents, &proposals, &mut met, &mut pool);
            first = parents.len();
            for open in self.select(&pool).into_iter().filter(|judged| judged.is_open) {
                parents.push(self.admit(&parents, open));
            }
            pool.retain(|judged| !judged.is_open);
            if self.searcher.shapes.bytes() > self.searcher.most_bytes {
                self.forget_shapes(&mut parents, pool.iter_mut().map(|judged| &mut judged.step));
            }
        }
        let chosen = self.select(&pool).into_iter();
        let beam: Vec<_> = chosen.map(|j| self.admit(&parents, j)).collect();
        self.seen.extend(
            beam.iter().map(|node| (node.key.exact, self.searcher.pricing.spent(&node.state))),
        );
        Some(beam)
    }

    fn admit(&mut self, parents: &[Node], judged: &Judged) -> Node {
        Node {
            pace: judged.pace,
            ..self.searcher.child(&parents[judged.parent], judged.step, judged.score)
        }
    }

    fn forget_shapes<'s>(
        &mut self,
        nodes: &'s mut [Node],
        steps: impl Iterator<Item = &'s mut Step>,
    ) {
        let goals = nodes
            .iter_mut()
            .flat_map(|node| &mut node.state.goals)
            .map(|goal| &mut goal.term.shape);
        let operands = steps.flat_map(|step| [&mut step.first].into_iter().chain(&mut step.second));
        self.searcher.shapes.retain(goals.chain(operands.map(|operand| &mut operand.term.shape)));
    }

    /// The steps from `parents[first..]` that the policy likes best.
    fn propose(&mut self, parents: &mut [Node], first: usize) -> Option<Vec<Proposal>> {
        let places = if first == 0 { self.sweep.width } else { (parents.len() - first) / 2 };
        let room = TAKEN_AT_LEAST + (*TAKEN_PER_PLACE * places as f32) as usize;
        let mut shortlist = Shortlist::new(room);
        for (index, parent) in parents.iter().enumerate().skip(first) {
            if !self.supervisor.may_expand() {
                return None;
            }
            let Searcher { problem, guide, pricing, shapes, .. } = self.searcher;
            let mut jury = Jury {
                guide,
                pricing,
                observer: self.supervisor,
                shortlist: &mut shortlist,
                parent,
                index,
            };
            successors(problem, shapes, &parent.state, &mut jury);
        }
        shortlist.trim();
        self.had_room &= shortlist.threshold.is_infinite();
        Some(shortlist.proposals)
    }

    /// Takes the proposed steps, and adds to `pool` the states that are new and may yet win.
    fn judge(
        &mut self,
        parents: &[Node],
        proposals: &[Proposal],
        met: &mut FxHashMap<u64, f32>,
        pool: &mut Vec<Judged>,
    ) {
        let mut child = State::default();
        for &Proposal { parent, step, .. } in proposals {
            if !self.searcher.take(&parents[parent].state, &step, &mut child) {
                continue;
            }
            let key = child.key(&self.searcher.shapes);
            self.supervisor.reached(&parents[parent], &child, key);
            if child.is_finished() {
                self.finish(&parents[parent].trail.then(step), &child);
                continue;
            }
            let spent = self.searcher.pricing.spent(&child);
            let known =
                |costs: &FxHashMap<u64, f32>| costs.get(&key.exact).is_some_and(|&c| c <= spent);
            if known(met) || known(&self.seen) {
                continue;
            }
            met.insert(key.exact, spent);
            let score = self.searcher.score(&child);
            self.supervisor.judged(self.searcher, &child, key);
            let pace = parents[parent].pace.after(&self.searcher.description, child.cost);
            let least = self.searcher.pricing.least(&self.searcher.description);
            if child.cost + least <= self.supervisor.bound() && !pace.has_stalled(child.cost) {
                let score = score
                    + pace.penalty(child.cost)
                    + self.sweep.error(key, &self.searcher.description);
                pool.push(Judged {
                    parent,
                    step,
                    score,
                    key,
                    pace,
                    is_open: child.open_goal().is_some(),
                });
            }
        }
        pool.sort_by(|a, b| a.score.total_cmp(&b.score));
    }

    fn finish(&mut self, trail: &Trail, state: &State) {
        if state.cost <= self.supervisor.bound()
            && let Some(program) = trail.program(self.searcher.problem, &self.end, state)
        {
            self.supervisor.finished(program);
        }
    }

    /// The best of `pool`, which is sorted, with few from any one family.
    fn select<'j>(&mut self, pool: &'j [Judged]) -> Vec<&'j Judged> {
        self.had_room &= pool.len() <= self.sweep.width;
        let mut families = FxHashMap::<u64, usize>::default();
        let most = if pool.len() <= self.sweep.width { usize::MAX } else { *FAMILY_SIZE as usize };
        let admitted = pool.iter().filter(|judged| {
            let members = families.entry(judged.key.family).or_default();
            *members += 1;
            *members <= most
        });
        admitted.take(self.sweep.width).collect()
    }
}

/// Evenly spread from -1 to 1.
fn unit_noise(seed: u64) -> f32 {
    (mix(seed) as i16) as f32 / 32768.0
}
