//! `rand`, as the additive generator whose numbers glibc gives: `r[i] = r[i-3] + r[i-31]`.

const LONG_LAG: usize = 31;
const SHORT_LAG: usize = 3;
const DISCARDED: usize = 310;

pub(crate) struct Random {
    state: [u32; LONG_LAG],
    oldest: usize,
}

impl Random {
    pub(crate) fn seeded(seed: u32) -> Self {
        let mut word = i64::from(seed.max(1) as i32);
        let state = [(); LONG_LAG].map(|()| {
            let next = (16807 * word).rem_euclid(i32::MAX.into());
            std::mem::replace(&mut word, next) as u32
        });
        let mut random = Self { state, oldest: SHORT_LAG };
        for _ in 0..DISCARDED {
            random.draw();
        }
        random
    }

    pub(super) fn draw(&mut self) -> u32 {
        let recent = self.state[(self.oldest + LONG_LAG - SHORT_LAG) % LONG_LAG];
        let sum = self.state[self.oldest].wrapping_add(recent);
        self.state[self.oldest] = sum;
        self.oldest = (self.oldest + 1) % LONG_LAG;
        sum >> 1
    }
}
