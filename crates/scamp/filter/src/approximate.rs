//! Rounds real weights to multiples of a power of two, by Cain's rule: one depth for all
//! kernels, ties upwards, and the error summed over every tap.

use planish_base::Diagnostic;

use crate::{Filter, Output, Request, limits};

/// The depth where none is stated and no depth meets the error: one level of an 8-bit picture.
const FALLBACK_DEPTH: u32 = 8;
/// Errors below this come from binary floating point, as in `0.1 * 5`.
const ROUNDING_NOISE: f64 = 1e-12;

#[derive(Clone, Debug)]
pub struct Approximation {
    pub filter: Filter,
    /// The sum of absolute differences from the real weights.
    pub error: f64,
    pub warnings: Vec<Diagnostic>,
}

/// An approximation's error, rounded for reading but never to zero.
pub fn show_error(error: f64) -> String {
    match error {
        0.0 => "0".to_owned(),
        ..1e-3 => format!("{error:.1e}"),
        _ => format!("{error:.4}"),
    }
}

impl Request {
    /// Rounds at the smallest depth that meets the error and leaves a weight, or else at the largest allowed.
    pub fn approximate(&self) -> Result<Approximation, Diagnostic> {
        let is_zero = self.outputs.iter().all(|(_, real)| real.is_empty());
        let will_do = |filter: Filter| {
            self.error_of(&filter) <= self.max_error + ROUNDING_NOISE
                && (is_zero || filter.outputs.iter().any(|output| !output.kernel.is_empty()))
        };
        let depth = (0..=self.depth_limit())
            .find(|&depth| will_do(self.rounded(depth)))
            .unwrap_or(self.max_depth.unwrap_or(FALLBACK_DEPTH).min(limits::DEPTH));
        let filter = self.rounded(depth);
        let error = self.error_of(&filter);
        let mut warnings = Vec::new();
        if error > self.max_error + ROUNDING_NOISE {
            warnings.push(self.excess_warning(error, depth));
        }
        for ((register, real), output) in self.outputs.iter().zip(&filter.outputs) {
            if output.kernel.is_empty() && !real.is_empty() {
                let message = format!("every weight of {register} rounds to 0 at depth {depth}");
                let remedy = "scale the kernel up, or allow a greater depth and a smaller error";
                if filter.outputs.iter().all(|output| output.kernel.is_empty()) {
                    return Err(Diagnostic::error(message).in_file(&self.file).remedy(remedy));
                }
                warnings.push(Diagnostic::warning(message).in_file(&self.file).remedy(remedy));
            }
        }
        Ok(Approximation { filter, error, warnings })
    }

    /// The greatest depth that a filter for this request may have.
    pub fn depth_limit(&self) -> u32 {
        self.max_depth.unwrap_or(limits::DEPTH).min(limits::DEPTH)
    }

    /// The sum of absolute differences between the real weights and those of `filter`, whose
    /// taps must be among this request's.
    pub fn error_of(&self, filter: &Filter) -> f64 {
        let unit = 0.5f64.powi(filter.depth as i32);
        let mut error = 0.0;
        for ((_, real), output) in self.outputs.iter().zip(&filter.outputs) {
            for (tap, weight) in real {
                let whole = output.kernel.get(tap).copied().unwrap_or(0);
                error += (weight - f64::from(whole) * unit).abs();
            }
        }
        if error < ROUNDING_NOISE { 0.0 } else { error }
    }

    /// Each weight at its nearest multiple of two to the minus `depth`.
    pub fn rounded(&self, depth: u32) -> Filter {
        let round = |weight: f64| (weight * f64::from(1 << depth) + 0.5).floor() as i32;
        let outputs = self.outputs.iter().map(|(register, real)| Output {
            register: register.clone(),
            kernel: (real.iter().map(|(&tap, &weight)| (tap, round(weight))))
                .filter(|&(_, whole)| whole != 0)
                .collect(),
        });
        let (name, registers) = (self.name.clone(), self.registers.clone());
        Filter { name, depth, outputs: outputs.collect(), registers }
    }

    fn excess_warning(&self, error: f64, depth: u32) -> Diagnostic {
        let shown = show_error(error);
        Diagnostic::warning(format!(
            "rounding the weights to multiples of 1/{} makes an error of {shown}, more than the {} \
             asked for",
            1 << depth,
            self.max_error
        ))
        .in_file(&self.file)
        .remedy("raise --max-depth or --max-error; `--emit filter` shows the weights in use")
    }
}

#[cfg(test)]
mod tests {
    use crate::{Overrides, Request};

    use super::*;

    fn approximate(kernel: &str, depth: Option<u32>, error: f64) -> Approximation {
        let overrides =
            Overrides { max_depth: depth, max_error: Some(error), ..Default::default() };
        Request::typed(&[kernel.to_owned()], &overrides).unwrap().approximate().unwrap()
    }

    fn weights(approximation: &Approximation) -> Vec<i32> {
        approximation.filter.outputs[0].kernel.values().copied().collect()
    }

    #[test]
    fn ties_round_upwards() {
        assert_eq!(weights(&approximate("-1.5 1.5", Some(0), 1.0)), [-1, 2]);
    }

    #[test]
    fn the_smallest_depth_that_meets_the_error_is_taken() {
        let result = approximate("0.3 0.7", Some(8), 0.11);
        assert_eq!((result.filter.depth, weights(&result)), (2, vec![1, 3]));
        assert!((result.error - 0.1).abs() < 1e-9 && result.warnings.is_empty());
    }

    #[test]
    fn a_generous_error_still_leaves_a_weight() {
        assert_eq!(weights(&approximate("0.11 0.11", None, 1.0)), [1, 1]);
    }

    #[test]
    fn more_error_than_was_asked_for_is_a_warning() {
        let result = approximate("1/9 1/9 1/9", Some(3), 0.0);
        assert_eq!(weights(&result), [1, 1, 1]);
        assert!(result.warnings[0].message().contains("error of 0.0417"));
    }

    #[test]
    fn with_no_depth_stated_exact_weights_stay_exact() {
        assert_eq!(approximate("1/4096 1", None, 0.0).filter.depth, 12);
        assert_eq!(approximate("1/3", None, 0.0).filter.depth, FALLBACK_DEPTH);
    }
}
