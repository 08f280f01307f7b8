//! The motion of the whole picture, from the shifts of its tiles.

use num_complex::Complex64;

use super::similarity::Similarity;

/// How firmly the prediction is held where no tile says anything.
pub(super) const PRIOR_WEIGHT: f64 = 1e-3;
/// Pixels from the centre at which roll and zoom are measured, so that all unknowns are alike.
pub(super) const RADIUS: f64 = 100.0;
/// A flow agrees with a motion if its squared error, averaged over both axes, is under this.
pub(super) const MOST_SQUARED_ERROR: f64 = 0.125;
/// A flow votes with the trace of its weight, up to this: sharp tiles must not outvote soft ones.
pub(super) const MOST_VOTE: f64 = 1.0;
/// Votes that a motion loses by lying a pixel or more from the prediction.
pub(super) const SURPRISE_VOTES: f64 = 4.0;
/// Times that the flows that agree are chosen again and fitted.
pub(super) const REFITS: usize = 2;

/// How much an error counts in each direction: a symmetric matrix.
#[derive(Clone, Copy, Debug)]
pub(super) struct Weight {
    pub xx: f64,
    pub xy: f64,
    pub yy: f64,
}

impl Weight {
    pub const EVEN: Self = Self { xx: 1.0, xy: 0.0, yy: 1.0 };

    pub fn trace(self) -> f64 {
        self.xx + self.yy
    }

    fn product(self, a: Complex64, b: Complex64) -> f64 {
        self.xx * a.re * b.re + self.xy * (a.re * b.im + a.im * b.re) + self.yy * a.im * b.im
    }
}

/// The shift of the picture at one place.
#[derive(Clone, Copy, Debug)]
pub(super) struct Flow {
    pub place: Complex64,
    pub shift: Complex64,
    pub weight: Weight,
    /// The mean reading of the differences that are left.
    pub score: f64,
}

impl Flow {
    fn error(&self, motion: Similarity) -> f64 {
        let error = self.shift - motion.displacement(self.place);
        self.weight.product(error, error)
    }

    fn most_error(&self) -> f64 {
        MOST_SQUARED_ERROR * self.weight.trace()
    }

    fn vote_against(&self, motion: Similarity) -> f64 {
        let (error, most) = (self.error(motion), self.most_error());
        self.weight.trace().min(MOST_VOTE) * if error < most { error / most } else { 1.0 }
    }
}

pub(super) fn least_squares<'a>(
    flows: impl IntoIterator<Item = &'a Flow>,
    predicted: Similarity,
) -> Similarity {
    let mut rows = [[0.0; 5]; 4];
    (0..4).for_each(|unknown| rows[unknown][unknown] = PRIOR_WEIGHT);
    for Flow { place, shift, weight, .. } in flows {
        // The flows of yaw, pitch, zoom and roll, and then what they must explain.
        let (outward, rest) = (place / RADIUS, shift - predicted.displacement(*place));
        let fields = [Complex64::ONE, Complex64::I, outward, outward * Complex64::I, rest];
        for (row, field) in rows.iter_mut().zip(fields) {
            row.iter_mut()
                .zip(fields)
                .for_each(|(sum, other)| *sum += weight.product(field, other));
        }
    }
    let [x, y, zoom, roll] = solve(rows);
    Similarity {
        factor: predicted.factor + Complex64::new(zoom, roll) / RADIUS,
        shift: predicted.shift + Complex64::new(x, y),
    }
}

/// The matrix is positive definite, so no pivot is sought.
fn solve(mut rows: [[f64; 5]; 4]) -> [f64; 4] {
    for at in 0..4 {
        let pivot = rows[at].map(|value| value / rows[at][at]);
        rows = rows.map(|row| std::array::from_fn(|column| row[column] - row[at] * pivot[column]));
        rows[at] = pivot;
    }
    rows.map(|row| row[4])
}

/// In pixels, at [`RADIUS`] from the centre.
fn squared_distance(a: Similarity, b: Similarity) -> f64 {
    (a.shift - b.shift).norm_sqr() + ((a.factor - b.factor) * RADIUS).norm_sqr()
}

/// Two tiles fix a motion, and there are so few pairs that all are tried.
pub(super) fn ransac(tiles: &[Vec<Flow>], predicted: Similarity) -> Similarity {
    let flows = || tiles.iter().flatten();
    let pairs =
        (0..tiles.len()).flat_map(|a| (0..a).map(move |b| tiles[b].iter().chain(&tiles[a])));
    let judged = pairs.map(|pair| {
        let motion = least_squares(pair, predicted);
        let against: f64 = flows().map(|flow| flow.vote_against(motion)).sum();
        (against + SURPRISE_VOTES * squared_distance(motion, predicted).min(1.0), motion)
    });
    let best = judged.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(predicted, |(_, motion)| motion);
    (0..REFITS).fold(best, |motion, _| {
        least_squares(flows().filter(|flow| flow.error(motion) < flow.most_error()), motion)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The shift that is found where some tiles are sharp and move by a pixel, and the rest stand.
    fn shift_with_object(object_tiles: u8, soft: f64, predicted: Complex64) -> f64 {
        let tile = |at: u8| {
            let place = (Complex64::new((at % 4).into(), (at / 4).into())
                - Complex64::new(1.5, 1.5))
                * 64.0;
            let is_object = [0, 3, 12, 15, 5, 10, 6, 9][..object_tiles.into()].contains(&at);
            let (shift, firm) = if is_object { (1.0, 5.0) } else { (0.0, soft) };
            let weight = Weight { xx: firm, xy: 0.0, yy: firm };
            vec![Flow { place, shift: shift.into(), weight, score: 0.0 }; 4]
        };
        let tiles: Vec<_> = (0..16).map(tile).collect();
        ransac(&tiles, Similarity { shift: predicted, ..Similarity::IDENTITY }).shift.re
    }

    #[test]
    fn four_sharp_tiles_do_not_outvote_twelve_soft_ones() {
        for predicted in [Complex64::ZERO, Complex64::ONE] {
            assert!(shift_with_object(4, 0.5, predicted).abs() < 0.01);
        }
    }

    #[test]
    fn the_prediction_settles_a_tie() {
        assert!(shift_with_object(8, 5.0, Complex64::ZERO).abs() < 0.01);
        assert!(shift_with_object(8, 5.0, Complex64::ONE) > 0.99);
    }
}
