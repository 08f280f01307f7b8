//! The meaning of each step, one pixel at a time. Tests compare [`Array`](crate::Array) with it.

use std::collections::BTreeMap;

use crate::noise::Stream;
use crate::step::{BLUR_SHARE, FLOOD_REACH, SQUARE_SCALE, blur_gate, connected};
use crate::{AnalogReg, BitReg, Direction, Drive, Edge, NoiseModel, Size, Step};

/// A register that is missing from a map holds zeros, but for FLAG, which holds ones.
#[derive(Clone, Debug)]
pub struct Reference {
    pub analog: BTreeMap<AnalogReg, Vec<f32>>,
    pub bits: BTreeMap<BitReg, Vec<bool>>,
    pub out_of_range: u64,
    size: Size,
    model: NoiseModel,
    seed: u64,
    writes: u64,
}

impl Reference {
    pub fn new(size: Size, model: NoiseModel, seed: u64) -> Self {
        Self {
            analog: BTreeMap::new(),
            bits: BTreeMap::new(),
            out_of_range: 0,
            size,
            model,
            seed,
            writes: 0,
        }
    }

    pub fn value(&self, register: AnalogReg, pixel: usize) -> f32 {
        let owner = self.size.neighbour(pixel, register.owner());
        self.analog.get(&register.storage()).zip(owner).map_or(0.0, |(values, owner)| values[owner])
    }

    pub fn bit(&self, register: BitReg, pixel: usize) -> bool {
        self.bits.get(&register).map_or(register == BitReg::FLAG, |bits| bits[pixel])
    }

    pub fn step(&mut self, step: &Step) {
        let old = self.clone();
        match step {
            Step::Bus(step) => {
                let writes = connected(&step.writes);
                for &to in &writes {
                    self.write(to, writes.len(), |bus| {
                        old.sum(&step.reads, bus) * old.share(to, &writes, bus)
                    });
                }
            }
            Step::Driven { to, drive } => self.write(*to, 1, |bus| old.drive(drive, bus)),
            Step::Where(reads) => self.store(BitReg::FLAG, |pixel| old.sum(reads, pixel) > 0.0),
            Step::Logic { writes, reads, negate } => {
                for &to in writes {
                    self.store(to, |pixel| {
                        reads.iter().any(|read| old.bit(*read, pixel)) != *negate
                    });
                }
            }
            Step::Take { to, from, edge } => {
                self.store(*to, |pixel| old.taken(*from, *edge, pixel))
            }
            Step::Flood { edge } => {
                for _ in 0..FLOOD_REACH {
                    let old = self.clone();
                    self.store(BitReg::MASKED, |pixel| {
                        old.bit(BitReg::MASKED, pixel) || old.taken(BitReg::MASKED, *edge, pixel)
                    });
                }
            }
            Step::Idle => {}
        }
    }

    fn sum(&self, reads: &[AnalogReg], pixel: usize) -> f32 {
        connected(reads)
            .iter()
            .map(|read| self.value(*read, pixel))
            .reduce(|a, b| a + b)
            .unwrap_or(0.0)
    }

    fn share(&self, to: AnalogReg, writes: &[AnalogReg], pixel: usize) -> f32 {
        let mismatch = |register| {
            Stream::of_mismatch(self.seed, register).draw(pixel as u32, self.model.split_mismatch)
        };
        let total: f32 = writes.iter().copied().map(mismatch).sum();
        1.0 + (mismatch(to) - total * (1.0 / writes.len() as f32))
    }

    fn drive(&self, drive: &Drive, pixel: usize) -> f32 {
        match drive {
            Drive::Picture => self.value(AnalogReg::Pix, pixel) * 2.0 - 128.0,
            Drive::Square(reads) => -self.sum(reads, pixel) * self.sum(reads, pixel) / SQUARE_SCALE,
            Drive::Mix(axes) => {
                let sides: Vec<_> =
                    axes.sides().iter().copied().map(AnalogReg::Neighbour).collect();
                self.sum(&sides, pixel) / sides.len() as f32
            }
            Drive::Blur(from, axes) => {
                let own = self.value(*from, pixel);
                axes.sides().iter().fold(own, |value, side| {
                    let is_open = |end: &usize| self.bit(blur_gate(*side), *end);
                    let other = self
                        .size
                        .neighbour(pixel, side.step())
                        .filter(|other| is_open(other) && is_open(&pixel));
                    value + other.map_or(0.0, |other| (self.value(*from, other) - own) * BLUR_SHARE)
                })
            }
        }
    }

    /// `signal` gives what is on the bus of a pixel.
    fn write(&mut self, to: AnalogReg, count: usize, signal: impl Fn(usize) -> f32) {
        let (model, (east, north)) = (self.model, to.owner());
        let (gain, offset) = model.transfer(count);
        let (fixed, random) =
            (Stream::of_fixed_pattern(self.seed, to), Stream::of_write(self.seed, 0, self.writes));
        self.writes += 1;
        for pixel in 0..self.size.pixels() {
            let writer = self.size.neighbour(pixel, (-east, -north));
            if !self.bit(BitReg::FLAG, pixel) || (writer.is_none() && model.edge == Edge::Keep) {
                continue;
            }
            let mut value = writer.map_or(0.0, &signal) * gain;
            if !model.is_ideal() {
                value = value
                    + offset
                    + fixed.draw(pixel as u32, model.fixed_pattern)
                    + random.draw(pixel as u32, model.random);
            }
            self.out_of_range += u64::from(value.abs() > model.range());
            let values =
                self.analog.entry(to.storage()).or_insert_with(|| vec![0.0; self.size.pixels()]);
            values[pixel] = model.saturation.map_or(value, |limit| value.clamp(-limit, limit));
        }
    }

    fn taken(&self, from: BitReg, edge: bool, pixel: usize) -> bool {
        Direction::ALL.into_iter().any(|side| {
            let offered =
                self.size.neighbour(pixel, side.step()).map_or(edge, |other| self.bit(from, other));
            offered && self.bit(BitReg::chooser(side), pixel)
        })
    }

    fn store(&mut self, to: BitReg, bit: impl Fn(usize) -> bool) {
        let is_open = |pixel| to != BitReg::MASKED || self.bit(BitReg::MASK, pixel);
        let bits = (0..self.size.pixels())
            .map(|pixel| if is_open(pixel) { bit(pixel) } else { self.bit(to, pixel) });
        self.bits.insert(to, bits.collect());
    }
}
