//! The noise that a program's outputs gather if every bus write adds the same, independently.
//! It ranks programs during the search.

use planish_filter::MacroSet;
use rustc_hash::FxHashMap;

use crate::place::Place;
use crate::problem::Problem;
use crate::program::{Operation, Program};

/// The variance that `operation` adds to its result, in bus writes. The early writes of a halving
/// reach the result halved.
pub fn added(macros: MacroSet, operation: Operation) -> f32 {
    match operation {
        Operation::Input => 0.0,
        Operation::Bus | Operation::BusFromNews | Operation::BusToNews => 1.0,
        Operation::Half if macros != MacroSet::Basic => 3.0,
        _ => 2.0,
    }
}

/// The mean variance of the outputs, in bus writes.
pub fn variance(problem: &Problem, program: &Program) -> f64 {
    let mut total = 0.0;
    for &result in &program.results {
        // How the output depends on each value, by pixel.
        let mut gains = vec![FxHashMap::<Place, f64>::default(); result + 1];
        gains[result].insert(Place::CENTRE, 1.0);
        for (value, node) in program.nodes[..=result].iter().enumerate().rev() {
            let gain = std::mem::take(&mut gains[value]);
            total += f64::from(added(problem.macros, node.operation))
                * gain.values().map(|g| g * g).sum::<f64>();
            for (index, &operand) in node.operands.iter().enumerate() {
                let transform = node.transform(index);
                let factor = f64::from(transform.weigh(2)) / 2.0;
                for (&place, weight) in &gain {
                    *gains[operand].entry(place + transform.shift).or_default() += factor * weight;
                }
            }
        }
    }
    total / program.results.len().max(1) as f64
}
