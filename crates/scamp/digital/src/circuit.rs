//! One-bit operations in running order, on wires that have no registers yet.
//!
//! Each wire is written once. Some are pinned to the register in which the chip wants them.

use planish_scamp_machine::BitReg;
use smallvec::SmallVec;

use crate::masks::Cube;
use crate::routine::Statement;

/// Sources that one gate can read.
pub const FAN_IN: usize = 4;

/// An index into [`Circuit::pins`].
pub type Wire = usize;
pub type Wires = SmallVec<[Wire; FAN_IN]>;

#[derive(Clone, Debug)]
pub enum Gate {
    /// With no source these two give a constant, to up to four wires.
    Or,
    Nor,
    /// The source as the chosen neighbours hold it.
    Take,
    Flood,
    Draw(Cube),
    /// Puts the source in FLAG.
    Where,
    /// Names no wire, but may set one that is pinned to FLAG.
    Analog(Statement),
}

#[derive(Clone, Debug)]
pub struct Node {
    pub gate: Gate,
    pub reads: Wires,
    /// Pinned wires that must still be in their registers, though no operand names them.
    pub needs: SmallVec<[Wire; 6]>,
    pub writes: Wires,
}

#[derive(Clone, Debug, Default)]
pub struct Circuit {
    pub nodes: Vec<Node>,
    pub pins: Vec<Option<BitReg>>,
    /// Pinned wires that hold a value at the start.
    pub arrivals: Vec<Wire>,
    /// What each register must hold at the end. `None` is 0.
    pub results: Vec<(BitReg, Option<Wire>)>,
}

impl Circuit {
    fn wire(&mut self, pin: Option<BitReg>) -> Wire {
        self.pins.push(pin);
        self.pins.len() - 1
    }

    pub fn arrival(&mut self, register: BitReg) -> Wire {
        let wire = self.wire(Some(register));
        self.arrivals.push(wire);
        wire
    }

    pub fn push(
        &mut self,
        gate: Gate,
        reads: &[Wire],
        needs: &[Wire],
        pin: Option<BitReg>,
    ) -> Wire {
        let wire = self.wire(pin);
        let mut reads = Wires::from(reads);
        reads.sort_unstable();
        reads.dedup();
        self.nodes.push(Node { gate, reads, needs: needs.into(), writes: [wire][..].into() });
        wire
    }

    /// A node that is kept for what it does to the analogue registers.
    pub fn effect(&mut self, gate: Gate, reads: &[Wire]) {
        self.nodes.push(Node {
            gate,
            reads: reads.into(),
            needs: SmallVec::new(),
            writes: Wires::new(),
        });
    }

    /// Sets or clears all of `registers` in one instruction.
    pub fn constants(&mut self, value: bool, registers: &[BitReg]) -> Wires {
        let writes: Wires = registers.iter().map(|register| self.wire(Some(*register))).collect();
        let gate = if value { Gate::Nor } else { Gate::Or };
        let node =
            Node { gate, reads: Wires::new(), needs: SmallVec::new(), writes: writes.clone() };
        self.nodes.extend((!registers.is_empty()).then_some(node));
        writes
    }

    pub fn or(&mut self, sources: &[Wire]) -> Wire {
        self.push(Gate::Or, sources, &[], None)
    }

    pub fn nor(&mut self, sources: &[Wire]) -> Wire {
        self.push(Gate::Nor, sources, &[], None)
    }

    /// Drops the nodes that nothing depends on.
    pub fn prune(&mut self) {
        let mut used = vec![false; self.pins.len()];
        self.results.iter().filter_map(|(_, wire)| *wire).for_each(|wire| used[wire] = true);
        self.nodes.reverse();
        self.nodes.retain(|node| {
            let has_effect = matches!(node.gate, Gate::Where | Gate::Analog(_));
            let is_kept = has_effect || node.writes.iter().any(|&wire| used[wire]);
            node.reads.iter().chain(&node.needs).for_each(|&wire| used[wire] |= is_kept);
            is_kept
        });
        self.nodes.reverse();
    }
}
