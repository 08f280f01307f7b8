//! Gives every task an issue time at one initiation interval.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use planish_spu::Pipe;
use rand_chacha::ChaCha8Rng;

use super::{HINT_LEAD, LONGEST_WITHOUT_HINT_SLOT, recurrence};
use crate::dependence::Dependences;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Free,
    Task(usize),
    /// Kept for the branch or the hint.
    Control,
}

/// The modulo reservation table, and each task's time from the start of its iteration.
#[derive(Clone)]
pub struct Table {
    pub interval: i32,
    pub times: Vec<i32>,
    slots: [Vec<Slot>; 2],
}

impl Table {
    fn new(interval: i32, tasks: usize) -> Self {
        let slots = [(); 2].map(|()| vec![Slot::Free; interval as usize]);
        let mut table = Self { interval, times: vec![0; tasks], slots };
        table.set(Pipe::Odd, -1, Slot::Control);
        if interval > LONGEST_WITHOUT_HINT_SLOT {
            table.set(Pipe::Odd, -1 - HINT_LEAD, Slot::Control);
        }
        table
    }

    pub fn slot(&self, pipe: Pipe, time: i32) -> Slot {
        self.slots[pipe as usize][time.rem_euclid(self.interval) as usize]
    }

    pub fn set(&mut self, pipe: Pipe, time: i32, slot: Slot) {
        self.slots[pipe as usize][time.rem_euclid(self.interval) as usize] = slot;
        if let Slot::Task(task) = slot {
            self.times[task] = time;
        }
    }

    pub fn first_free(&self, pipe: Pipe, earliest: i32) -> Option<i32> {
        (earliest..earliest + self.interval).find(|&time| self.slot(pipe, time) == Slot::Free)
    }

    /// Moves all times by whole intervals, so that the earliest is in stage 0.
    pub fn normalise(&mut self) {
        let stage = self.times.iter().min().map_or(0, |time| time.div_euclid(self.interval));
        self.times.iter_mut().for_each(|time| *time -= stage * self.interval);
    }

    pub fn stages(&self) -> i32 {
        1 + self.times.iter().max().map_or(0, |time| time / self.interval)
    }
}

/// The strongly connected components, each after those that it depends on, in program order.
pub fn components(dependences: &Dependences) -> Vec<Vec<usize>> {
    let mut graph = DiGraph::<(), (), usize>::default();
    let nodes: Vec<_> = dependences.tasks.iter().map(|_| graph.add_node(())).collect();
    graph
        .extend_with_edges(dependences.edges.iter().map(|edge| (nodes[edge.from], nodes[edge.to])));
    let mut ranks: Vec<usize> = (0..nodes.len()).collect();
    let mut components = Vec::new();
    for component in kosaraju_scc(&graph).into_iter().rev() {
        let sources = |&node: &NodeIndex<usize>| graph.neighbors_directed(node, petgraph::Incoming);
        let related = component.iter().flat_map(sources).chain(component.iter().copied());
        let rank = related.map(|node| ranks[node.index()]).max().unwrap_or(0);
        component.iter().for_each(|node| ranks[node.index()] = rank);
        components.push(component.iter().map(|node| node.index()).collect::<Vec<_>>());
    }
    components.sort_by_key(|component| ranks[component[0]]);
    components
}

pub fn place(
    dependences: &Dependences,
    components: &[Vec<usize>],
    interval: i32,
    random: &mut ChaCha8Rng,
) -> Option<Table> {
    let count = dependences.tasks.len();
    let recurrences: Vec<_> = components.iter().filter(|tasks| tasks.len() > 1).collect();
    let mut table =
        recurrence::place(dependences, &recurrences, Table::new(interval, count), random)?;
    for component in components {
        let inward = (dependences.edges.iter())
            .filter(|edge| component.contains(&edge.to) && !component.contains(&edge.from));
        let ready = inward.map(|edge| (edge.to, table.times[edge.from] + edge.weight(interval)));
        if let [task] = component[..] {
            // Spreading the tasks in program order starts the lifetimes short.
            let spread = task as i32 * interval / count as i32;
            let earliest = ready.map(|(_, time)| time).fold(spread, i32::max);
            let time = table.first_free(dependences.pipe(task), earliest)?;
            table.set(dependences.pipe(task), time, Slot::Task(task));
        } else {
            let shortfall = ready.map(|(task, time)| time - table.times[task]).max().unwrap_or(0);
            let stages = (shortfall + interval - 1).div_euclid(interval);
            component.iter().for_each(|&task| table.times[task] += stages * interval);
        }
    }
    Some(table)
}
