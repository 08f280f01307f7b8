//! Nodes that only move values about. They work alike on constants and on the image's values.

use super::node::Node;
use super::tensor::{Tensor, place, places, sizes};
use super::{Fault, refuse};

pub const KINDS: [&str; 9] = [
    "Identity",
    "Dropout",
    "Reshape",
    "Flatten",
    "Squeeze",
    "Unsqueeze",
    "Transpose",
    "Slice",
    "Gather",
];

/// `batch` is the size that the model gives its batch, which we run as 1.
pub fn apply<T: Copy>(node: &Node, input: &Tensor<T>, batch: i64) -> Result<Tensor<T>, Fault> {
    let (shape, rank) = (&input.shape, input.shape.len());
    match node.kind() {
        "Reshape" => input.reshaped(new_shape(node, shape, batch)?),
        "Flatten" => {
            let axis = node.integer("axis", 1);
            let axis = if axis == rank as i64 { rank } else { place(axis, rank)? };
            input.reshaped(vec![shape[..axis].iter().product(), shape[axis..].iter().product()])
        }
        "Squeeze" => {
            let axes = node.list("axes", 1)?.map(|axes| places(&axes, rank)).transpose()?;
            let goes = |axis: &usize| axes.as_ref().map_or(shape[*axis] == 1, |a| a.contains(axis));
            input.reshaped((0..rank).filter(|axis| !goes(axis)).map(|axis| shape[axis]).collect())
        }
        "Unsqueeze" => {
            let axes = node.required_list("axes", 1)?;
            let (mut axes, mut shape) = (places(&axes, rank + axes.len())?, shape.clone());
            axes.sort_unstable();
            axes.into_iter().for_each(|axis| shape.insert(axis.min(shape.len()), 1));
            input.reshaped(shape)
        }
        "Transpose" => match node.attribute("perm") {
            Some(order) => input.transposed(&places(&order.integers, rank)?),
            None => input.transposed(&(0..rank).rev().collect::<Vec<_>>()),
        },
        "Slice" => slice(node, input),
        "Gather" => {
            let (axis, indices) =
                (place(node.integer("axis", 0), rank)?, &node.constant(1)?.tensor);
            let picks = places(&indices.map(|index| index as i64).values, shape[axis])?;
            input
                .picked(axis, &picks)?
                .reshaped([&shape[..axis], &indices.shape, &shape[axis + 1..]].concat())
        }
        _ => Ok(input.clone()),
    }
}

fn new_shape(node: &Node, old: &[usize], batch: i64) -> Result<Vec<usize>, Fault> {
    let mut wanted = node.required_list("shape", 1)?;
    if wanted.first() == Some(&batch) {
        wanted[0] = 1;
    }
    for (side, old) in wanted.iter_mut().zip(old) {
        if *side == 0 && node.integer("allowzero", 0) == 0 {
            *side = *old as i64;
        }
    }
    let known =
        wanted.iter().filter(|side| **side > 0).fold(1, |all: i64, s| all.saturating_mul(*s));
    let rest = old.iter().product::<usize>() as i64 / known;
    sizes(&wanted.iter().map(|side| if *side == -1 { rest } else { *side }).collect::<Vec<_>>())
}

fn slice<T: Copy>(node: &Node, input: &Tensor<T>) -> Result<Tensor<T>, Fault> {
    let (starts, ends) = (node.required_list("starts", 1)?, node.required_list("ends", 2)?);
    let axes = node.list("axes", 3)?.unwrap_or_else(|| (0..starts.len() as i64).collect());
    let steps = node.list("steps", 4)?.unwrap_or_else(|| vec![1; starts.len()]);
    if axes.len() > input.shape.len() || steps.contains(&0) {
        return refuse("it has too many axes, or a step of 0");
    }
    let mut result = input.clone();
    for (((axis, start), end), step) in axes.into_iter().zip(starts).zip(ends).zip(steps) {
        let axis = place(axis, input.shape.len())?;
        let (side, backwards) = (result.shape[axis] as i64, i64::from(step < 0));
        let [start, end] = [start, end]
            .map(|at| if at < 0 { at + side } else { at }.clamp(-backwards, side - backwards));
        let walk = std::iter::successors(Some(start), |at| at.checked_add(step));
        let picks = walk.take_while(|at| if step < 0 { *at > end } else { *at < end });
        result = result.picked(axis, &picks.map(|at| at as usize).collect::<Vec<_>>())?;
    }
    Ok(result)
}
