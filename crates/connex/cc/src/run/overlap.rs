//! The dependence test: whether a sum of multiples of bounded integers can land in a window.

use num_integer::gcd;

use crate::nest::Range;

/// How many cases are tried before the answer is "it may".
const MOST_CASES: usize = 4096;
/// Numbers beyond this are no addresses, and are not worked with.
const LARGEST: i128 = 1 << 100;

#[derive(Clone, Copy)]
pub(super) struct Unknown {
    pub factor: i128,
    pub range: Range,
}

/// False only if no choice of the unknowns gives a sum within `window`.
pub(super) fn can_sum_within(unknowns: Vec<Unknown>, window: Range) -> bool {
    if unknowns.iter().any(|it| it.range.least > it.range.most) {
        return false;
    }
    if window.reach() > LARGEST
        || unknowns.iter().any(|it| it.range.scaled(it.factor).reach() > LARGEST)
    {
        return true;
    }
    let mut merged: Vec<Unknown> = Vec::new();
    for Unknown { factor, range } in unknowns.into_iter().filter(|it| it.factor != 0) {
        let (factor, range) = (factor.saturating_abs(), range.scaled(factor.signum()));
        match merged.iter_mut().find(|it| it.factor == factor) {
            Some(same) => same.range = same.range.plus(range),
            None => merged.push(Unknown { factor, range }),
        }
    }
    merged.sort_by_key(|it| std::cmp::Reverse(it.factor));
    search(&merged, window, &mut { MOST_CASES })
}

/// Tries each value of the unknown with the largest factor that the others could make up for.
fn search(unknowns: &[Unknown], window: Range, cases: &mut usize) -> bool {
    let [first, others @ ..] = unknowns else { return window.holds(0) };
    let divisor = others.iter().fold(first.factor, |divisor, it| gcd(divisor, it.factor));
    if window.most.div_euclid(divisor) * divisor < window.least {
        return false;
    }
    let needed = others.iter().fold(window, |needed, it| needed.plus(it.range.scaled(-it.factor)));
    let least = first.range.least.max(-(-needed.least).div_euclid(first.factor));
    let most = first.range.most.min(needed.most.div_euclid(first.factor));
    (least..=most).any(|value| {
        *cases = cases.saturating_sub(1);
        let taken = -value * first.factor;
        *cases == 0 || search(others, window.plus(Range::new(taken, taken)), cases)
    })
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn agrees_with_trying_every_case() {
        let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(3);
        for _ in 0..3000 {
            let unknown = |_| Unknown {
                factor: rng.random_range(-40..40),
                range: Range::new(rng.random_range(0..2), rng.random_range(0..7)),
            };
            let unknowns: Vec<_> = (0..3).map(unknown).collect();
            let least = rng.random_range(-90..90);
            let window = Range::new(least, least + rng.random_range(0..3));
            let sums = unknowns.iter().fold(vec![0], |sums, it| {
                let values = it.range.least..=it.range.most;
                values
                    .flat_map(|value| sums.iter().map(move |sum| sum + value * it.factor))
                    .collect()
            });
            assert_eq!(can_sum_within(unknowns, window), sums.iter().any(|&sum| window.holds(sum)));
        }
    }
}
