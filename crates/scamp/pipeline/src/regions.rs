//! Hands linear regions to the search, and remembers what it found.

use std::cell::RefCell;

use planish_base::{Budget, Diagnostic, Limit, Severity};
use planish_convolve::{ANALOG_LIMIT, InputRange, Options, Verified, compile};
use planish_filter::{Filter, Output, Registers, Tap};
use planish_scamp_machine::{AnalogReg, Instruction, Op, Operand};
use planish_scamp_sdk::register_names;

use crate::linear::{Range, Rounded, TaskId, images};

/// The states of a search that only ranks one way of compiling against another.
const TRIAL_WORK: u64 = 40;

/// Kernels that are searched together, and the registers that they may use.
pub struct Region<'a> {
    pub outputs: Vec<(&'a Rounded, u8)>,
    /// The register of each image that they read.
    pub inputs: Vec<(TaskId, u8)>,
    /// The registers that must keep their values.
    pub kept: Vec<u8>,
    pub range: Range,
}

#[derive(Clone)]
pub struct Found {
    pub instructions: Vec<Instruction>,
    pub border: usize,
    /// The largest that a value on the way can be.
    pub peak: f64,
}

pub struct Regions {
    options: Options<'static>,
    known: RefCell<Vec<(Filter, Range, Option<Found>)>>,
}

impl Region<'_> {
    fn filter(&self) -> Filter {
        let names = register_names();
        let name = |register: &u8| names[usize::from(*register)].clone();
        let depth = self.outputs.iter().map(|(rounded, _)| rounded.depth).max().unwrap_or(0);
        let channel =
            |tap: &Tap| self.inputs.iter().position(|input| input.0 == tap.channel).unwrap_or(0);
        let output = |(rounded, register): &(&Rounded, u8)| {
            let taps = rounded.kernel.iter().map(|(tap, weight)| {
                (Tap { channel: channel(tap), ..*tap }, weight << (depth - rounded.depth))
            });
            Output { register: name(register), kernel: taps.collect() }
        };
        let inputs = self.inputs.iter().map(|input| name(&input.1)).collect();
        let registers = Registers {
            available: names.clone(),
            inputs,
            kept: self.kept.iter().map(name).collect(),
        };
        Filter {
            name: "region".into(),
            depth,
            outputs: self.outputs.iter().map(output).collect(),
            registers,
        }
    }
}

/// A listing numbers only the registers that it may use.
fn on_chip(Verified { listing, border, peak, .. }: Verified) -> Option<Found> {
    let names = register_names();
    let renamed = |register: AnalogReg| AnalogReg::named(register.name(&listing.registers), &names);
    let instruction = |old: &Instruction| {
        let operands = old.operands().iter().map(|operand| match operand {
            Operand::Analog(register) => renamed(*register).map(Operand::Analog),
            other => Some(*other),
        });
        let operands: Vec<Operand> = operands.collect::<Option<_>>()?;
        (old.op() != Op::BusLists).then(|| Instruction::new(old.op(), operands))?
    };
    Some(Found {
        instructions: listing.instructions.iter().map(instruction).collect::<Option<_>>()?,
        border,
        peak,
    })
}

impl Regions {
    pub fn new(options: &Options<'static>) -> Self {
        Self { options: options.clone(), known: RefCell::default() }
    }

    /// Searches only briefly.
    pub fn for_trials(options: &Options<'static>) -> Self {
        let budget = Budget {
            limit: Limit::Work(TRIAL_WORK),
            threads: std::num::NonZeroUsize::MIN,
            ..options.budget.clone()
        };
        Self::new(&Options { budget, prove: None, ..options.clone() })
    }

    /// `None` if no program fits the registers.
    pub fn search(&self, region: &Region) -> Result<Option<Found>, Diagnostic> {
        let filter = region.filter();
        if let Some((.., found)) = self
            .known
            .borrow()
            .iter()
            .find(|(known, range, _)| *known == filter && *range == region.range)
        {
            return Ok(found.clone());
        }
        let [low, high] =
            [region.range.low, region.range.high].map(|end| end.clamp(-ANALOG_LIMIT, ANALOG_LIMIT));
        let input_range = self.options.input_range.or(Some(InputRange { low, high }));
        let found = match compile(
            &filter.clone().into(),
            &Options { input_range, ..self.options.clone() },
            &|_| (),
        ) {
            Ok(compiled) => on_chip(compiled.best),
            Err(fault) if fault.severity() == Severity::Internal => return Err(fault),
            Err(_) => None,
        };
        self.known.borrow_mut().push((filter, region.range, found.clone()));
        Ok(found)
    }

    /// The cycles of one kernel that has the array to itself.
    pub fn estimate(&self, rounded: &Rounded, range: impl Fn(TaskId) -> Range) -> usize {
        let images = images(rounded.kernel.keys());
        let Some(range) = images.iter().map(|image| range(*image)).reduce(Range::hull) else {
            return 0;
        };
        let outputs = vec![(rounded, images.len() as u8)];
        let region = Region {
            outputs,
            inputs: images.into_iter().zip(0..).collect(),
            kept: Vec::new(),
            range,
        };
        let found = self.search(&region).ok().flatten();
        found.map_or(usize::MAX, |found| found.instructions.iter().map(Instruction::cycles).sum())
    }
}
