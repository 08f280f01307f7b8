//! Runs a compiled kernel, natively if the processor can.

use planish_avx2::{Engine, LANES, NativeGraph, NativeScatter};

use super::{Port, Program};
use crate::kernel::Data;

/// A kernel with its code, and its arrays padded to whole blocks.
pub struct Runner<'a> {
    program: &'a Program,
    graph: NativeGraph,
    scatter: Option<NativeScatter>,
    /// The words behind each port.
    buffers: Vec<Vec<u32>>,
    data: Data,
    first_state: Vec<u32>,
}

impl Program {
    pub fn runner(&self, inputs: &Data, engine: Engine) -> Runner<'_> {
        let data = self.kernel.starting_data(inputs);
        let trips = self.kernel.iterations.div_ceil(self.width);
        let buffer = |(number, port): (usize, &Port)| match *port {
            Port::Whole(array) | Port::Input(array) | Port::Output(array) => {
                let mut words = data[array].clone();
                words.resize(words.len().max(self.graph.extent(number, trips)), 0);
                words
            }
            Port::Buffer(array) => vec![0; self.kernel.arrays[array].words()],
            Port::State => self.first_state(),
        };
        Runner {
            program: self,
            graph: NativeGraph::new(&self.graph, engine),
            scatter: self.scatter.as_ref().map(|(_, scatter)| NativeScatter::new(scatter, engine)),
            buffers: self.ports.iter().enumerate().map(buffer).collect(),
            first_state: self.first_state(),
            data,
        }
    }

    /// For a kernel that maps one array to others: the code, as a function of slices.
    pub(crate) fn mapper(&self, engine: Engine) -> impl FnMut(&[f32], &mut [&mut [f32]]) + use<> {
        let (mut graph, width) = (NativeGraph::new(&self.graph, engine), self.width);
        move |x, results| {
            let mut words: Vec<&mut [u32]> =
                results.iter_mut().map(|y| bytemuck::cast_slice_mut(y)).collect();
            graph.run(&[bytemuck::cast_slice(x)], &mut words, x.len() / width);
        }
    }
}

impl Runner<'_> {
    pub fn engine(&self) -> Engine {
        self.graph.engine()
    }

    /// Runs the whole loop. A grid keeps what an earlier run added.
    pub fn run(&mut self) {
        let Program { kernel, graph, width, ports, .. } = self.program;
        let (inputs, outputs) = self.buffers.split_at_mut(self.program.inputs());
        if let (Some(Port::State), Some(state)) = (ports.last(), outputs.last_mut()) {
            state.copy_from_slice(&self.first_state);
        }
        let block = if self.scatter.is_some() { self.program.block } else { kernel.iterations };
        let mut sources = Vec::new();
        for first in (0..kernel.iterations).step_by(block) {
            let count = block.min(kernel.iterations - first);
            let start = |number: usize| match ports[number] {
                Port::Buffer(_) => 0,
                _ => graph.stride(number) * (first / width),
            };
            sources.clear();
            sources
                .extend(inputs.iter().enumerate().map(|(number, words)| &words[start(number)..]));
            let numbered = outputs.iter_mut().zip(inputs.len()..);
            let mut targets: Vec<_> =
                numbered.map(|(words, number)| &mut words[start(number)..]).collect();
            self.graph.run(&sources, &mut targets, count.div_ceil(*width));
            if let (Some(scatter), Some((grid, _))) = (&mut self.scatter, &self.program.scatter) {
                let at = ports[inputs.len()..]
                    .iter()
                    .take_while(|port| !matches!(port, Port::Buffer(_)))
                    .count();
                scatter.run(targets[at], targets[at + 1], &mut self.data[*grid], count);
            }
        }
    }

    /// All arrays, as the last run left them.
    pub fn results(&self) -> Data {
        let mut data = self.data.clone();
        for (port, words) in self.program.ports.iter().zip(&self.buffers) {
            match *port {
                Port::Output(array) => {
                    let written = self.program.kernel.written(array);
                    data[array][written.clone()].copy_from_slice(&words[..written.len()]);
                }
                Port::State => {
                    let lanes = |state: usize| words[state * LANES..][..LANES].to_vec();
                    self.program.kernel.collect_states(&mut data, lanes);
                }
                _ => {}
            }
        }
        data
    }
}
