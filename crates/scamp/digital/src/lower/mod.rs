//! From steps on whole numbers to gates.

mod banks;
mod painter;
mod ripple;
mod word;

use std::collections::BTreeMap;

use planish_convolve::Prices;
use planish_filter::Layout;
use planish_scamp_machine::BitReg;

use self::painter::Painter;
use crate::circuit::{Circuit, FAN_IN};
use crate::masks::Grid;
use crate::plan::Plan;

/// A longer circuit is no use, and slow to allocate.
const MOST_GATES: usize = 200_000;

type Homes = BTreeMap<String, Vec<BitReg>>;

/// How freely a circuit spends registers to save instructions.
#[derive(Clone, Copy, Debug)]
pub struct Thrift {
    /// The most patterns that wait to be merged at once.
    fan_in: usize,
    /// Whether the choosers keep their bits through a ripple adder, and are no scratch for it.
    keeps_choosers: bool,
    /// A mask that takes at least this many instructions to draw waits in a register for its next use.
    keeps_masks_from: usize,
}

impl Thrift {
    const NONE_KEPT: usize = usize::MAX;
    const ROOMY: Self =
        Self { fan_in: FAN_IN, keeps_choosers: true, keeps_masks_from: Self::NONE_KEPT };
    const TIGHT: Self = Self { fan_in: 2, keeps_choosers: false, ..Self::ROOMY };
    /// For judging candidates: the first that fits.
    pub const QUICK: [Self; 2] = [Self::ROOMY, Self::TIGHT];

    pub fn all(layout: &Layout) -> impl Iterator<Item = Self> {
        let thresholds: &[usize] = match layout {
            Layout::Digital { .. } => &[],
            Layout::Superpixel { .. } => &[2, 3, 4, 6, 10, 14, Self::NONE_KEPT],
        };
        let keeping = |&keeps_masks_from| {
            (2..=FAN_IN).map(move |fan_in| Self { fan_in, keeps_masks_from, ..Self::ROOMY })
        };
        Self::QUICK.into_iter().chain(thresholds.iter().flat_map(keeping))
    }
}

pub fn circuit(
    plan: &Plan,
    layout: &Layout,
    homes: &Homes,
    grid: &Grid,
    thrift: Thrift,
) -> Option<Circuit> {
    let mut painter = Painter::new(grid, thrift);
    match layout {
        Layout::Digital { bits, .. } if plan.steps.len() * bits > MOST_GATES => return None,
        Layout::Digital { .. } => ripple::lower(plan, homes, &mut painter),
        Layout::Superpixel { block, .. } => banks::lower(plan, block, homes, &mut painter),
    }
    painter.circuit.prune();
    (painter.circuit.nodes.len() <= MOST_GATES).then_some(painter.circuit)
}

/// Instructions for each operation, with the usual cost of setting the choosers.
pub fn prices(layout: &Layout) -> Prices {
    let (bits, (width, height)) = (layout.bits() as f32, layout.pitch());
    let [moving, sum, negation, halving, doubling] = match layout {
        Layout::Digital { .. } => [bits + 2.0, 7.0 * bits - 3.0, 4.0 * bits, 0.0, 0.0],
        Layout::Superpixel { .. } => {
            let steering = 2.0 + bits / 3.0;
            [
                (width + height) as f32 / 2.0 + 2.0,
                12.0 + steering,
                12.0 + steering,
                5.0 + 2.0 * steering,
                1.0 + steering,
            ]
        }
    };
    let usual = (moving + sum) / 2.0;
    let [moving, sum, negation, halving, doubling] =
        [moving, sum, negation, halving, doubling].map(|price| price / usual);
    Prices { moving, sum, negation, halving, doubling }
}
