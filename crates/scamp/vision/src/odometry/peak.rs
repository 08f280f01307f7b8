//! Where the scores have their lowest point, between the pixels.
//!
//! Near it, a sum of absolute differences is a cone, rounded off by noise. Its square is then a
//! paraboloid, whose curvature also says in which directions the texture pins the shift down.

use num_complex::Complex64;

use super::fit::Weight;

/// Keeps a straight slanting edge from leaving the shift along it undefined.
pub(super) const MOST_CORRELATION: f64 = 0.95;
/// A squared score that rounding alone can give.
pub(super) const READING_NOISE: f64 = 1.0;
/// The share of its curvature that counts as a tile's error. It keeps a tile of high contrast from
/// outvoting the others.
pub(super) const MODEL_ERROR: f64 = 0.1;
/// Pixels from the lowest score within which the paraboloid is believed.
pub(super) const MOST_BEYOND: f64 = 1.0;

/// Takes the scores at and around the lowest; the diagonal ones may be missing.
pub(super) fn sub_pixel(score: impl Fn(i32, i32) -> Option<f64>) -> (Complex64, Weight) {
    let known = |x, y| score(x, y).map(|score| score * score);
    let at = |x, y| known(x, y).expect("a descent ends with its neighbours scored");
    let slope = Complex64::new(at(1, 0) - at(-1, 0), at(0, 1) - at(0, -1)) / 2.0;
    let [xx, yy] =
        [at(1, 0) + at(-1, 0), at(0, 1) + at(0, -1)].map(|sum| (sum - 2.0 * at(0, 0)).max(0.0));
    let twist = || Some((known(1, 1)? + known(-1, -1)? - known(1, -1)? - known(-1, 1)?) / 4.0);
    let most = MOST_CORRELATION * (xx * yy).sqrt();
    let xy = twist().unwrap_or(0.0).clamp(-most, most);
    let (firm_x, firm_y) = (xx + READING_NOISE, yy + READING_NOISE);
    let beyond = [xy * slope.im - firm_y * slope.re, xy * slope.re - firm_x * slope.im]
        .map(|part| (part / (firm_x * firm_y - xy * xy)).clamp(-MOST_BEYOND, MOST_BEYOND));
    let error = at(0, 0) + MODEL_ERROR * (xx + yy) + READING_NOISE;
    (
        Complex64::new(beyond[0], beyond[1]),
        Weight { xx: xx / error, xy: xy / error, yy: yy / error },
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tip_of_a_slanting_cone_is_found() {
        let cone = |x, y| {
            let (x, y) = (f64::from(x) - 0.3, f64::from(y) + 0.4);
            Some((900.0 * x * x + 800.0 * x * y + 500.0 * y * y + 50.0).sqrt())
        };
        assert!((sub_pixel(cone).0 - Complex64::new(0.3, -0.4)).norm() < 0.01);
    }
}
