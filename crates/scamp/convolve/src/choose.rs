//! Chooses, among the filters within the allowed error, one that compiles short.
//!
//! Annealing proposes filters that the guide likes, and ever wider beams race them. The work is
//! fixed and the choice depends on the request alone, so every command makes the same one.

use std::num::NonZeroUsize;

use planish_filter::{Filter, MacroSet, Request, Tap};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::candidate::{Candidate, best};
use crate::parallel::for_each;
use crate::problem::Problem;
use crate::program::Program;
use crate::search::beam::{Supervisor, Sweep};
use crate::search::searcher::{Observer, Searcher};

use crate::{Guide, digits};

/// The filters in each heat of the race, and the width of their beams.
const HEATS: [(usize, usize); 4] = [(96, 3), (32, 8), (12, 24), (4, 80)];
/// Those figures are for a filter of so many digits. A larger one gets fewer rivals.
const TYPICAL_DIGITS: u32 = 28;
const ANNEALING_STEPS: usize = 500;
/// Macros by which the first steps may make a filter worse.
const FIRST_TEMPERATURE: f32 = 2.0;
/// Macros that the annealing charges for each unit in the last place of excess error.
const EXCESS_PRICE: f32 = 3.0;

/// A filter, with the best program that was met while choosing it.
#[derive(Clone, Debug)]
pub struct Choice {
    pub filter: Filter,
    pub(crate) program: Option<Program>,
}

impl From<Filter> for Choice {
    fn from(filter: Filter) -> Self {
        Self { filter, program: None }
    }
}

/// `rounded` is the request's weights, each at its nearest.
pub fn choose(request: &Request, rounded: &Filter, threads: NonZeroUsize) -> Choice {
    let mut weights = Weights::new(request, rounded);
    if weights.excess() >= 0.0 || weights.cells.is_empty() {
        return rounded.clone().into();
    }
    weights.drop_digits();
    let size = Problem::new(&weights.filter(), MacroSet::All).digits().max(TYPICAL_DIGITS);
    let scaled = |count: usize| count * TYPICAL_DIGITS.pow(2) as usize / (size as usize).pow(2);
    let mut rivals: Vec<_> =
        (0..scaled(HEATS[0].0)).map(|seed| Rival::new(weights.filter(), seed)).collect();
    if rivals.len() < 2 {
        return weights.filter().into();
    }
    rivals[0].filter = rounded.clone();
    for_each(&mut rivals[2..], threads, |rival| {
        rival.filter = weights.clone().annealed(&mut rival.random)
    });
    let mut distinct: Vec<Rival> = Vec::new();
    for rival in rivals {
        if distinct.iter().all(|other| other.filter != rival.filter) {
            distinct.push(rival);
        }
    }
    for (count, width) in HEATS {
        distinct.truncate(scaled(count).max(1));
        for_each(&mut distinct, threads, |rival| rival.run(width));
        distinct
            .sort_by_key(|rival| rival.best.as_ref().map_or(u64::MAX, |best| best.rank.objective));
    }
    let winner = distinct.swap_remove(0);
    Choice { filter: winner.filter, program: winner.best.map(|best| best.program) }
}

/// One weight, in units of the last place.
#[derive(Clone, Copy)]
struct Cell {
    output: usize,
    tap: Tap,
    real: f64,
    whole: i32,
}

impl Cell {
    fn error(&self, whole: i32) -> f64 {
        (self.real - f64::from(whole)).abs()
    }
}

#[derive(Clone)]
struct Weights<'a> {
    rounded: &'a Filter,
    cells: Vec<Cell>,
    allowed: f64,
}

impl<'a> Weights<'a> {
    fn new(request: &Request, rounded: &'a Filter) -> Self {
        let scale = f64::from(1 << rounded.depth);
        let mut cells = Vec::new();
        for (output, (_, kernel)) in request.outputs.iter().enumerate() {
            let whole = |tap| rounded.outputs[output].kernel.get(tap).copied().unwrap_or(0);
            cells.extend(kernel.iter().map(|(tap, real)| Cell {
                output,
                tap: *tap,
                real: real * scale,
                whole: whole(tap),
            }));
        }
        Self { rounded, cells, allowed: request.max_error * scale }
    }

    /// How far the error is above what is allowed.
    fn excess(&self) -> f64 {
        self.cells.iter().map(|cell| cell.error(cell.whole)).sum::<f64>() - self.allowed
    }

    fn filter(&self) -> Filter {
        let mut filter = self.rounded.clone();
        filter.outputs.iter_mut().for_each(|output| output.kernel.clear());
        for cell in self.cells.iter().filter(|cell| cell.whole != 0) {
            filter.outputs[cell.output].kernel.insert(cell.tap, cell.whole);
        }
        filter
    }

    /// Whether it is within the error, and keeps a weight in every kernel that rounding keeps one in.
    fn is_acceptable(&self) -> bool {
        let has_weight =
            |output| self.cells.iter().any(|cell| cell.output == output && cell.whole != 0);
        let mut outputs = self.rounded.outputs.iter().enumerate();
        self.excess() <= 0.0
            && outputs.all(|(index, output)| output.kernel.is_empty() || has_weight(index))
    }

    /// Spends the error where it saves the most digits.
    fn drop_digits(&mut self) {
        let mut changes = Vec::new();
        for (index, cell) in self.cells.iter().enumerate() {
            for whole in [-2, -1, 1, 2].map(|change| cell.whole + change) {
                let saved = f64::from(digits::count(cell.whole)) - f64::from(digits::count(whole));
                changes.extend(
                    (saved > 0.0).then(|| {
                        ((cell.error(whole) - cell.error(cell.whole)) / saved, index, whole)
                    }),
                );
            }
        }
        changes.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (_, index, whole) in changes {
            let before = std::mem::replace(&mut self.cells[index].whole, whole);
            if digits::count(whole) >= digits::count(before) || !self.is_acceptable() {
                self.cells[index].whole = before;
            }
        }
    }

    /// The acceptable filter that the guide likes best along one random walk.
    fn annealed(mut self, random: &mut impl Rng) -> Filter {
        let problem = Problem::new(self.rounded, MacroSet::All);
        let mut searcher = Searcher::new(&problem, Guide::trained(MacroSet::All), usize::MAX);
        // Walks differ in how far they trust the guide over a plain count of digits.
        let per_digit = random.random::<f32>();
        let mut judge = |weights: &Self| {
            let problem = Problem::new(&weights.filter(), MacroSet::All);
            let excess = weights.excess().max(0.0) as f32;
            let length = searcher.estimate(&problem) + per_digit * problem.digits() as f32;
            length / (1.0 + per_digit) + EXCESS_PRICE * excess
        };
        let mut current = judge(&self);
        let mut best = (f32::INFINITY, self.filter());
        for step in 0..ANNEALING_STEPS {
            let before = self.cells.clone();
            for _ in 0..random.random_range(1..=2) {
                let cell = &mut self.cells[random.random_range(0..before.len())];
                let inwards = if cell.real > f64::from(cell.whole) { 1 } else { -1 };
                cell.whole += if random.random_bool(0.85) { inwards } else { -inwards };
            }
            let score = if self.excess() > 1.0 { f32::INFINITY } else { judge(&self) };
            if score < best.0 && self.is_acceptable() {
                best = (score, self.filter());
            }
            let temperature = FIRST_TEMPERATURE * (1.0 - step as f32 / ANNEALING_STEPS as f32);
            if score <= current + temperature * random.random::<f32>().powi(2) {
                current = score;
            } else {
                self.cells = before;
            }
        }
        best.1
    }
}

struct Rival {
    filter: Filter,
    random: ChaCha8Rng,
    best: Option<Candidate>,
}

impl Rival {
    fn new(filter: Filter, seed: usize) -> Self {
        Self { filter, random: ChaCha8Rng::seed_from_u64(seed as u64), best: None }
    }

    fn run(&mut self, width: usize) {
        let problem = Problem::new(&self.filter, MacroSet::All);
        let mut searcher = Searcher::new(&problem, Guide::trained(MacroSet::All), usize::MAX);
        let mut heat = Heat { problem: &problem, best: self.best.take() };
        let end = searcher.end();
        searcher.beam(end, Sweep { width, jitter: 0.0, slant: 0.0, seed: 0 }, &mut heat);
        self.best = heat.best;
    }
}

struct Heat<'a> {
    problem: &'a Problem,
    best: Option<Candidate>,
}

impl Observer for Heat<'_> {}

impl Supervisor for Heat<'_> {
    fn may_expand(&mut self) -> bool {
        true
    }

    fn bound(&self) -> f32 {
        let longest = || 2 * u64::from(self.problem.digits() * self.problem.spacing as u32) + 20;
        self.best.as_ref().map_or_else(longest, |best| best.rank.objective) as f32
    }

    fn finished(&mut self, program: Program) {
        self.best = best(self.best.take().into_iter().chain(Candidate::new(self.problem, program)));
    }
}
