//! The image's values between two layers.
//!
//! Transposes, reshapes, padding and arithmetic with constants make no layer of their own. Each
//! cell of a tensor remembers which value of the last layer it holds, and how that is scaled. The
//! next layer then sees whether the whole amounts to something that it can take.

use super::node::Node;
use super::tensor::{Tensor, elements};
use super::{Fault, refuse};
use crate::network::{Affine, Layer, Network, Operation, Shape};

const MOST_LAYERS: usize = 256;

/// `scale` times a value of the last layer, plus `shift`. Padding has no source.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cell {
    pub source: Option<u32>,
    pub scale: f32,
    pub shift: f32,
}

#[derive(Clone, Debug)]
pub struct Flow {
    pub cells: Tensor<Cell>,
    /// How many layers come before it.
    pub depth: usize,
    /// The node that last scaled or shifted it, with its kind.
    pub scaled_by: Option<(String, String)>,
}

/// The zeros before and after a map, on each axis.
pub type Padding = [[usize; 2]; 2];

impl Cell {
    pub fn of(source: usize) -> Self {
        Self { source: Some(source as u32), scale: 1.0, shift: 0.0 }
    }

    pub fn padding(value: f32) -> Self {
        Self { source: None, scale: 1.0, shift: value }
    }

    pub fn then(self, scale: f64, shift: f64) -> Self {
        let shift = (f64::from(self.shift) * scale + shift) as f32;
        Self { scale: (f64::from(self.scale) * scale) as f32, shift, ..self }
    }
}

impl Flow {
    /// The last layer's output as ONNX lays out a map.
    pub fn after(network: &Network) -> Self {
        let output @ Shape { channels, sides: [height, width] } = network.output();
        let values = (0..output.values()).map(Cell::of).collect();
        let cells = Tensor { shape: vec![1, channels, height, width], values };
        Self { cells, depth: network.layers.len(), scaled_by: None }
    }

    pub fn with(&self, cells: Tensor<Cell>) -> Self {
        Self { cells, depth: self.depth, scaled_by: self.scaled_by.clone() }
    }

    pub fn scaled(&self, node: &Node, cells: Tensor<Cell>) -> Self {
        Self { cells, depth: self.depth, scaled_by: Some((node.proto.label(), node.kind().into())) }
    }

    pub fn check_is_latest(&self, network: &Network) -> Result<(), Fault> {
        if self.depth == network.layers.len() {
            return Ok(());
        }
        refuse("the network branches here, and only a chain of layers is supported")
    }

    /// Makes a layer of the scales and shifts so far, and gives the cells without them.
    pub fn settle(&self, network: &mut Network) -> Result<Tensor<Cell>, Fault> {
        self.check_is_latest(network)?;
        let output = network.output();
        let mut terms = vec![None; output.channels];
        for &Cell { source, scale, shift } in &self.cells.values {
            let term = source.map(|source| &mut terms[source as usize / output.area()]);
            if term
                .map_or(shift != 0.0, |term| *term.get_or_insert((scale, shift)) != (scale, shift))
            {
                return refuse(
                    "its input is scaled or shifted unevenly within a channel, or padded with other than zeros",
                );
            }
        }
        let terms: Vec<_> = terms.into_iter().map(|term| term.unwrap_or((1.0, 0.0))).collect();
        if terms.iter().any(|term| *term != (1.0, 0.0)) {
            let (name, kind) = self.scaled_by.clone().unwrap_or_default();
            network.layers.push(Layer {
                name,
                kind,
                operation: Operation::Affine(Affine(terms)),
                output,
            });
        }
        Ok(self.cells.map(|cell| Cell { scale: 1.0, shift: 0.0, ..cell }))
    }

    /// Settles it as the input of a convolution or a pool.
    pub fn settle_as_map(&self, network: &mut Network) -> Result<Padding, Fault> {
        let [1, channels, height, width] = self.cells.shape[..] else {
            return refuse(format!(
                "its input has the shape {:?}, and only two-dimensional maps are supported",
                self.cells.shape
            ));
        };
        let sources = || self.cells.values.iter().map(|cell| cell.source);
        if network.layers.is_empty() && sources().eq((0..network.input.values() as u32).map(Some)) {
            network.input = Shape { channels, sides: [height, width] };
        }
        if network.layers.iter().any(|layer| matches!(layer.operation, Operation::Dense(_))) {
            return refuse("it comes after a dense layer, which has left the array");
        }
        let first = sources().position(|source| source.is_some()).unwrap_or(0);
        let (top, left) = (first / width.max(1), first % width.max(1));
        let [rows, columns] = network.output().sides;
        let (bottom, right) =
            (height.saturating_sub(top + rows), width.saturating_sub(left + columns));
        let expected = Self::after(network).cells.padded(
            &[0, 0, top, left],
            &[0, 0, bottom, right],
            Cell::padding(0.0),
        )?;
        if expected.shape != self.cells.shape
            || !sources().eq(expected.values.iter().map(|cell| cell.source))
        {
            return refuse(
                "its input is cropped, transposed or reshaped in a way that is not supported",
            );
        }
        self.settle(network).map(|_| [[top, bottom], [left, right]])
    }
}

/// Adds the layer that `node` stands for, and gives its output.
pub fn push(
    network: &mut Network,
    node: &Node,
    operation: Operation,
    output: Shape,
) -> Result<Flow, Fault> {
    if elements(&[output.channels, output.sides[0], output.sides[1]])? == 0 {
        return refuse("its output is empty");
    }
    if network.layers.len() >= MOST_LAYERS {
        return refuse(format!("there are over {MOST_LAYERS} layers"));
    }
    network.layers.push(Layer {
        name: node.proto.label(),
        kind: node.kind().into(),
        operation,
        output,
    });
    Ok(Flow::after(network))
}
