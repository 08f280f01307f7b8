//! The order of a stage's stumps. Those of one shape share its filter, and each shape starts from
//! the one before if that is a partial sum of it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::shape::{Shape, Term};
use crate::device::Offset;
use crate::faces::cascade::Tree;

/// Cycles that a partial sum must save, since it lies where its last stump wanted it.
const LEAST_SAVING: i32 = 4;

/// A tree of one node, whose feature is one term.
#[derive(Clone, Copy)]
pub(super) struct Stump<'a> {
    pub tree: &'a Tree,
    pub term: Term,
}

/// Stumps by shape. Each shape is a partial sum of the next.
pub(super) type Chain<'a> = Vec<Vec<Stump<'a>>>;

/// From small features to large ones.
pub(super) fn chains<'a>(stumps: &[Stump<'a>]) -> Vec<Chain<'a>> {
    let mut groups: BTreeMap<Shape, Vec<Stump>> = BTreeMap::new();
    stumps.iter().for_each(|stump| groups.entry(stump.term.shape).or_default().push(*stump));
    let (shapes, groups): (Vec<Shape>, Vec<_>) = groups.into_iter().unzip();
    let saving = |(part, whole): (usize, usize)| {
        let saved =
            shapes[whole].cycles_from(Shape::PIXEL)? - shapes[whole].cycles_from(shapes[part])?;
        (part != whole && saved >= LEAST_SAVING).then_some((Reverse(saved), part, whole))
    };
    let pairs =
        (0..shapes.len()).flat_map(|part| (0..shapes.len()).map(move |whole| (part, whole)));
    let mut links: Vec<_> = pairs.filter_map(saving).collect();
    links.sort_unstable();
    let (mut next, mut is_first) = (vec![None; shapes.len()], vec![true; shapes.len()]);
    for (_, part, whole) in links {
        if next[part].is_none() && is_first[whole] {
            (next[part], is_first[whole]) = (Some(whole), false);
        }
    }
    let chain = |first: usize| {
        std::iter::successors(Some(first), |at| next[*at]).map(|at| groups[at].clone()).collect()
    };
    let mut chains: Vec<Chain> = (0..shapes.len()).filter(|at| is_first[*at]).map(chain).collect();
    chains.sort_by_key(|chain| chain[0][0].term.place.area());
    chains
}

/// A short way through the stumps of one shape, from the pixel `start` of the window.
pub(super) fn tour<'a>(stumps: &[Stump<'a>], start: Offset) -> Vec<Stump<'a>> {
    /// Past this many, only some are tried as the first.
    const MOST_FIRSTS: usize = 16;
    let distance = |a: &Stump, b: &Stump| (a.term.place.corner() - b.term.place.corner()).length();
    let from = |first: usize| {
        let mut rest = stumps.to_vec();
        let mut way = vec![rest.swap_remove(first)];
        let place = way[0].term.place;
        let outside =
            |start: i32, length: i32, at: i32| (start - at).max(at - start - length).max(0);
        let mut length =
            outside(place.x, place.width, start.x) + outside(place.y, place.height, start.y);
        while let Some((step, at)) =
            rest.iter().map(|next| distance(&way[way.len() - 1], next)).zip(0..).min()
        {
            length += step;
            way.push(rest.swap_remove(at));
        }
        (length, way)
    };
    let ways = (0..stumps.len().min(MOST_FIRSTS)).map(from);
    ways.min_by_key(|(length, _)| *length).map_or_else(Vec::new, |(_, way)| way)
}
