//! A program that fits the registers, and how programs compare.

use planish_filter::Objective;
use planish_scamp_machine::Listing;

use crate::emit;
use crate::problem::Problem;
use crate::program::Program;

#[derive(Clone, Debug)]
pub struct Candidate {
    pub program: Program,
    pub listing: Listing,
    /// Lower is better. The first entry is the objective, and the others break ties.
    pub rank: [usize; 4],
}

impl Candidate {
    pub fn new(problem: &Problem, objective: Objective, program: Program) -> Option<Self> {
        let listing = emit::listing(problem, &program)?;
        let (macros, cycles, depth) =
            (listing.instructions.len(), listing.cycles(), program.depth());
        let moves = program.nodes.iter().map(|node| node.shift.length() as usize).sum();
        let rank = match objective {
            Objective::Macros => [macros, cycles, depth, moves],
            Objective::Cycles => [cycles, macros, depth, moves],
            Objective::Depth => [depth, macros, cycles, moves],
        };
        Some(Self { program, listing, rank })
    }
}

pub fn best(candidates: impl IntoIterator<Item = Candidate>) -> Option<Candidate> {
    candidates.into_iter().min_by_key(|candidate| candidate.rank)
}
