//! A program that fits the registers, and how programs compare.

use planish_filter::Objective;
use planish_scamp_machine::Listing;

use crate::problem::Problem;
use crate::program::Program;
use crate::{Appraisal, emit, noise};

/// Noise is compared in these parts of a level.
const NOISE_UNITS: f64 = 1e4;

/// Lower is better, field by field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    /// Whether some value can pass the problem's ceiling.
    pub overflows: bool,
    pub objective: u64,
    ties: [u64; 3],
}

impl Rank {
    /// The rank without what only breaks ties.
    pub fn level(self) -> (bool, u64) {
        (self.overflows, self.objective)
    }
}

#[derive(Clone, Debug)]
pub struct Candidate {
    pub program: Program,
    pub listing: Listing,
    /// The RMS error of the outputs, under the noise objective.
    pub noise: Option<f64>,
    pub rank: Rank,
}

impl Candidate {
    pub fn new(problem: &Problem, program: Program) -> Option<Self> {
        let listing = emit::listing(problem, &program)?;
        let moves = program.nodes.iter().map(|node| node.shift.length() as usize).sum();
        let [macros, cycles, depth, moves] =
            [listing.instructions.len(), listing.cycles(), program.depth(), moves]
                .map(|count| count as u64);
        if let Some(substrate) = &problem.substrate {
            let Appraisal { overflows, cost } = substrate.appraise(&listing)?;
            let rank = Rank { overflows, objective: cost, ties: [macros, depth, moves] };
            return Some(Self { program, listing, noise: None, rank });
        }
        let noise = (problem.objective == Objective::Noise)
            .then(|| noise::of_program(problem, &program, &listing));
        let (objective, ties) = match problem.objective {
            Objective::Macros => (macros, [cycles, depth, moves]),
            Objective::Cycles => (cycles, [macros, depth, moves]),
            Objective::Depth => (depth, [macros, cycles, moves]),
            Objective::Noise => {
                ((noise.unwrap_or(0.0) * NOISE_UNITS) as u64, [cycles, macros, moves])
            }
        };
        let overflows = problem
            .ceiling
            .is_some_and(|ceiling| program.peak(problem, &ceiling.range) > ceiling.peak);
        Some(Self { program, listing, noise, rank: Rank { overflows, objective, ties } })
    }
}

pub fn best(candidates: impl IntoIterator<Item = Candidate>) -> Option<Candidate> {
    candidates.into_iter().min_by_key(|candidate| candidate.rank)
}

/// Under the noise objective: the candidates that no other beats in both length and noise, shortest
/// first. Those that overflow stay only while all do.
#[derive(Clone, Debug, Default)]
pub struct Front(pub Vec<Candidate>);

impl Front {
    pub fn offer(&mut self, candidate: &Candidate) {
        let beats = |a: &Candidate, b: &Candidate| match a.rank.overflows == b.rank.overflows {
            true => {
                a.listing.instructions.len() <= b.listing.instructions.len() && a.rank <= b.rank
            }
            false => b.rank.overflows,
        };
        if !self.0.iter().any(|member| beats(member, candidate)) {
            self.0.retain(|member| !beats(candidate, member));
            self.0.push(candidate.clone());
            self.0.sort_by_key(|member| member.listing.instructions.len());
        }
    }
}

/// The best that a search has found.
#[derive(Clone, Default)]
pub struct Findings {
    pub best: Option<Candidate>,
    /// Empty unless it is asked for.
    pub front: Front,
}

impl Findings {
    pub fn add(&mut self, keeps_front: bool, candidate: Candidate) {
        if keeps_front {
            self.front.offer(&candidate);
        }
        self.best = best(self.best.take().into_iter().chain([candidate]));
    }

    pub fn merge(&mut self, keeps_front: bool, other: &Self) {
        other
            .front
            .0
            .iter()
            .chain(&other.best)
            .for_each(|candidate| self.add(keeps_front, candidate.clone()));
    }
}
