//! Noise as the search weighs it.

use planish_filter::MacroSet;
use planish_scamp_machine::{AnalogReg, Listing, NoiseModel, predicted_noise};

use crate::problem::Problem;
use crate::program::{Operation, Program};

/// The machine's prediction takes time in the square of the length, so it stops here.
const MOST_PREDICTED: usize = 120;

/// The predicted RMS error over all of `outputs`, under typical noise.
pub fn mean_noise(listing: &Listing, outputs: impl Iterator<Item = AnalogReg>) -> f64 {
    let noise = predicted_noise(listing, &NoiseModel::TYPICAL);
    let squares: Vec<_> =
        outputs.map(|output| noise.get(&output).map_or(0.0, |rms| rms * rms)).collect();
    (squares.iter().sum::<f64>() / squares.len().max(1) as f64).sqrt()
}

/// The RMS that one bus write adds.
pub fn per_write() -> f64 {
    f64::from(NoiseModel::TYPICAL.random.hypot(NoiseModel::TYPICAL.fixed_pattern))
}

/// As [`mean_noise`] for the targets. In a long program, all paths count as independent.
pub fn of_program(problem: &Problem, program: &Program, listing: &Listing) -> f64 {
    if listing.instructions.len() <= MOST_PREDICTED {
        return mean_noise(
            listing,
            problem.targets.iter().map(|target| AnalogReg::General(target.register)),
        );
    }
    let mut variances: Vec<f64> = Vec::new();
    for node in &program.nodes {
        let inherited: f64 = node.operands.iter().map(|&operand| variances[operand]).sum();
        let gain = if node.operation.halves() { 0.25 } else { 1.0 };
        variances.push(gain * inherited + f64::from(added(problem.macros, node.operation)));
    }
    let total: f64 = program.results.iter().map(|&result| variances[result]).sum();
    per_write() * (total / program.results.len().max(1) as f64).sqrt()
}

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
