//! Where each channel lies on the array.
//!
//! The array is cut into tiles whose sides are powers of two, so a tile is named by the high bits
//! of its corner's address. A layer's inputs differ in some of those bits. A convolution copies
//! them along the bits that are free, so that every pair of an input and an output has a tile and
//! all pairs work at once. It then sums along the inputs' bits. Pooling makes maps smaller, which
//! frees more bits.

use std::collections::HashMap;

use planish_base::Diagnostic;
use planish_scamp_machine::Size;

use crate::network::{Convolution, Layer, Network, Operation, Shape, Window};

const SIDE: usize = Size::CHIP.width;
const BITS_AN_AXIS: u32 = SIDE.ilog2();

/// The address of a tile's north-west corner, or a set of its bits: the row's above the column's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tile(pub u16);

/// One bit of an address: `distance` pixels along `axis`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hop {
    pub axis: usize,
    pub distance: usize,
}

/// How one convolution uses the tiles.
#[derive(Clone, Debug)]
pub struct Placement {
    /// The bits along which inputs are copied, and those along which products are summed.
    pub spread: Vec<Hop>,
    pub summed: Vec<Hop>,
    pub inputs: Vec<Tile>,
    /// Outputs that differ in the summed bits would share tiles, so they take turns.
    pub outputs: Vec<Tile>,
}

/// The tiles of one layer on the array.
#[derive(Clone, Debug)]
pub struct Floor {
    /// The sides of a tile.
    pub pitch: [usize; 2],
    pub placement: Option<Placement>,
}

#[derive(Clone, Debug)]
pub struct Layout {
    /// The tiles of the image's channels, and their sides.
    pub inputs: Vec<Tile>,
    pub pitch: [usize; 2],
    pub floors: Vec<Floor>,
    /// The part of the array that is used, at its north-east corner.
    pub region: Size,
}

impl Tile {
    pub fn corner(self) -> [usize; 2] {
        self.0.to_be_bytes().map(usize::from)
    }

    pub fn has(self, hop: Hop) -> bool {
        self.0 & hop.bit() != 0
    }

    /// Only its bits among `hops`.
    pub fn along(self, hops: &[Hop]) -> Self {
        Self(self.0 & Self::numbered(usize::MAX, hops).0)
    }

    /// The tile that has the first hop if `number` has its lowest bit, and so on.
    fn numbered(number: usize, hops: &[Hop]) -> Self {
        let taken = hops.iter().enumerate().filter(|(index, _)| number >> index & 1 == 1);
        Self(taken.map(|(_, hop)| hop.bit()).sum())
    }
}

impl Hop {
    pub fn bit(self) -> u16 {
        (self.distance << if self.axis == 0 { BITS_AN_AXIS } else { 0 }) as u16
    }

    /// Those between tiles of this pitch, the shortest first.
    fn all(pitch: [usize; 2]) -> impl Iterator<Item = Self> {
        let hops =
            (0..BITS_AN_AXIS).flat_map(|bit| [1, 0].map(|axis| Self { axis, distance: 1 << bit }));
        hops.filter(move |hop| hop.distance >= pitch[hop.axis])
    }
}

fn bits_for(count: usize) -> usize {
    count.next_power_of_two().ilog2() as usize
}

impl Placement {
    fn new(layer: &Convolution, inputs: &[Tile], pitch: [usize; 2]) -> Option<Self> {
        let group = |output| &inputs[layer.inputs_of(output)];
        let differences =
            |tiles: &[Tile]| tiles.iter().fold(0, |bits, tile| bits | tile.0 ^ tiles[0].0);
        let summed_bits =
            Tile((0..layer.bias.len()).fold(0, |bits, o| bits | differences(group(o))));
        let taken = Tile(inputs.iter().fold(0, |bits, tile| bits | tile.0));
        // Outputs whose inputs have the same other bits stay with them, and are numbered there.
        let mut counts: HashMap<u16, usize> = HashMap::new();
        let number = |output| {
            let home = group(output)[0].0 & !summed_bits.0;
            (home, *counts.entry(home).and_modify(|count| *count += 1).or_insert(0))
        };
        let numbered: Vec<(u16, usize)> = (0..layer.bias.len()).map(number).collect();
        let needed = bits_for(counts.into_values().max()? + 1);
        let spread: Vec<Hop> =
            Hop::all(pitch).filter(|hop| !taken.has(*hop)).take(needed).collect();
        let summed: Vec<Hop> = Hop::all(pitch).filter(|hop| summed_bits.has(*hop)).collect();
        let hops = [&spread[..], &summed].concat();
        let outputs =
            numbered.iter().map(|(home, number)| Tile(home | Tile::numbered(*number, &hops).0));
        (needed <= hops.len()).then(|| Self {
            spread,
            summed,
            inputs: inputs.to_vec(),
            outputs: outputs.collect(),
        })
    }

    /// The tile in which `input` is weighed for `output`.
    pub fn tile(&self, input: usize, output: usize) -> Tile {
        Tile(self.inputs[input].0 | self.outputs[output].along(&self.spread).0)
    }

    /// The output's tile without its summed bits, which outputs that take turns share.
    pub fn home(&self, output: usize) -> Tile {
        Tile(self.outputs[output].0 ^ self.outputs[output].along(&self.summed).0)
    }

    /// The summed bits of each turn's outputs.
    pub fn turns(&self) -> Vec<Tile> {
        let mut turns: Vec<Tile> =
            self.outputs.iter().map(|tile| tile.along(&self.summed)).collect();
        turns.sort_unstable();
        turns.dedup();
        turns
    }
}

/// The sides of a tile that holds the layer's input, its padding, and a gap that stops a flood.
fn least_pitch(input: Shape, layer: &Layer) -> [usize; 2] {
    let padded = |window: Window, side: usize| window.span().max(window.padding + side);
    [0, 1].map(|axis| match (&layer.operation, input.sides[axis]) {
        (Operation::Convolution(layer), side) => padded(layer.windows[axis], side).max(side + 1),
        (Operation::MaxPool(windows), side) => padded(windows[axis], side),
        (_, side) => side,
    })
}

fn too_large(what: &str, shape: Shape, [rows, columns]: [usize; 2]) -> Diagnostic {
    let tiles = (SIDE / rows) * (SIDE / columns);
    Diagnostic::error(format!(
        "{what} of {shape} does not fit the array, which has room for {tiles} tiles of {rows}x{columns}"
    ))
    .remedy("use fewer channels or smaller maps: with its padding, a map is rounded up to a power of two")
}

impl Layout {
    /// For the first `count` layers.
    pub fn new(network: &Network, count: usize) -> Result<Self, Diagnostic> {
        // Tiles never grow, so each pitch must suit the later layers too.
        let least = network.stages().take(count).map(|(input, layer)| least_pitch(input, layer));
        let mut pitches: Vec<_> = std::iter::once(network.input.sides).chain(least).collect();
        for at in (0..pitches.len()).rev() {
            let later = pitches.get(at + 1).copied().unwrap_or_default();
            pitches[at] = [0, 1].map(|axis| pitches[at][axis].max(later[axis]).next_power_of_two());
        }
        let (pitch, hops) = (pitches[0], Hop::all(pitches[0]).collect::<Vec<_>>());
        if pitch.iter().any(|side| *side > SIDE) || bits_for(network.input.channels) > hops.len() {
            return Err(too_large("the input", network.input, pitch));
        }
        let inputs: Vec<_> =
            (0..network.input.channels).map(|at| Tile::numbered(at, &hops)).collect();
        let (mut tiles, mut used, mut floors) = (inputs.clone(), inputs.clone(), Vec::new());
        for (layer, &pitch) in network.layers.iter().zip(&pitches[1..]) {
            let mut placement = None;
            if let Operation::Convolution(convolution) = &layer.operation {
                let what = format!("the output of `{}`", layer.name);
                let found = Placement::new(convolution, &tiles, pitch);
                tiles = placement
                    .insert(found.ok_or_else(|| too_large(&what, layer.output, pitch))?)
                    .outputs
                    .clone();
                used.extend(&tiles);
            }
            floors.push(Floor { pitch, placement });
        }
        let far = Tile(used.iter().fold(0, |bits, tile| bits | tile.0)).corner();
        let [height, width] =
            [0, 1].map(|axis| (far[axis] + 1).next_power_of_two().max(pitch[axis]));
        Ok(Self { inputs, pitch, floors, region: Size { width, height } })
    }
}
