//! Digital mode: a value is a wire for each bit. Copies, doublings and halvings only rename wires,
//! and a bit that is known to be 0 costs nothing.
//!
//! A full adder is seven gates, because its carry stays on the two wires whose OR it is.

use super::{Homes, Painter};
use crate::circuit::{Circuit, Wire, Wires};
use crate::plan::{Plan, Step};

/// Least significant first. `None` is 0.
type Number = Vec<Option<Wire>>;

pub fn lower(plan: &Plan, homes: &Homes, painter: &mut Painter) {
    let mut values: Vec<Number> = Vec::new();
    for step in &plan.steps {
        if matches!(step, Step::Add(..) | Step::Subtract(..)) && !painter.thrift.keeps_choosers {
            painter.release_choosers();
        }
        values.push(match *step {
            Step::Load(ref name) => {
                homes[name].iter().map(|&home| Some(painter.circuit.arrival(home))).collect()
            }
            Step::Constant(0) => vec![None; plan.bits],
            Step::Move(of, side) => {
                painter.face(side);
                values[of].iter().map(|bit| bit.map(|wire| painter.take(wire))).collect()
            }
            Step::Add(a, b) => add(&mut painter.circuit, &values[a], &values[b]),
            Step::Subtract(a, b) => subtract(&mut painter.circuit, &values[a], &values[b]),
            Step::Double(of) => [&[None], &values[of][..plan.bits - 1]].concat(),
            Step::Half { of, is_signed } => {
                [&values[of][1..], &[values[of][plan.bits - 1].filter(|_| is_signed)]].concat()
            }
            Step::Constant(_) | Step::Sample(_) | Step::Rectify(_) => {
                unreachable!("only a superpixel file has stages")
            }
        });
    }
    for (name, &value) in &plan.results {
        painter
            .circuit
            .results
            .extend(homes[name].iter().copied().zip(values[value].iter().copied()));
    }
}

/// Three of the four ways that two bits can be. Each is the OR of its wires.
struct Cases {
    neither: Wires,
    only_second: Wires,
    only_first: Wires,
}

/// Each bit is the OR of its wires, so that none is 0.
fn cases(circuit: &mut Circuit, first: &[Wire], second: &[Wire]) -> Cases {
    let neither = circuit.nor(&[first, second].concat());
    let mut only = |one: &[Wire], other: &[Wire]| match (one, other) {
        ([], _) | (_, []) => one.into(),
        _ => [circuit.nor(&[other, &[neither]].concat())][..].into(),
    };
    let only_first = only(first, second);
    Cases { neither: [neither][..].into(), only_second: only(second, first), only_first }
}

impl Cases {
    fn differ(&self) -> Wires {
        joined(&self.only_second, &self.only_first)
    }
}

fn joined(first: &[Wire], second: &[Wire]) -> Wires {
    first.iter().chain(second).copied().collect()
}

/// The OR of `wires` on one wire.
fn gathered(circuit: &mut Circuit, wires: &[Wire]) -> Option<Wire> {
    match *wires {
        [] => None,
        [wire] => Some(wire),
        _ => Some(circuit.or(wires)),
    }
}

fn add(circuit: &mut Circuit, first: &Number, second: &Number) -> Number {
    // The wires whose OR says that there is no carry. `None` while there cannot be one.
    let mut no_carry: Option<Wires> = None;
    let sum = |(&a, &b): (&Option<Wire>, &Option<Wire>)| {
        let (a, b) = (a.or(b), a.and(b));
        let Some(incoming) = no_carry.take() else {
            let (Some(a), Some(b)) = (a, b) else { return a };
            let half = cases(circuit, &[a], &[b]);
            no_carry = Some(joined(&half.neither, &half.differ()));
            return gathered(circuit, &half.differ());
        };
        let Some(a) = a else { return Some(circuit.nor(&incoming)) };
        let carried = cases(circuit, &incoming, &[a]);
        let total = cases(circuit, &carried.differ(), b.as_slice());
        no_carry = Some(joined(&carried.only_first, &total.neither));
        Some(if b.is_some() { circuit.nor(&total.differ()) } else { total.neither[0] })
    };
    first.iter().zip(second).map(sum).collect()
}

fn subtract(circuit: &mut Circuit, minuend: &Number, subtrahend: &Number) -> Number {
    let mut borrow = Wires::new();
    let difference = |(a, b): (&Option<Wire>, &Option<Wire>)| {
        if borrow.len() > 2 {
            borrow = [circuit.or(&borrow)][..].into();
        }
        let borrowed = cases(circuit, &borrow, a.as_slice());
        let total = cases(circuit, &borrowed.differ(), b.as_slice());
        borrow = joined(&borrowed.only_first, &total.only_second);
        gathered(circuit, &total.differ())
    };
    minuend.iter().zip(subtrahend).map(difference).collect()
}
