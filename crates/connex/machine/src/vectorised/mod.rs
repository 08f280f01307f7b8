//! The fast simulator: each instruction is one loop over groups of 32 lanes, compiled for
//! AVX2 where the host has it; AVX-512 measured slower. It agrees with [`crate::Reference`] on every stream.

mod flags;
mod step;

use std::cell::Cell;

use crate::config::Config;
use crate::fault::Fault;
use crate::isa::{Instruction, REGISTERS};
use crate::lanes::Lanes;
use flags::Needed;
use step::Array;

/// The lanes in a group: the narrowest array, and one cache line.
const GROUP: usize = 32;
const BOARD_GROUPS: usize = 128 / GROUP;
const STATE_ROWS: usize = Special::Pending as usize + 1;

/// One word of each lane of a group.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Group([u16; GROUP]);

/// The lane state beside the registers. Flags and the mask hold 0 or 0xFFFF.
#[derive(Clone, Copy)]
enum Special {
    Carry = REGISTERS as isize,
    Equal,
    Less,
    Mask,
    ProductLow,
    ProductHigh,
    Shifted,
    LaneNumber,
    /// Holds a result while the flags are taken from the operands that it will overwrite.
    Pending,
}

/// What outlives one call beside the lanes' words.
#[derive(Clone, Copy, Default)]
struct Timing {
    /// Instructions run before this call.
    clock: usize,
    /// The first time at which `ldsh` may run.
    shift_ready: usize,
    /// Whether a `where` is open.
    masked: bool,
}

/// The lanes of the simulator that commands use.
pub struct Vectorised {
    config: Config,
    /// The registers, then each [`Special`], a whole row of groups each.
    state: Vec<Group>,
    /// A group longer than the local store, which starts at its first aligned word.
    store: Vec<u16>,
    timing: Timing,
    needed: Vec<Needed>,
    simd: pulp::Arch,
}

impl Lanes for Vectorised {
    fn new(config: Config) -> Self {
        let groups = config.lanes() / GROUP;
        let mut state = vec![Group::default(); STATE_ROWS * groups];
        for group in 0..groups {
            let numbers = std::array::from_fn(|lane| (group * GROUP + lane) as u16);
            state[Special::LaneNumber as usize * groups + group] = Group(numbers);
        }
        let store = vec![0; config.lanes() * config.rows() + GROUP];
        let (timing, needed) = Default::default();
        Self { config, state, store, timing, needed, simd: pulp::Arch::new() }
    }

    fn execute(
        &mut self,
        code: &[Instruction],
        passes: usize,
        sums: &mut Vec<i32>,
    ) -> Result<(), Fault> {
        flags::find_needed(code, &mut self.needed);
        self.simd.dispatch(Run { lanes: self, code, passes, sums })
    }

    fn store(&mut self) -> &mut [u16] {
        aligned(&mut self.store)
    }
}

fn aligned(store: &mut [u16]) -> &mut [u16] {
    let (start, length) =
        (store.as_ptr().align_offset(align_of::<Group>()).min(GROUP), store.len() - GROUP);
    &mut store[start..][..length]
}

/// One call of `execute`, which `pulp` compiles once for each SIMD unit.
struct Run<'a> {
    lanes: &'a mut Vectorised,
    code: &'a [Instruction],
    passes: usize,
    sums: &'a mut Vec<i32>,
}

impl pulp::WithSimd for Run<'_> {
    type Output = Result<(), Fault>;

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, _: S) -> Self::Output {
        // The board's width gets code of its own, without loops or bounds checks.
        match self.lanes.config.lanes() / GROUP {
            BOARD_GROUPS => self.on_groups(BOARD_GROUPS),
            groups => self.on_groups(groups),
        }
    }
}

impl Run<'_> {
    #[inline(always)]
    fn on_groups(self, groups: usize) -> Result<(), Fault> {
        let Vectorised { config, state, store, timing, needed, .. } = self.lanes;
        let mut array = Array {
            state: Cell::from_mut(&mut state[..STATE_ROWS * groups]).as_slice_of_cells(),
            store: aligned(store).as_chunks_mut().0,
            groups,
            rows: config.rows(),
            timing: *timing,
        };
        for _ in 0..self.passes {
            for (position, (&instruction, &needed)) in self.code.iter().zip(&*needed).enumerate() {
                if let Err(cause) = array.step(instruction, needed, self.sums) {
                    return Err(Fault { position, cause });
                }
                array.timing.clock += 1;
            }
        }
        *timing = array.timing;
        Ok(())
    }
}
