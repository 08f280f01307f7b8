//! What a linear listing reads, how large its values get, and how noisy. Nothing is simulated.

use std::collections::{BTreeMap, BTreeSet};

use crate::symbolic::{Fault, Machine, Sum, Symbol};
use crate::{AnalogReg, BusStep, Instruction, Listing, NoiseModel};

/// The input level at which split mismatch, which grows with the signal, is reckoned.
const TYPICAL_LEVEL: f64 = 64.0;

/// The registers that are read before they are written. `NEWS` is never an input.
pub fn inputs_of(listing: &Listing) -> Vec<AnalogReg> {
    let (mut inputs, mut written) = (BTreeSet::new(), BTreeSet::new());
    for step in listing.instructions.iter().flat_map(Instruction::bus_steps) {
        inputs.extend(
            step.reads
                .into_iter()
                .filter(|read| read.storage() != AnalogReg::News && !written.contains(read)),
        );
        written.extend(step.writes);
    }
    inputs.into_iter().collect()
}

/// The largest size of `sum`, as a multiple of the largest input.
pub fn magnitude(sum: &Sum) -> f64 {
    let weights = sum.iter().filter(|(symbol, _)| matches!(symbol, Symbol::Input { .. }));
    weights
        .map(|(_, weight)| *weight.numer() as f64 / *weight.denom() as f64)
        .fold(0.0, |total, weight| total + weight.abs())
}

/// The largest [`magnitude`] that any step writes, and the first instruction that reaches it.
pub fn largest_magnitude(listing: &Listing) -> Result<(f64, usize), Fault> {
    let mut machine = Machine::new(inputs_of(listing)).with_ideal_splits();
    let mut largest = (0.0, 0);
    for (index, instruction) in listing.instructions.iter().enumerate() {
        for step in instruction.bus_steps() {
            machine.step(&step)?;
            let written = step.writes.first().and_then(|write| machine.value(write.storage()));
            let size = written.map_or(0.0, |value| magnitude(&value.sum));
            if size > largest.0 {
                largest = (size, index);
            }
        }
    }
    Ok(largest)
}

/// For each written register, the longest chain of instructions that leads to its last value.
pub fn depths(listing: &Listing) -> BTreeMap<AnalogReg, usize> {
    let mut depths = BTreeMap::new();
    for instruction in &listing.instructions {
        let mut fresh = BTreeSet::new();
        for step in instruction.bus_steps() {
            let through = |read: AnalogReg| {
                depths.get(&read).copied().unwrap_or(0) + usize::from(!fresh.contains(&read))
            };
            let depth = step.reads.iter().map(|read| through(read.storage())).max().unwrap_or(1);
            for write in step.writes {
                depths.insert(write.storage(), depth);
                fresh.insert(write.storage());
            }
        }
    }
    depths
}

/// An independent random quantity of each pixel.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cause {
    Write(usize),
    FixedPattern(AnalogReg),
    Mismatch(AnalogReg),
}

/// A value on a flat picture, and the weight in it of each cause at each place.
#[derive(Clone, Default)]
struct Noisy {
    level: f64,
    /// In order of cause and place, which a move keeps, so that a sum is one merge.
    weights: Vec<((Cause, i32, i32), f64)>,
}

impl Noisy {
    fn add(&mut self, other: &Self, gain: f64, (east, north): (i32, i32)) {
        self.level += gain * other.level;
        let mut own = std::mem::take(&mut self.weights).into_iter().peekable();
        self.weights.reserve(own.len() + other.weights.len());
        for &((cause, x, y), weight) in &other.weights {
            let key = (cause, x + east, y + north);
            self.weights.extend(std::iter::from_fn(|| own.next_if(|(held, _)| *held < key)));
            let so_far = own.next_if(|(held, _)| *held == key).map_or(0.0, |(_, weight)| weight);
            self.weights.push((key, so_far + gain * weight));
        }
        self.weights.extend(own);
    }

    fn disturb(&mut self, cause: Cause, (x, y): (i32, i32), weight: f64) {
        match self.weights.binary_search_by_key(&(cause, x, y), |(key, _)| *key) {
            Ok(index) => self.weights[index].1 += weight,
            Err(index) => self.weights.insert(index, ((cause, x, y), weight)),
        }
    }
}

/// The RMS by which each written register differs from chip to chip and frame to frame, away
/// from the border and while nothing saturates. Errors that all pixels share are not in it.
pub fn predicted_noise(listing: &Listing, model: &NoiseModel) -> BTreeMap<AnalogReg, f64> {
    let input = |register| (register, Noisy { level: TYPICAL_LEVEL, ..Noisy::default() });
    let mut values: BTreeMap<_, _> = inputs_of(listing).into_iter().map(input).collect();
    let mut writes = 0;
    for BusStep { writes: targets, reads } in
        listing.instructions.iter().flat_map(Instruction::bus_steps)
    {
        let (gain, offset) = model.transfer(targets.len());
        let mut share = Noisy::default();
        for (read, value) in
            reads.iter().filter_map(|read| Some((read, values.get(&read.storage())?)))
        {
            share.add(value, gain.into(), read.owner());
        }
        let mismatch = share.level * f64::from(model.split_mismatch);
        for to in &targets {
            let (mut value, bus) = (
                Noisy { level: offset.into(), ..Noisy::default() },
                (-to.owner().0, -to.owner().1),
            );
            value.add(&share, 1.0, bus);
            value.disturb(Cause::Write(writes), (0, 0), model.random.into());
            value.disturb(Cause::FixedPattern(to.storage()), (0, 0), model.fixed_pattern.into());
            for other in targets.iter().filter(|_| targets.len() > 1) {
                let own = f64::from(u8::from(other == to)) - 1.0 / targets.len() as f64;
                value.disturb(Cause::Mismatch(other.storage()), bus, own * mismatch);
            }
            values.insert(to.storage(), value);
            writes += 1;
        }
    }
    let rms = |value: Noisy| {
        value.weights.iter().fold(0.0, |sum, (_, weight)| sum + weight * weight).sqrt()
    };
    values.into_iter().map(|(register, value)| (register, rms(value))).collect()
}
