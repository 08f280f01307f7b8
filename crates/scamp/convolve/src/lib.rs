//! The compiler from filters to SCAMP-5 listings.
//!
//! Internal to Planish: only the `planish` crate is a promised interface.

mod accumulator;
mod allocate;
mod candidate;
mod digits;
mod direct;
mod emit;
mod place;
mod polynomial;
mod problem;
mod program;
mod search;
mod shapes;
pub mod train;

use std::time::Instant;

use planish_base::{Budget, Diagnostic, Stopped};
use planish_filter::{Filter, MacroSet, Objective};
use planish_scamp_machine::{Listing, Mismatch, check};

use crate::candidate::{Candidate, best};
use crate::problem::Problem;
pub use crate::search::guide::Guide;
use crate::search::schedule::{Task, search};

#[derive(Clone, Debug)]
pub struct Options<'a> {
    pub macros: MacroSet,
    pub objective: Objective,
    pub budget: Budget,
    /// In place of the trained one.
    pub guide: Option<&'a Guide>,
}

/// A listing that has passed the exact checker.
#[derive(Clone, Debug)]
pub struct Compiled {
    pub listing: Listing,
    /// The width of the border in which an output may be wrong.
    pub border: usize,
    /// The length of the shortest tap-by-tap program, if one fits.
    pub direct_macros: Option<usize>,
    pub stopped: Stopped,
    /// States expanded.
    pub states: u64,
}

/// Compiles `filter`, and calls `on_improvement` with each listing that is the best so far.
pub fn compile(
    filter: &Filter,
    options: &Options,
    on_improvement: &(dyn Fn(&Listing) + Sync),
) -> Result<Compiled, Diagnostic> {
    let (started, objective) = (Instant::now(), options.objective);
    let problem = &Problem::new(filter, options.macros);
    let programs = direct::programs(problem);
    let needed = programs.iter().map(|program| allocate::registers_needed(problem, program)).min();
    let direct = best(
        programs.into_iter().filter_map(|program| Candidate::new(problem, objective, program)),
    );
    let direct_macros = direct.as_ref().map(|direct| direct.listing.instructions.len());
    let guide = options.guide.unwrap_or_else(|| Guide::trained(options.macros));
    let on_improvement = &|candidate: &Candidate| on_improvement(&candidate.listing);
    direct.iter().for_each(on_improvement);
    let outcome = search(
        &Task { problem, guide, objective, budget: &options.budget, started, on_improvement },
        direct,
    );
    let listing = outcome.best.ok_or_else(|| too_few_registers(filter, problem, needed))?.listing;
    let mismatch =
        if options.macros == MacroSet::Basic { Mismatch::Ignored } else { Mismatch::MustCancel };
    let verified = check(&listing, filter, mismatch).map_err(|fault| {
        Diagnostic::internal(format!("the program failed verification: {fault}"))
    })?;
    Ok(Compiled {
        listing,
        border: verified.reach,
        direct_macros,
        stopped: outcome.stopped,
        states: outcome.states,
    })
}

fn too_few_registers(filter: &Filter, problem: &Problem, needed: Option<usize>) -> Diagnostic {
    let have = filter.registers.available.len();
    let enough = have + needed.unwrap_or(0).saturating_sub(problem.names.len()).max(1);
    Diagnostic::error(format!("no program was found that fits {have} registers; {enough} would do"))
        .remedy("list more in `availableRegisters` or --registers, keep fewer, or split the filter")
}
