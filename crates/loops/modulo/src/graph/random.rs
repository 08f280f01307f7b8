//! Seeded random graphs, as text, for tests and benchmarks of the schedulers.

use planish_spu::{Effect, Opcode};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// Operands mostly come from this many latest values, which makes chains like real code's.
const RECENT: usize = 8;

struct Writer {
    random: ChaCha8Rng,
    text: String,
    names: Vec<String>,
    unused: Vec<String>,
    carries: usize,
}

/// A graph of `instructions` with streams, carries and ordered memory; a multiloop if `cases` > 1,
/// which must then be a power of two.
pub fn random_graph(seed: u64, instructions: usize, cases: usize) -> String {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let (trips, carries) = (random.random_range(1..40) * 2, random.random_range(0..=4));
    let mut text = format!("graph 1\niterations {trips}\nin x, y\nout z\nmemory scratch 4\n");
    let mut names = vec!["x".to_owned(), "y".to_owned()];
    for index in 0..carries + 3 {
        let (kind, name) = if index < carries { ("carry", 'c') } else { ("const", 'k') };
        text += &format!("{kind} {name}{index} = {:?}\n", random.random_range(-2.0..2.0_f32));
        names.push(format!("{name}{index}"));
    }
    let mut writer = Writer { random, text, names, unused: Vec::new(), carries };
    if cases == 1 {
        writer.block(instructions, true);
        return writer.text;
    }
    let source = if carries > 0 && seed.is_multiple_of(4) { "c0" } else { "x" };
    writer.text += &format!("which = andi {source}, {}\n", cases - 1);
    writer.block(instructions / 2, false);
    writer.text += "switch which\n";
    let (names, unused) = (writer.names.clone(), writer.unused.clone());
    for case in 0..cases {
        (writer.names, writer.unused) = (names.clone(), unused.clone());
        writer.text += &format!("case {case}\n");
        writer.block(instructions / 2, true);
    }
    writer.text
}

impl Writer {
    fn block(&mut self, instructions: usize, last: bool) {
        let computes = |opcode: &Opcode| matches!(opcode.describe().effect, Effect::Compute(_));
        let opcodes: Vec<_> = Opcode::ALL.iter().copied().filter(computes).collect();
        let mut written = 0;
        while written + if last { self.unused.len() } else { 0 } < instructions {
            let offset = self.random.random_range(0..4) * 16;
            match self.random.random_range(0..40) {
                0 => self.define(&format!("lqd scratch, {offset}")),
                1 => {
                    let stored = self.operand();
                    self.text += &format!("stqd {stored}, scratch, {offset}\n");
                }
                _ => {
                    let opcode = opcodes[self.random.random_range(0..opcodes.len())];
                    self.compute(opcode);
                }
            }
            written += 1;
        }
        for carry in 0..self.carries {
            if self.random.random_bool(0.8) {
                let next = self.names.choose(&mut self.random).cloned().unwrap_or_default();
                self.text += &format!("next c{carry} = {next}\n");
            }
        }
        if last {
            self.store_unused();
        }
    }

    /// Folds every unused value into the output, so that no instruction is dead.
    fn store_unused(&mut self) {
        while let [first, second, ..] = &self.unused[..] {
            let instruction = format!("a {first}, {second}");
            self.unused.drain(..2);
            self.define(&instruction);
        }
        self.text += &format!("store z, {}\n", self.names[self.names.len() - 1]);
    }

    fn compute(&mut self, opcode: Opcode) {
        let description = opcode.describe();
        let mut operands: Vec<_> = (0..description.sources).map(|_| self.operand()).collect();
        let immediate = description.immediate.clone().map(|range| self.random.random_range(range));
        operands.extend(immediate.map(|immediate| immediate.to_string()));
        self.define(&format!("{} {}", description.name, operands.join(", ")));
    }

    fn operand(&mut self) -> String {
        let reach = if self.random.random_bool(0.5) { RECENT } else { usize::MAX };
        let index =
            self.random.random_range(self.names.len().saturating_sub(reach)..self.names.len());
        self.unused.retain(|name| *name != self.names[index]);
        self.names[index].clone()
    }

    fn define(&mut self, instruction: &str) {
        let name = format!("t{}", self.names.len());
        self.text += &format!("{name} = {instruction}\n");
        self.unused.push(name.clone());
        self.names.push(name);
    }
}
