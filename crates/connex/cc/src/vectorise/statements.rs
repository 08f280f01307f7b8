//! Code for loads, stores and inner loops.

use planish_connex_machine::Opcode;

use super::{Access, Action, Lowered, Lowering, Repeat, Source, SumUse};
use crate::backend::{Signedness, Variable, Word, Words};
use crate::nest::{Carried, Extent, Load, Location, Loop, Refusal, Statement, Store, Value};

const ALWAYS: Word = Word::Const(1);

impl Lowering<'_> {
    pub(super) fn statement(&mut self, statement: &Statement) -> Lowered<()> {
        match statement {
            Statement::Load(load) => self.load(load),
            Statement::Store(store) => self.store(store),
            Statement::Loop(inner) => self.inner_loop(inner),
            Statement::Require(condition) if self.variance.varies(*condition) => {
                let holds = self.words(*condition)?[0];
                let fails = self.builder.binary(Opcode::Xor, holds, ALWAYS);
                self.flag(fails);
                Ok(())
            }
            Statement::Require(condition) => {
                self.act(Action::Require(*condition));
                Ok(())
            }
        }
    }

    /// Makes now the loads that `values` need from later in the lane loop's body.
    pub(super) fn load_early(&mut self, values: &[Value]) -> Lowered<()> {
        let mut needed = Default::default();
        values.iter().for_each(|&value| self.graph.collect(value, &mut needed));
        let mut early = Vec::new();
        for statement in self.lanes.body[self.position..].iter().rev() {
            match statement {
                Statement::Load(load) if needed.contains(&load.result) => {
                    self.graph.collect(load.from.address, &mut needed);
                    early.push(load);
                }
                Statement::Loop(inner)
                    if inner.carried.iter().any(|it| needed.contains(&it.result)) =>
                {
                    return Err(
                        self.refusal("a value that it carries passes through an inner loop")
                    );
                }
                _ => {}
            }
        }
        self.unordered.extend(early.iter().map(|load| load.from.address));
        early.into_iter().rev().try_for_each(|load| self.load(load))
    }

    /// Starts a new block if a store in this one might change `at`. The host then has the chance
    /// to move rows between the two.
    fn order_after_stores(&mut self, at: Location) {
        if self.stores.iter().any(|&store| !self.graph.in_different_objects(store, at)) {
            self.builder.split_block();
            self.stores.clear();
        }
    }

    fn load(&mut self, load: &Load) -> Lowered<()> {
        if self.words.contains_key(&load.result) {
            return Ok(());
        }
        let optional = load.optional || self.active != ALWAYS;
        self.order_after_stores(load.from);
        if !self.variance.varies(load.result) {
            self.act(Action::Load(Load { optional, ..*load }));
            return Ok(());
        }
        let access = self.access(Access { at: load.from, reads: true, writes: false, optional })?;
        let words = self.read_rows(access);
        self.words.insert(load.result, words);
        Ok(())
    }

    fn access(&mut self, access: Access) -> Lowered<usize> {
        let refuse = |reason| Err(Refusal::new(reason, access.at.span));
        let Some(behind) = self.variance.loads_behind(self.graph, access.at.address) else {
            return refuse("an address depends on a value that only a lane would have");
        };
        if access.writes && !behind.is_empty() {
            return refuse("it stores to places that data choose, and two passes may choose one");
        }
        self.unordered.extend(behind);
        self.duties.accesses.push(access);
        Ok(self.duties.accesses.len() - 1)
    }

    fn read_rows(&mut self, access: usize) -> Words {
        let length = self.duties.accesses[access].at.kind.words();
        let read = |at| {
            let row = self.parameter(Source::Row(access, at));
            self.builder.read_row(row)
        };
        (0..length).map(read).collect()
    }

    fn store(&mut self, store: &Store) -> Lowered<()> {
        let mut value = self.words(store.value)?;
        let (mask, on_host) = self.split_guard(store.guard)?;
        let partial = mask != ALWAYS;
        let access =
            self.access(Access { at: store.to, reads: partial, writes: true, optional: partial })?;
        self.order_after_stores(store.to);
        self.when(on_host, |lowering| {
            if partial {
                let old = lowering.read_rows(access);
                value = lowering.builder.select(mask, &value, &old);
            }
            for (at, &word) in value.iter().enumerate() {
                let row = lowering.parameter(Source::Row(access, at));
                lowering.builder.write_row(row, word);
            }
        });
        self.stores.push(store.to);
        Ok(())
    }

    /// The lanes in which `guard` holds, and the part of it that the host tests instead.
    fn split_guard(&mut self, guard: Value) -> Lowered<(Word, Option<Value>)> {
        if !self.variance.varies(guard) {
            return Ok((self.active, (self.graph.known(guard) != Some(1)).then_some(guard)));
        }
        let holds = self.words(guard)?[0];
        let mask = if self.active == ALWAYS {
            holds
        } else {
            self.builder.binary(Opcode::And, holds, self.active)
        };
        Ok((mask, None))
    }

    fn when(&mut self, condition: Option<Value>, body: impl FnOnce(&mut Self)) {
        if condition.is_some() {
            self.builder.begin_repeat();
        }
        body(self);
        if let Some(condition) = condition {
            self.end_repeat(Repeat::When(condition));
        }
    }

    fn inner_loop(&mut self, inner: &Loop) -> Lowered<()> {
        self.scan_before(inner)?;
        let (in_lanes, on_host): (Vec<Carried>, _) =
            inner.carried.iter().partition(|carried| self.variance.varies(carried.current));
        let mut variables = Vec::new();
        for carried in &in_lanes {
            let initial = self.words(carried.initial)?;
            variables.push((*carried, self.builder.variable(&initial)));
        }
        let (outer_active, (mask, guard)) = (self.active, self.split_guard(inner.guard)?);
        let Loop { index, extent, .. } = *inner;
        if self.variance.diverges(inner) {
            let guard =
                guard.map_or(Ok(Words::from_slice(&[ALWAYS])), |guard| self.words(guard))?;
            let entering = self.builder.binary(Opcode::And, mask, guard[0]);
            let total = self.diverging_passes(inner, entering, &variables)?;
            self.end_repeat(Repeat::WhileAny { index, total });
        } else {
            self.builder.begin_repeat();
            self.active = mask;
            self.pass(inner, &variables)?;
            self.hand_on(&variables, ALWAYS)?;
            self.end_repeat(Repeat::Inner { index, guard, extent, carried: on_host });
        }
        self.active = outer_active;
        for (carried, variable) in variables {
            self.words.insert(carried.result, self.builder.get(&variable));
        }
        Ok(())
    }

    /// Compiles the scans that `inner` reads, since they cannot be compiled inside it.
    fn scan_before(&mut self, inner: &Loop) -> Lowered<()> {
        let mut used = Default::default();
        if !self.scans.is_empty() {
            inner.clone().for_each_inner_use(&mut |value| self.graph.collect(*value, &mut used));
        }
        let wanted =
            self.scans.iter().map(|scan| scan.carried.current).filter(|it| used.contains(it));
        wanted.collect::<Vec<_>>().into_iter().try_for_each(|current| self.words(current).map(drop))
    }

    /// Opens a repeat that runs while any lane needs it. Gives the total that counts those.
    fn diverging_passes(
        &mut self,
        inner: &Loop,
        entering: Word,
        variables: &[(Carried, Variable)],
    ) -> Lowered<usize> {
        let busy = self.busy_lanes(1);
        let entering = self.builder.binary(Opcode::And, entering, busy);
        let running = self.builder.variable(&[entering]);
        self.builder.begin_repeat();
        self.active = self.builder.get(&running)[0];
        self.pass(inner, variables)?;
        let again = match inner.extent {
            Extent::While(again) => self.words(again)?[0],
            Extent::Count(count) => {
                let (index, count) = (self.words(inner.index)?, self.words(count)?);
                let done = self.builder.add(&index[..2], &[ALWAYS, Word::Const(0)]);
                self.builder.less(&done, &count[..2], Signedness::Unsigned)
            }
        };
        self.hand_on(variables, self.active)?;
        let going_on = self.builder.binary(Opcode::And, self.active, again);
        self.builder.set(&running, &[going_on]);
        let total = self.duties.new_total();
        self.send_sum(going_on, SumUse::Set(total));
        Ok(total)
    }

    fn pass(&mut self, inner: &Loop, variables: &[(Carried, Variable)]) -> Lowered<()> {
        self.stores.clear();
        for (carried, variable) in variables {
            self.words.insert(carried.current, self.builder.get(variable));
        }
        inner.body.iter().try_for_each(|statement| self.statement(statement))
    }

    /// Gives the carried values to the next pass, in the lanes where `mask` is 1.
    fn hand_on(&mut self, variables: &[(Carried, Variable)], mask: Word) -> Lowered<()> {
        let mut successors = Vec::new();
        for (carried, _) in variables {
            let (next, current) = (self.words(carried.next)?, self.words(carried.current)?);
            successors.push(self.builder.select(mask, &next, &current));
        }
        for ((_, variable), next) in variables.iter().zip(successors) {
            self.builder.set(variable, &next);
        }
        Ok(())
    }
}
