//! A turn, a scaling and a shift of the plane. Points are complex: x right and y down from the
//! array's centre.

use num_complex::Complex64;

/// Takes `p` to `factor * p + shift`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Similarity {
    pub factor: Complex64,
    pub shift: Complex64,
}

impl Similarity {
    pub const IDENTITY: Self = Self { factor: Complex64::ONE, shift: Complex64::ZERO };

    pub fn displacement(self, point: Complex64) -> Complex64 {
        (self.factor - 1.0) * point + self.shift
    }

    pub fn then(self, later: Self) -> Self {
        Self { factor: later.factor * self.factor, shift: later.factor * self.shift + later.shift }
    }

    pub fn inverse(self) -> Self {
        Self { factor: self.factor.inv(), shift: -self.shift / self.factor }
    }
}
