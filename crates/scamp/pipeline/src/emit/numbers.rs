//! The host's numbers, as expressions in whole arithmetic.

use std::fmt;

use planish_base::Diagnostic;

use super::{Emitter, Stop};
use crate::linear::{Scalar, TaskId, places};
use crate::plan::Work;

/// Weights that are not whole are worked with to this many more binary places, in 64 bits.
const EXTRA_PLACES: u32 = 20;
const LARGEST_NUMBER: f64 = i32::MAX as f64;

/// An expression of type `int32_t`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Whole {
    Known(i64),
    Computed(String),
}

impl fmt::Display for Whole {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Known(value) => value.fmt(f),
            Self::Computed(text) => text.fmt(f),
        }
    }
}

impl Whole {
    /// With `addend` added, and then `places` binary places dropped.
    pub fn shifted(self, addend: i64, places: u32) -> Self {
        match self {
            Self::Known(value) => Self::Known((value + addend) >> places),
            Self::Computed(text) if places == 0 && addend == 0 => Self::Computed(text),
            Self::Computed(text) if addend == 0 => {
                Self::Computed(format!("(({text}) >> {places})"))
            }
            Self::Computed(text) => Self::Computed(format!("(({text} + {addend}) >> {places})")),
        }
    }

    pub fn masked(self, bits: i64) -> Self {
        match self {
            Self::Known(value) => Self::Known(value & bits),
            Self::Computed(text) => Self::Computed(format!("(({text}) & {bits})")),
        }
    }
}

pub fn check_size(largest: f64) -> Result<(), Stop> {
    if largest <= LARGEST_NUMBER {
        return Ok(());
    }
    let error = Diagnostic::error("a number here can be too large for the host's 32 bits");
    Err(Stop::Fault(error.remedy("scale it down")))
}

/// A name in C for the user's `name`. The number keeps it apart from every other.
pub fn identifier(name: &str, role: &str, number: usize) -> String {
    let letters = name.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '_');
    format!("{role}{number}_{}", letters.take(planish_filter::limits::NAME).collect::<String>())
}

impl Emitter<'_> {
    pub(super) fn variable(&self, task: TaskId) -> String {
        match self.plan.tasks[task].work {
            Work::Parameter(index) => {
                identifier(&self.pipeline.parameters[index].name, "param", index)
            }
            _ => format!("value{task}"),
        }
    }

    /// The sum of `number`'s terms, each times `scale` and rounded.
    fn terms(&self, number: &Scalar, scale: f64, suffix: &str) -> String {
        let variables =
            number.weights.iter().map(|(task, weight)| (weight, Some(self.variable(*task))));
        let mut text = String::new();
        for (weight, variable) in variables.chain([(&number.constant, None)]) {
            let whole = (weight * scale).round() as i64;
            let term = match variable {
                None if whole == 0 && !text.is_empty() => continue,
                None => format!("{}{suffix}", whole.abs()),
                Some(variable) if whole.abs() == 1 => variable,
                Some(variable) => format!("{}{suffix} * {variable}", whole.abs()),
            };
            let signs = if text.is_empty() { ["", "-"] } else { [" + ", " - "] };
            text += &(signs[usize::from(whole < 0)].to_owned() + &term);
        }
        text
    }

    /// No partial sum of the number is larger than this.
    fn largest(&self, number: &Scalar) -> f64 {
        let terms = number
            .weights
            .iter()
            .map(|(task, weight)| weight.abs() * self.plan.tasks[*task].range.peak().max(1.0));
        terms.sum::<f64>() + number.constant.abs()
    }

    /// The number in units of two to the minus `places`, rounded.
    pub(super) fn expression(&self, number: &Scalar, binary_places: u32) -> Result<Whole, Stop> {
        let scale = f64::from(1 << binary_places);
        check_size(self.largest(number) * scale)?;
        Ok(if number.weights.is_empty() {
            Whole::Known((number.constant * scale).round() as i64)
        } else if places(number.numbers(), binary_places).is_some() {
            Whole::Computed(self.terms(number, scale, ""))
        } else {
            let fine =
                Whole::Computed(self.terms(number, scale * f64::from(1 << EXTRA_PLACES), "LL"));
            Whole::Computed(format!(
                "(int32_t){}",
                fine.shifted(1 << (EXTRA_PLACES - 1), EXTRA_PLACES)
            ))
        })
    }

    pub(super) fn is_positive(&self, number: &Scalar) -> Result<String, Stop> {
        check_size(self.largest(number))?;
        Ok(match places(number.numbers(), 0) {
            Some(_) => format!("{} > 0", self.terms(number, 1.0, "")),
            None => format!("{} > 0", self.terms(number, f64::from(1 << EXTRA_PLACES), "LL")),
        })
    }
}
