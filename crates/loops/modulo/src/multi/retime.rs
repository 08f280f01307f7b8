//! Decides how many bodies early each node of the head runs: its stage.

use super::HINT_CYCLES;
use crate::graph::{Graph, Node, Value};

/// Later than any body ends.
const UNNEEDED: i32 = 1 << 20;
/// Each stage costs registers and copies, and the loads of a stage run past the last iteration.
const MOST_STAGES: i32 = 3;

/// One way to move the head ahead.
#[derive(Clone, Copy)]
pub struct Retiming {
    /// A node that is due within this many cycles of a body's start moves to the body before.
    pub lead: i32,
    /// Whether what only other cases read is due at once.
    pub eager: bool,
}

/// The stage of every node. No node has a lower stage than a node that reads it.
///
/// A node is due when the `reference` case, run in program order at full rate, would need it.
/// That case takes `period` cycles.
pub fn stages(
    graph: &Graph,
    target: Value,
    reference: usize,
    period: i32,
    Retiming { lead, eager }: Retiming,
) -> Vec<u32> {
    let mut needed = first_needs(graph, reference, eager);
    needed[target.0] = -(HINT_CYCLES as i32);
    let mut due = vec![UNNEEDED; graph.nodes.len()];
    for _ in 0..=graph.carries.len() {
        for (value, operation) in graph.operations().rev().filter(|(_, op)| op.case.is_none()) {
            due[value.0] = needed[value.0] - operation.latency();
            for operand in &operation.operands {
                needed[operand.0] = needed[operand.0].min(due[value.0]);
            }
        }
        for carry in &graph.carries {
            needed[carry.next.0] = needed[carry.next.0].min(needed[carry.value.0] + period);
        }
    }
    let lookahead = graph.lookahead();
    let stage = |(due, most): (i32, u32)| {
        ((lead - due + period - 1).div_euclid(period).clamp(0, MOST_STAGES) as u32).min(most)
    };
    let mut stages: Vec<_> = due.into_iter().zip(lookahead).map(stage).collect();
    stages[target.0] = 1;
    settle(graph, &mut stages);
    stages
}

/// The cycle in which the reference case first reads each value, or else any case does.
fn first_needs(graph: &Graph, reference: usize, eager: bool) -> Vec<i32> {
    let mut needs = [(); 2].map(|()| vec![UNNEEDED; graph.nodes.len()]);
    let mut issued = vec![[0; 2]; graph.cases.len()];
    for (_, operation) in graph.operations() {
        let Some(case) = operation.case else { continue };
        let cycle = &mut issued[case][operation.pipe() as usize];
        let needed = &mut needs[usize::from(case != reference)];
        let due = if eager && case != reference { 0 } else { *cycle };
        operation.operands.iter().for_each(|read| needed[read.0] = needed[read.0].min(due));
        *cycle += 1;
    }
    let [own, others] = needs;
    own.into_iter()
        .zip(others)
        .map(|(own, other)| if own < UNNEEDED { own } else { other })
        .collect()
}

/// Raises stages until every operand is made in time, where recurrences left some behind.
fn settle(graph: &Graph, stages: &mut [u32]) {
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (index, node) in graph.nodes.iter().enumerate().rev() {
            let (sources, least) = match *node {
                Node::Operation(ref operation) => (&operation.operands[..], stages[index]),
                Node::Carry(carry) => (
                    std::slice::from_ref(&graph.carries[carry].next),
                    stages[index].saturating_sub(1),
                ),
                _ => continue,
            };
            for source in sources {
                changed |= stages[source.0] < least;
                stages[source.0] = stages[source.0].max(least);
            }
        }
    }
}
