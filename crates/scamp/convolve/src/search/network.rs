//! A small network that scores a set: a linear term in the context, one hidden layer on the
//! context, and one on each member with the context, summed over the members.
//!
//! It uses plain multiplications and additions in a fixed order, so every processor agrees.

use std::sync::LazyLock;

pub static VECTORS: LazyLock<pulp::Arch> = LazyLock::new(pulp::Arch::new);

/// `N` inputs in the context and in each member, and `H` units in each hidden layer.
#[derive(Clone, Debug)]
pub struct Network<const N: usize, const H: usize> {
    pub weights: Vec<f32>,
}

/// The weights, by what they do.
pub struct Layers<T, R> {
    pub linear: T,
    pub context_output: T,
    pub member_output: T,
    pub context_hidden: R,
    pub context_to_member: R,
    pub member_hidden: R,
}

impl<const N: usize, const H: usize> Network<N, H> {
    pub const SIZE: usize = N + 2 * H + 3 * N * H;

    pub fn layers(&self) -> Layers<&[f32], &[[f32; H]]> {
        let (linear, rest) = self.weights.split_at(N);
        let (rows, _) = rest.as_chunks::<H>();
        Layers {
            linear,
            context_output: &rows[0],
            member_output: &rows[1],
            context_hidden: &rows[2..][..N],
            context_to_member: &rows[2 + N..][..N],
            member_hidden: &rows[2 + 2 * N..][..N],
        }
    }

    /// Uses the widest vectors that the processor has.
    pub fn score(&self, context: &[f32; N], members: &[[f32; N]]) -> f32 {
        VECTORS.dispatch(
            #[inline(always)]
            || self.score_inline(context, members),
        )
    }

    #[inline(always)]
    fn score_inline(&self, context: &[f32; N], members: &[[f32; N]]) -> f32 {
        let layers = self.layers();
        let softened = soften(context);
        let mut hidden = [0.0; H];
        pool(&mut hidden, spread(layers.context_hidden, &softened, [0.0; H]));
        let mut total = dot(layers.linear, context) + dot(layers.context_output, &hidden);
        if !members.is_empty() {
            let shared = spread(layers.context_to_member, &softened, [0.0; H]);
            let mut pooled = [0.0; H];
            for member in members {
                pool(&mut pooled, spread(layers.member_hidden, &soften(member), shared));
            }
            total += dot(layers.member_output, &pooled);
        }
        total
    }
}

/// Adds the positive ones of `sums` to `totals`.
#[inline(always)]
pub fn pool<const H: usize>(totals: &mut [f32; H], sums: [f32; H]) {
    for unit in 0..H {
        totals[unit] += if sums[unit] > 0.0 { sums[unit] } else { 0.0 };
    }
}

/// Keeps large counts from swamping a hidden layer, so that it holds for large kernels too.
#[inline(always)]
pub fn soften<const N: usize>(inputs: &[f32; N]) -> [f32; N] {
    let mut softened = *inputs;
    for input in &mut softened {
        *input /= 2.0 + 0.125 * input.abs();
    }
    softened
}

/// `sums` plus each row times its input.
#[inline(always)]
pub fn spread<const N: usize, const H: usize>(
    rows: &[[f32; H]],
    inputs: &[f32; N],
    mut sums: [f32; H],
) -> [f32; H] {
    // Two running sums, so that each addition need not wait for the last.
    let mut odd = [0.0; H];
    for (rows, inputs) in rows.as_chunks::<2>().0.iter().zip(inputs.as_chunks::<2>().0) {
        for unit in 0..H {
            sums[unit] += rows[0][unit] * inputs[0];
            odd[unit] += rows[1][unit] * inputs[1];
        }
    }
    for unit in 0..H {
        sums[unit] += odd[unit];
    }
    sums
}

/// In eight running sums, which the compiler can keep in a vector register.
#[inline(always)]
fn dot(weights: &[f32], inputs: &[f32]) -> f32 {
    let mut sums = [0.0; 8];
    for (weights, inputs) in weights.as_chunks::<8>().0.iter().zip(inputs.as_chunks::<8>().0) {
        for lane in 0..8 {
            sums[lane] += weights[lane] * inputs[lane];
        }
    }
    ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]))
}
