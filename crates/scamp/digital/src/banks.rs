//! Analogue banks that do not fit the registers, as one routine: in passes with a read-out after
//! each, or with outputs parked in one-bit registers.

use planish_base::{Diagnostic, Severity};
use planish_convolve::{InputRange, Options, Pass};
use planish_filter::{Filter, Kernel};
use planish_scamp_machine::{AnalogReg, BitReg, Instruction, Op, Operand};

use crate::convert::{self, Scale};
use crate::routine::{Routine, Statement};

pub const MOST_SPILL_BITS: usize = BitReg::GENERAL.len();

#[derive(Clone, Debug)]
pub struct Sequence {
    pub routine: Routine,
    pub passes: Vec<Pass>,
    pub parked: Vec<Parked>,
}

#[derive(Clone, Debug)]
pub struct Parked {
    pub output: String,
    /// The most by which parking changes a value that is in -128..127.
    pub error: f64,
    /// Whether an input can take it beyond that range. It then comes back clamped.
    pub may_clamp: bool,
}

impl Sequence {
    pub fn reads_out(&self) -> bool {
        matches!(self.routine.statements.last(), Some(Statement::ReadOut { .. }))
    }
}

pub fn in_passes(bank: &Filter, options: &Options) -> Result<Sequence, Diagnostic> {
    let passes = planish_convolve::in_passes(bank, options).map_err(|fault| {
        fault.remedy(
            "even one output alone needs more: list more in `availableRegisters` or --registers",
        )
    })?;
    let mut routine = Routine { analog: bank.registers.available.clone(), ..Routine::default() };
    for pass in &passes {
        append(&mut routine, pass);
        for (name, output) in pass.names.iter().zip(&pass.filter.outputs) {
            let from = register(&routine, &output.register);
            routine.statements.push(Statement::ReadOut { output: name.clone(), from });
        }
    }
    Ok(Sequence { routine, passes, parked: Vec::new() })
}

/// `bits` is from 1 to [`MOST_SPILL_BITS`].
pub fn with_spill(bank: &Filter, options: &Options, bits: usize) -> Result<Sequence, Diagnostic> {
    let room = MOST_SPILL_BITS / bits;
    let passes = planish_convolve::with_parked(bank, options, room).map_err(|fault| match fault
        .severity()
    {
        Severity::Internal => fault,
        _ => Diagnostic::error(format!(
            "the bank does not fit even with {room} of its outputs parked"
        ))
        .remedy("give --spill fewer bits, so that more are parked, or use --passes"),
    })?;
    let mut routine = Routine { analog: bank.registers.available.clone(), ..Routine::default() };
    append(&mut routine, &passes[0]);
    let (mut parked, mut restoring) = (Vec::new(), Vec::new());
    if let [first, second] = &passes[..] {
        let outputs = first.names.iter().zip(&first.filter.outputs);
        for ((name, output), store) in outputs.zip(BitReg::GENERAL.chunks_exact(bits)) {
            let span =
                span(&output.kernel, bank.depth, options.input_range.unwrap_or(InputRange::FULL));
            let scale = fitted(span, bits);
            routine.statements.extend(park(register(&routine, &output.register), scale, store));
            restoring.extend(restore(register(&routine, name), scale, store));
            parked.push(Parked {
                output: name.clone(),
                error: f64::from((scale.step / 2).max(1)),
                may_clamp: span[0] < -128.0 || span[1] > 128.0,
            });
        }
        append(&mut routine, second);
    }
    routine.statements.extend(restoring);
    Ok(Sequence { routine, passes, parked })
}

fn register(routine: &Routine, name: &str) -> AnalogReg {
    AnalogReg::named(name, &routine.analog).expect("a pass names the bank's registers")
}

fn append(routine: &mut Routine, pass: &Pass) {
    let listing = &pass.compiled.best.listing;
    for instruction in &listing.instructions {
        let renumbered = instruction.operands().iter().map(|operand| match operand {
            Operand::Analog(own) => {
                Operand::Analog(register(routine, own.name(&listing.registers)))
            }
            other => *other,
        });
        let instruction =
            Instruction::new(instruction.op(), renumbered).expect("only numbers change");
        routine.statements.push(Statement::Array(instruction));
    }
}

/// The least and the most that `kernel` can give for `inputs`.
fn span(kernel: &Kernel, depth: u32, inputs: InputRange) -> [f64; 2] {
    let ends = |&weight: &i32| {
        [inputs.low, inputs.high].map(|end| end * f64::from(weight) / f64::from(1 << depth))
    };
    [f64::min, f64::max].map(|worse| kernel.values().map(ends).map(|[a, b]| worse(a, b)).sum())
}

/// The finest scale that holds as much of `span` as lies in the analogue range.
fn fitted(span: [f64; 2], bits: usize) -> Scale {
    let [least, most] = span.map(|end| end.clamp(-128.0, 127.0).ceil() as i32);
    let codes = 1 << bits;
    let step = ((most - least) as u32 / codes + 1).next_power_of_two() as i32;
    Scale { low: least.min(128 - step * codes as i32), step, bits }
}

fn park(register: AnalogReg, scale: Scale, store: &[BitReg]) -> Vec<Statement> {
    let mut code = Vec::new();
    for bit in (0..scale.bits).rev() {
        code.extend(convert::compare(register, scale, bit));
        code.push(Statement::logic(Op::MovBit, &[store[bit], BitReg::FLAG]));
    }
    code.push(convert::open());
    code
}

/// Each code comes back as the middle of the values that it stands for.
fn restore(register: AnalogReg, scale: Scale, store: &[BitReg]) -> Vec<Statement> {
    let mut code = Vec::from(convert::fill(register, scale.low + (scale.step / 2 - 1).max(0)));
    for (bit, held) in store.iter().enumerate() {
        code.push(Statement::logic(Op::WhereBit, &[*held]));
        code.extend(convert::raise(register, scale.weight(bit)));
    }
    code.push(convert::open());
    code
}
