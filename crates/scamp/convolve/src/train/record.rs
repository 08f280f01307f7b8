//! Watches one beam, and turns what it did into lessons.

use rand::Rng;
use rand::seq::SliceRandom;
use rustc_hash::FxHashMap;

use super::fit::{Entry, Lesson};
use crate::Guide;
use crate::problem::Problem;
use crate::program::Program;
use crate::search::beam::{Supervisor, Sweep};
use crate::search::cues::{CUES, Cues};
use crate::search::description::{Description, FEATURES};
use crate::search::searcher::{Node, Observer, Searcher};

use crate::search::state::{Key, State};
use crate::search::step::Step;

/// Levels of one filter that are kept. Long programs come from narrow beams, and must not swamp the rest.
const MOST_LESSONS: usize = 32;
/// The jitter and slant of each beam on one filter. Slanted ones try other strategies.
const RIVALS: [(f32, f32); 3] = [(0.1, 0.0), (0.2, 0.4), (0.2, 0.4)];
/// States in a lesson that led to a good program, that were in the beam and did not, and that
/// missed the beam.
const WINNERS: usize = 6;
const LOSERS: usize = 14;
const REJECTS: usize = 6;
/// Steps in a lesson: the policy's favourites, and others at random.
const FAVOURITES: usize = 24;
const OUTSIDERS: usize = 12;

pub struct Lessons {
    pub value: Vec<Lesson<FEATURES>>,
    pub policy: Vec<Lesson<CUES>>,
}

struct Sighting {
    key: u64,
    cost: f32,
    base: f32,
    description: Description,
    in_beam: bool,
}

/// The steps proposed from one state.
struct Expansion {
    parent: Node,
    steps: Vec<(Step, Cues, f32)>,
}

struct Recorder {
    bound: f32,
    /// Parent, child and the step's cost, in the order taken.
    edges: Vec<(u64, u64, f32)>,
    /// For each state that led to a program, what the rest of that program cost.
    to_go: FxHashMap<u64, f32>,
    best: f32,
    levels: Vec<Vec<Sighting>>,
    level: usize,
    expansions: Vec<Expansion>,
    /// One state in so many has its steps kept.
    sampling: u64,
}

/// `None` if the beam finds no program.
pub fn lessons(
    problem: &Problem,
    guide: &Guide,
    width: usize,
    random: &mut impl Rng,
) -> Option<Lessons> {
    let mut searcher = Searcher::new(problem, guide, usize::MAX);
    let digits = problem.digits();
    let mut recorder = Recorder {
        bound: (2 * digits * problem.spacing as u32 + 20) as f32,
        edges: Vec::new(),
        to_go: FxHashMap::default(),
        best: f32::INFINITY,
        levels: vec![Vec::new()],
        level: 0,
        expansions: Vec::new(),
        sampling: 2 * width as u64,
    };
    let width = (width * 30 / digits.max(30) as usize).max(3);
    for (jitter, slant) in RIVALS {
        let end = searcher.end();
        recorder.level = 0;
        searcher.beam(end, Sweep { width, jitter, slant, seed: random.random() }, &mut recorder);
    }
    if recorder.best.is_infinite() {
        return None;
    }
    // Twice, because a beam may run into a state that an earlier one finished.
    for &(parent, child, cost) in recorder.edges.iter().rev().chain(recorder.edges.iter().rev()) {
        if let Some(&rest) = recorder.to_go.get(&child) {
            let known = recorder.to_go.entry(parent).or_insert(f32::INFINITY);
            *known = known.min(cost + rest);
        }
    }
    let levels = std::mem::take(&mut recorder.levels).into_iter();
    let mut value: Vec<_> =
        levels.filter_map(|level| recorder.value_lesson(level, random)).collect();
    value.shuffle(random);
    value.truncate(MOST_LESSONS);
    let policy =
        recorder.expansions.into_iter().map(|e| policy_lesson(&mut searcher, e, random)).collect();
    Some(Lessons { value, policy })
}

impl Recorder {
    fn value_lesson(
        &self,
        mut level: Vec<Sighting>,
        random: &mut impl Rng,
    ) -> Option<Lesson<FEATURES>> {
        level.sort_by_key(|sighting| (sighting.key, !sighting.in_beam));
        level.dedup_by_key(|sighting| sighting.key);
        level.shuffle(random);
        let mut allowances = [WINNERS, LOSERS, REJECTS];
        let mut entries = Vec::new();
        for Sighting { key, cost, base, description, in_beam } in level {
            let merit = match self.to_go.get(&key).map(|rest| cost + rest - self.best) {
                Some(..=0.0) => 1.0,
                _ => 0.0,
            };
            let allowance = &mut allowances[if merit > 0.0 { 0 } else { 2 - usize::from(in_beam) }];
            if *allowance > 0 {
                *allowance -= 1;
                entries.push(Entry {
                    context: description.whole,
                    members: description.parts,
                    base,
                    merit,
                });
            }
        }
        (allowances[0] < WINNERS && allowances[1] < LOSERS).then_some(entries)
    }
}

/// Teaches how the value network scores some of the steps from one state.
fn policy_lesson(
    searcher: &mut Searcher,
    mut expansion: Expansion,
    random: &mut impl Rng,
) -> Lesson<CUES> {
    expansion.steps.sort_by(|a, b| a.2.total_cmp(&b.2));
    if let Some(others) = expansion.steps.get_mut(FAVOURITES..) {
        others.shuffle(random);
    }
    let (mut child, before) = (State::default(), searcher.score(&expansion.parent.state));
    let entry = |(step, cues, _): &(Step, Cues, f32)| {
        let possible = searcher.take(&expansion.parent.state, step, &mut child);
        let change =
            if possible { (searcher.score(&child) - before).clamp(-8.0, 8.0) } else { 8.0 };
        Entry { context: cues.0, members: Vec::new(), base: 0.0, merit: (-change).exp() }
    };
    let mut entries: Vec<_> =
        expansion.steps.iter().take(FAVOURITES + OUTSIDERS).map(entry).collect();
    // An entry of known score, so that steps from different states stay comparable.
    entries.push(Entry {
        context: [0.0; CUES],
        members: Vec::new(),
        base: -1.0,
        merit: 1f32.exp(),
    });
    entries
}

impl Supervisor for Recorder {
    fn may_expand(&mut self) -> bool {
        true
    }

    fn bound(&self) -> f32 {
        self.bound
    }

    fn finished(&mut self, _program: Program) {}
}

impl Observer for Recorder {
    fn wants_every_step(&self, parent: &Node) -> bool {
        parent.key.exact.is_multiple_of(self.sampling)
    }

    fn proposed(&mut self, parent: &Node, step: &Step, cues: &Cues, score: f32) {
        if !self.wants_every_step(parent) {
            return;
        }
        match self.expansions.last_mut() {
            Some(last) if last.parent.key.exact == parent.key.exact => {
                last.steps.push((*step, *cues, score))
            }
            _ => self
                .expansions
                .push(Expansion { parent: parent.clone(), steps: vec![(*step, *cues, score)] }),
        }
    }

    fn reached(&mut self, parent: &Node, child: &State, key: Key) {
        self.edges.push((parent.key.exact, key.exact, child.cost - parent.state.cost));
        if child.is_finished() {
            self.to_go.insert(key.exact, 0.0);
            self.best = self.best.min(child.cost);
            self.bound = self.bound.min(self.best);
        }
    }

    fn judged(&mut self, searcher: &Searcher, child: &State, key: Key) {
        let description = &searcher.description;
        let base = searcher.pricing.base(&searcher.shapes, child, description);
        let sighting = Sighting {
            key: key.exact,
            cost: child.cost,
            base,
            description: description.clone(),
            in_beam: false,
        };
        self.levels[self.level].push(sighting);
    }

    fn level_done(&mut self, beam: &[Node]) {
        let mut expanded: rustc_hash::FxHashSet<_> =
            beam.iter().map(|node| node.key.exact).collect();
        // Open states were expanded within the level.
        expanded
            .extend(self.edges.iter().rev().take_while(|edge| edge.2 == 0.0).map(|edge| edge.0));
        for sighting in &mut self.levels[self.level] {
            sighting.in_beam |= expanded.contains(&sighting.key);
        }
        self.level += 1;
        self.levels.resize_with(self.levels.len().max(self.level + 1), Vec::new);
    }
}
