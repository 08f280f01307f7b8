//! Superpixel mode: decides which register and bank each value is in.
//!
//! A value has a register to itself while there are enough, since writing one bank among others
//! costs a masked copy. After that, values share.

use std::collections::BTreeMap;

use planish_filter::{Block, bank_and_register};

use super::{Homes, Painter};
use crate::circuit::Wire;
use crate::masks::Mask;
use crate::plan::{Plan, Step, Value};

/// What one register holds: a value for some of its banks.
struct Plane {
    wire: Wire,
    values: BTreeMap<usize, Value>,
}

struct Lowering<'a, 'g> {
    plan: &'a Plan,
    block: &'a Block,
    homes: &'a Homes,
    painter: &'a mut Painter<'g>,
    planes: Vec<Plane>,
}

pub fn lower(plan: &Plan, block: &Block, homes: &Homes, painter: &mut Painter) {
    let mut lowering = Lowering { plan, block, homes, painter, planes: Vec::new() };
    lowering.load();
    let lives_until = plan.lives_until();
    for value in 0..plan.steps.len() {
        let Some((wire, bank)) = lowering.compute(value) else { continue };
        for plane in &mut lowering.planes {
            plane.values.retain(|_, held| lives_until[*held] > value + 1);
        }
        lowering.planes.retain(|plane| !plane.values.is_empty());
        lowering.store(value, wire, bank);
    }
    for (dac, value) in &plan.displays {
        let bank = lowering.bank_of(*value).unwrap_or(0);
        let wire = lowering.fetch(*value, bank);
        lowering.painter.display(&block.banks[bank], dac, wire);
    }
    homes.keys().for_each(|register| lowering.deliver(register));
}

impl Lowering<'_, '_> {
    fn load(&mut self) {
        let mut planes = BTreeMap::new();
        for (value, step) in self.plan.steps.iter().enumerate() {
            let Step::Load(name) = step else { continue };
            let (bank, register) = bank_and_register(name);
            let arrival = || Plane {
                wire: self.painter.circuit.arrival(self.homes[register][0]),
                values: BTreeMap::new(),
            };
            planes.entry(register).or_insert_with(arrival).values.insert(bank, value);
        }
        self.planes = planes.into_values().collect();
    }

    /// The plane and the bank of `value`. A constant is in none: it is drawn where it is needed.
    fn find(&self, value: Value) -> Option<(&Plane, usize)> {
        let bank_in =
            |plane: &Plane| Some(*plane.values.iter().find(|(_, held)| **held == value)?.0);
        self.planes.iter().find_map(|plane| Some((plane, bank_in(plane)?)))
    }

    fn bank_of(&self, value: Value) -> Option<usize> {
        self.find(value).map(|(_, bank)| bank)
    }

    /// The bank and the register in which `value` must end, if it is a result.
    fn destination(&self, value: Value) -> Option<(usize, &str)> {
        let result = self.plan.results.iter().find(|(_, result)| **result == value);
        result.map(|(name, _)| bank_and_register(name))
    }

    /// Pixels east and south from bank `to` to bank `from`.
    fn offset(&self, from: usize, to: usize) -> (isize, isize) {
        let [from, to] = [from, to].map(|bank| self.block.banks[bank][0]);
        (from.column as isize - to.column as isize, from.row as isize - to.row as isize)
    }

    /// A wire that has `value` in `bank`.
    fn fetch(&mut self, value: Value, bank: usize) -> Wire {
        self.fetch_from(value, bank, (0, 0))
    }

    /// The same for the value of the block that lies so far `east` and `north`.
    fn fetch_from(&mut self, value: Value, bank: usize, (east, north): (i32, i32)) -> Wire {
        if let Step::Constant(amount) = self.plan.steps[value] {
            return self.painter.constant(&self.block.banks[bank], amount);
        }
        let (plane, own) = self.find(value).expect("a live value is in a plane");
        let (wire, (across, down)) = (plane.wire, self.offset(own, bank));
        let (width, height) = (self.block.width as isize, self.block.height as isize);
        self.painter.shifted(wire, (across + east as isize * width, down - north as isize * height))
    }

    /// Runs one step, in the bank that the result is due in if that costs no further move.
    fn compute(&mut self, value: Value) -> Option<(Wire, usize)> {
        let step = &self.plan.steps[value];
        let held: Vec<_> =
            step.operands().into_iter().filter_map(|one| self.bank_of(one)).collect();
        let due = self.destination(value).map(|(bank, _)| bank);
        let bank = match step {
            Step::Load(_) | Step::Constant(_) => return None,
            Step::Sample(adc) => Some(bank_and_register(&adc.value).0),
            Step::Move(..) => due,
            _ => due.filter(|bank| held.contains(bank)),
        };
        let bank = bank.or(held.first().copied()).unwrap_or(0);
        if let Step::Move(of, side) = *step {
            return Some((self.fetch_from(of, bank, side.step()), bank));
        }
        let wires: Vec<_> = step.operands().into_iter().map(|one| self.fetch(one, bank)).collect();
        let (painter, cells) = (&mut *self.painter, &self.block.banks[bank]);
        let wire = match step {
            Step::Sample(adc) => painter.sample(cells, adc),
            Step::Add(..) => painter.add(cells, wires[0], wires[1]),
            Step::Subtract(..) => painter.subtract(cells, wires[0], wires[1]),
            Step::Double(_) => painter.double(cells, wires[0]),
            Step::Half { .. } => painter.halve(cells, wires[0]),
            Step::Rectify(_) => painter.rectify(cells, wires[0]),
            Step::Load(_) | Step::Constant(_) | Step::Move(..) => {
                unreachable!("they are done above")
            }
        };
        Some((wire, bank))
    }

    /// A result joins the others of its register. Any other value shares only if it must.
    fn store(&mut self, value: Value, wire: Wire, bank: usize) {
        let is_free =
            |&(plane, bank): &(usize, usize)| !self.planes[plane].values.contains_key(&bank);
        let beside_sibling = self.destination(value).and_then(|(due, register)| {
            let is_sibling =
                |(&bank, &held): (&usize, &Value)| self.destination(held) == Some((bank, register));
            let plane = self.planes.iter().position(|plane| plane.values.iter().any(is_sibling))?;
            Some((plane, due)).filter(is_free)
        });
        let places = (0..self.planes.len())
            .flat_map(|plane| (0..self.block.banks.len()).map(move |bank| (plane, bank)));
        let distance = |&(_, to): &(usize, usize)| {
            let (across, down) = self.offset(bank, to);
            across.abs() + down.abs()
        };
        let shared = places
            .filter(is_free)
            .min_by_key(distance)
            .filter(|_| self.planes.len() >= self.homes.len());
        let Some((plane, to)) = beside_sibling.or(shared) else {
            return self.planes.push(Plane { wire, values: [(bank, value)].into() });
        };
        let wire = self.painter.shifted(wire, self.offset(bank, to));
        let mask = self.bank_among(to, self.planes[plane].values.keys().copied());
        self.planes[plane].wire = self.painter.merged(self.planes[plane].wire, mask, wire);
        self.planes[plane].values.insert(to, value);
    }

    fn bank_among(&self, bank: usize, others: impl Iterator<Item = usize>) -> Mask {
        let cells = |bank: usize| self.block.banks[bank].iter().copied();
        Mask {
            on: self.painter.grid.cells(cells(bank)),
            off: self.painter.grid.cells(others.flat_map(cells)),
        }
    }

    /// Starts from the plane that has most of the results of `register` in place.
    fn deliver(&mut self, register: &str) {
        let results =
            self.plan.results.iter().map(|(name, &value)| (bank_and_register(name), value));
        let due: Vec<_> = results
            .filter(|((_, name), _)| *name == register)
            .map(|((bank, _), value)| (bank, value))
            .collect();
        let in_place = |plane: &Plane| -> Vec<usize> {
            due.iter()
                .filter(|(bank, value)| plane.values.get(bank) == Some(value))
                .map(|(bank, _)| *bank)
                .collect()
        };
        let best = self
            .planes
            .iter()
            .map(|plane| (plane.wire, in_place(plane)))
            .max_by_key(|(_, banks)| banks.len());
        let (mut wire, mut done) = best
            .filter(|(_, banks)| !banks.is_empty())
            .map_or((None, Vec::new()), |(wire, banks)| (Some(wire), banks));
        for &(bank, value) in &due {
            if !done.contains(&bank) {
                let (part, mask) =
                    (self.fetch(value, bank), self.bank_among(bank, done.iter().copied()));
                wire = Some(wire.map_or(part, |base| self.painter.merged(base, mask, part)));
                done.push(bank);
            }
        }
        self.painter.circuit.results.extend(wire.map(|wire| (self.homes[register][0], Some(wire))));
    }
}
