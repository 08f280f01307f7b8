//! A checked kernel, with its modules inlined and its inner loops unrolled: one loop over arrays.

mod fit;
mod flow;
mod obligation;
mod op;
mod ranges;
mod reference;
mod rounding;
mod state;
mod window;

pub use fit::Fit;
pub use flow::{Flow, Node, Term};
pub use obligation::{Obligation, RangeClaim};
pub use op::Op;
pub use ranges::{Interval, Ranges};
pub use state::{Behaviour, State};
pub use window::{Update, Window};

use crate::special::Accuracy;

/// The words of each of a kernel's arrays, in order. A complex number is two words.
pub type Data = Vec<Vec<u32>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    Real,
    Complex,
    Int,
    Bool,
}

impl Element {
    pub fn name(self) -> &'static str {
        match self {
            Self::Real => "f32",
            Self::Complex => "c32",
            Self::Int => "i32",
            Self::Bool => "bool",
        }
    }

    pub fn words(self) -> usize {
        if self == Self::Complex { 2 } else { 1 }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Real | Self::Complex)
    }

    pub fn decode(self, word: u32) -> f64 {
        if self.is_float() { f32::from_bits(word).into() } else { (word as i32).into() }
    }

    pub fn encode(self, value: f64) -> u32 {
        if self.is_float() { (value as f32).to_bits() } else { value as i32 as u32 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Input,
    Output,
    /// A state, or a buffer that the compiler added.
    Private,
}

#[derive(Clone, Debug)]
pub struct Array {
    pub name: String,
    pub role: Role,
    pub element: Element,
    pub shape: Vec<usize>,
    /// What every word of an input is assumed to lie in.
    pub range: Option<Interval>,
    /// An input's example, or what an output starts as.
    pub contents: Option<Vec<f64>>,
}

impl Array {
    pub fn new(name: &str, role: Role, element: Element, shape: Vec<usize>) -> Self {
        Self { name: name.to_owned(), role, element, shape, range: None, contents: None }
    }

    pub fn words(&self) -> usize {
        self.shape.iter().product::<usize>() * self.element.words()
    }
}

/// Iteration n writes `terms` from word `offset + n * terms.len()`.
#[derive(Clone, Debug)]
pub struct Store {
    pub array: usize,
    pub offset: usize,
    pub terms: Vec<Term>,
}

#[derive(Clone, Debug, Default)]
pub struct Kernel {
    pub name: String,
    pub iterations: usize,
    pub arrays: Vec<Array>,
    pub obligations: Vec<Obligation>,
    pub(crate) accuracy: Accuracy,
    /// No state counts as a reduction, because another loop goes on from its last lane.
    pub(crate) in_order: bool,
    pub(crate) flow: Flow,
    pub(crate) states: Vec<State>,
    pub(crate) stores: Vec<Store>,
    pub(crate) window: Option<Window>,
    pub(crate) fits: Vec<std::sync::Arc<Fit>>,
}

impl Kernel {
    /// Adds a buffer of the compiler's own, and gives its number.
    pub(crate) fn add_buffer(&mut self, name: &str, words: usize) -> usize {
        self.arrays.push(Array::new(name, Role::Private, Element::Real, vec![words]));
        self.arrays.len() - 1
    }

    /// How often each node is read by the stores, the window and the states.
    pub(crate) fn uses(&self) -> Vec<usize> {
        let stored = self.stores.iter().flat_map(|store| store.terms.iter().copied());
        let scattered = self.window.iter().flat_map(Window::terms);
        self.flow.uses(stored.chain(scattered).chain(self.states.iter().map(|state| state.next)))
    }

    /// The nodes that some result needs.
    pub(crate) fn live_nodes(&self) -> impl Iterator<Item = &Node> {
        self.flow.nodes.iter().zip(self.uses()).filter(|(_, uses)| *uses > 0).map(|(node, _)| node)
    }

    /// The words by which an array advances in an iteration; 0 if it is not streamed.
    pub(crate) fn stride(&self, array: usize) -> usize {
        let loaded = self.flow.nodes.iter().find_map(|node| match node.op {
            Op::Load { array: own, stride, .. } if own == array && stride > 0 => Some(stride),
            _ => None,
        });
        let stored = self.stores.iter().find(|store| store.array == array);
        loaded.or(stored.map(|store| store.terms.len())).unwrap_or(0)
    }

    /// The words of an output that the loop streams to. The code counts them from the first.
    pub(crate) fn written(&self, array: usize) -> std::ops::Range<usize> {
        let store = self.stores.iter().find(|store| store.array == array);
        store.map_or(0..0, |store| store.offset..store.offset + store.terms.len() * self.iterations)
    }

    /// The outputs before the loop, beside a copy of the inputs.
    pub(crate) fn starting_data(&self, inputs: &Data) -> Data {
        let start = |(array, given): (&Array, &Vec<u32>)| match (&array.contents, array.role) {
            (_, Role::Input) => given.clone(),
            (Some(values), _) => values.iter().map(|&value| array.element.encode(value)).collect(),
            (None, _) => vec![0; array.words()],
        };
        self.arrays.iter().zip(inputs).map(start).collect()
    }
}
