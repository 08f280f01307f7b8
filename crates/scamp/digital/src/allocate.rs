//! Gives each wire a register, going forwards, and spells the gates as instructions.
//!
//! A wire avoids the registers that a pinned wire or a result will want while it lives. One that is
//! in the way all the same is moved.

use std::collections::{BTreeMap, VecDeque};

use planish_scamp_machine::{BitReg, Op};

use crate::circuit::{Circuit, FAN_IN, Gate, Node, Wire};
use crate::routine::Statement;

/// `None` if the circuit does not fit `pool`.
pub fn statements(circuit: &Circuit, pool: &[BitReg], refreshes: bool) -> Option<Vec<Statement>> {
    let mut allocator = Allocator::new(circuit, pool);
    for (time, node) in circuit.nodes.iter().enumerate() {
        allocator.now = time;
        allocator.place(node)?;
        if refreshes && matches!(node.gate, Gate::Take) {
            let shifted = allocator.homes[node.writes[0]];
            allocator.code.push(Statement::logic(Op::Refresh, &[shifted]));
        }
    }
    allocator.deliver()?;
    Some(allocator.code)
}

struct Allocator<'a> {
    circuit: &'a Circuit,
    pool: &'a [BitReg],
    now: usize,
    /// By wire: one past the last node that names it, and one past the last that needs it at all.
    named_until: Vec<usize>,
    lives_until: Vec<usize>,
    wishes: BTreeMap<Wire, BitReg>,
    /// By register: the nodes that will want to write it, in order.
    claims: BTreeMap<BitReg, VecDeque<usize>>,
    homes: Vec<BitReg>,
    tenants: BTreeMap<BitReg, Wire>,
    code: Vec<Statement>,
}

impl<'a> Allocator<'a> {
    fn new(circuit: &'a Circuit, pool: &'a [BitReg]) -> Self {
        let wires = circuit.pins.len();
        let (mut named_until, mut lives_until) = (vec![0; wires], vec![0; wires]);
        let results =
            circuit.results.iter().filter_map(|&(register, wire)| Some((wire?, register)));
        let wishes: BTreeMap<_, _> = results.collect();
        let mut claims = BTreeMap::<_, VecDeque<_>>::new();
        for (time, node) in circuit.nodes.iter().enumerate() {
            node.reads.iter().for_each(|&wire| named_until[wire] = time + 1);
            node.reads.iter().chain(&node.needs).for_each(|&wire| lives_until[wire] = time + 1);
            let wanted = |wire: &Wire| circuit.pins[*wire].or(wishes.get(wire).copied());
            for register in node.writes.iter().filter_map(wanted) {
                claims.entry(register).or_default().push_back(time);
            }
        }
        for &wire in wishes.keys() {
            (named_until[wire], lives_until[wire]) = (usize::MAX, usize::MAX);
        }
        let homes: Vec<_> = circuit.pins.iter().map(|pin| pin.unwrap_or(BitReg::MASK)).collect();
        let tenants = circuit.arrivals.iter().map(|&wire| (homes[wire], wire)).collect();
        let code = Vec::new();
        Self {
            circuit,
            pool,
            now: 0,
            named_until,
            lives_until,
            wishes,
            claims,
            homes,
            tenants,
            code,
        }
    }

    /// The wire in `register`, if this node or a later one needs it.
    fn tenant(&self, register: BitReg) -> Option<Wire> {
        self.tenants.get(&register).copied().filter(|&wire| self.lives_until[wire] > self.now)
    }

    fn settle(&mut self, wire: Wire, register: BitReg) {
        self.homes[wire] = register;
        self.tenants.insert(register, wire);
    }

    /// A free register for `wire`, apart from `barred`: its wish, or else the one that is claimed
    /// soonest after it dies, or else the one that is claimed last.
    fn choose(&self, wire: Wire, barred: &[BitReg]) -> Option<BitReg> {
        let is_free =
            |register: &BitReg| self.tenant(*register).is_none() && !barred.contains(register);
        let fit = |register: &BitReg| {
            let claim = self.claims.get(register).and_then(|times| times.front().copied());
            let claim = claim.unwrap_or(usize::MAX);
            let clashes = claim < self.lives_until[wire];
            let is_wish = self.wishes.get(&wire) == Some(register);
            (!is_wish, clashes, if clashes { usize::MAX - claim } else { claim })
        };
        self.pool.iter().copied().filter(is_free).min_by_key(fit)
    }

    fn copy(&mut self, wire: Wire, to: BitReg) {
        self.code.push(Statement::logic(Op::MovBit, &[to, self.homes[wire]]));
        self.tenants.remove(&self.homes[wire]);
        self.settle(wire, to);
    }

    fn place(&mut self, node: &Node) -> Option<()> {
        let pins: Vec<_> = node.writes.iter().filter_map(|&wire| self.circuit.pins[wire]).collect();
        for register in node
            .writes
            .iter()
            .filter_map(|wire| self.circuit.pins[*wire].or(self.wishes.get(wire).copied()))
        {
            self.claims.get_mut(&register)?.pop_front();
        }
        if let (Gate::Or, &[source], &[pin]) = (&node.gate, &node.reads[..], &pins[..])
            && self.homes[source] == pin
            && self.lives_until[source] == self.now + 1
        {
            self.settle(node.writes[0], pin);
            return Some(());
        }
        for &pin in &pins {
            if let Some(tenant) = self.tenant(pin).filter(|&wire| self.named_until[wire] > self.now)
            {
                self.copy(tenant, self.choose(tenant, &pins)?);
            }
        }
        for &wire in &node.writes {
            let home = self.circuit.pins[wire].or_else(|| self.choose(wire, &[]))?;
            self.settle(wire, home);
        }
        self.code.push(self.spelt(node));
        Some(())
    }

    fn spelt(&self, node: &Node) -> Statement {
        let named: Vec<_> = node.writes.iter().chain(&node.reads).map(|&w| self.homes[w]).collect();
        let op = match (&node.gate, node.reads.len()) {
            (Gate::Or, 0) => return clear(&named),
            (Gate::Nor, 0) => [Op::Set, Op::Set2, Op::Set3, Op::Set4][named.len() - 1],
            (Gate::Or, sources) => [Op::MovBit, Op::Or, Op::Or3, Op::Or4][sources - 1],
            (Gate::Nor, sources) => [Op::Not, Op::Nor, Op::Nor3, Op::Nor4][sources - 1],
            (Gate::Take, _) => Op::Dnews0,
            (Gate::Where, _) => Op::WhereBit,
            (Gate::Flood, _) => return Statement::logic(Op::Prop0, &[]),
            (Gate::Draw(cube), _) => return Statement::Draw(named[0], *cube),
            (Gate::Analog(statement), _) => return statement.clone(),
        };
        Statement::logic(op, &named)
    }

    /// Copies each result that is not yet in its register. A cycle goes through a free one.
    fn deliver(&mut self) -> Option<()> {
        let results = || self.circuit.results.iter().copied();
        let sourced = results().filter_map(|(to, wire)| Some((to, self.homes[wire?])));
        let mut pending: Vec<_> = sourced.filter(|(to, from)| to != from).collect();
        while let Some(&(_, first)) = pending.first() {
            let is_read = |register| pending.iter().any(|&(_, from)| from == register);
            let (to, from) = match pending.iter().position(|&(to, _)| !is_read(to)) {
                Some(ready) => pending.swap_remove(ready),
                None => {
                    let is_spare = |spare: &&BitReg| results().all(|(to, _)| to != **spare);
                    let spare = *self.pool.iter().find(is_spare)?;
                    pending
                        .iter_mut()
                        .filter(|copy| copy.1 == first)
                        .for_each(|copy| copy.1 = spare);
                    (spare, first)
                }
            };
            self.code.push(Statement::logic(Op::MovBit, &[to, from]));
        }
        let zeros: Vec<_> =
            results().filter(|(_, wire)| wire.is_none()).map(|(to, _)| to).collect();
        self.code.extend(zeros.chunks(FAN_IN).map(clear));
        Some(())
    }
}

fn clear(registers: &[BitReg]) -> Statement {
    Statement::logic([Op::Clr, Op::Clr2, Op::Clr3, Op::Clr4][registers.len() - 1], registers)
}
