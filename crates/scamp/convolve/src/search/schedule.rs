//! Spends a budget on beams: a few from the outputs, each wider, and then many that keep the end
//! of the best program and search the rest again.
//!
//! The beams run in lanes that share only their best program. Under a time limit each thread is a
//! lane, and shares after every beam. Under a work limit there are always [`WORK_LANES`], which
//! share in rounds, so the number of threads cannot show in the result.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use planish_base::{Budget, Limit, Stopped};
use planish_filter::Objective;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::beam::{Searcher, Supervisor, Sweep, knob};
use super::guide::Guide;
use super::pricing::Pricing;
use super::state::Key;
use crate::candidate::{Candidate, best};
use crate::problem::Problem;
use crate::program::Program;

const WORK_LANES: usize = 4;
/// Bytes of shapes in all lanes together, and in one. A store that fits the cache is faster.
const SHAPE_BYTES: usize = 96 << 20;
const LANE_SHAPE_BYTES: usize = 12 << 20;
/// Goals in all beams together. With the shapes, this bounds the memory.
const BEAM_GOALS: usize = 24_000;
/// A trail is freed by recursion, a frame for each step.
const STACK_BYTES: usize = 16 << 20;

pub struct Task<'a> {
    pub problem: &'a Problem,
    pub guide: &'a Guide,
    pub objective: Objective,
    pub budget: &'a Budget,
    pub started: Instant,
    /// Called with each program that is the best so far.
    pub on_improvement: &'a (dyn Fn(&Candidate) + Sync),
}

pub struct Outcome {
    pub best: Option<Candidate>,
    pub stopped: Stopped,
    pub states: u64,
}

pub fn search(task: &Task, first: Option<Candidate>) -> Outcome {
    let board = Board { task, best: Mutex::new(first), states: AtomicU64::new(0) };
    let exhausted = match task.budget.limit {
        Limit::Time(time) => against_the_clock(&board, time),
        Limit::Work(states) => in_rounds(&board, states),
    };
    let stopped = match task.budget.limit {
        _ if task.budget.cancellation.is_cancelled() => Stopped::Interrupted,
        _ if exhausted => Stopped::Exhausted,
        Limit::Time(_) => Stopped::Time,
        Limit::Work(_) => Stopped::Work,
    };
    Outcome { best: board.read(), stopped, states: board.states.into_inner() }
}

/// What the lanes share.
struct Board<'a> {
    task: &'a Task<'a>,
    best: Mutex<Option<Candidate>>,
    states: AtomicU64,
}

impl Board<'_> {
    fn read(&self) -> Option<Candidate> {
        self.best.lock().expect("no lane panics").clone()
    }

    fn post(&self, candidate: &Candidate) {
        let mut best = self.best.lock().expect("no lane panics");
        if best.as_ref().is_none_or(|best| candidate.rank < best.rank) {
            (self.task.on_improvement)(candidate);
            *best = Some(candidate.clone());
        }
    }
}

/// Runs `work` on every lane, with `threads` at once.
fn in_parallel(lanes: &mut [Lane], threads: usize, work: impl Fn(&mut Lane) + Sync) {
    let queue = Mutex::new(lanes.iter_mut());
    let next = || queue.lock().expect("no lane panics").next();
    let drain = || std::iter::from_fn(next).for_each(&work);
    std::thread::scope(|scope| {
        for _ in 0..threads {
            if std::thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, drain)
                .is_err()
            {
                return drain();
            }
        }
    });
}

/// Returns whether the search ran out of states to try.
fn against_the_clock(board: &Board, time: Duration) -> bool {
    let (task, threads) = (board.task, board.task.budget.threads.get());
    let mut lanes: Vec<_> = (0..threads).map(|index| Lane::new(task, index, threads)).collect();
    let (began, deadline) = (Instant::now(), task.started + time);
    in_parallel(&mut lanes, threads, |lane| {
        while !lane.exhausted
            && !task.budget.cancellation.is_cancelled()
            && Instant::now() < deadline
        {
            let rate = lane.spent as f64 / began.elapsed().as_secs_f64().max(1e-6);
            let left = rate * deadline.saturating_duration_since(Instant::now()).as_secs_f64();
            lane.adopt(board.read());
            lane.run(board, left as u64, Stop::At(deadline));
            lane.best.iter().for_each(|best| board.post(best));
        }
    });
    lanes.iter().any(|lane| lane.exhausted)
}

/// Returns whether the search ran out of states to try.
fn in_rounds(board: &Board, states: u64) -> bool {
    let task = board.task;
    let mut lanes: Vec<_> =
        (0..WORK_LANES).map(|index| Lane::new(task, index, WORK_LANES)).collect();
    let quota = |lane: &Lane| (states + (WORK_LANES - 1 - lane.index) as u64) / WORK_LANES as u64;
    while lanes.iter().any(|lane| lane.spent < quota(lane))
        && !task.budget.cancellation.is_cancelled()
    {
        let shared = board.read();
        // A round is several beams long, so that the lanes take about equal times.
        in_parallel(&mut lanes, task.budget.threads.get().min(WORK_LANES), |lane| {
            let round_end = quota(lane).min(lane.spent + quota(lane).div_ceil(5));
            lane.adopt(shared.clone());
            while lane.spent < round_end
                && !lane.exhausted
                && !task.budget.cancellation.is_cancelled()
            {
                lane.run(board, quota(lane) - lane.spent, Stop::After(quota(lane)));
            }
        });
        lanes.iter().flat_map(|lane| &lane.best).for_each(|best| board.post(best));
        if lanes.iter().any(|lane| lane.exhausted) {
            return true;
        }
    }
    false
}

#[derive(Clone, Copy)]
enum Stop {
    At(Instant),
    /// This many states in the lane.
    After(u64),
}

struct Lane<'a> {
    index: usize,
    searcher: Searcher<'a>,
    random: ChaCha8Rng,
    most_width: usize,
    best: Option<Candidate>,
    /// The latest program that is as good as the best, ties apart. Moving on from it crosses
    /// plateaus.
    current: Option<Program>,
    spent: u64,
    beams: usize,
    /// The width of the last beam from the outputs, and the states that it took for each place.
    last_width: usize,
    levels: f64,
    exhausted: bool,
}

impl<'a> Lane<'a> {
    fn new(task: &Task<'a>, index: usize, lanes: usize) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(task.budget.seed);
        random.set_stream(index as u64);
        let pricing = Pricing::new(task.problem, task.objective);
        let bytes = LANE_SHAPE_BYTES.min(SHAPE_BYTES / lanes);
        Self {
            index,
            searcher: Searcher::new(task.problem, task.guide, pricing, bytes),
            random,
            most_width: (BEAM_GOALS / lanes / task.problem.names.len().max(6)).max(1),
            best: None,
            current: None,
            spent: 0,
            beams: 0,
            last_width: 0,
            levels: 1.0,
            exhausted: false,
        }
    }

    fn adopt(&mut self, shared: Option<Candidate>) {
        let Some(shared) = shared else { return };
        if self.best.as_ref().is_none_or(|own| shared.rank[0] < own.rank[0]) {
            self.current = Some(shared.program.clone());
        }
        self.best = best(self.best.take().into_iter().chain([shared]));
    }

    /// Runs one beam, with about `left` states to spend in all.
    fn run(&mut self, board: &Board, left: u64, stop: Stop) {
        let total = (self.spent + left) as f64;
        let opening = [0.0, knob("S1", 0.03) as f64, knob("S2", 0.3) as f64];
        let length = self.current.as_ref().map_or(0, |program| program.instructions().count());
        let (kept, share) = match opening.get(self.beams) {
            Some(&share) => (0, share),
            None if length == 0 => (0, 0.3),
            None => (
                (length as f32 * self.random.random_range(knob("K0", 0.0)..knob("K1", 0.6)))
                    as usize,
                knob("S3", 0.05) as f64,
            ),
        };
        let levels = self.levels * (1.0 - kept as f64 / length.max(1) as f64);
        let width = (((total * share).min(left as f64) / levels) as usize)
            .clamp(1 + self.index.min(1), self.most_width);
        let jitter = if self.beams < 3 {
            knob("J0", 0.2) * self.index.min(1) as f32
        } else {
            knob("J1", 0.3)
        };
        let sweep = Sweep { width, jitter, seed: self.random.random() };
        if self.searcher.shapes.bytes() > self.searcher.most_bytes {
            self.searcher.shapes.retain(std::iter::empty());
        }
        let start = match &self.current {
            Some(program) if kept > 0 => self.searcher.retrace(program, kept, &mut self.random),
            _ => self.searcher.end(),
        };
        let bound = self
            .best
            .as_ref()
            .map_or(f32::INFINITY, |best| self.searcher.pricing.bound(board.task.problem, best));
        let mut watch = Watch { task: board.task, stop, spent: self.spent, bound, found: None };
        let had_room = self.searcher.beam(start, sweep, &mut watch);
        let Watch { spent, found, .. } = watch;
        if kept == 0 {
            self.exhausted = had_room;
            self.levels = ((spent - self.spent) as f64 / width as f64).max(1.0);
            self.last_width = width;
        }
        if std::env::var("TRACE").is_ok() {
            eprintln!(
                "lane {} kept {kept} width {width} states {} found {:?} at {:?}",
                self.index,
                spent - self.spent,
                found.as_ref().map(|c| c.rank),
                board.task.started.elapsed()
            );
        }
        board.states.fetch_add(spent - self.spent, Ordering::Relaxed);
        (self.spent, self.beams) = (spent, self.beams + 1);
        if let Some(found) = found
            .filter(|found| self.best.as_ref().is_none_or(|best| found.rank[0] <= best.rank[0]))
        {
            self.current = Some(found.program.clone());
            self.best = best(self.best.take().into_iter().chain([found]));
        }
    }
}

/// Supervises one beam.
struct Watch<'a> {
    task: &'a Task<'a>,
    stop: Stop,
    spent: u64,
    bound: f32,
    found: Option<Candidate>,
}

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

    fn finished(&mut self, program: Program, _cost: f32, _key: Key) {
        let Task { problem, objective, .. } = *self.task;
        if let Some(candidate) = Candidate::new(problem, objective, program) {
            self.bound =
                self.bound.min(Pricing::new(problem, objective).bound(problem, &candidate));
            self.found = best(self.found.take().into_iter().chain([candidate]));
        }
    }
}
