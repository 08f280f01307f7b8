//! How many digits two shapes have in common, at every shift, sign and scale in one pass.

use std::sync::LazyLock;

use super::{Shape, ShapeId, Shapes, Term, mix};
use crate::digits;
use crate::place::Place;
use crate::polynomial::{Monomial, Transform};

/// Overlaps are counted at up to this many doublings or halvings.
const MOST_DOUBLINGS: i8 = 3;
/// Weights of smaller magnitude are looked up. The table's hot part must fit the cache.
const TABULATED: i32 = 64;
/// Entries in the cache of pairs. More would miss the processor's own cache instead.
const CACHED_PAIRS: usize = 1 << 15;

/// A count for each sign and scale.
type Lanes = [u8; 16];

fn lane(negated: bool, doublings: i8) -> usize {
    2 * (doublings + MOST_DOUBLINGS) as usize + usize::from(negated)
}

fn lanes() -> impl Iterator<Item = (bool, i8)> {
    (-MOST_DOUBLINGS..=MOST_DOUBLINGS).flat_map(|doublings| [(false, doublings), (true, doublings)])
}

static COMMON: LazyLock<Vec<Lanes>> = LazyLock::new(|| {
    let weights = || -TABULATED..TABULATED;
    let entry = |a: i32, b: i32| {
        let mut counts = Lanes::default();
        for (negated, doublings) in lanes() {
            let b = Transform { negated, ..Transform::scale(doublings + MOST_DOUBLINGS) }.weigh(b);
            counts[lane(negated, doublings)] =
                digits::count(digits::common(a << MOST_DOUBLINGS, b)) as u8;
        }
        counts
    };
    weights().flat_map(|a| weights().map(move |b| entry(a, b))).collect()
});

/// For weights past the table: the digits that their canonical forms share.
fn common_canonical(a: i32, b: i32) -> Lanes {
    let mut counts = Lanes::default();
    for (ours, theirs) in
        digits::canonical(a).flat_map(|x| digits::canonical(b).map(move |y| (x, y)))
    {
        let doublings = ours.trailing_zeros() as i8 - theirs.trailing_zeros() as i8;
        if doublings.abs() <= MOST_DOUBLINGS {
            counts[lane((ours < 0) != (theirs < 0), doublings)] += 1;
        }
    }
    counts
}

/// A transform of one shape, and the digits that it then shares with another.
#[derive(Clone, Copy, Debug)]
pub struct Alignment {
    pub transform: Transform,
    pub digits: u8,
}

impl Alignment {
    /// Quarters of an addition saved. A change of scale may cost a halving.
    pub fn worth(&self) -> i32 {
        4 * i32::from(self.digits) - [0, 2, 3, 4][self.transform.doublings.unsigned_abs() as usize]
    }
}

/// A shape's terms at some scale.
#[derive(Clone, Copy)]
pub struct Scaled<'a> {
    pub shape: &'a Shape,
    pub terms: &'a [Monomial],
    pub doublings: i8,
}

/// A histogram over shifts. It is kept between uses only to save allocations.
pub struct Correlator {
    spacing: i32,
    cells: Vec<Lanes>,
    width: i32,
    /// The shift of the first cell, in steps of the grid.
    corner: (i32, i32),
    /// The second shape's taps: channel, cell and weight.
    taps: Vec<(usize, i32, i32)>,
}

impl Correlator {
    pub fn new(spacing: i32) -> Self {
        Self { spacing, cells: Vec::new(), width: 0, corner: (0, 0), taps: Vec::new() }
    }

    fn on_grid(&self, pixels: i32) -> i32 {
        if self.spacing == 1 { pixels } else { pixels / self.spacing }
    }

    fn cell(&self, place: Place) -> i32 {
        self.on_grid(place.y()) * self.width + self.on_grid(place.x())
    }

    /// Counts, for each transform of `b`, the digits that it shares with `a`. With `mirrored`, the
    /// two are one shape, and of each transform and its inverse only one is counted.
    pub fn correlate(&mut self, a: Scaled, b: Scaled, mirrored: bool) {
        let grid = |pixels: i16| self.on_grid(pixels.into());
        let corner = (grid(a.shape.west - b.shape.east), grid(a.shape.south - b.shape.north));
        let far = (grid(a.shape.east - b.shape.west), grid(a.shape.north - b.shape.south));
        self.corner = if mirrored { (corner.0, 0) } else { corner };
        self.width = far.0 - corner.0 + 1;
        self.cells.clear();
        self.cells.resize((self.width * (far.1 - self.corner.1 + 1)) as usize, Lanes::default());
        let mut taps = std::mem::take(&mut self.taps);
        taps.clear();
        let tap = |term: &Monomial| {
            (term.place.channel(), self.cell(term.place), term.weight << b.doublings)
        };
        taps.extend(b.terms.iter().map(tap));
        let small = |side: Scaled| side.shape.largest_weight << side.doublings < TABULATED as u32;
        let (tabulated, table) = (small(a) && small(b), &COMMON[..]);
        let first_cell = self.corner.1 * self.width + self.corner.0;
        for (index, term) in a.terms.iter().enumerate() {
            let (channel, weight) = (term.place.channel(), term.weight << a.doublings);
            let (cell, row) =
                (self.cell(term.place) - first_cell, (2 * weight + 1).wrapping_add(2 * TABULATED));
            let others = if mirrored { &taps[..=index] } else { &taps[..] };
            for &(_, other_cell, other) in others.iter().filter(|tap| tap.0 == channel) {
                let counts = if tabulated || weight.abs().max(other.abs()) < TABULATED {
                    table[(row * TABULATED + other) as usize]
                } else {
                    common_canonical(weight, other)
                };
                let totals = &mut self.cells[(cell - other_cell) as usize];
                for (total, count) in totals.iter_mut().zip(counts) {
                    *total = total.saturating_add(count);
                }
            }
        }
        self.taps = taps;
        if mirrored {
            self.cells[-first_cell as usize][..=lane(true, 0)].fill(0);
        }
    }

    /// The most digits at any shift.
    fn peaks(&self) -> Lanes {
        let higher = |mut most: Lanes, cell: &Lanes| {
            most.iter_mut().zip(cell).for_each(|(most, &digits)| *most = digits.max(*most));
            most
        };
        self.cells.iter().fold(Lanes::default(), higher)
    }

    fn alignment(&self, cell: usize, negated: bool, doublings: i8) -> Alignment {
        let (x, y) =
            (cell as i32 % self.width + self.corner.0, cell as i32 / self.width + self.corner.1);
        let shift = Place::new(x * self.spacing, y * self.spacing);
        let digits = self.cells[cell][lane(negated, doublings)];
        Alignment { transform: Transform { shift, negated, doublings }, digits }
    }

    fn peak(&self, peaks: &Lanes, negated: bool, doublings: i8) -> Alignment {
        let lane = lane(negated, doublings);
        let cell = self.cells.iter().position(|cell| cell[lane] == peaks[lane]).unwrap_or(0);
        self.alignment(cell, negated, doublings)
    }

    /// The shifts and signs that share exactly `digits` with no change of scale.
    fn repeats(&self, digits: u8) -> u8 {
        let matches = |cell: &Lanes| {
            u8::from(cell[lane(false, 0)] == digits) + u8::from(cell[lane(true, 0)] == digits)
        };
        self.cells.iter().map(matches).fold(0, u8::saturating_add)
    }

    /// The alignment that is worth most.
    pub fn best(&self) -> Alignment {
        let peaks = self.peaks();
        let worth = |&(negated, doublings): &(bool, i8)| {
            Alignment {
                transform: Transform::scale(doublings),
                digits: peaks[lane(negated, doublings)],
            }
            .worth()
        };
        let (negated, doublings) = lanes().max_by_key(worth).unwrap_or_default();
        self.peak(&peaks, negated, doublings)
    }

    /// The `count` alignments that are worth most, among those of two digits or more.
    pub fn ranked(&self, count: usize) -> Vec<Alignment> {
        let least = (self.peaks().into_iter().max().unwrap_or(0) / 2).max(2);
        let mut found = Vec::new();
        for (cell, counts) in self.cells.iter().enumerate() {
            if counts.iter().fold(0, |most, &digits| digits.max(most)) >= least {
                let good =
                    lanes().filter(|&(negated, scale)| counts[lane(negated, scale)] >= least);
                found.extend(good.map(|(negated, scale)| self.alignment(cell, negated, scale)));
            }
        }
        found.sort_by_key(|alignment| -alignment.worth());
        found.truncate(count);
        found
    }
}

/// The most digits that two polynomials share.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sharing {
    /// At the scales that they have, and with a factor of two, and with a larger one.
    pub digits: [u8; 3],
    /// How many shifts and signs give the first of those counts.
    pub repeats: u8,
    /// The shift and sign of the second shape that give the first of those counts.
    pub shift: Place,
    pub negated: bool,
}

impl Sharing {
    /// The additions that the other polynomial saves by using one of `digits` whole, each time
    /// that it holds it. Later uses may overlap, and count for less.
    pub fn cover(&self, digits: u32) -> f32 {
        let uses = 0.5 + 0.5 * f32::from(self.repeats);
        if u32::from(self.digits[0]) == digits { uses * (digits - 1) as f32 } else { 0.0 }
    }

    /// The additions that computing the common part once would save, were it plain digits.
    fn plain_additions(&self) -> f32 {
        let [same, near, far] = self.digits.map(f32::from);
        ((same - 1.0).max(near - 1.5).max(far - 2.0)).max(0.0)
    }
}

/// Direct-mapped: a new pair evicts the old one in its slot.
pub struct SharingCache(Vec<(u64, Sharing)>);

impl Default for SharingCache {
    fn default() -> Self {
        Self(vec![(u64::MAX, Sharing::default()); CACHED_PAIRS])
    }
}

impl SharingCache {
    pub fn clear(&mut self) {
        self.0.fill((u64::MAX, Sharing::default()));
    }
}

/// Two shapes and the doublings of the second relative to the first.
pub fn pair_key(a: ShapeId, b: ShapeId, doublings: i8) -> u64 {
    u64::from(a.0) << 36 | u64::from(b.0) << 8 | u64::from(doublings as u8)
}

impl Shapes {
    /// Fills the correlator for `a` and for `b` doubled `doublings` times.
    pub(super) fn correlate(&mut self, a: ShapeId, b: ShapeId, doublings: i8, mirrored: bool) {
        let scaled = |id: ShapeId, doublings: i8| {
            let shape = &self.shapes[id.0 as usize];
            let terms = &self.terms[shape.terms.start as usize..shape.terms.end as usize];
            Scaled { shape, terms, doublings: doublings.max(0) }
        };
        self.correlator.correlate(scaled(a, -doublings), scaled(b, doublings), mirrored);
    }

    /// What `a` and `b` share, and the additions that it may save. Shifts and signs are ignored.
    pub fn sharing(&mut self, a: Term, b: Term) -> (Sharing, f32) {
        let (first, second) = (&self[a.shape], &self[b.shape]);
        if first.digits < 2 || second.digits < 2 {
            return Default::default();
        }
        let density = first.density().min(second.density());
        let doublings = b.transform.doublings - a.transform.doublings;
        let sharing = if first.hash <= second.hash {
            self.ordered_sharing(a.shape, b.shape, doublings)
        } else {
            let reverse = self.ordered_sharing(b.shape, a.shape, -doublings);
            Sharing { shift: -reverse.shift, ..reverse }
        };
        (sharing, sharing.plain_additions() * density)
    }

    fn ordered_sharing(&mut self, a: ShapeId, b: ShapeId, doublings: i8) -> Sharing {
        let key = pair_key(a, b, doublings);
        let slot = mix(key) as usize % CACHED_PAIRS;
        if self.sharing.0[slot].0 != key {
            self.correlate(a, b, doublings, false);
            let peaks = self.correlator.peaks();
            let at = |scale: i8| peaks[lane(false, scale)].max(peaks[lane(true, scale)]);
            let digits = [at(0), at(1).max(at(-1)), at(2).max(at(-2)).max(at(3)).max(at(-3))];
            let negated = peaks[lane(true, 0)] > peaks[lane(false, 0)];
            let shift = self.correlator.peak(&peaks, negated, 0).transform.shift;
            let repeats = self.correlator.repeats(digits[0]);
            self.sharing.0[slot] = (key, Sharing { digits, repeats, shift, negated });
        }
        self.sharing.0[slot].1
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;
    use crate::polynomial::{Polynomial, map, weight_at};

    /// The plain version: tries each shift and sign.
    fn most_common_digits(a: &[Monomial], b: &[Monomial]) -> u32 {
        let transforms = Place::within(8).into_iter().map(Transform::shift);
        let common = |transform: Transform| {
            let b = transform.of(b);
            a.iter().map(|t| digits::count(digits::common(t.weight, weight_at(&b, t.place)))).sum()
        };
        transforms.flat_map(|shift| [shift, shift.opposite()]).map(common).max().unwrap()
    }

    #[test]
    fn the_histogram_finds_what_trying_every_shift_finds() {
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        let mut shapes = Shapes::new(1);
        let square: Polynomial = (0..9)
            .map(|cell| Monomial { place: Place::new(cell % 3, cell / 3), weight: 1 })
            .collect();
        for _ in 0..100 {
            let [a, b] = [(); 2].map(|()| map(&square, |_| random.random_range(-20..20)));
            let (first, second) = (shapes.intern(&a), shapes.intern(&b));
            let (sharing, _) = shapes.sharing(first, second);
            assert_eq!(u32::from(sharing.digits[0]), most_common_digits(&a, &b));
        }
    }
}
