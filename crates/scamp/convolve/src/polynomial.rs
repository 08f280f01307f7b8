//! The value in a register: a whole-weighted sum of input pixels.

use smallvec::SmallVec;

use crate::digits;
use crate::place::Place;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Monomial {
    pub place: Place,
    pub weight: i32,
}

/// Sorted by place, with no zero weight.
pub type Polynomial = SmallVec<[Monomial; 28]>;

/// A shift, a sign and a power of two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Transform {
    pub shift: Place,
    pub negated: bool,
    pub doublings: i8,
}

impl Transform {
    pub fn shift(shift: Place) -> Self {
        Self { shift, ..Self::default() }
    }

    pub fn scale(doublings: i8) -> Self {
        Self { doublings, ..Self::default() }
    }

    pub fn opposite(self) -> Self {
        Self { negated: !self.negated, ..self }
    }

    pub fn inverse(self) -> Self {
        Self { shift: -self.shift, negated: self.negated, doublings: -self.doublings }
    }

    pub fn then(self, other: Self) -> Self {
        Self {
            shift: self.shift + other.shift,
            negated: self.negated != other.negated,
            doublings: self.doublings + other.doublings,
        }
    }

    /// A halving must leave the weight whole.
    pub fn weigh(self, weight: i32) -> i32 {
        let signed = if self.negated { -weight } else { weight };
        if self.doublings < 0 { signed >> -self.doublings } else { signed << self.doublings }
    }

    pub fn apply(self, term: Monomial) -> Monomial {
        Monomial { place: term.place + self.shift, weight: self.weigh(term.weight) }
    }

    pub fn of(self, terms: &[Monomial]) -> Polynomial {
        terms.iter().map(|&term| self.apply(term)).collect()
    }
}

/// `a + transform(b)`.
pub fn sum(a: &[Monomial], transform: Transform, b: &[Monomial]) -> Polynomial {
    let mut total = Polynomial::new();
    let mut left = a.iter().copied().peekable();
    for mut term in b.iter().map(|&term| transform.apply(term)) {
        while let Some(earlier) = left.next_if(|other| other.place < term.place) {
            total.push(earlier);
        }
        term.weight += left.next_if(|other| other.place == term.place).map_or(0, |t| t.weight);
        if term.weight != 0 {
            total.push(term);
        }
    }
    total.extend(left);
    total
}

pub fn difference(a: &[Monomial], b: &[Monomial]) -> Polynomial {
    sum(a, Transform::default().opposite(), b)
}

pub fn digit_count(terms: &[Monomial]) -> u32 {
    terms.iter().map(|term| digits::count(term.weight)).sum()
}

/// The polynomial whose weights are those that `part` makes of the given ones.
pub fn map(terms: &[Monomial], mut part: impl FnMut(Monomial) -> i32) -> Polynomial {
    let parts = terms.iter().map(|&term| Monomial { weight: part(term), ..term });
    parts.filter(|term| term.weight != 0).collect()
}

pub fn weight_at(terms: &[Monomial], place: Place) -> i32 {
    terms.binary_search_by_key(&place, |term| term.place).map_or(0, |index| terms[index].weight)
}
