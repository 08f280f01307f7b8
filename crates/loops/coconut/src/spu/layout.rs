//! The start of every local store: a call's arguments, the states, and the inputs that stay.

use std::ops::Range;

use planish_modulo::{Builder, Value};
use planish_spu::{Opcode, QUAD_BYTES};

use crate::kernel::{Kernel, Op, Role};

/// A call's first arguments, each in all four words of a quadword. The streams' pointers follow.
#[derive(Clone, Copy)]
pub enum Parameter {
    /// The number of the block's first iteration.
    First,
    /// The iterations of the block that are not padding.
    Count,
    /// The least and the greatest corner on the first axis that the slab can hold.
    Lowest,
    Highest,
    /// Where the grid would start, were all of it in the local store.
    Grid,
    FirstRecord,
    LastRecord,
}

impl Parameter {
    pub const COUNT: u32 = 7;

    pub fn address(self) -> u32 {
        self as u32 * QUAD_BYTES
    }
}

/// An array that passes through the local store a block at a time.
#[derive(Clone, Debug)]
pub struct Stream {
    pub array: usize,
    pub role: Role,
    pub stride: usize,
    /// The words that the first iteration reaches.
    pub reach: usize,
}

#[derive(Clone, Debug)]
pub struct Fixed {
    pub pointers: u32,
    pub streams: Vec<Stream>,
    pub states: Range<u32>,
    /// Words of inputs that every iteration reads, as array and word, after the states.
    pub uniforms: Vec<(usize, usize)>,
    /// Inputs that are read at computed places, with their addresses and words.
    pub wholes: Vec<(usize, u32, usize)>,
    pub end: u32,
    /// The array whose words stand for the parameters.
    parameters: Option<usize>,
}

impl Stream {
    pub fn bytes(&self, iterations: usize) -> usize {
        (4 * (self.stride * (iterations - 1) + self.reach)).next_multiple_of(QUAD_BYTES as usize)
    }
}

impl Fixed {
    pub fn of(kernel: &Kernel, parameters: Option<usize>) -> Self {
        let (mut streams, mut uniforms, mut gathered) =
            (Vec::<Stream>::new(), Vec::new(), Vec::new());
        for node in kernel.live_nodes() {
            match node.op {
                Op::Load { array, .. } if Some(array) == parameters => {}
                Op::Load { array, stride: 0, offset } => uniforms.push((array, offset)),
                Op::Load { array, stride, offset } => match streams
                    .iter_mut()
                    .find(|s| s.array == array)
                {
                    Some(stream) => stream.reach = stream.reach.max(offset + 1),
                    None => {
                        streams.push(Stream { array, role: Role::Input, stride, reach: offset + 1 })
                    }
                },
                Op::Gather { array } if !gathered.contains(&array) => gathered.push(array),
                _ => {}
            }
        }
        streams.extend(kernel.stores.iter().map(|store| {
            let (array, stride) = (store.array, store.terms.len());
            Stream { array, role: kernel.arrays[array].role, stride, reach: stride }
        }));
        let quads = |count: usize| count as u32 * QUAD_BYTES;
        let pointers = QUAD_BYTES * if parameters.is_some() { Parameter::COUNT } else { 1 };
        let first_state = pointers + quads(streams.len().div_ceil(4));
        let states = first_state..first_state + quads(kernel.states.len());
        let (mut end, mut wholes) = (states.end + quads(uniforms.len()), Vec::new());
        for array in gathered {
            wholes.push((array, end, kernel.arrays[array].words()));
            end = end.saturating_add(quads(kernel.arrays[array].words().div_ceil(4)));
        }
        Self { pointers, streams, states, uniforms, wholes, end, parameters }
    }

    pub fn uniform(&self, array: usize, word: usize) -> u32 {
        if Some(array) == self.parameters {
            return word as u32 * QUAD_BYTES;
        }
        let before = self.uniforms.iter().take_while(|known| **known != (array, word)).count();
        self.states.end + before as u32 * QUAD_BYTES
    }

    /// The address of a gathered array, and the index of its last word.
    pub fn whole(&self, array: usize) -> (u32, u32) {
        let found =
            self.wholes.iter().find(|whole| whole.0 == array).expect("a gathered array stays");
        (found.1, found.2 as u32 - 1)
    }

    /// What each core loads before its first block.
    pub fn image(&self) -> Range<u32> {
        self.states.start..self.end
    }
}

/// A base and a displacement that a load can encode, for `bytes` from `pointer`.
pub fn displaced(builder: &mut Builder, pointer: Value, bytes: i32) -> (Value, i32) {
    const REACH: i32 = 8192;
    let far = (bytes + REACH).div_euclid(2 * REACH) * 2 * REACH;
    if far == 0 {
        return (pointer, bytes);
    }
    let distance = builder.splat(far as u32);
    (builder.op(Opcode::A, &[pointer, distance]), bytes - far)
}
