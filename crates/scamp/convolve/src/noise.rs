//! Noise as the search weighs it.

use planish_filter::MacroSet;
use planish_scamp_machine::{AnalogReg, Listing, NoiseModel, predicted_noise};

use crate::program::Operation;

/// The predicted RMS error over all of `outputs`, under typical noise.
pub fn mean_noise(listing: &Listing, outputs: impl Iterator<Item = AnalogReg>) -> f64 {
    let noise = predicted_noise(listing, &NoiseModel::TYPICAL);
    let squares: Vec<_> =
        outputs.map(|output| noise.get(&output).map_or(0.0, |rms| rms * rms)).collect();
    (squares.iter().sum::<f64>() / squares.len().max(1) as f64).sqrt()
}

/// The variance of an error of `rms`, as a multiple of what one bus write adds.
pub fn in_bus_writes(rms: f64) -> f64 {
    let NoiseModel { random, fixed_pattern, .. } = NoiseModel::TYPICAL;
    (rms / f64::from(random.hypot(fixed_pattern))).powi(2)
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
