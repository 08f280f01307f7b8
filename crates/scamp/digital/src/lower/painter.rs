//! Draws masks and sets the choosers, and remembers what need not be drawn again.

use std::collections::HashMap;

use planish_scamp_machine::{BitReg, Direction};

use super::Thrift;
use crate::circuit::{Circuit, Gate, Wire, Wires};
use crate::masks::{Cells, Cover, Grid, Mask};

/// For each of [`Direction::ALL`], the pixels that take from that side.
pub type Field = [Mask; 4];

pub struct Painter<'a> {
    pub circuit: Circuit,
    pub grid: &'a Grid,
    pub thrift: Thrift,
    /// The wire in each chooser, and the pixels in which it is 1.
    choosers: [Option<(Wire, Cells)>; 4],
    kept: HashMap<Mask, Wire>,
}

impl<'a> Painter<'a> {
    pub fn new(grid: &'a Grid, thrift: Thrift) -> Self {
        Self {
            circuit: Circuit::default(),
            grid,
            thrift,
            choosers: [None; 4],
            kept: HashMap::new(),
        }
    }

    pub fn draw(&mut self, mask: Mask, pin: Option<BitReg>) -> Wire {
        match (self.kept.get(&mask), pin) {
            (Some(&kept), None) => return kept,
            (Some(&kept), Some(_)) => return self.circuit.push(Gate::Or, &[kept], &[], pin),
            (None, _) => {}
        }
        let cover = self.grid.cover(mask);
        let wire = self.draw_cover(&cover, pin);
        if cover.cost() >= self.thrift.keeps_masks_from {
            self.kept.insert(mask, wire);
        }
        wire
    }

    /// The last pattern before each OR goes to `SELECT`, which saves a register.
    fn draw_cover(&mut self, cover: &Cover, pin: Option<BitReg>) -> Wire {
        if let (&[cube], false) = (&cover.cubes[..], cover.negated) {
            return self.circuit.push(Gate::Draw(cube), &[], &[], pin);
        }
        let mut waiting = Wires::new();
        for (index, &cube) in cover.cubes.iter().enumerate() {
            if waiting.len() == self.thrift.fan_in {
                waiting = [self.circuit.or(&waiting)][..].into();
            }
            let is_last = waiting.len() + 1 == self.thrift.fan_in || index + 1 == cover.cubes.len();
            waiting.push(self.circuit.push(
                Gate::Draw(cube),
                &[],
                &[],
                is_last.then_some(BitReg::SELECT),
            ));
        }
        self.circuit.push(if cover.negated { Gate::Nor } else { Gate::Or }, &waiting, &[], pin)
    }

    /// Sets the choosers that do not yet meet `field`. The dearest goes first, while the others can
    /// still serve as scratch.
    pub fn steer(&mut self, field: &Field) {
        let is_met =
            |side: usize| self.choosers[side].is_some_and(|(_, ones)| field[side].is_met_by(ones));
        let mut stale: Vec<_> = (0..4)
            .filter(|&side| !is_met(side))
            .map(|side| (side, self.grid.cover(field[side])))
            .collect();
        stale.sort_by_key(|(_, cover)| std::cmp::Reverse(cover.cost()));
        let register = |side: usize| BitReg::chooser(Direction::ALL[side]);
        for (side, cover) in stale.iter().filter(|(_, cover)| !cover.cubes.is_empty()) {
            self.choosers[*side] =
                Some((self.draw(field[*side], Some(register(*side))), cover.ones));
        }
        for value in [false, true] {
            let uniform = || {
                stale.iter().filter(|(_, cover)| cover.cubes.is_empty() && cover.negated == value)
            };
            let registers: Vec<_> = uniform().map(|(side, _)| register(*side)).collect();
            for ((side, cover), wire) in uniform().zip(self.circuit.constants(value, &registers)) {
                self.choosers[*side] = Some((wire, cover.ones));
            }
        }
    }

    /// Makes every pixel take from `side`.
    pub fn face(&mut self, side: Direction) {
        let all = self.grid.all();
        self.steer(&Direction::ALL.map(|one| self.grid.exactly(if one == side { all } else { 0 })));
    }

    /// Lets the choosers serve as scratch until they are next set.
    pub fn release_choosers(&mut self) {
        self.choosers = [None; 4];
    }

    /// The wires in the choosers, which must be set.
    pub fn choosers(&self) -> Wires {
        self.choosers.iter().flatten().map(|(wire, _)| *wire).collect()
    }

    pub fn take(&mut self, wire: Wire) -> Wire {
        let choosers = self.choosers();
        self.circuit.push(Gate::Take, &[wire], &choosers, None)
    }
}
