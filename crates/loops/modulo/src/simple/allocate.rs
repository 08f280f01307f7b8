//! Registers for an overlapped loop. The SPU's do not rotate, so the kernel is written out several
//! times, and a value that outlives an interval has another register in each copy.

use std::ops::Range;

use planish_spu::Register;

use super::place::Table;
use crate::dependence::Dependences;
use crate::graph::Value;
use crate::occupancy::{Occupancy, position};

/// The least cycles in all copies, which keeps the hint and the count clear of the branch.
const LEAST_KERNEL_CYCLES: i32 = 6;
/// How many more copies than the least are tried, as some counts pack better.
const EXTRA_COPIES: i32 = 2;

pub struct Registers {
    pub copies: i32,
    pub counter: Register,
    pub invariants: Vec<(Value, Register)>,
    /// For each task, the register of its result in each copy.
    results: Vec<Vec<Register>>,
}

impl Registers {
    pub fn result(&self, task: usize, iteration: i32) -> Register {
        self.results[task][iteration.rem_euclid(self.copies) as usize]
    }
}

pub fn allocate(
    dependences: &Dependences,
    table: &Table,
    invariants: &[Value],
) -> Option<Registers> {
    let lives = lives(dependences, table);
    let turn = 2 * table.interval;
    let longest =
        lives.iter().map(|life| life.len() as i32).fold(2 * LEAST_KERNEL_CYCLES, i32::max);
    let least = ((longest + turn - 1) / turn).max(2);
    let counter = Register::new(invariants.len())?;
    let numbered = invariants.iter().copied().zip((0..).map_while(Register::new));
    (least..=least + EXTRA_COPIES).find_map(|copies| {
        let results = colour(&lives, turn, copies, invariants.len() + 1)?;
        Some(Registers { copies, counter, invariants: numbered.clone().collect(), results })
    })
}

fn lives(dependences: &Dependences, table: &Table) -> Vec<Range<i32>> {
    let at = |task: usize| position(table.times[task], dependences.pipe(task));
    // Even an unused result must land before its register is written again.
    let landing = |(task, (_, operation)): (usize, &(Value, &crate::Operation))| {
        at(task)
            ..at(task) + if operation.opcode.has_result() { 2 * operation.latency() - 1 } else { 0 }
    };
    let mut lives: Vec<_> = dependences.tasks.iter().enumerate().map(landing).collect();
    for edge in dependences.edges.iter().filter(|edge| edge.flow) {
        let used = at(edge.to) + 2 * edge.distance * table.interval;
        lives[edge.from].end = lives[edge.from].end.max(used);
    }
    lives
}

/// First fit around the circle of all copies, starting with the lives that cross its seam.
fn colour(
    lives: &[Range<i32>],
    turn: i32,
    copies: i32,
    reserved: usize,
) -> Option<Vec<Vec<Register>>> {
    let circle = turn * copies;
    let mut arcs = Vec::new();
    for (task, life) in lives.iter().enumerate() {
        for copy in 0..copies {
            let start = (life.start + copy * turn) % circle;
            let end = start + life.len() as i32;
            arcs.push((end <= circle, start, end, task, copy as usize));
        }
    }
    arcs.sort_unstable();
    let mut occupancy = Occupancy::new(circle, reserved);
    let mut results = vec![vec![Register::default(); copies as usize]; lives.len()];
    for (_, start, end, task, copy) in arcs {
        results[task][copy] = occupancy.allocate(start..end)?;
    }
    Some(results)
}
