//! Moves rows or columns by different distances, which is all that shears and scaling need.

use planish_scamp_machine::{AnalogReg, BitReg, Op};

use super::{Axis, Routine, SIDE};

impl Routine {
    /// Line `i` across `lines` takes its values from `distances[i]` pixels further along `along`.
    /// Zeros come in from the edge.
    ///
    /// The distances must rise or fall all the way. Where the lines move across each other, a
    /// distance may fall by at most one from a line to the next.
    pub fn slide(
        &mut self,
        picture: AnalogReg,
        [lines, along]: [Axis; 2],
        distances: &[i32],
        (scratch, mask): (AnalogReg, BitReg),
    ) {
        for sign in [1, -1] {
            for step in 1.. {
                let mut moving = (0..SIDE).filter(|line| sign * distances[*line as usize] >= step);
                let Some(first) = moving.next() else { break };
                self.draw(mask, [lines.band(first..moving.next_back().unwrap_or(first) + 1)]);
                // A pixel at the edge may keep its old NEWS, so that is made a zero first.
                self.analog(Op::Bus0, &[AnalogReg::News]);
                self.take(scratch, picture, along.by(sign));
                self.select(mask);
                self.copy(picture, scratch);
                self.select_all();
            }
        }
    }
}
