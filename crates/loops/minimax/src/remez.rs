//! The exchange algorithm on a fixed set of points, with coefficients rounded one at a time.

use std::f64::consts::PI;

use crate::Real;

const POINTS: usize = 96;
const MOST_EXCHANGES: usize = 60;
/// The fit is done when no error is this much above the levelled one.
const TOLERANCE: f64 = 1.01;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    Single,
    Double,
}

/// The polynomial should be `target` at `at`, and its error there counts `weight` times.
#[derive(Clone, Copy)]
pub(crate) struct Point {
    pub at: Real,
    pub target: Real,
    pub weight: f64,
}

/// Points of the interval, in order, and closer together near its ends.
pub(crate) fn nodes(low: f64, high: f64) -> impl Iterator<Item = f64> {
    let angle = |index: usize| PI * (index as f64 + 0.5) / POINTS as f64;
    (0..POINTS).map(move |index| low + (high - low) * (1.0 - angle(index).cos()) / 2.0)
}

/// The `count` coefficients, lowest first, that make the largest weighted error least.
/// `function` gives the target and the weight at a point.
pub fn polynomial(
    (low, high): (f64, f64),
    count: usize,
    precision: Precision,
    function: impl Fn(Real) -> (Real, Real),
) -> Vec<f64> {
    let point = |at: f64| {
        let (target, weight) = function(at.into());
        Point { at: at.into(), target, weight: weight.high.abs() }
    };
    fit(nodes(low, high).map(point).collect(), &[], count, precision)
}

/// Rounds each coefficient in turn and refits the rest, which so make up for its rounding.
pub(crate) fn fit(
    mut points: Vec<Point>,
    fixed: &[f64],
    count: usize,
    precision: Precision,
) -> Vec<f64> {
    points.retain(|point| point.at.high != 0.0);
    let mut coefficients = Vec::new();
    for index in 0..count {
        let exact =
            fixed.get(index).copied().unwrap_or_else(|| exchange(&points, count - index)[0].high);
        let rounded = if precision == Precision::Single { f64::from(exact as f32) } else { exact };
        for point in &mut points {
            point.target = (point.target - rounded) / point.at;
            point.weight *= point.at.high.abs();
        }
        coefficients.push(rounded);
    }
    coefficients
}

fn exchange(points: &[Point], count: usize) -> Vec<Real> {
    let mut reference: Vec<_> =
        (0..=count).map(|index| index * (points.len() - 1) / count).collect();
    let mut coefficients = Vec::new();
    for _ in 0..MOST_EXCHANGES {
        coefficients = levelled(points, &reference);
        let level = coefficients.pop().unwrap_or_default().high;
        let error = |point: &Point| {
            let value =
                coefficients.iter().rev().fold(Real::default(), |sum, &c| sum * point.at + c);
            (point.target - value).high * point.weight
        };
        let errors = points.iter().map(error).enumerate();
        let (worst, error) =
            errors.max_by(|a, b| a.1.abs().total_cmp(&b.1.abs())).unwrap_or_default();
        if error.abs() <= level.abs() * TOLERANCE || reference.contains(&worst) {
            break;
        }
        // The new point replaces the neighbour whose error has its sign, so that signs alternate.
        let place = reference.partition_point(|&index| index < worst);
        let like_next = (error * level >= 0.0) == place.is_multiple_of(2);
        reference.insert(place, worst);
        let dropped = if like_next { place + 1 } else { place + count + 1 };
        reference.remove(dropped % (count + 2));
    }
    coefficients
}

/// The coefficients, then the error that they make with alternating sign at the reference points.
fn levelled(points: &[Point], reference: &[usize]) -> Vec<Real> {
    let size = reference.len();
    let equation = |(row, &index): (usize, &usize)| {
        let Point { at, target, weight } = points[index];
        let powers = std::iter::successors(Some(Real::ONE), |&power| Some(power * at));
        let sign = if row.is_multiple_of(2) { 1.0 } else { -1.0 };
        powers.take(size - 1).chain([Real::from(sign / weight), target]).collect::<Vec<_>>()
    };
    let mut rows: Vec<_> = reference.iter().enumerate().map(equation).collect();
    for column in 0..size {
        let magnitude = |row: &usize| rows[*row][column].high.abs().to_bits();
        let largest = (column..size).max_by_key(magnitude).unwrap_or(column);
        rows.swap(column, largest);
        let pivot = rows[column].clone();
        for (_, row) in rows.iter_mut().enumerate().filter(|(index, _)| *index != column) {
            let factor = row[column] / pivot[column];
            row.iter_mut()
                .zip(&pivot)
                .skip(column)
                .for_each(|(cell, &by)| *cell = *cell - factor * by);
        }
    }
    rows.iter().enumerate().map(|(index, row)| row[size] / row[index]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_best_cubic_for_a_quartic_leaves_a_chebyshev_polynomial() {
        let fitted = polynomial((-1.0, 1.0), 4, Precision::Double, |x| (x * x * x * x, Real::ONE));
        for (found, expected) in fitted.into_iter().zip([-0.125, 0.0, 1.0, 0.0]) {
            assert!((found - expected).abs() < 0.02, "{found} for {expected}");
        }
    }
}
