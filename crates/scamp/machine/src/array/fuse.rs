//! Makes one write of the two steps that most macros have.
//!
//! `NEWS <- a b; y <- NEWS` negates twice. If nothing else reads that `NEWS`, its plane takes the
//! sum with the sign of `y`, and the two registers trade planes. So `y` may be a source too. A
//! change of sign is exact, and leaves the same values out of range.

use super::plane::Plane;
use super::sweep::IdealWrite;

/// Fewer writes with the same result. It reorders `planes` so that, once they have run, each
/// register is in its own place again.
pub(super) fn fused(mut writes: &[IdealWrite], planes: &mut Vec<Plane<f32>>) -> Vec<IdealWrite> {
    // From the last write to the first: where each register is, and whether its value is wanted.
    let mut place: Vec<usize> = (0..planes.len()).collect();
    let mut is_live = vec![true; planes.len()];
    let mut fused = Vec::with_capacity(writes.len());
    while let [earlier @ .., last] = writes {
        let mut write = last.clone();
        writes = earlier;
        if let [earlier @ .., first] = earlier
            && last.gain == -1.0
            && last.sources[..] == [(first.target, (0, 0))]
            && !is_live[first.target]
        {
            write = IdealWrite { gain: -first.gain, steps: 2, ..first.clone() };
            writes = earlier;
            place.swap(first.target, last.target);
        }
        is_live[last.target] = false;
        write.target = place[write.target];
        for (source, _) in &mut write.sources {
            is_live[*source] = true;
            *source = place[*source];
        }
        fused.push(write);
    }
    let mut placed: Vec<_> = place.into_iter().zip(planes.drain(..)).collect();
    placed.sort_by_key(|(place, _)| *place);
    planes.extend(placed.into_iter().map(|(_, plane)| plane));
    fused.reverse();
    fused
}
