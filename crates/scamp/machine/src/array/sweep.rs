//! Runs many ideal writes in one sweep from north to south.
//!
//! A plane is far larger than the first-level cache, so each write takes only a few rows before
//! the next one does. A write trails the others by just enough rows that it reads what it would
//! have read had they run one after another.

use pulp::{Arch, Simd, WithSimd};
use smallvec::SmallVec;

use super::plane::{Plane, Shift, Size};
use super::write::MOST_SOURCES;

/// Rows that a write takes in one turn. More cost less to start, and need more of the cache.
const ROWS_A_TURN: usize = 4;
/// The most rows by which a write trails. More share one trip to memory among more writes, and
/// need more of the cache.
const MOST_LAG: isize = 8;

/// Every pixel of one plane takes `gain` times the sum of others. Planes go by their numbers.
#[derive(Clone, Debug)]
pub(super) struct IdealWrite {
    pub target: usize,
    /// None of them is the target.
    pub sources: SmallVec<[(usize, Shift); MOST_SOURCES]>,
    pub gain: f32,
    /// The bus steps that it stands for. A value out of range counts once for each.
    pub steps: u32,
}

/// Gives the number of written values that are larger than `range`.
pub(super) fn run(mut writes: &[IdealWrite], planes: &mut [Plane<f32>], range: f32) -> u64 {
    let mut outside = 0;
    while !writes.is_empty() {
        let stages = stages(writes, planes);
        writes = &writes[stages.len()..];
        stages.iter().for_each(|stage| planes[stage.target].note_written());
        let (size, stride) = (planes[0].size(), planes[0].stride());
        let mut planes: Vec<_> = planes.iter_mut().map(Plane::values_mut).collect();
        let sweep = Sweep { stages: &stages, planes: &mut planes, size, stride, range };
        outside += Arch::new().dispatch(sweep);
    }
    outside
}

/// A write with its place in a sweep.
struct Stage {
    lag: usize,
    target: usize,
    /// Where the north-west pixel is among the target's values.
    start: usize,
    /// Each plane, and where among its values the north-west pixel reads.
    sources: [(usize, usize); MOST_SOURCES],
    source_count: usize,
    gain: f32,
    steps: u32,
}

/// As many of the first writes as fit in one sweep; at least one.
fn stages(writes: &[IdealWrite], planes: &[Plane<f32>]) -> Vec<Stage> {
    // For each plane, the lag of its last write, and the least lag of its next.
    let mut written: Vec<Option<isize>> = vec![None; planes.len()];
    let mut free = vec![0; planes.len()];
    let stage = |IdealWrite { target, sources, gain, steps }: &IdealWrite| {
        let ready = |(plane, (_, north)): &(usize, Shift)| Some(written[*plane]? - *north as isize);
        let lag = sources.iter().filter_map(ready).fold(free[*target], isize::max);
        (written[*target], free[*target]) = (Some(lag), lag);
        let mut places = [(0, 0); MOST_SOURCES];
        for (place, &(plane, shift)) in places.iter_mut().zip(sources) {
            free[plane] = free[plane].max(lag + shift.1 as isize);
            *place = (plane, planes[plane].start(shift));
        }
        (lag <= MOST_LAG).then(|| Stage {
            lag: lag as usize,
            target: *target,
            start: planes[*target].start((0, 0)),
            sources: places,
            source_count: sources.len(),
            gain: *gain,
            steps: *steps,
        })
    };
    writes.iter().map_while(stage).collect()
}

struct Sweep<'a, 'b> {
    stages: &'a [Stage],
    planes: &'a mut [&'b mut [f32]],
    size: Size,
    stride: usize,
    range: f32,
}

impl WithSimd for Sweep<'_, '_> {
    type Output = u64;

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) -> u64 {
        let mut total = 0;
        for front in (0..self.size.height + MOST_LAG as usize).step_by(ROWS_A_TURN) {
            let mut outside = Outside { lanes: simd.splat_u32s(0), rest: 0 };
            for stage in self.stages {
                match stage.source_count {
                    0 => self.turn::<S, 0>(simd, stage, front, &mut outside),
                    1 => self.turn::<S, 1>(simd, stage, front, &mut outside),
                    2 => self.turn::<S, 2>(simd, stage, front, &mut outside),
                    _ => self.turn::<S, MOST_SOURCES>(simd, stage, front, &mut outside),
                }
            }
            let lanes = [outside.lanes];
            let lanes: &[u32] = pulp::bytemuck::cast_slice(&lanes);
            total += u64::from(lanes.iter().sum::<u32>() + outside.rest);
        }
        total
    }
}

/// Values out of range: for each lane of the whole vectors, and in the rest of the rows.
struct Outside<S: Simd> {
    lanes: S::u32s,
    rest: u32,
}

impl Sweep<'_, '_> {
    /// The rows of one write, when the sweep has come to row `front`.
    #[inline(always)]
    fn turn<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        stage: &Stage,
        front: usize,
        outside: &mut Outside<S>,
    ) {
        let target = std::mem::take(&mut self.planes[stage.target]);
        let end = (front + ROWS_A_TURN).saturating_sub(stage.lag).min(self.size.height);
        for y in front.saturating_sub(stage.lag)..end {
            let (at, width) = (y * self.stride, self.size.width);
            let mut read: [&[f32]; N] = [&[]; N];
            for (row, (plane, start)) in read.iter_mut().zip(stage.sources) {
                *row = &self.planes[plane][start + at..][..width];
            }
            let written = &mut target[stage.start + at..][..width];
            write_row(simd, written, read, stage, self.range, outside);
        }
        self.planes[stage.target] = target;
    }
}

/// Sums in one order, with no fused multiply-add, so every SIMD level gives the same bits.
#[inline(always)]
fn write_row<S: Simd, const N: usize>(
    simd: S,
    written: &mut [f32],
    read: [&[f32]; N],
    &Stage { gain, steps, .. }: &Stage,
    range: f32,
    outside: &mut Outside<S>,
) {
    let (vectors, rest) = S::as_mut_simd_f32s(written);
    let mut parts: [&[S::f32s]; N] = [&[]; N];
    for (part, row) in parts.iter_mut().zip(read) {
        *part = &S::as_simd_f32s(row).0[..vectors.len()];
    }
    let (gains, ranges) = (simd.splat_f32s(gain), simd.splat_f32s(range));
    let (weight, zero) = (simd.splat_u32s(steps), simd.splat_u32s(0));
    for x in 0..vectors.len() {
        let mut sum = if N == 0 { simd.splat_f32s(0.0) } else { parts[0][x] };
        for part in parts.iter().skip(1) {
            sum = simd.add_f32s(sum, part[x]);
        }
        vectors[x] = simd.mul_f32s(sum, gains);
        let is_outside = simd.greater_than_f32s(simd.abs_f32s(vectors[x]), ranges);
        outside.lanes = simd.add_u32s(outside.lanes, simd.select_u32s(is_outside, weight, zero));
    }
    for (value, x) in rest.iter_mut().zip(vectors.len() * S::F32_LANES..) {
        *value = read.iter().map(|row| row[x]).reduce(|sum, part| sum + part).unwrap_or(0.0) * gain;
        outside.rest += steps * u32::from(value.abs() > range);
    }
}
