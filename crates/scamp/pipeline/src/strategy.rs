//! Tries the ways to merge, order and group a pipeline's work, each with a brief search, and
//! compiles the best of them in earnest.

use planish_base::{Diagnostic, Severity};
use planish_convolve::Options;

use crate::emit::{Emitted, emit};
use crate::graph::Pipeline;
use crate::linear::TaskId;
use crate::lower::{Merging, lower};
use crate::plan::Plan;
use crate::regions::Regions;
use crate::schedule::schedule;

/// How many kernels may be searched together. More share more work, and hold more registers.
const GROUP_SIZES: [usize; 3] = [4, 2, 1];

struct Trial {
    plan: Plan,
    order: Vec<TaskId>,
    most_kernels: usize,
    emitted: Emitted,
}

/// Programs that can saturate or that round come last, and then the slow ones.
fn rank(emitted: &Emitted) -> (usize, usize) {
    (emitted.warnings.len(), emitted.file.frame.cycles())
}

/// The distinct ways to lower and to order the pipeline.
fn orders(pipeline: &Pipeline, regions: &Regions) -> Result<Vec<(Plan, Vec<TaskId>)>, Diagnostic> {
    let plans = [Merging::Whole, Merging::Staged, Merging::Frugal]
        .map(|merging| lower(pipeline, merging, regions));
    let mut orders = Vec::new();
    for plan in plans.iter().flatten() {
        for order in [false, true].map(|is_eager| (plan.clone(), schedule(plan, is_eager))) {
            if !orders.contains(&order) {
                orders.push(order);
            }
        }
    }
    let [first, ..] = plans;
    if orders.is_empty() { first.map(|_| orders) } else { Ok(orders) }
}

pub fn best(pipeline: &Pipeline, options: &Options<'static>) -> Result<Emitted, Diagnostic> {
    let brief = Regions::for_trials(options);
    let (mut trials, mut failure) = (Vec::new(), None);
    for (plan, order) in orders(pipeline, &brief)? {
        for most_kernels in GROUP_SIZES {
            match emit(pipeline, &plan, &order, &brief, most_kernels) {
                Ok(emitted) => trials.push(Trial {
                    plan: plan.clone(),
                    order: order.clone(),
                    most_kernels,
                    emitted,
                }),
                Err(fault) if fault.severity() == Severity::Internal => return Err(fault),
                Err(fault) => failure = Some(fault),
            }
        }
    }
    let Some(trial) = trials.into_iter().min_by_key(|trial| rank(&trial.emitted)) else {
        return Err(failure.unwrap_or_else(|| Diagnostic::internal("no way to compile was tried")));
    };
    match emit(pipeline, &trial.plan, &trial.order, &Regions::new(options), trial.most_kernels) {
        Ok(emitted) if rank(&emitted) <= rank(&trial.emitted) => Ok(emitted),
        Err(fault) if fault.severity() == Severity::Internal => Err(fault),
        _ => Ok(trial.emitted),
    }
}
