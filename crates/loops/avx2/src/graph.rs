//! One iteration of a loop over arrays of 32-bit words, with its nodes in the order they run.

use std::fmt;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::{LANES, Opcode, Vector};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value(pub(crate) usize);

/// Offsets count words from the array's place in this iteration. No word is loaded after the
/// iteration stored it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Constant(Vector),
    Load {
        array: usize,
        offset: usize,
    },
    /// One word, in every lane.
    Broadcast {
        array: usize,
        offset: usize,
    },
    /// The words at the operand's lanes. An index past `last` reads that word instead.
    Gather {
        array: usize,
        last: usize,
    },
    Store {
        array: usize,
        offset: usize,
    },
    Compute {
        opcode: Opcode,
        immediate: u8,
    },
    /// Of the operands (mask, usual, input): `usual`, except in the mask's lanes, which get what
    /// this graph makes of `input`. It goes from array 0 to array 1, and runs only when needed.
    Rare(Arc<Graph>),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Graph {
    pub(crate) nodes: Vec<(Node, Vec<Value>)>,
    /// The words by which each array advances in an iteration.
    pub(crate) strides: Vec<usize>,
}

/// Makes a graph, sharing equal nodes.
pub struct Builder {
    graph: Graph,
    known: FxHashMap<(Node, Vec<Value>), Value>,
}

impl Builder {
    pub fn new(strides: Vec<usize>) -> Self {
        Self { graph: Graph { nodes: Vec::new(), strides }, known: FxHashMap::default() }
    }

    pub fn add(&mut self, node: Node, operands: &[Value]) -> Value {
        *self.known.entry((node, operands.to_vec())).or_insert_with_key(|entry| {
            self.graph.nodes.push(entry.clone());
            Value(self.graph.nodes.len() - 1)
        })
    }

    pub fn op(&mut self, opcode: Opcode, operands: &[Value], immediate: u8) -> Value {
        assert_eq!(operands.len(), opcode.operands(), "operands of {opcode:?}");
        self.add(Node::Compute { opcode, immediate }, operands)
    }

    /// The graph, without the nodes that no store needs.
    pub fn finish(self) -> Graph {
        let Graph { nodes, strides } = self.graph;
        let mut live: Vec<_> =
            nodes.iter().map(|(node, _)| matches!(node, Node::Store { .. })).collect();
        for (index, (_, operands)) in nodes.iter().enumerate().rev() {
            operands.iter().for_each(|operand| live[operand.0] |= live[index]);
        }
        let (mut kept, mut new) = (Vec::new(), Vec::new());
        for ((node, operands), live) in nodes.into_iter().zip(live) {
            new.push(Value(kept.len()));
            if live {
                kept.push((node, operands.iter().map(|operand| new[operand.0]).collect()));
            }
        }
        Graph { nodes: kept, strides }
    }
}

impl Graph {
    /// The instructions of an iteration, apart from spills and rare paths.
    pub fn instructions(&self) -> usize {
        self.nodes.iter().filter(|(node, _)| !matches!(node, Node::Constant(_))).count()
    }

    pub fn stride(&self, array: usize) -> usize {
        self.strides[array]
    }

    /// The words of `array` that `iterations` reach.
    pub fn extent(&self, array: usize, iterations: usize) -> usize {
        let reach = |(node, _): &(Node, _)| match *node {
            Node::Load { array, offset } | Node::Store { array, offset } => (array, offset + LANES),
            Node::Broadcast { array, offset } => (array, offset + 1),
            Node::Gather { array, last } => (array, last + 1),
            _ => (array, 0),
        };
        let own = self.nodes.iter().map(reach).filter(|(used, _)| *used == array);
        let first = own.map(|(_, reach)| reach).max().unwrap_or(0);
        first + self.strides[array] * iterations.saturating_sub(1)
    }

    pub(crate) fn writes(&self, array: usize) -> bool {
        self.nodes
            .iter()
            .any(|(node, _)| matches!(node, Node::Store { array: own, .. } if *own == array))
    }
}

impl fmt::Display for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "strides {:?}", self.strides)?;
        for (index, (node, operands)) in self.nodes.iter().enumerate() {
            let head = match node {
                Node::Constant(words) => format!("const {words:x?}"),
                Node::Load { array, offset } => format!("load a{array}+{offset}"),
                Node::Broadcast { array, offset } => format!("broadcast a{array}+{offset}"),
                Node::Gather { array, .. } => format!("gather a{array}"),
                Node::Store { array, offset } => format!("store a{array}+{offset}"),
                Node::Compute { opcode, immediate } if opcode.has_immediate() => {
                    format!("{}<{immediate}>", opcode.describe().intrinsic)
                }
                Node::Compute { opcode, .. } => opcode.describe().intrinsic.to_owned(),
                Node::Rare(path) => format!("rare<{} instructions>", path.instructions()),
            };
            write!(f, "v{index} = {head}")?;
            operands.iter().try_for_each(|operand| write!(f, " v{}", operand.0))?;
            writeln!(f)?;
        }
        Ok(())
    }
}
