//! The searches for each tile's best shift. All tiles search at once, each from its own place.

use std::collections::HashMap;

use num_complex::Complex64;

use super::fit::{Flow, Weight};
use super::peak::sub_pixel;
use super::sensor::{Sensor, centre};
use crate::device::{Axis, Offset, Rect};

/// Steps of one descent. The window loses this many pixels on each side.
pub(super) const MOST_STEPS: i32 = 10;
/// Pixels each way of the cross search. It then takes about as many sums as the thesis's.
pub(super) const CROSS_REACH: i32 = 4;

const CROSS: [Offset; 5] =
    [Offset::ZERO, Offset::new(1, 0), Offset::new(-1, 0), Offset::new(0, 1), Offset::new(0, -1)];
const DIAGONALS: [Offset; 4] =
    [Offset::new(1, 1), Offset::new(-1, 1), Offset::new(1, -1), Offset::new(-1, -1)];

struct Tile {
    /// The centres of what is seen of it, and of each of its parts.
    centre: Complex64,
    parts: Vec<Complex64>,
    shift: Offset,
    /// For each part.
    scores: HashMap<Offset, Vec<f64>>,
}

impl Tile {
    /// The first of the lowest.
    fn best(&self, shifts: impl Iterator<Item = Offset>) -> Offset {
        let total = |shift: &Offset| self.scores[shift].iter().sum::<f64>();
        shifts.min_by(|a, b| total(a).total_cmp(&total(b))).unwrap_or(self.shift)
    }

    fn whole_shift(&self) -> Complex64 {
        Complex64::new(self.shift.x.into(), self.shift.y.into())
    }
}

pub(super) struct Search<'a> {
    sensor: &'a mut Sensor,
    tiles: Vec<Tile>,
}

impl<'a> Search<'a> {
    pub fn new(sensor: &'a mut Sensor, starts: Vec<Offset>) -> Self {
        // Whatever shifts are tried, these pixels of the keyframe stay inside the frame.
        let seen = |start: &Offset| Rect::ARRAY.inset(MOST_STEPS).moved(*start * -1);
        let window = starts.iter().map(seen).fold(Rect::ARRAY.inset(1), Rect::intersection);
        sensor.frame(window);
        let tile = |(index, shift): (usize, Offset)| {
            sensor.align(index, shift);
            let seen = |rect: Rect| centre(rect.intersection(window));
            let parts = sensor.parts(index).into_iter().map(seen).collect();
            Tile { centre: seen(sensor.tiles()[index]), parts, shift, scores: HashMap::new() }
        };
        let tiles = starts.into_iter().enumerate().map(tile).collect();
        Self { sensor, tiles }
    }

    /// Has each tile know its scores at these places around its shift.
    fn score(&mut self, around: &[Offset]) {
        for &beyond in around {
            if self.tiles.iter().any(|tile| !tile.scores.contains_key(&(tile.shift + beyond))) {
                for (tile, score) in self.tiles.iter_mut().zip(self.sensor.scores(beyond)) {
                    tile.scores.entry(tile.shift + beyond).or_insert(score);
                }
            }
        }
    }

    fn go(&mut self, tile: usize, shift: Offset) {
        self.tiles[tile].shift = shift;
        self.sensor.align(tile, shift);
    }

    pub fn cross(mut self) -> Vec<Vec<Flow>> {
        let arm = |axis: Axis| (1..=CROSS_REACH).flat_map(move |far| [axis.by(far), axis.by(-far)]);
        self.score(&[Offset::ZERO]);
        for shift in Axis::BOTH.into_iter().flat_map(arm) {
            (0..self.tiles.len()).for_each(|tile| self.go(tile, shift));
            self.score(&[Offset::ZERO]);
        }
        for tile in &mut self.tiles {
            let [x, y] =
                Axis::BOTH.map(|axis| tile.best([Offset::ZERO].into_iter().chain(arm(axis))));
            tile.shift = x + y;
        }
        self.whole_pixels()
    }

    /// Moves each tile to its best neighbour until none is better.
    pub fn descend(mut self) -> Self {
        self.score(&CROSS);
        for _ in 0..MOST_STEPS {
            for index in 0..self.tiles.len() {
                let tile = &mut self.tiles[index];
                let best = tile.best(CROSS.into_iter().map(|step| tile.shift + step));
                if best != tile.shift {
                    // Old scores cover pixels that are one further on, which a small tile feels.
                    if self.sensor.is_tiled() {
                        tile.scores.clear();
                    }
                    self.go(index, best);
                }
            }
            self.score(&CROSS);
        }
        self
    }

    /// One flow for each tile, with no weight or score of its own.
    pub fn whole_pixels(self) -> Vec<Vec<Flow>> {
        let flow = |tile: &Tile| {
            vec![Flow {
                place: tile.centre,
                shift: tile.whole_shift(),
                weight: Weight::EVEN,
                score: 0.0,
            }]
        };
        self.tiles.iter().map(flow).collect()
    }

    /// After a descent, a flow for each part of each tile: a tile's texture may lie far from its
    /// centre. The diagonals take four more sums, and show slanting edges.
    pub fn refined(mut self, with_diagonals: bool) -> Vec<Vec<Flow>> {
        if with_diagonals {
            self.score(&DIAGONALS);
        }
        let flows = |tile: &Tile| {
            let flow = |(part, &place): (usize, &Complex64)| {
                let score = |x, y| Some(tile.scores.get(&(tile.shift + Offset::new(x, y)))?[part]);
                let ((beyond, weight), lowest) = (sub_pixel(score), tile.scores[&tile.shift][part]);
                Flow { place, shift: tile.whole_shift() + beyond, weight, score: lowest }
            };
            tile.parts.iter().enumerate().map(flow).collect()
        };
        self.tiles.iter().map(flows).collect()
    }
}
