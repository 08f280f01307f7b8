//! How large values can get, for inputs within a range.

use crate::polynomial::Monomial;

/// Every value crosses the bus negated, so the analogue range is taken to be the same both ways.
pub const ANALOG_LIMIT: f64 = 128.0;

/// The least and the greatest value of any input pixel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct InputRange {
    pub low: f64,
    pub high: f64,
}

impl InputRange {
    pub const FULL: Self = Self { low: -128.0, high: 127.0 };

    /// The largest magnitude of `terms`, whose weights are in units of two to the `exponent`.
    pub(crate) fn peak(&self, terms: &[Monomial], exponent: i8) -> f64 {
        let total: i64 = terms.iter().map(|term| i64::from(term.weight)).sum();
        let magnitude: i64 = terms.iter().map(|term| i64::from(term.weight.abs())).sum();
        let twice = (total as f64 * (self.high + self.low)).abs()
            + magnitude as f64 * (self.high - self.low);
        twice * 2f64.powi(i32::from(exponent) - 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::place::Place;

    #[test]
    fn the_peak_puts_each_input_at_its_worst_end() {
        let terms =
            [(0, 3), (1, -1)].map(|(x, weight)| Monomial { place: Place::new(x, 0), weight });
        assert_eq!(InputRange { low: 0.0, high: 100.0 }.peak(&terms, -1), 150.0);
        assert_eq!(InputRange::FULL.peak(&terms, 0), 3.0 * 128.0 + 127.0);
    }
}
