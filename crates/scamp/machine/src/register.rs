//! Registers, and the directions between pixels.

/// The side on which a neighbour lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Direction {
    North,
    East,
    South,
    West,
}

impl Direction {
    pub const ALL: [Self; 4] = [Self::North, Self::East, Self::South, Self::West];

    /// Pixels to the east and to the north.
    pub fn step(self) -> (i32, i32) {
        [(0, 1), (1, 0), (0, -1), (-1, 0)][self as usize]
    }

    pub fn opposite(self) -> Self {
        Self::ALL[(self as usize + 2) % 4]
    }

    pub fn name(self) -> &'static str {
        ["north", "east", "south", "west"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum AnalogReg {
    /// An index into [`Listing::registers`](crate::Listing::registers).
    General(u8),
    News,
    /// The `NEWS` of that neighbour.
    Neighbour(Direction),
}

impl AnalogReg {
    /// The register that holds the value: `NEWS` for a neighbour's, and otherwise itself.
    pub fn storage(self) -> Self {
        if matches!(self, Self::Neighbour(_)) { Self::News } else { self }
    }

    /// Pixels east and north to the pixel that owns it.
    pub fn owner(self) -> (i32, i32) {
        if let Self::Neighbour(side) = self { side.step() } else { (0, 0) }
    }

    /// Its name, given those of the general registers.
    pub fn name(self, general: &[String]) -> &str {
        match self {
            Self::General(index) => &general[usize::from(index)],
            Self::News => "NEWS",
            Self::Neighbour(side) => ["XN", "XE", "XS", "XW"][side as usize],
        }
    }
}
