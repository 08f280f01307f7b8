//! Fits a network to lessons in ranking, by gradient descent with Adam.

use rand::Rng;
use rand::seq::IndexedRandom;

use crate::search::network::{Network, VECTORS, soften, spread};

/// Lessons to a step of descent.
const BATCH: usize = 16;
/// The pull of each hidden weight towards zero, for each unit of the learning rate.
const DECAY: f32 = 0.02;

/// One of several rivals. Its score is `base` plus the network's.
pub struct Entry<const N: usize> {
    pub context: [f32; N],
    pub members: Vec<[f32; N]>,
    pub base: f32,
    /// In proportion to how often it should come first.
    pub merit: f32,
}

pub type Lesson<const N: usize> = Vec<Entry<N>>;

pub struct Learner<const N: usize, const H: usize> {
    network: Network<N, H>,
    /// A running mean of the weights, which is steadier than they are.
    average: Vec<f32>,
    gradient: Vec<f32>,
    moments: Vec<(f32, f32)>,
}

impl<const N: usize, const H: usize> Learner<N, H> {
    /// Starts from `network`, with random hidden weights where it has none.
    pub fn new(mut network: Network<N, H>, random: &mut impl Rng) -> Self {
        let hidden = &mut network.weights[N + 2 * H..];
        if hidden.iter().all(|&weight| weight == 0.0) {
            hidden.fill_with(|| random.random_range(-0.4..0.4));
        }
        let size = network.weights.len();
        Self {
            average: network.weights.clone(),
            network,
            gradient: vec![0.0; size],
            moments: vec![(0.0, 1e-2); size],
        }
    }

    pub fn network(&self) -> Network<N, H> {
        Network { weights: self.average.clone() }
    }

    /// Studies `count` lessons drawn from `lessons`, and returns their mean loss.
    pub fn learn(
        &mut self,
        lessons: &[&Lesson<N>],
        count: usize,
        rate: f32,
        random: &mut impl Rng,
    ) -> f32 {
        let mut loss = 0.0;
        for studied in 1..=count {
            loss += lessons.choose(random).map_or(0.0, |lesson| self.study(lesson));
            if studied.is_multiple_of(BATCH) {
                self.descend(rate);
            }
        }
        loss / count as f32
    }

    /// Adds the gradient of the divergence between the merits and the softmax of minus the scores.
    fn study(&mut self, lesson: &Lesson<N>) -> f32 {
        let scores: Vec<_> =
            lesson.iter().map(|e| e.base + self.network.score(&e.context, &e.members)).collect();
        let lowest = scores.iter().copied().fold(f32::INFINITY, f32::min);
        let odds: f32 = scores.iter().map(|score| (lowest - score).exp()).sum();
        let merits: f32 = lesson.iter().map(|entry| entry.merit).sum();
        let mut loss = 0.0;
        for (entry, score) in lesson.iter().zip(scores) {
            let (wanted, given) = (entry.merit / merits, (lowest - score).exp() / odds);
            loss += wanted * (wanted.max(1e-9) / given.max(1e-9)).ln();
            if (wanted - given).abs() > 1e-3 {
                VECTORS.dispatch(
                    #[inline(always)]
                    || self.back_propagate(entry, wanted - given),
                );
            }
        }
        loss
    }

    /// Adds `slope` times the gradient of the entry's score.
    #[inline(always)]
    fn back_propagate(&mut self, entry: &Entry<N>, slope: f32) {
        let layers = self.network.layers();
        let (linear, rest) = self.gradient.split_at_mut(N);
        let (outputs, rows) = rest.as_chunks_mut::<H>().0.split_at_mut(2);
        linear
            .iter_mut()
            .zip(entry.context)
            .for_each(|(gradient, input)| *gradient += slope * input);
        let context = soften(&entry.context);
        let hidden = spread(layers.context_hidden, &context, [0.0; H]);
        add_outer(rows, &context, through(hidden, layers.context_output, slope, &mut outputs[0]));
        if entry.members.is_empty() {
            return;
        }
        let shared = spread(layers.context_to_member, &context, [0.0; H]);
        let mut pooled = [[0.0; H]];
        for member in entry.members.iter().map(soften) {
            let hidden = spread(layers.member_hidden, &member, shared);
            let slopes = through(hidden, layers.member_output, slope, &mut outputs[1]);
            add_outer(&mut rows[2 * N..], &member, slopes);
            add_outer(&mut pooled, &[1.0], slopes);
        }
        add_outer(&mut rows[N..], &context, pooled[0]);
    }

    fn descend(&mut self, rate: f32) {
        let weights = self.network.weights.iter_mut().zip(&mut self.average).enumerate();
        for ((index, (weight, average)), (gradient, (mean, square))) in
            weights.zip(self.gradient.iter_mut().zip(&mut self.moments))
        {
            let slope = std::mem::take(gradient) / BATCH as f32;
            *mean += 0.1 * (slope - *mean);
            *square += 0.005 * (slope * slope + 1e-12 - *square);
            *weight -=
                rate * (*mean / square.sqrt() + if index < N { 0.0 } else { DECAY * *weight });
            *average += 0.01 * (*weight - *average);
            // Values this small slow the processor down, and mean nothing.
            for tiny in [weight, average, mean].into_iter().filter(|value| value.abs() < 1e-12) {
                *tiny = 0.0;
            }
        }
    }
}

/// Takes `slope` back through an output layer: adds to its `gradient`, and returns the slope at
/// each hidden unit.
#[inline(always)]
fn through<const H: usize>(
    hidden: [f32; H],
    output: &[f32],
    slope: f32,
    gradient: &mut [f32; H],
) -> [f32; H] {
    let mut slopes = [0.0; H];
    for (unit, &weight) in output[..H].iter().enumerate() {
        let active = if hidden[unit] > 0.0 { slope } else { 0.0 };
        gradient[unit] += active * hidden[unit];
        slopes[unit] = active * weight;
    }
    slopes
}

#[inline(always)]
fn add_outer<const N: usize, const H: usize>(
    rows: &mut [[f32; H]],
    inputs: &[f32; N],
    slopes: [f32; H],
) {
    for (row, input) in rows.iter_mut().zip(inputs) {
        for unit in 0..H {
            row[unit] += input * slopes[unit];
        }
    }
}
