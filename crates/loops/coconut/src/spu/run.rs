//! Runs a program's plan on simulated cores, and checks every call against the interpreter.

use planish_base::Diagnostic;
use planish_spu::plan::{Cluster, Execution};
use planish_spu::{LocalStore, simulate};

use super::Program;
use crate::kernel::{Data, Role};

pub struct Run {
    pub data: Data,
    pub execution: Execution,
    /// How often the multiloop took each case.
    pub cases_taken: Vec<u64>,
}

impl Program {
    /// The inputs must meet the kernel's obligations.
    pub fn run(&self, inputs: &Data) -> Result<Run, Diagnostic> {
        let mut cluster = self.cluster(inputs);
        let (mut cases_taken, mut differing) = (Vec::new(), None);
        let execution = cluster.execute(&self.plan, |call, store, permissions| {
            let mut routines = self.routines.iter();
            let routine = routines
                .find(|routine| routine.name == call.routine)
                .expect("the plan calls our routines");
            store.store_words(0, &call.arguments);
            let mut expected = store.clone();
            let taken = routine.graph.interpret(&mut expected).unwrap_or_default();
            let timing = simulate(&routine.scheduled.program, store, &permissions)?;
            let words = |store: &LocalStore, at: usize| {
                store.load_words(call.writes[at].start, call.writes[at].len() / 4)
            };
            if (0..call.writes.len()).any(|at| words(store, at) != words(&expected, at)) {
                differing = Some(routine.name);
            }
            if routine.name == "accumulate" {
                cases_taken.resize(taken.len().max(cases_taken.len()), 0);
                cases_taken.iter_mut().zip(taken).for_each(|(total, count)| *total += count);
            }
            Ok(timing)
        });
        let execution = execution.map_err(|fault| Diagnostic::internal(fault.to_string()))?;
        if let Some(name) = differing {
            return Err(Diagnostic::internal(format!(
                "the schedule of `{name}` differs from its graph"
            )));
        }
        Ok(Run { data: self.results(inputs, &cluster.main), execution, cases_taken })
    }

    fn cluster(&self, inputs: &Data) -> Cluster {
        let mut main = vec![0; self.memory.main_bytes / 4];
        let mut place = |address: u32, words: &[u32]| {
            main[address as usize / 4..][..words.len()].copy_from_slice(words)
        };
        for (stream, &address) in self.fixed.streams.iter().zip(&self.memory.streams) {
            if stream.role == Role::Input {
                let words = &inputs[stream.array];
                place(address, &words[..words.len().min(stream.bytes(self.kernel.iterations) / 4)]);
            }
        }
        let states = self
            .kernel
            .states
            .iter()
            .zip(self.kernel.behaviours())
            .map(|(state, how)| state.first_word(&how));
        let uniforms = self.fixed.uniforms.iter().map(|&(array, word)| inputs[array][word]);
        place(
            self.memory.image,
            &states.chain(uniforms).flat_map(|word| [word; 4]).collect::<Vec<_>>(),
        );
        for &(array, address, _) in &self.fixed.wholes {
            place(self.memory.image + address - self.fixed.image().start, &inputs[array]);
        }
        let mut store = LocalStore::default();
        self.routines.iter().for_each(|routine| routine.scheduled.program.load_into(&mut store));
        Cluster { main, stores: vec![store; self.plan.cores.len()] }
    }

    fn results(&self, inputs: &Data, main: &[u32]) -> Data {
        let mut data = self.kernel.starting_data(inputs);
        let words = |address: u32| &main[address as usize / 4..];
        for (stream, &address) in self.fixed.streams.iter().zip(&self.memory.streams) {
            if stream.role == Role::Output {
                let written = self.kernel.written(stream.array);
                data[stream.array][written.clone()]
                    .copy_from_slice(&words(address)[..written.len()]);
            }
        }
        if let Some(staged) = &self.staged {
            let grid = &self.kernel.arrays[staged.window.array];
            let row = grid.shape[grid.shape.len() - 1] * staged.cell;
            let pitch = staged.pitches.iter().rev().nth(1).copied().unwrap_or(row);
            let rows = words(self.memory.grids[0].start).chunks(pitch);
            data[staged.window.array]
                .chunks_mut(row)
                .zip(rows)
                .for_each(|(to, from)| to.copy_from_slice(&from[..row]));
        }
        let lanes = |state: usize| {
            self.memory.states.iter().flat_map(|&at| words(at)[4 * state..][..4].to_vec()).collect()
        };
        self.kernel.collect_states(&mut data, lanes);
        data
    }
}
