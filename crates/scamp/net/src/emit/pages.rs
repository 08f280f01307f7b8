//! The weights, which wait in one-bit registers.
//!
//! A mask says which tiles add a tap. Each mask has one pixel in every tile, and a flood spreads
//! that pixel over its tile. A page is a register full of masks, stored negated.

use planish_scamp_machine::{BitReg, Direction, Point};
use planish_scamp_sdk::array;
use planish_scamp_sdk::write::{Code, table};

use super::moves::{Lines, Routines};
use crate::layout::Tile;

/// Pixels that one step of a flood is trusted to travel. The SDK crosses the array in five.
const FLOOD_REACH: usize = 56;
/// `R5` is scratch, and `R6` to `R11` hold pages.
const SCRATCH_NUMBER: usize = 5;
const PAGE_REGISTERS: usize = 6;

/// Where a layer's input lies in each tile.
#[derive(Clone, Copy)]
pub struct Extent {
    pub origin: [usize; 2],
    pub sides: [usize; 2],
    pub pitch: [usize; 2],
}

/// The pixels that are set in each page.
#[derive(Default)]
pub struct Pages {
    pages: Vec<Vec<Point>>,
    /// The masks in the last page, and the last mask that was flooded.
    filled: usize,
    flooded: Vec<Tile>,
    /// Whether there are more pages than registers, so that the last register is shared.
    pub is_crowded: bool,
}

fn bit(number: usize) -> BitReg {
    BitReg::numbered(number).expect("the chip has this register")
}

fn register(page: usize) -> BitReg {
    bit(SCRATCH_NUMBER + 1 + page.min(PAGE_REGISTERS - 1))
}

impl Pages {
    pub fn overflow(&self) -> bool {
        self.pages.len() > PAGE_REGISTERS
    }

    fn is_resident(&self, page: usize) -> bool {
        !self.is_crowded || page < PAGE_REGISTERS - 1
    }

    /// How many pages are drawn anew in each frame.
    pub fn redrawn(&self) -> usize {
        (0..self.pages.len()).filter(|page| !self.is_resident(*page)).count()
    }

    /// Confines floods to the input's pixels, so that padding is never added.
    pub fn begin_layer(
        &mut self,
        routines: &mut Routines,
        Extent { origin, sides, pitch }: Extent,
    ) {
        (self.filled, self.flooded) = (usize::MAX, Vec::new());
        let outside = bit(SCRATCH_NUMBER);
        array!(routines.code, Clr, outside);
        for axis in 0..2 {
            let gap: Vec<usize> =
                (0..origin[axis]).chain(origin[axis] + sides[axis]..pitch[axis]).collect();
            for lines in Lines::covering(&gap, pitch[axis]) {
                routines.select(lines.across(axis));
                array!(routines.code, OrInPlace, outside, BitReg::SELECT);
            }
        }
        let [north, east, south, west] = Direction::ALL.map(BitReg::chooser);
        array!(routines.code, Set4, north, east, south, west);
        array!(routines.code, Set, BitReg::MASK);
        array!(routines.code, Clr, BitReg::MASKED);
        array!(routines.code, Not, BitReg::MASK, outside);
    }

    /// Sets FLAG on the input's pixels in `tiles`.
    pub fn mask(&mut self, routines: &mut Routines, extent: Extent, tiles: Vec<Tile>) {
        if tiles != self.flooded {
            self.flood(routines, extent, &tiles);
            self.flooded = tiles;
        }
        array!(routines.code, WhereBit, BitReg::MASKED);
    }

    fn flood(
        &mut self,
        routines: &mut Routines,
        Extent { origin, sides, pitch }: Extent,
        tiles: &[Tile],
    ) {
        if self.filled >= sides[0] * sides[1] {
            self.filled = 0;
            if !self.is_resident(self.pages.len()) {
                routines.code.call(&format!("draw_page_{}", self.pages.len()), &[]);
            }
            self.pages.push(Vec::new());
        }
        let place = [origin[0] + self.filled / sides[1], origin[1] + self.filled % sides[1]];
        let (page, unselected) = (self.pages.len() - 1, bit(SCRATCH_NUMBER));
        let pixel =
            |tile: &Tile| routines.point([0, 1].map(|axis| tile.corner()[axis] + place[axis]));
        self.pages[page].extend(tiles.iter().map(pixel));
        self.filled += 1;
        routines.select([0, 1].map(|axis| Lines::each(place[axis], pitch[axis])));
        array!(routines.code, Not, unselected, BitReg::SELECT);
        array!(routines.code, Nor, BitReg::MASKED, unselected, register(page));
        for _ in 0..(sides[0] + sides[1] - 2).div_ceil(FLOOD_REACH) {
            array!(routines.code, Prop0);
        }
    }

    pub fn count(&self) -> usize {
        self.pages.len()
    }

    fn drawing(&self, page: usize) -> Code {
        let (mut code, mut point) = (Code::default(), Code::default());
        let [row, column] = ["", " + 1"].map(|next| format!("page_{page}[2 * i{next}]"));
        point.draw("scamp5_draw_point", &[&row, &column]);
        array!(code, Clr, register(page));
        code.call("scamp5_draw_begin", &[&register(page).name()]);
        code.repeat("i", self.pages[page].len(), point);
        code.call("scamp5_draw_end", &[]);
        array!(code, NotInPlace, register(page));
        code
    }

    /// The cycles that these pages take in each frame, beyond those of the layer's own code.
    pub fn redrawing_cycles(&self, pages: std::ops::Range<usize>) -> usize {
        pages.filter(|page| !self.is_resident(*page)).map(|page| self.drawing(page).cycles()).sum()
    }

    /// Adds the pages' tables and functions, draws those that stay, and refreshes them each frame.
    pub fn write(&self, globals: &mut Code, setup: &mut Code, frame: &mut Code) {
        for (page, points) in self.pages.iter().enumerate() {
            globals.blank_line();
            globals.comment("Rows and columns of the weights' digits.");
            let numbers = points.iter().flat_map(|point| [point.row, point.column]);
            globals.host(table("uint8_t", &format!("page_{page}"), numbers));
            globals.scope(format!("static void draw_page_{page}()"), self.drawing(page));
            if self.is_resident(page) {
                setup.call(&format!("draw_page_{page}"), &[]);
                array!(frame, Refresh, register(page));
            }
        }
    }
}
