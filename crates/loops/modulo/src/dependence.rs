//! What must wait for what, within an iteration and from one to the next.

use planish_spu::Pipe;
use rustc_hash::FxHashMap;

use crate::graph::{Graph, Node, Operation, Region, Value};

/// Task `to` issues at least `delay` cycles after `from` did, `distance` iterations before.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub delay: i32,
    pub distance: i32,
    /// It passes a value, and so holds a register. Otherwise it orders memory.
    pub flow: bool,
}

impl Edge {
    /// The least difference of the two issue times, at an initiation interval.
    pub fn weight(&self, interval: i32) -> i32 {
        self.delay - self.distance * interval
    }
}

/// The instructions of one case, as tasks numbered in program order.
pub struct Dependences<'a> {
    pub tasks: Vec<(Value, &'a Operation)>,
    pub edges: Vec<Edge>,
}

impl<'a> Dependences<'a> {
    pub fn of(graph: &'a Graph, case: usize) -> Self {
        let tasks: Vec<_> = graph.operations().filter(|(_, task)| task.runs_in(case)).collect();
        let mut dependences = Self { tasks, edges: Vec::new() };
        for to in 0..dependences.tasks.len() {
            for &operand in &dependences.tasks[to].1.operands {
                if let Some((from, distance)) = dependences.producer(graph, case, operand) {
                    let delay = dependences.tasks[from].1.latency();
                    dependences.edges.push(Edge { from, to, delay, distance, flow: true });
                }
            }
        }
        dependences.order_memory();
        dependences
    }

    /// The task that makes `value`, and how many iterations earlier.
    pub fn producer(&self, graph: &Graph, case: usize, mut value: Value) -> Option<(usize, i32)> {
        for distance in 0..=graph.carries.len() as i32 {
            let Node::Carry(carry) = *graph.node(value) else {
                let task = self.tasks.binary_search_by_key(&value, |task| task.0);
                return task.ok().map(|task| (task, distance));
            };
            value = graph.next_in(case, carry);
        }
        None
    }

    fn order_memory(&mut self) {
        let count = self.tasks.len();
        let mut order = MemoryOrder::default();
        for step in 0..2 * count {
            let operation = self.tasks[step % count].1;
            let Some(region) = operation.region else { continue };
            let earlier = order.access(region, operation.opcode.is_store(), step);
            for from in earlier.into_iter().filter(|&from| from < count) {
                let (to, distance) = (step % count, (step / count) as i32);
                self.edges.push(Edge { from, to, delay: 1, distance, flow: false });
            }
        }
    }

    pub fn pipe(&self, task: usize) -> Pipe {
        self.tasks[task].1.pipe()
    }

    /// The least interval that no cycle of dependences exceeds.
    pub fn recurrence_bound(&self) -> i32 {
        let mut edges = self.edges.clone();
        edges.sort_by_key(|edge| edge.to);
        let passes = 2 + edges.iter().filter(|edge| edge.distance > 0).count();
        let settles = |interval: i32| {
            let mut times = vec![0_i64; self.tasks.len()];
            (0..passes).any(|_| {
                let mut settled = true;
                for edge in &edges {
                    let earliest = times[edge.from] + i64::from(edge.weight(interval));
                    settled &= earliest <= times[edge.to];
                    times[edge.to] = times[edge.to].max(earliest);
                }
                settled
            })
        };
        let (mut low, mut high) = (0, self.tasks.iter().map(|task| task.1.latency()).sum::<i32>());
        while low < high {
            let middle = low.midpoint(high);
            if settles(middle) { high = middle } else { low = middle + 1 }
        }
        low
    }
}

/// For each region, its last store and the loads since.
pub struct MemoryOrder<Place = Region>(FxHashMap<Place, (Option<usize>, Vec<usize>)>);

impl<Place> Default for MemoryOrder<Place> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<Place: Eq + std::hash::Hash> MemoryOrder<Place> {
    /// Records an access, and gives the earlier ones that it must follow.
    pub fn access(&mut self, place: Place, writing: bool, step: usize) -> Vec<usize> {
        let (write, reads) = self.0.entry(place).or_default();
        if writing {
            return write.replace(step).into_iter().chain(reads.drain(..)).collect();
        }
        reads.push(step);
        write.iter().copied().collect()
    }
}
