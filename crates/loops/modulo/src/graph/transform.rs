//! Rewrites of whole graphs that keep their meaning.

use planish_spu::Opcode;

use super::{Builder, Carry, Graph, Node, Operation, Trips, Value, copy_opcode};

/// For each node of a graph, its counterpart in another.
type Renaming = Vec<Value>;

impl Graph {
    /// The graph without the nodes that no store, result or selector needs.
    pub fn pruned(&self) -> Self {
        let live = self.live_nodes();
        let rank = |count: &mut usize, live: &bool| {
            Some(Value(std::mem::replace(count, *count + usize::from(*live))))
        };
        let new: Renaming = live.iter().scan(0, rank).collect();
        let kept: Vec<_> =
            (0..self.carries.len()).filter(|&carry| live[self.carries[carry].value.0]).collect();
        let new_carry = |carry: usize| kept.binary_search(&carry).ok();
        let rename = |(node, live): (&Node, &bool)| match node {
            _ if !live => None,
            Node::Carry(carry) => new_carry(*carry).map(Node::Carry),
            Node::Operation(operation) => Some(Node::Operation(operation.renamed(&new))),
            _ => Some(node.clone()),
        };
        let carry = |&carry: &usize| {
            let Carry { value, initial, next, result } = self.carries[carry];
            Carry { value: new[value.0], initial: new[initial.0], next: new[next.0], result }
        };
        let update = |&(carry, next): &(usize, Value)| Some((new_carry(carry)?, new[next.0]));
        Self {
            nodes: self.nodes.iter().zip(&live).filter_map(rename).collect(),
            carries: kept.iter().map(carry).collect(),
            selector: self.selector.map(|selector| new[selector.0]),
            cases: self.cases.iter().map(|case| case.iter().filter_map(update).collect()).collect(),
            trips: self.trips,
        }
    }

    fn live_nodes(&self) -> Vec<bool> {
        let stores = self.operations().filter(|(_, operation)| operation.opcode.is_store());
        let results = self.carries.iter().filter(|carry| carry.result.is_some());
        let roots = stores.map(|(value, _)| value).chain(results.map(|carry| carry.value));
        let mut open: Vec<_> = roots.chain(self.selector).collect();
        let mut live = vec![false; self.nodes.len()];
        while let Some(value) = open.pop() {
            if std::mem::replace(&mut live[value.0], true) {
                continue;
            }
            match *self.node(value) {
                Node::Operation(ref operation) => open.extend(&operation.operands),
                Node::Carry(carry) => {
                    open.extend([self.carries[carry].initial, self.carries[carry].next]);
                    open.extend((0..self.cases.len()).map(|case| self.next_in(case, carry)));
                }
                _ => {}
            }
        }
        live
    }

    /// The same loop, where each carry's next value is an instruction that feeds no other carry.
    pub(crate) fn with_computed_carries(mut self) -> Self {
        for index in 0..self.carries.len() {
            let next = self.carries[index].next;
            let shared = self.carries[..index].iter().any(|carry| carry.next == next);
            if shared || !matches!(self.node(next), Node::Operation(_)) {
                let opcode = copy_opcode(self.pipe_counts(0));
                self.carries[index].next = self.append(opcode, &[next], 0);
            }
        }
        self
    }

    pub(crate) fn push(&mut self, node: Node) -> Value {
        self.nodes.push(node);
        Value(self.nodes.len() - 1)
    }

    /// Adds an instruction to the head.
    pub(crate) fn append(&mut self, opcode: Opcode, operands: &[Value], immediate: i32) -> Value {
        let operands = operands.to_vec();
        let operation = Operation { opcode, operands, immediate, region: None, case: None };
        self.push(Node::Operation(operation))
    }

    /// For each node, how many iterations early it could run: that many before it needs a case's
    /// result, or memory that the loop orders.
    pub(crate) fn lookahead(&self) -> Vec<u32> {
        let mut lookahead = vec![u32::MAX; self.nodes.len()];
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (index, node) in self.nodes.iter().enumerate() {
                let most = match *node {
                    Node::Carry(carry) if self.is_set_by_a_case(carry) => 1,
                    Node::Carry(carry) => lookahead[self.carries[carry].next.0].saturating_add(1),
                    Node::Operation(ref operation) if operation.is_anchored() => 0,
                    Node::Operation(ref operation) => {
                        operation.operands.iter().map(|v| lookahead[v.0]).fold(u32::MAX, u32::min)
                    }
                    _ => u32::MAX,
                };
                changed |= std::mem::replace(&mut lookahead[index], most) != most;
            }
        }
        lookahead
    }

    pub(crate) fn is_set_by_a_case(&self, carry: usize) -> bool {
        self.cases.iter().flatten().any(|(set, _)| *set == carry)
    }

    /// A loop that does `factor` iterations in one; w cases become w to the power `factor`.
    ///
    /// There is none unless `factor` divides the trips, and the selector is known that far ahead.
    pub fn unrolled(&self, factor: u32) -> Option<Self> {
        let Trips::Fixed(trips) = self.trips else { return None };
        let lookahead = self.lookahead();
        let early = |value: Value| lookahead[value.0] >= factor;
        if !trips.is_multiple_of(factor) || !self.selector.is_none_or(early) {
            return None;
        }
        let mut builder = Builder::new(Trips::Fixed(trips / factor));
        let mut copies = vec![self.copy_inputs(&mut builder); factor as usize];
        let in_head = |value: Value| self.selector.is_none() || early(value);
        self.copy_iterations(&mut builder, &mut copies, &vec![0; factor as usize], in_head);
        let Some(selector) = self.selector else { return Some(builder.finish()) };
        let width = self.cases.len();
        let radix = builder.splat(width as u32);
        let selectors = copies.iter().map(|copy| copy[selector.0]);
        let combined =
            selectors.reduce(|high, low| builder.op(Opcode::Mpya, &[high, radix, low]))?;
        builder.switch(combined);
        for case in 0..width.pow(factor) {
            let digits: Vec<_> = (0..factor).rev().map(|at| case / width.pow(at) % width).collect();
            builder.open_case();
            self.copy_iterations(&mut builder, &mut copies.clone(), &digits, |v| !in_head(v));
        }
        Some(builder.finish())
    }

    fn copy_inputs(&self, builder: &mut Builder) -> Renaming {
        let mut new = vec![Value(0); self.nodes.len()];
        for (index, node) in self.nodes.iter().enumerate() {
            new[index] = match *node {
                Node::Operation(_) => continue,
                Node::Carry(carry) => {
                    builder.carry(new[self.carries[carry].initial.0], self.carries[carry].result)
                }
                _ => builder.add(node.clone()),
            };
        }
        new
    }

    /// Copies the `wanted` nodes once for each of `cases`, chaining the carries through the copies.
    fn copy_iterations(
        &self,
        builder: &mut Builder,
        copies: &mut [Renaming],
        cases: &[usize],
        wanted: impl Fn(Value) -> bool,
    ) {
        let first: Vec<_> = self.carries.iter().map(|carry| copies[0][carry.value.0]).collect();
        let mut carried = first.clone();
        for (new, &case) in copies.iter_mut().zip(cases) {
            self.carries.iter().zip(&carried).for_each(|(carry, now)| new[carry.value.0] = *now);
            for (value, operation) in self.operations() {
                if operation.runs_in(case) && wanted(value) {
                    let Operation { opcode, operands, immediate, region, .. } =
                        operation.renamed(new);
                    new[value.0] = builder.access(opcode, &operands, immediate, region);
                }
            }
            carried = (0..first.len()).map(|carry| new[self.next_in(case, carry).0]).collect();
        }
        for (index, carry) in self.carries.iter().enumerate() {
            if wanted(carry.value) {
                builder.set_next(first[index], carried[index]);
            }
        }
    }
}

impl Operation {
    fn renamed(&self, new: &Renaming) -> Self {
        let operands = self.operands.iter().map(|operand| new[operand.0]).collect();
        Self { operands, ..*self }
    }

    /// Whether it must run in its own iteration's body.
    fn is_anchored(&self) -> bool {
        self.case.is_some() || self.region.is_some() || self.opcode.is_store()
    }
}
