//! Runs a verified plan on simulated cores.
//!
//! Any order gives a verified plan's result, so data moves when its command is issued. Calls are
//! timed by the simulator. Transfers are timed by an estimate, without contention between cores.

use super::{Call, Command, Extent, Plan, SIGNAL_BITS, Space, Step, TAGS, bits_of};
use crate::{Fault, LocalStore, Permissions, QUAD_BYTES, Timing};

/// A queue streams this much in a cycle, and each command then takes this long to land.
const DMA_BYTES_PER_CYCLE: u32 = 8;
const DMA_LATENCY: u64 = 300;
/// The cost to a core of any step but a call.
const STEP_CYCLES: u64 = 10;
/// No routine that fits a local store runs this long on one block of data.
const MOST_CALL_CYCLES: u64 = 1 << 28;

/// Main memory, in words, and the local stores.
pub struct Cluster {
    pub main: Vec<u32>,
    pub stores: Vec<LocalStore>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Execution {
    /// When the last core and its transfers finished.
    pub cycles: u64,
    /// The sum over all calls.
    pub calls: Timing,
}

#[derive(Clone)]
struct CoreTime {
    next: usize,
    now: u64,
    queue_free: u64,
    tags_done: [u64; TAGS as usize],
    arrivals: [Option<u64>; SIGNAL_BITS as usize],
}

impl Cluster {
    /// Runs `plan`, whose transfers move whole quadwords. `run` carries out each call.
    pub fn execute(
        &mut self,
        plan: &Plan,
        mut run: impl FnMut(&Call, &mut LocalStore, Permissions) -> Result<Timing, Fault>,
    ) -> Result<Execution, Fault> {
        let mut times = vec![CoreTime::START; plan.cores.len()];
        let mut calls = Timing::default();
        while let Some((core, step)) = next_step(plan, &times) {
            let time = &mut times[core];
            time.next += 1;
            time.now += STEP_CYCLES;
            match step {
                Step::Queue { command, tag, .. } => self.queue(core, *command, *tag, &mut times),
                Step::Wait(tags) => {
                    let done = bits_of(u64::from(*tags)).map(|tag| time.tags_done[tag]);
                    time.now = done.fold(time.now, u64::max);
                }
                Step::Await(bits) => {
                    let arrivals = bits_of(*bits).filter_map(|bit| time.arrivals[bit].take());
                    time.now = arrivals.fold(time.now, u64::max);
                }
                Step::Call(call) => {
                    let (reads, writes) = (call.reads.clone(), call.writes.clone());
                    let permissions = Permissions { reads, writes, cycles: MOST_CALL_CYCLES };
                    let timing = run(call, &mut self.stores[core], permissions)?;
                    time.now += timing.cycles;
                    calls.cycles += timing.cycles;
                    calls.stalls += timing.stalls;
                    calls.missed_branches += timing.missed_branches;
                }
            }
        }
        let ends = times.iter().flat_map(|time| time.tags_done.into_iter().chain([time.now]));
        Ok(Execution { cycles: ends.max().unwrap_or(0), calls })
    }

    fn queue(&mut self, core: usize, command: Command, tag: u8, times: &mut [CoreTime]) {
        let time = &mut times[core];
        time.queue_free = time.queue_free.max(time.now);
        if let Some((source, target)) = command.route(core) {
            time.queue_free += u64::from(source.bytes.len() as u32 / DMA_BYTES_PER_CYCLE);
            self.copy(&source, &target);
        }
        let done = time.queue_free + DMA_LATENCY;
        time.tags_done[usize::from(tag)] = done;
        if let Command::Signal { core, bit } = command {
            times[core].arrivals[usize::from(bit)] = Some(done);
        }
    }

    fn copy(&mut self, source: &Extent, target: &Extent) {
        debug_assert!(source.bytes.len().is_multiple_of(QUAD_BYTES as usize));
        let count = source.bytes.len() / 4;
        let words = match source.space {
            Space::Main => self.main[source.bytes.start as usize / 4..][..count].to_vec(),
            Space::Core(core) => self.stores[core].load_words(source.bytes.start, count),
        };
        let start = target.bytes.start;
        match target.space {
            Space::Main => self.main[start as usize / 4..][..count].copy_from_slice(&words),
            Space::Core(core) => self.stores[core].store_words(start, &words),
        }
    }
}

impl CoreTime {
    const START: Self = Self {
        next: 0,
        now: 0,
        queue_free: 0,
        tags_done: [0; TAGS as usize],
        arrivals: [None; SIGNAL_BITS as usize],
    };

    fn blocks_on(&self, step: &Step) -> bool {
        matches!(step, Step::Await(bits) if bits_of(*bits).any(|bit| self.arrivals[bit].is_none()))
    }
}

/// The step of the earliest core that is not blocked.
fn next_step<'a>(plan: &'a Plan, times: &[CoreTime]) -> Option<(usize, &'a Step)> {
    let pending = |core: usize| Some((core, plan.cores[core].get(times[core].next)?));
    let able =
        (0..times.len()).filter_map(pending).filter(|(at, step)| !times[*at].blocks_on(step));
    able.min_by_key(|(core, _)| times[*core].now)
}
