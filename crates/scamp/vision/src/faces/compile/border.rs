//! Which pixels a routine judges rightly, given that what leaves the array is lost.

use std::collections::BTreeMap;

use planish_scamp_machine::{AnalogReg, Drive, Step};

use crate::device::{Offset, Rect, Routine};

/// The pixels at which every comparison of `routine` sees only values that never left the array.
pub(super) fn reliable(routine: &Routine) -> Rect {
    // Where each register is right.
    let mut whole: BTreeMap<AnalogReg, Rect> = BTreeMap::new();
    let mut reliable = Rect::ARRAY;
    let owner = |register: AnalogReg| Offset::new(register.owner().0, -register.owner().1);
    for step in routine.instructions().flat_map(|instruction| instruction.steps()) {
        let on_bus = |reads: &[AnalogReg]| {
            let seen = |read: &AnalogReg| {
                whole.get(&read.storage()).unwrap_or(&Rect::ARRAY).moved(owner(*read) * -1)
            };
            reads.iter().map(seen).fold(Rect::ARRAY, Rect::intersection)
        };
        match step {
            Step::Where(reads) => reliable = reliable.intersection(on_bus(&reads)),
            Step::Bus(step) => {
                let bus = on_bus(&step.reads);
                whole.extend(step.writes.iter().map(|to| (to.storage(), bus.moved(owner(*to)))));
            }
            Step::Driven { to, drive: Drive::Square(reads) } => {
                whole.insert(to, on_bus(&reads));
            }
            _ => {}
        }
    }
    reliable
}
