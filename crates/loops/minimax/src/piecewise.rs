//! Tables of polynomials over the segments of an interval, and the search for the cheapest.
//!
//! The segment of `x` is read from the bits of `x * scale + offset`. If that spans one octave the
//! segments are equal; over more, they grow geometrically from one end.

use crate::remez::{Point, Precision, fit, nodes};
use crate::{Real, ulp};

/// A register holds this many entries, so larger tables take several look-ups and selects.
const REGISTER_ENTRIES: usize = 8;
const SEGMENT_COUNTS: [usize; 5] = [1, 8, 16, 32, 64];
const OCTAVES: [u32; 5] = [1, 2, 4, 8, 16];
const MOST_DEGREE: usize = 10;
/// Points of a segment at which rounded arithmetic is tried.
const TRIALS: usize = 400;
const SUBDIVISIONS: u8 = 23;
/// The share of the allowed error that the trials may use, as they can miss the worst point.
const MARGIN: f64 = 0.95;
/// Neighbours of a segment's middle among which one with a nearly exact value is sought.
const CENTRE_CANDIDATES: u32 = 48;

/// How the target computes `a * b + c`.
pub type Arithmetic = fn(f32, f32, f32) -> f32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Layout {
    pub segments: usize,
    pub scale: f32,
    pub offset: f32,
    /// The segment is in the low bits after a right shift by this.
    pub shift: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Piecewise {
    pub layout: Layout,
    /// Each segment's polynomial is in `x` less its centre.
    pub centres: Vec<f32>,
    /// For each power, from 0, its coefficient in each segment.
    pub coefficients: Vec<Vec<f32>>,
    /// Whether the constant term is added last, on its own, which costs one more instruction.
    pub careful: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Misfit {
    /// The function has no finite `f32` value here.
    NotFinite(f64),
    /// Even the largest table misses the accuracy around here.
    TooRough(f64),
}

pub struct Request<'a> {
    pub function: &'a dyn Fn(Real) -> Real,
    pub interval: (f64, f64),
    pub ulps: f64,
    pub arithmetic: Arithmetic,
}

/// What every degree's fit to one segment shares.
struct Segment {
    centre: f32,
    fixed: Vec<f64>,
    points: Vec<Point>,
    trials: Vec<(f32, f64)>,
}

impl Layout {
    /// `octaves` octaves from 2 up, reached from the interval's low end or, if `falling`, its high.
    pub fn new((low, high): (f64, f64), segments: usize, octaves: u32, falling: bool) -> Self {
        let (near, far) = if falling { (high, low) } else { (low, high) };
        let top = f64::from(2 << octaves);
        // Rounding must not carry either end out of the table.
        let margin = (2.0 + top * near.abs() / (high - low)) / f64::from(1 << 20);
        let scale = (top * (1.0 - 1e-6) - 2.0 - 2.0 * margin) / (far - near);
        let shift = 23 + octaves.ilog2() - segments.ilog2();
        Self { segments, scale: scale as f32, offset: (2.0 + margin - near * scale) as f32, shift }
    }

    fn bounds(&self, segment: usize, (low, high): (f64, f64)) -> (f64, f64) {
        let edge = |index: usize, widen: f64| {
            let mapped =
                f64::from(f32::from_bits(2_f32.to_bits() + ((index as u32) << self.shift)));
            ((mapped * widen - f64::from(self.offset)) / f64::from(self.scale)).clamp(low, high)
        };
        let (start, end) = (edge(segment, 1.0 - 3e-7), edge(segment + 1, 1.0 + 3e-7));
        (start.min(end), start.max(end))
    }

    /// Instructions for one evaluation, roughly.
    fn cost(&self, degree: usize) -> usize {
        let look_up = (2 * self.segments / REGISTER_ENTRIES).saturating_sub(1);
        degree + (degree + 2) * look_up
    }
}

impl Request<'_> {
    /// The cheapest table, over all layouts and degrees, that meets the accuracy.
    pub fn search(&self) -> Result<Piecewise, Misfit> {
        let (mut best, mut misfit): (Option<Piecewise>, _) =
            (None, Misfit::TooRough(self.interval.0));
        let shapes =
            SEGMENT_COUNTS.into_iter().flat_map(|count| OCTAVES.map(|octaves| (count, octaves)));
        for (segments, octaves) in shapes.filter(|&(count, octaves)| octaves as usize <= count) {
            for falling in [false, true].into_iter().take(octaves as usize) {
                let layout = Layout::new(self.interval, segments, octaves, falling);
                let limit =
                    best.as_ref().map_or(usize::MAX, |best| best.layout.cost(best.degree()));
                let most =
                    (1..=MOST_DEGREE).take_while(|&degree| layout.cost(degree) < limit).count();
                match self.fit(layout, most) {
                    Ok(found) => best = Some(found),
                    Err(fault @ Misfit::NotFinite(_)) => return Err(fault),
                    Err(fault) if octaves == 1 => misfit = fault,
                    Err(_) => {}
                }
            }
        }
        best.ok_or(misfit)
    }

    /// The table of least degree, up to `most`, for one layout.
    pub fn fit(&self, layout: Layout, most: usize) -> Result<Piecewise, Misfit> {
        let careful = self.ulps <= 1.0;
        let (mut degree, mut segments) = (2, Vec::new());
        for index in 0..layout.segments {
            let bounds = layout.bounds(index, self.interval);
            let segment = self.segment(bounds)?;
            let enough = |&degree: &usize| {
                self.error(&segment, &segment.fit(degree), careful) <= self.ulps * MARGIN
            };
            degree = (degree..=most)
                .find(enough)
                .ok_or(Misfit::TooRough(bounds.0.midpoint(bounds.1)))?;
            segments.push((segment, degree));
        }
        let refit = |(segment, own): &(Segment, usize)| {
            let fits = [segment.fit(degree), segment.fit(*own)].into_iter();
            let error = |fit: &Vec<f32>| self.error(segment, fit, careful).to_bits();
            fits.min_by_key(error).unwrap_or_default()
        };
        let rows: Vec<_> = segments.iter().map(refit).collect();
        let column =
            |power: usize| rows.iter().map(|row| row.get(power).copied().unwrap_or(0.0)).collect();
        let centres = segments.iter().map(|(segment, _)| segment.centre).collect();
        Ok(Piecewise { layout, centres, coefficients: (0..=degree).map(column).collect(), careful })
    }

    /// The function at `x`, or beside it where it is 0/0 there.
    fn value(&self, x: f64) -> Result<Real, Misfit> {
        let beside =
            [x, x + x.abs().max(1.0) * 1e-11].into_iter().map(|x| (self.function)(x.into()));
        let mut defined = beside.filter(|value| !value.high.is_nan());
        defined.next().filter(|value| (value.high as f32).is_finite()).ok_or(Misfit::NotFinite(x))
    }

    fn segment(&self, (low, high): (f64, f64)) -> Result<Segment, Misfit> {
        let spread =
            (0..=TRIALS).map(|step| (low + (high - low) * step as f64 / TRIALS as f64) as f32);
        let inside = |x: &f32| (self.interval.0..=self.interval.1).contains(&f64::from(*x));
        let trial = |x: f32| Ok((x, self.value(x.into())?.high));
        let mut trials = spread.filter(inside).map(trial).collect::<Result<Vec<_>, _>>()?;
        let centre = self.centre((low, high), &trials)?;
        let near = (8..24)
            .flat_map(|bits| [-1.0, 1.0].map(|side| side * (high - low) / f64::from(1 << bits)));
        let near = near.map(|step| centre + step as f32).chain([centre]);
        for x in near.filter(|&x| inside(&x) && (low..=high).contains(&x.into())) {
            trials.push(trial(x)?);
        }
        let point = |x: f64| {
            let target = self.value(x)?;
            let weight = 1.0 / target.high.abs().max(f32::MIN_POSITIVE.into());
            Ok(Point { at: Real::from(x) - f64::from(centre), target, weight })
        };
        let points = nodes(low, high).map(point).collect::<Result<_, _>>()?;
        Ok(Segment { centre, fixed: self.leading_terms(centre, (low, high))?, points, trials })
    }

    /// A zero of the function, so that results near it keep their relative accuracy; else zero
    /// itself; else a point whose value is nearly exact in `f32`.
    fn centre(&self, (low, high): (f64, f64), trials: &[(f32, f64)]) -> Result<f32, Misfit> {
        let size = |x: f32| self.value(x.into()).map_or(f64::INFINITY, |value| value.high.abs());
        let largest = trials.iter().map(|trial| trial.1.abs()).fold(0.0, f64::max);
        let least = trials.iter().min_by_key(|trial| trial.1.abs().to_bits());
        let spans_zero = (low..=high).contains(&0.0);
        if let Some(&(mut best, _)) = least.filter(|least| least.1.abs() * 16.0 < largest) {
            if spans_zero && size(0.0) <= size(best) {
                return Ok(0.0);
            }
            for halving in 0..48 {
                let step = ((high - low) / 16.0 * 0.5_f64.powi(halving)) as f32;
                let tried = [best, best - step, best + step].into_iter();
                best = tried.min_by_key(|&x| size(x).to_bits()).unwrap_or(best);
            }
            if size(best) * 1e4 < largest {
                return Ok(best);
            }
        }
        if spans_zero {
            return Ok(0.0);
        }
        // Starting from the smaller end of a steep segment avoids cancellation.
        let steep = least.filter(|least| least.1.abs() * 2.0 < largest);
        let middle = steep.map_or(low.midpoint(high) as f32, |least| least.0);
        let candidates = (0..CENTRE_CANDIDATES)
            .map(|step| middle + ((high - low) * f64::from(step) / 997.0) as f32);
        let inexactness =
            |&x: &f32| ((size(x) - f64::from(size(x) as f32)).abs() / ulp(size(x))).to_bits();
        Ok(candidates.min_by_key(inexactness).unwrap_or(middle))
    }

    /// The value at the centre and, where that is zero, the further terms that vanish.
    fn leading_terms(&self, centre: f32, (low, high): (f64, f64)) -> Result<Vec<f64>, Misfit> {
        let centre = f64::from(centre);
        let step = (high - low) / if centre < low.midpoint(high) { 4096.0 } else { -4096.0 };
        let [at, near, far] = [0.0, step, 2.0 * step].map(|step| self.value(centre + step));
        let (at, near, far) = (at?.high, near?.high, far?.high);
        if at.abs() > near.abs() * 1e-6 || near == 0.0 {
            return Ok(vec![at]);
        }
        let order = (far / near).abs().log2().round().clamp(1.0, 4.0) as usize;
        Ok([at].into_iter().chain(vec![0.0; order - 1]).collect())
    }

    /// The error at the trials and, if that is small enough to matter, between them.
    fn error(&self, segment: &Segment, coefficients: &[f32], careful: bool) -> f64 {
        let error = |(x, exact): (f32, f64)| {
            let t = (self.arithmetic)(x, 1.0, -segment.centre);
            let error =
                (f64::from(self.rounded(coefficients, t, careful)) - exact).abs() / ulp(exact);
            if error.is_nan() { f64::INFINITY } else { error }
        };
        let coarse = segment.trials.iter().copied().map(error).fold(0.0, f64::max);
        if coarse > self.ulps * MARGIN {
            return coarse;
        }
        segment.between_trials(coefficients).map(error).fold(coarse, f64::max)
    }

    /// The polynomial as the target computes it.
    fn rounded(&self, coefficients: &[f32], t: f32, careful: bool) -> f32 {
        let fma = self.arithmetic;
        let horner = |terms: &[f32]| terms.iter().rev().fold(0.0, |sum, &term| fma(sum, t, term));
        if !careful {
            return horner(coefficients);
        }
        let curve = fma(fma(t, t, 0.0), horner(&coefficients[2..]), 0.0);
        fma(fma(t, coefficients[1], curve), 1.0, coefficients[0])
    }
}

impl Segment {
    /// More points, with the function's value from the polynomial in `f64`, corrected by its error
    /// at the trial before. That error is smooth, but rounding is not, and needs the many points.
    fn between_trials(&self, coefficients: &[f32]) -> impl Iterator<Item = (f32, f64)> {
        let polynomial = move |x: f32| {
            let t = f64::from(x) - f64::from(self.centre);
            coefficients.iter().rev().fold(0.0, |sum, &term| sum * t + f64::from(term))
        };
        let gaps = self.trials.windows(2).take(TRIALS).filter(|gap| gap[0].0 < gap[1].0);
        gaps.filter(move |gap| polynomial(gap[0].0) != 0.0).flat_map(move |gap| {
            let ((start, exact), (end, _)) = (gap[0], gap[1]);
            let correction = exact / polynomial(start);
            let points = (1..SUBDIVISIONS)
                .map(move |step| start + (end - start) * f32::from(step) / f32::from(SUBDIVISIONS));
            points.map(move |x| (x, polynomial(x) * correction))
        })
    }

    fn fit(&self, degree: usize) -> Vec<f32> {
        let mut points = self.points.clone();
        points.retain(|point| point.at.high != 0.0);
        if points.len() <= degree + 1 {
            return vec![self.fixed[0] as f32, 0.0, 0.0];
        }
        fit(points, &self.fixed, degree + 1, Precision::Single).iter().map(|&c| c as f32).collect()
    }
}

impl Piecewise {
    pub fn degree(&self) -> usize {
        self.coefficients.len() - 1
    }
}
