//! One sequence of attempts. It opens with beams from the outputs, each wider than the last. After
//! that most beams keep the end of the best program and search the rest of it again.

use std::time::Instant;

use planish_filter::{MacroSet, Objective};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::Task;
use crate::candidate::{Candidate, Front, VARIANCE_UNITS, best};

use crate::problem::Problem;
use crate::program::Program;
use crate::search::beam::{Observer, Searcher, Supervisor, Sweep, knob};
use crate::search::pricing::Pricing;

use crate::{lower, tour};

/// Bytes of shapes in all lanes together, and in one. A store that fits the cache is faster.
const SHAPE_BYTES: usize = 64 << 20;
const LANE_SHAPE_BYTES: usize = 12 << 20;
/// Goals in all beams together. With the shapes, this bounds the memory.
const BEAM_GOALS: usize = 24_000;
/// Filters of more digits than this are toured too, and kernels of more taps are only toured.
const TOURED_DIGITS: u32 = 70;
const SEARCHED_TAPS: usize = 400;
/// Tours that every other lane makes before its first beam.
const FIRST_TOURS: usize = 8;
const TOUR_WIDTH: usize = 24;

/// When a lane must stop.
#[derive(Clone, Copy)]
pub enum Stop {
    At(Instant),
    /// Once it has spent this many states.
    After(u64),
}

impl Stop {
    /// When half of what is left is gone.
    fn halfway(self, spent: u64) -> Self {
        match self {
            Self::At(deadline) => {
                Self::At(deadline - deadline.saturating_duration_since(Instant::now()) / 2)
            }
            Self::After(states) => Self::After(states - (states - spent) / 2),
        }
    }
}

/// The best that a search has found.
#[derive(Clone, Default)]
pub struct Findings {
    pub best: Option<Candidate>,
    /// Empty unless the task asks for it.
    pub front: Front,
}

impl Findings {
    pub fn add(&mut self, keeps_front: bool, candidate: Candidate) {
        if keeps_front {
            self.front.offer(&candidate);
        }
        self.best = best(self.best.take().into_iter().chain([candidate]));
    }

    pub fn merge(&mut self, task: &Task, other: &Self) {
        other
            .front
            .0
            .iter()
            .chain(&other.best)
            .for_each(|candidate| self.add(task.keeps_front, candidate.clone()));
    }
}

pub struct Lane<'a> {
    task: &'a Task<'a>,
    pub index: usize,
    searcher: Searcher<'a>,
    random: ChaCha8Rng,
    most_width: usize,
    pub findings: Findings,
    /// The latest program that is as good as the best, ties apart. Going on from it crosses
    /// plateaus.
    current: Option<Candidate>,
    pub spent: u64,
    spent_touring: u64,
    tours: usize,
    beams: usize,
    /// States that a beam from the outputs takes for each place in it.
    levels: f64,
    /// The best objective that a beam from the outputs has reached.
    best_beam: Option<u64>,
    pub exhausted: bool,
}

impl<'a> Lane<'a> {
    pub fn new(task: &'a Task<'a>, index: usize, lanes: usize) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(task.budget.seed);
        random.set_stream(index as u64);
        Self {
            task,
            index,
            searcher: Searcher::new(
                task.problem,
                task.guide,
                LANE_SHAPE_BYTES.min(SHAPE_BYTES / lanes),
            ),
            random,
            most_width: (BEAM_GOALS / lanes / task.problem.names.len().max(6)).max(1),
            findings: Findings::default(),
            current: None,
            spent: 0,
            spent_touring: 0,
            tours: 0,
            beams: 0,
            levels: 1.0,
            best_beam: None,
            exhausted: false,
        }
    }

    pub fn adopt(&mut self, shared: &Findings) {
        self.findings.merge(self.task, shared);
        let level = |candidate: &Option<Candidate>| {
            candidate.as_ref().map(|candidate| candidate.rank.level())
        };
        if level(&self.current) != level(&self.findings.best) {
            self.current.clone_from(&self.findings.best);
        }
    }

    /// Makes one attempt, with about `left` states to spend on this and all later ones.
    pub fn attempt(&mut self, left: u64, stop: Stop) {
        let problem = self.task.problem;
        let mut watch = Watch {
            task: self.task,
            stop,
            spent: self.spent,
            pricing: self.pricing(),
            bound: f32::INFINITY,
            found: Findings::default(),
        };
        if self.should_tour(problem) {
            watch.tour(&mut self.random);
            self.tours += 1;
            self.spent_touring += watch.spent - self.spent;
        } else {
            // Nothing yet shows how long a beam takes, and on a large kernel it may be too long.
            watch.stop = if self.beams == 0 { stop.halfway(self.spent) } else { stop };
            self.beam(left, &mut watch);
        }
        self.spent = watch.spent;
        let level = |candidate: &Candidate| candidate.rank.level();
        if let Some(found) = watch.found.best.as_ref().filter(|found| {
            self.current.as_ref().is_none_or(|current| level(found) <= level(current))
        }) {
            self.current = Some(found.clone());
        }
        self.findings.merge(self.task, &watch.found);
    }

    /// Tours get most of the work while they beat the beams, and little otherwise.
    fn should_tour(&self, problem: &Problem) -> bool {
        if problem.targets.iter().any(|target| target.kernel.len() > SEARCHED_TAPS) {
            return true;
        }
        let leads = |best: &Candidate| {
            self.best_beam.is_none_or(|beam| beam as f64 > 1.1 * best.rank.objective as f64)
        };
        let share = match self.beams {
            0 if self.index.is_multiple_of(2) => 0.0,
            0 => f64::from(self.tours < FIRST_TOURS),
            _ if self.findings.best.as_ref().is_some_and(leads) => 0.7,
            _ => 0.02,
        };
        let is_large = problem.digits() > TOURED_DIGITS;
        let is_tight = self.beams >= 2 && self.best_beam.is_none();
        (is_large || is_tight) && self.spent_touring as f64 <= share * self.spent as f64
    }

    /// Each beam weighs depth or noise against length in its own way.
    fn pricing(&mut self) -> Pricing<'a> {
        let problem = self.task.problem;
        let mut pricing = Pricing::new(problem);
        let best = self.findings.best.as_ref();
        pricing.keeps_in_range =
            best.is_none_or(|best| !best.rank.overflows) || self.random.random_bool(0.7);
        let factor = (1 << self.random.random_range(0..4)) as f32;
        pricing.emphasis = match (problem.objective, best) {
            (Objective::Depth, _) => 0.5 * factor,
            (Objective::Noise, _) if self.task.keeps_front && self.random.random_bool(0.3) => 0.0,
            (Objective::Noise, Some(best)) => {
                let variance = (best.rank.objective as f64 / VARIANCE_UNITS) as f32
                    * problem.targets.len() as f32;
                knob("NE", 0.5) * factor * pricing.bound(best) / 1.5 / variance.max(1.0)
            }
            _ => 0.0,
        };
        pricing
    }

    fn beam(&mut self, left: u64, watch: &mut Watch<'a>) {
        let opening = [0.0, knob("S1", 0.03), knob("S2", 0.25)];
        let origin = self.findings.front.0.choose(&mut self.random).or(self.current.as_ref());
        let length = origin.map_or(0, |origin| origin.program.instructions().count());
        let (kept, share) = match opening.get(self.beams) {
            Some(&share) => (0, share),
            None if length == 0 || self.random.random_bool(knob("FR", 0.15).into()) => {
                (0, knob("S4", 0.1))
            }
            None => (
                (length as f32 * self.random.random_range(knob("K0", 0.05)..knob("K1", 0.6)))
                    as usize,
                knob("S3", 0.05),
            ),
        };
        let levels = self.levels * (1.0 - kept as f64 / length.max(1) as f64);
        let states = ((self.spent + left) as f64 * f64::from(share)).min(0.9 * left as f64);
        let width = ((states / levels) as usize).clamp(1, self.most_width);
        let jitter =
            if self.beams.is_multiple_of(2) && self.beams < opening.len() && self.index == 0 {
                0.0
            } else {
                knob("J1", 0.2)
            };
        let sweep =
            Sweep { width, jitter, slant: jitter * knob("SL", 1.0), seed: self.random.random() };
        self.searcher.pricing = watch.pricing;
        let start =
            self.searcher.start(origin.map(|origin| &origin.program), kept, &mut self.random);
        watch.bound =
            self.findings.best.as_ref().map_or(f32::INFINITY, |best| watch.pricing.bound(best));
        let had_room = self.searcher.beam(start, sweep, watch);
        if std::env::var("TRACE").is_ok() {
            eprintln!(
                "lane {} kept {kept} width {width} states {} found {:?} at {:?}",
                self.index,
                watch.spent - self.spent,
                watch.found.best.as_ref().map(|c| c.rank),
                self.task.started.elapsed()
            );
        }
        if kept == 0 {
            self.exhausted =
                had_room && !watch.pricing.keeps_in_range | self.task.problem.ceiling.is_none();
            self.levels = ((watch.spent - self.spent) as f64 / width as f64).max(1.0);
            let reached = watch.found.best.as_ref().map(|found| found.rank.objective);
            self.best_beam = self.best_beam.into_iter().chain(reached).min();
        }
        self.beams += 1;
    }
}

/// Supervises one attempt.
struct Watch<'a> {
    task: &'a Task<'a>,
    stop: Stop,
    spent: u64,
    pricing: Pricing<'a>,
    bound: f32,
    found: Findings,
}

impl Watch<'_> {
    fn tour(&mut self, random: &mut ChaCha8Rng) {
        let (problem, mut states) = (self.task.problem, 0u64);
        let taps: usize = problem.targets.iter().map(|target| target.kernel.len()).sum();
        let width = (TOUR_WIDTH * SEARCHED_TAPS / taps.max(SEARCHED_TAPS)).max(2);
        // About so many states of a tour take as long as one of a beam would.
        let per_state = (u64::from(problem.digits()).pow(2) / 60).clamp(20, 2000);
        let may_start = self.may_expand();
        let mut proceed = || {
            states += 1;
            may_start && (!states.is_multiple_of(per_state) || self.may_expand())
        };
        let program = tour::program(problem, width, random, &mut proceed);
        let lowered = |program| {
            if problem.macros == MacroSet::Bus {
                lower::to_bus_steps(problem, &program)
            } else {
                program
            }
        };
        if let Some(candidate) =
            program.and_then(|program| Candidate::new(problem, lowered(program)))
        {
            self.found.add(self.task.keeps_front, candidate);
        }
    }
}

impl Observer for Watch<'_> {}

impl Supervisor for Watch<'_> {
    fn may_expand(&mut self) -> bool {
        let within = match self.stop {
            Stop::At(deadline) => Instant::now() < deadline,
            Stop::After(states) => self.spent < states,
        };
        self.spent += u64::from(within);
        within && !self.task.budget.cancellation.is_cancelled()
    }

    fn bound(&self) -> f32 {
        self.bound
    }

    fn finished(&mut self, program: Program) {
        if let Some(candidate) = Candidate::new(self.task.problem, program) {
            self.bound = self.bound.min(self.pricing.bound(&candidate));
            self.found.add(self.task.keeps_front, candidate);
        }
    }
}
