//! The multiloop scheduler: one branch-free body for each case, each hinting and entering the next.
//!
//! The head of later iterations runs early, inside the current body, and so fills its gaps. Values
//! that cross from one body to the next have the same register in all of them, and their results
//! may still be on their way at the branch. Every body can follow every other without a stall.

mod body;
mod control;
mod emit;
mod fit;
mod retime;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use crate::Unschedulable;
use crate::dependence::Dependences;
use crate::graph::Graph;
use crate::report::{Bound, Scheduled};
use body::Bodies;
use fit::{Fitted, Seam};
use retime::Retiming;

/// The hint's latency, and the cycle of the branch.
const HINT_CYCLES: u32 = 16;
/// Cycles by which the head runs earlier than it must. More fills more gaps, but holds registers.
const LEADS: [i32; 8] = [4, 2, 6, 0, 9, 13, 18, 26];
/// Tries for each body while leads are compared, and then for the best lead.
const QUICK_ROUNDS: usize = 40;
const THOROUGH_ROUNDS: usize = 600;
/// Steps that one thorough pass may place, which makes it shallower for very large multiloops.
const THOROUGH_WORK: usize = 3_000_000;
/// How often the best lead starts over, with the bodies that missed their bound going first.
const RESTARTS: usize = 6;
/// How many of the best retimings get the thorough search.
const FINALISTS: usize = 3;

pub fn schedule(graph: &Graph, origin: u32) -> Result<Scheduled, Unschedulable> {
    let (graph, target) = control::with_dispatch(graph, origin)?;
    let bounds: Vec<_> = (0..graph.cases()).map(|case| bound(&graph, case)).collect();
    let goals: Vec<_> = bounds.iter().map(|bound| bound.cycles() as i32).collect();
    let mut order: Vec<_> = (0..goals.len()).collect();
    order.sort_by_key(|&case| goals[case]);
    let mut search = Search { goals, order, random: ChaCha8Rng::seed_from_u64(0) };
    let (reference, period) = (search.order[0], search.goals[search.order[0]]);
    let retimings =
        LEADS.into_iter().flat_map(|lead| [false, true].map(|eager| Retiming { lead, eager }));
    let draft = |retiming| {
        let stages = retime::stages(&graph, target, reference, period, retiming);
        let bodies = Bodies::build(&graph, target, &stages);
        search.fit_all(&bodies, QUICK_ROUNDS).map(|fitted| (bodies, fitted))
    };
    let mut drafts: Vec<_> = retimings.filter_map(draft).collect();
    drafts.sort_by_key(|(_, fitted)| cycles(fitted));
    let mut finalists = Vec::new();
    for (bodies, fitted) in drafts.into_iter().take(FINALISTS) {
        if !finalists.iter().any(|(_, best): &(_, Vec<_>)| search.is_at_bound(best)) {
            let improved = search.improve(&bodies, fitted);
            finalists.push((bodies, improved));
        }
    }
    let best = finalists.into_iter().min_by_key(|(_, fitted)| cycles(fitted));
    let (bodies, fitted) = best.ok_or(Unschedulable::Registers)?;
    let entry = fit::fit(
        &bodies,
        &bodies.prologue,
        &Seam::new(&bodies),
        0,
        QUICK_ROUNDS,
        &mut search.random,
    );
    let entry = entry.ok_or(Unschedulable::Registers)?;
    Ok(emit::emit(&graph, &bodies, &entry, &fitted, &bounds, origin))
}

fn bound(graph: &Graph, case: usize) -> Bound {
    let [even, odd] = graph.pipe_counts(case);
    let recurrence = Dependences::of(graph, case).recurrence_bound() as u32;
    Bound { even, odd: odd + 2, recurrence, hint: HINT_CYCLES }
}

fn cycles(fitted: &[Fitted]) -> i32 {
    fitted.iter().map(|body| body.placement.length).sum()
}

struct Search {
    goals: Vec<i32>,
    /// The order in which bodies claim their share of the seam. The first has a free hand.
    order: Vec<usize>,
    random: ChaCha8Rng,
}

impl Search {
    fn is_at_bound(&self, fitted: &[Fitted]) -> bool {
        cycles(fitted) <= self.goals.iter().sum()
    }

    fn fit_all(&mut self, bodies: &Bodies, rounds: usize) -> Option<Vec<Fitted>> {
        let mut seam = Seam::new(bodies);
        let mut fitted = vec![None; self.order.len()];
        for &case in &self.order {
            let body = &bodies.cases[case];
            let found = fit::fit(bodies, body, &seam, self.goals[case], rounds, &mut self.random)?;
            seam.admit(body, &found.placement);
            fitted[case] = Some(found);
        }
        fitted.into_iter().collect()
    }

    fn improve(&mut self, bodies: &Bodies, mut best: Vec<Fitted>) -> Vec<Fitted> {
        let steps: usize = bodies.cases.iter().map(|body| body.steps.len()).sum();
        let rounds = (THOROUGH_WORK / steps).clamp(1, THOROUGH_ROUNDS);
        for _ in 0..RESTARTS {
            if self.is_at_bound(&best) {
                break;
            }
            let Some(found) = self.fit_all(bodies, rounds) else { continue };
            self.order.sort_by_key(|&case| found[case].placement.length <= self.goals[case]);
            if cycles(&found) < cycles(&best) {
                best = found;
            }
        }
        best
    }
}
