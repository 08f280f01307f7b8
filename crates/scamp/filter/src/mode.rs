//! Where a filter's values live: in analogue registers, or as whole numbers in one-bit ones.

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Mode {
    #[default]
    Analogue,
    Whole(Box<WholeMode>),
}

impl Mode {
    pub fn whole(&self) -> Option<&WholeMode> {
        if let Self::Whole(whole) = self { Some(whole) } else { None }
    }
}

/// What the digital and the superpixel modes have in common.
#[derive(Clone, Debug, PartialEq)]
pub struct WholeMode {
    pub layout: Layout,
    /// One-bit registers that hold no value. `None` leaves the choice to the compiler.
    pub scratch: Option<Vec<String>>,
    /// The file's own names for the chip's special registers, as (the chip's, the file's).
    pub aliases: Vec<(&'static str, String)>,
    /// Whether to refresh a register after each shift into it.
    pub refreshes: bool,
    /// The `pairGen` section, in strict JSON.
    pub(crate) stated: serde_json::Value,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Layout {
    /// An unsigned number in `bits` registers of one pixel. `mapping` names them for each value,
    /// least significant first; `None` leaves the choice to the compiler.
    Digital { bits: usize, mapping: Option<Vec<(String, Vec<String>)>> },
    /// A two's complement number in one register, with a bit in each pixel of a bank.
    Superpixel { block: Block, stages: Stages },
}

impl Layout {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Digital { .. } => "digital",
            Self::Superpixel { .. } => "superpixel",
        }
    }

    pub fn bits(&self) -> usize {
        match self {
            Self::Digital { bits, .. } => *bits,
            Self::Superpixel { block, .. } => block.banks[0].len(),
        }
    }

    pub fn is_signed(&self) -> bool {
        matches!(self, Self::Superpixel { .. })
    }

    /// The width and the height in pixels of what holds one value.
    pub fn pitch(&self) -> (usize, usize) {
        match self {
            Self::Digital { .. } => (1, 1),
            Self::Superpixel { block, .. } => (block.width, block.height),
        }
    }
}

/// A pixel of a block, from its north-west corner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cell {
    pub row: usize,
    pub column: usize,
}

/// Its sides are powers of two. The banks are one shape, and no two share a cell.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    pub width: usize,
    pub height: usize,
    /// The cell of each bit, least significant first. Successive cells are neighbours.
    pub banks: Vec<Vec<Cell>>,
}

/// The bank and the register of a name such as `0:A`. A name with no bank is in bank 0.
pub fn bank_and_register(name: &str) -> (usize, &str) {
    let split = name.split_once(':');
    split
        .and_then(|(bank, name)| Some((bank.trim().parse().ok()?, name.trim())))
        .unwrap_or((0, name))
}

/// What stands around the kernels, in the order adc, kernels, biases, ReLU, dac.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stages {
    pub adc: Vec<Converter>,
    pub biases: Vec<Bias>,
    pub rectified: Vec<String>,
    pub dac: Vec<Converter>,
}

/// Maps -128..127 to an unsigned number of `bits` bits, which stands `shift` bits up in a value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Converter {
    pub analog: String,
    pub value: String,
    pub bits: usize,
    pub shift: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bias {
    pub from: String,
    pub to: String,
    pub amount: i64,
}
