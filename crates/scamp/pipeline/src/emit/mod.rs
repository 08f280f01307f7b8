//! Writes a scheduled plan as a source file, and gives each value its register on the way.

mod array;
mod host;
mod linear;
mod numbers;
mod registers;

use std::collections::HashMap;

use planish_base::Diagnostic;
use planish_scamp_sdk::array;
use planish_scamp_sdk::write::{Code, HostWork, SourceFile, Vector};

use crate::graph::Pipeline;
use crate::linear::TaskId;
use crate::plan::{Bank, Plan, Work};
use crate::regions::Regions;
use registers::{Full, Registers, Slot};

const FIRST_FRAME: &str = "is_first_frame";

/// Why a task cannot be written.
enum Stop {
    Full(Bank),
    Fault(Diagnostic),
}

impl From<Full> for Stop {
    fn from(Full(bank): Full) -> Self {
        Self::Full(bank)
    }
}

/// One linear region, as the search compiled it.
#[derive(Clone, Debug)]
pub struct SearchedRegion {
    pub line: usize,
    pub kernels: usize,
    pub cycles: usize,
}

pub struct Emitted {
    pub file: SourceFile,
    pub host: HostWork,
    pub regions: Vec<SearchedRegion>,
    pub border: usize,
    pub warnings: Vec<Diagnostic>,
}

pub struct Emitter<'a> {
    pipeline: &'a Pipeline,
    plan: &'a Plan,
    regions: &'a Regions,
    /// The most kernels that are searched together.
    most_kernels: usize,
    /// The tasks that are still to be written, in order.
    waiting: Vec<TaskId>,
    registers: Registers,
    /// For each written task, the width in which its result may be wrong.
    borders: HashMap<TaskId, usize>,
    vectors: HashMap<TaskId, Vector>,
    /// The host's functions that the file has, and the sides that `DNEWS` last chose.
    defined: Vec<&'static str>,
    chosen_sides: u16,
    result: Emitted,
}

pub fn emit(
    pipeline: &Pipeline,
    plan: &Plan,
    order: &[TaskId],
    regions: &Regions,
    most_kernels: usize,
) -> Result<Emitted, Diagnostic> {
    let (file, host, searched, borders, vectors, defined) = Default::default();
    let result =
        Emitted { file, host, regions: searched, border: 0, warnings: plan.warnings.clone() };
    let (registers, waiting) = (Registers::new(plan, order), order.to_vec());
    let mut emitter = Emitter {
        pipeline,
        plan,
        regions,
        most_kernels,
        waiting,
        registers,
        borders,
        vectors,
        defined,
        chosen_sides: 0,
        result,
    };
    emitter.declare_controls();
    array!(emitter.result.file.setup, All);
    for &carried in &plan.carried {
        let settled = emitter.registers.settle(plan.tasks[carried.0].bank, carried);
        settled.map_err(|full| emitter.explain(carried.0, full.into()))?;
    }
    let mut last_line = 0;
    while let Some(&task) = emitter.waiting.first() {
        emitter.quote(task, &mut last_line);
        emitter.write(task).map_err(|stop| emitter.explain(task, stop))?;
    }
    if let Some((state, _)) = plan.carried.first() {
        emitter.carry_states().map_err(|full| emitter.explain(*state, full.into()))?;
    }
    Ok(Emitted { border: emitter.borders.into_values().max().unwrap_or(0), ..emitter.result })
}

impl Emitter<'_> {
    fn code(&mut self) -> &mut Code {
        &mut self.result.file.frame
    }

    fn line(&self, task: TaskId) -> usize {
        self.pipeline.source.line_of(self.plan.tasks[task].span.start)
    }

    /// Heads a task's code with its line of the source.
    fn quote(&mut self, task: TaskId, last_line: &mut usize) {
        const MOST_CHARACTERS: usize = 80;
        let line = self.line(task);
        if !matches!(self.plan.tasks[task].work, Work::Parameter(_))
            && std::mem::replace(last_line, line) != line
        {
            let text = self.pipeline.source.text().lines().nth(line - 1).unwrap_or("").trim();
            self.code().comment(format!("{line}: {text:.MOST_CHARACTERS$}"));
        }
    }

    fn write(&mut self, task: TaskId) -> Result<(), Stop> {
        match &self.plan.tasks[task].work {
            Work::Linear(_) => return self.linear_region(task),
            Work::Parameter(_) => {}
            Work::Read(reading, source) => self.read(task, reading, *source)?,
            Work::Host(op, operands) => self.compute(task, op, operands)?,
            Work::Show(output, operand) => self.show(*output, operand)?,
            work => self.on_array(task, work)?,
        }
        self.finish(&[task], 0);
        Ok(())
    }

    /// Ends tasks that were written together, and that spoil `reach` more pixels at the border.
    fn finish(&mut self, tasks: &[TaskId], reach: usize) {
        let operands: Vec<TaskId> =
            tasks.iter().flat_map(|task| self.plan.tasks[*task].work.operands()).collect();
        let spoilt = operands.iter().map(|operand| self.borders[operand]).max().unwrap_or(0);
        for &task in tasks {
            let border = match &self.plan.tasks[task] {
                done if done.bank == Bank::Host => 0,
                done if matches!(done.work, Work::Neighbours(..)) => spoilt + 1,
                _ => spoilt + reach,
            };
            self.borders.insert(task, border);
        }
        self.waiting.retain(|task| !tasks.contains(task));
        self.registers.finish(&operands);
    }

    fn explain(&self, task: TaskId, stop: Stop) -> Diagnostic {
        let fault = match stop {
            Stop::Fault(fault) => fault,
            Stop::Full(bank) => {
                let mut lines: Vec<usize> =
                    self.registers.held(bank).map(|(held, _)| self.line(held)).collect();
                lines.sort_unstable();
                let lines: Vec<String> = lines.iter().map(usize::to_string).collect();
                let kind = if bank == Bank::Analog { "analogue" } else { "one-bit" };
                Diagnostic::error(format!(
                    "this needs more than the chip's {} {kind} registers, beside the values from lines {}",
                    bank.size(),
                    lines.join(", ")
                ))
                .remedy("keep fewer states, or fewer values that are needed again later; a division takes two spare registers")
            }
        };
        fault.at(&self.pipeline.source, self.plan.tasks[task].span)
    }

    fn copy(code: &mut Code, to: Slot, from: Slot) {
        match to.bank {
            Bank::Analog => array!(code, Mov, to.analog(), from.analog()),
            _ => array!(code, MovBit, to.bit(), from.bit()),
        }
    }

    /// Moves every next value to its state's register, as if all at once.
    fn carry_states(&mut self) -> Result<(), Full> {
        let homes = self.registers.homes.clone();
        let mut moves: Vec<(Slot, Slot)> =
            homes.iter().map(|(home, next)| (*home, self.registers.of(*next))).collect();
        self.code().comment("The states, for the next frame.");
        for (&(home, _), (state, next)) in homes.iter().zip(&self.plan.carried) {
            if state == next && home.bank == Bank::Bit {
                array!(self.code(), Refresh, home.bit());
            }
        }
        moves.retain(|(to, from)| to != from);
        while let Some(&(_, blocked)) = moves.first() {
            if let Some(at) =
                moves.iter().position(|(to, _)| moves.iter().all(|(_, from)| from != to))
            {
                let (to, from) = moves.remove(at);
                Self::copy(self.code(), to, from);
                continue;
            }
            // Only rings are left, so whatever is no state's register is spare.
            let mut slots = (0..blocked.bank.size() as u8).map(|index| Slot { index, ..blocked });
            let spare = slots
                .find(|slot| homes.iter().all(|(home, _)| home != slot))
                .ok_or(Full(blocked.bank))?;
            Self::copy(self.code(), spare, blocked);
            moves[0].1 = spare;
        }
        self.result.file.setup.host(format!("bool {FIRST_FRAME} = true;"));
        self.code().host(format!("{FIRST_FRAME} = false;"));
        Ok(())
    }
}
