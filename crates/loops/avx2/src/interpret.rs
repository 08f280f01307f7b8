//! The meaning of a graph, on any processor.

use std::array;

use crate::{Graph, LANES, Node, Opcode, Vector};

impl Graph {
    /// Runs `iterations`. Arrays are numbered through the inputs, then the outputs.
    pub fn interpret(&self, inputs: &[&[u32]], outputs: &mut [&mut [u32]], iterations: usize) {
        let mut values = vec![Vector::default(); self.nodes.len()];
        for iteration in 0..iterations {
            for (index, (node, operands)) in self.nodes.iter().enumerate() {
                let operands: [Vector; 3] =
                    array::from_fn(|i| operands.get(i).map_or([0; LANES], |value| values[value.0]));
                let start = |array: usize| iteration * self.strides[array];
                let word = |array: usize, offset: usize| match array.checked_sub(inputs.len()) {
                    None => inputs[array][start(array) + offset],
                    Some(output) => outputs[output][start(array) + offset],
                };
                values[index] = match *node {
                    Node::Constant(words) => words,
                    Node::Load { array, offset } => array::from_fn(|i| word(array, offset + i)),
                    Node::Broadcast { array, offset } => [word(array, offset); LANES],
                    Node::Gather { array, last } => {
                        operands[0].map(|at| word(array, last.min(at as usize)))
                    }
                    Node::Compute { opcode, immediate } => opcode.compute(&operands, immediate),
                    Node::Rare(ref path) => path.patch(operands),
                    Node::Store { array, offset } => {
                        let target = &mut outputs[array - inputs.len()][start(array) + offset..];
                        target[..LANES].copy_from_slice(&operands[0]);
                        continue;
                    }
                };
            }
        }
    }

    fn patch(&self, [mask, usual, input]: [Vector; 3]) -> Vector {
        let mut rare = usual;
        if mask.iter().any(|word| word >> 31 == 1) {
            self.interpret(&[&input], &mut [&mut rare], 1);
        }
        Opcode::Select.compute(&[usual, rare, mask], 0)
    }
}
