//! A small network that scores a set: a linear term in the context, one hidden layer on the
//! context, and one on each member with the context, summed over the members.
//!
//! It uses plain multiplications and additions in a fixed order, so every processor agrees.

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

    #[inline(always)]
    pub fn score(&self, context: &[f32; N], members: &[[f32; N]]) -> f32 {
        let layers = self.layers();
        let hidden = spread(layers.context_hidden, context, [0.0; H]);
        let mut total =
            dot(layers.linear, context) + dot(layers.context_output, &hidden.map(rectify));
        if !members.is_empty() {
            let shared = spread(layers.context_to_member, context, [0.0; H]);
            let mut pooled = [0.0; H];
            for member in members {
                let hidden = spread(layers.member_hidden, member, shared);
                pooled = std::array::from_fn(|unit| pooled[unit] + rectify(hidden[unit]));
            }
            total += dot(layers.member_output, &pooled);
        }
        total
    }
}

#[inline(always)]
pub fn rectify(sum: f32) -> f32 {
    if sum > 0.0 { sum } else { 0.0 }
}

/// Keeps large counts from swamping a hidden layer, so that it holds for large kernels too.
#[inline(always)]
pub fn soften(input: f32) -> f32 {
    input / (2.0 + 0.125 * input.abs())
}

/// `sums` plus each row times its softened input.
#[inline(always)]
pub fn spread<const N: usize, const H: usize>(
    rows: &[[f32; H]],
    inputs: &[f32; N],
    mut sums: [f32; H],
) -> [f32; H] {
    let softened: [f32; N] = std::array::from_fn(|index| soften(inputs[index]));
    for (row, input) in rows.iter().zip(softened) {
        for unit in 0..H {
            sums[unit] += row[unit] * input;
        }
    }
    sums
}

/// In eight running sums, which the compiler can keep in vector registers.
#[inline(always)]
fn dot(weights: &[f32], inputs: &[f32]) -> f32 {
    let mut sums = [0.0; 8];
    for (weights, inputs) in weights.as_chunks::<8>().0.iter().zip(inputs.as_chunks::<8>().0) {
        sums = std::array::from_fn(|lane| sums[lane] + weights[lane] * inputs[lane]);
    }
    ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]))
}
