//! Kernels for AVX2: a vector loop over a block of iterations, then that block's scatter.

mod c;
mod run;
mod select;
mod special;

use planish_avx2::{Builder, Graph, LANES, Row, Scatter};

pub use run::Runner;
use select::Avx2;

use crate::kernel::{Behaviour, Kernel, Obligation, Op, Role, Store, Term, Window};
use crate::vector::{Code, MOST_COPIES, counter_slot, translate};

/// Iterations between a window's two loops. Their buffers should leave the first cache to the grid.
const WINDOW_BLOCK: usize = 128;
/// Without a window, a block only bounds the buffers that C pads the last one with.
const BLOCK_WORDS: usize = 2048;
/// Larger bodies are not unrolled: they have parallel work enough, and too few registers.
const MOST_UNROLLED_INSTRUCTIONS: usize = 140;

/// What one of the graph's arrays is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Port {
    /// An input that is read at fixed or computed places.
    Whole(usize),
    Input(usize),
    Output(usize),
    /// A buffer of one block.
    Buffer(usize),
    State,
}

#[derive(Clone)]
pub struct Program {
    kernel: Kernel,
    pub graph: Graph,
    /// The iterations in a trip of the graph, and in a block.
    pub width: usize,
    block: usize,
    /// The inputs, then all that is written.
    ports: Vec<Port>,
    /// The grid, and what adds a block's samples to it.
    scatter: Option<(usize, Scatter)>,
}

impl Program {
    pub fn compile(kernel: &Kernel) -> Self {
        let single = Self::with_copies(kernel, 1);
        let size = single.graph.instructions();
        let unrolled = [MOST_COPIES, 2]
            .into_iter()
            .filter(|copies| copies * size <= MOST_UNROLLED_INSTRUCTIONS);
        let mut programs = unrolled.map(|copies| Self::with_copies(kernel, copies));
        programs.find(|program| program.cost() <= single.cost() * 1.1).unwrap_or(single)
    }

    fn with_copies(source: &Kernel, copies: usize) -> Self {
        let (mut kernel, width) = (source.clone(), copies * LANES);
        let scatter =
            kernel.window.take().map(|window| (window.array, stage(&mut kernel, &window)));
        kernel.mask_padding(width);
        let ports = ports(&kernel);
        let stride = |port: &Port| match *port {
            Port::Input(array) | Port::Output(array) | Port::Buffer(array) => kernel.stride(array),
            Port::Whole(_) | Port::State => 0,
        };
        let words_each: usize = ports.iter().map(stride).sum();
        let block =
            if scatter.is_some() { WINDOW_BLOCK } else { (BLOCK_WORDS / words_each.max(1)).max(1) };
        let number =
            |wanted: &[Port]| ports.iter().position(|port| wanted.contains(port)).unwrap_or(0);
        let arrays = 0..kernel.arrays.len();
        let machine = Avx2 {
            builder: Builder::new(ports.iter().map(|port| stride(port) * width).collect()),
            streams: arrays
                .clone()
                .map(|a| number(&[Port::Input(a), Port::Output(a), Port::Buffer(a)]))
                .collect(),
            wholes: arrays.map(|array| number(&[Port::Whole(array)])).collect(),
            words: kernel.arrays.iter().map(|array| array.words()).collect(),
            state: number(&[Port::State]),
        };
        let mut code = Code { machine, copies, accuracy: kernel.accuracy };
        translate(&kernel, &mut code);
        let (graph, block) = (code.machine.builder.finish(), block.next_multiple_of(width));
        Self { kernel, graph, width, block, ports, scatter }
    }

    /// Instructions for each iteration.
    pub fn cost(&self) -> f64 {
        self.graph.instructions() as f64 / self.width as f64
    }

    pub fn assembly(&self) -> String {
        planish_avx2::assembly(&self.graph, self.scatter.as_ref().map(|(_, scatter)| scatter))
    }

    pub fn obligations(&self) -> Vec<Obligation> {
        let alignment =
            Obligation::proved("alignment", "no array needs any", "the use of unaligned moves");
        self.kernel.obligations.iter().cloned().chain([alignment]).collect()
    }

    fn inputs(&self) -> usize {
        self.ports.iter().filter(|port| matches!(port, Port::Whole(_) | Port::Input(_))).count()
    }

    fn first_state(&self) -> Vec<u32> {
        let behaviours: Vec<Behaviour> = self.kernel.behaviours();
        let states = self.kernel.states.iter().zip(&behaviours);
        let mut words: Vec<_> =
            states.flat_map(|(state, how)| [state.first_word(how); LANES]).collect();
        words.resize((counter_slot(&self.kernel) + 1) * LANES, 0);
        words
    }
}

fn ports(kernel: &Kernel) -> Vec<Port> {
    let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
    for node in kernel.live_nodes() {
        match node.op {
            Op::Load { array, stride: 0, .. } | Op::Gather { array } => {
                inputs.push(Port::Whole(array))
            }
            Op::Load { array, .. } => inputs.push(Port::Input(array)),
            Op::Index | Op::State(_) => outputs.push(Port::State),
            _ => {}
        }
    }
    let stored = kernel.stores.iter().map(|store| match kernel.arrays[store.array].role {
        Role::Output => Port::Output(store.array),
        _ => Port::Buffer(store.array),
    });
    let state = (!kernel.states.is_empty() || !outputs.is_empty()).then_some(Port::State);
    let mut ports = Vec::new();
    for port in inputs.into_iter().chain(stored).chain(state) {
        ports.extend((!ports.contains(&port)).then_some(port));
    }
    ports
}

/// Makes the kernel store each sample's place, scales and vectors, for a scatter to add up.
fn stage(kernel: &mut Kernel, window: &Window) -> Scatter {
    let (pitches, grid_words) =
        (kernel.arrays[window.array].pitches(1), kernel.arrays[window.array].words());
    let place = window.corner.iter().zip(&pitches).fold(Term::Int(0), |sum, (&index, &pitch)| {
        let step = kernel.flow.apply(Op::IntMul, &[index, Term::Int(pitch as i32)]);
        kernel.flow.apply(Op::IntAdd, &[sum, step])
    });
    let scalars = kernel.add_buffer("scalars", (1 + window.rows.len()) * WINDOW_BLOCK);
    for (slot, term) in
        [place].into_iter().chain(window.rows.iter().map(|row| row.scale)).enumerate()
    {
        kernel.stores.push(Store {
            array: scalars,
            offset: slot * WINDOW_BLOCK,
            terms: vec![term],
        });
    }
    let mut terms = window.vectors.concat();
    terms.resize(terms.len().next_multiple_of(LANES), Term::Int(0));
    let vector_stride = terms.len();
    let array = kernel.add_buffer("vectors", vector_stride * WINDOW_BLOCK);
    kernel.stores.push(Store { array, offset: 0, terms });
    let (mut rows, mut done) = (Vec::new(), 0);
    while done < window.width() {
        let width = 1 << (window.width() - done).min(LANES).ilog2();
        rows.extend(window.rows.iter().enumerate().map(|(slot, row)| Row {
            offset: row.distance(&pitches) + done,
            width,
            scale: (1 + slot) * WINDOW_BLOCK,
            vector: row.vector * window.width() + done,
        }));
        done += width;
    }
    let reach = rows.iter().map(|row| row.offset + row.width).max().unwrap_or(0);
    Scatter { rows, vector_stride, last_place: grid_words - reach }
}
