//! Which values differ between lanes.

use rustc_hash::FxHashMap;

use crate::nest::{Extent, Graph, Loop, Op, Statement, Value, flatten};

/// The most operations that the host does for one lane's address.
const MOST_ADDRESS_WORK: usize = 400;

pub(super) struct Variance {
    varying: Vec<bool>,
    index: Value,
    /// The address behind each loaded value.
    addresses: FxHashMap<Value, Value>,
}

impl Variance {
    pub fn of(graph: &Graph, lanes: &Loop) -> Self {
        let varying = vec![false; graph.size()];
        let mut variance = Self { varying, index: lanes.index, addresses: FxHashMap::default() };
        variance.varying[lanes.index.0] = true;
        lanes.carried.iter().for_each(|carried| variance.varying[carried.current.0] = true);
        let statements = flatten(&lanes.body);
        loop {
            let before = variance.varying.clone();
            for value in (0..graph.size()).map(Value) {
                variance.varying[value.0] |=
                    graph.op(value).operands().any(|it| variance.varies(it));
            }
            statements.iter().for_each(|statement| variance.follow(statement));
            if variance.varying == before {
                return variance;
            }
        }
    }

    fn follow(&mut self, statement: &Statement) {
        match statement {
            Statement::Load(load) => {
                self.varying[load.result.0] |= self.varies(load.from.address);
                self.addresses.insert(load.result, load.from.address);
            }
            Statement::Loop(inner) => {
                for carried in &inner.carried {
                    if self.diverges(inner)
                        || self.varies(carried.initial)
                        || self.varies(carried.next)
                    {
                        self.varying[carried.current.0] = true;
                        self.varying[carried.result.0] = true;
                    }
                }
            }
            Statement::Store(_) | Statement::Require(_) => {}
        }
    }

    pub fn varies(&self, value: Value) -> bool {
        self.varying[value.0]
    }

    /// Whether lanes may leave an inner loop after different numbers of passes.
    pub fn diverges(&self, inner: &Loop) -> bool {
        match inner.extent {
            Extent::Count(count) => self.varies(count),
            Extent::While(again) => self.varies(again) || self.varies(inner.guard),
        }
    }

    /// The addresses of the loads that the host must make to find `address` for one lane, or
    /// `None` if only the array could find it.
    pub fn loads_behind(&self, graph: &Graph, address: Value) -> Option<Vec<Value>> {
        let (mut pending, mut loads) = (vec![address], Vec::new());
        for _ in 0..MOST_ADDRESS_WORK {
            let Some(value) = pending.pop() else { return Some(loads) };
            if !self.varies(value) || value == self.index {
                continue;
            }
            if graph.op(value) == Op::Leaf {
                let inner = *self.addresses.get(&value)?;
                loads.push(
                    Some(inner)
                        .filter(|&it| graph.depth(graph.base(it)) < graph.depth(self.index))?,
                );
                pending.extend(loads.last());
            }
            pending.extend(graph.op(value).operands());
        }
        None
    }

    pub fn into_varying(self) -> Vec<bool> {
        self.varying
    }
}
