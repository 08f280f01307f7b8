//! Runs a program: the interpreter has the host's part, and offers each loop to the array.
//!
//! A nest runs as a transaction. If a check fails half way, memory is put back and the
//! interpreter runs the loop itself, so the array never changes what a program prints.

mod cost;
mod driver;
mod forms;
mod half_sum;
mod journal;
mod launch;
mod link;
mod overlap;
mod rows;
mod survey;
mod values;

use std::collections::BTreeMap;

use planish_base::Diagnostic;
use planish_cfront::{self as c, Host, Interpreter, LoopId, LoopOutcome, Program, Stop, Stream};
use planish_connex_machine::{Config, Fault, Machine, Usage};
use rustc_hash::FxHashMap;

use crate::backend::Target;
use crate::compiled::CompiledNest;
use crate::nest::{Graph, Kind, Op, Value, all_loops, decode_float, encode_float};
use crate::vectorise::Precision;
use crate::{SourceLoop, compile_nest, source_loops};
use driver::Driver;
pub(crate) use survey::{Choice, Plan, plan_ahead};
use values::Values;

/// A nest that has been undone this often is left to the interpreter.
const MOST_SETBACKS: usize = 3;

/// What a run did.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// What `main` returned.
    pub status: i32,
    /// The array's work.
    pub usage: Usage,
    /// The loops that ran on the lanes, in the order of the source.
    pub loops: Vec<Launches>,
    /// The scalar operations that the host did to steer the array.
    pub host_operations: u64,
    /// The nests that the array began and the host had to run again.
    pub fallbacks: u64,
    /// The lines of loops that were compiled for the lanes and never ran there.
    pub declined: Vec<usize>,
}

/// The use that one loop made of the lanes.
#[derive(Clone, Debug, Default)]
pub struct Launches {
    /// The line of the loop.
    pub line: usize,
    /// How often its kernel started.
    pub count: u64,
    /// The line of the loop that was last cut into tiles for it, and the passes in a tile.
    pub tile: Option<(usize, i64)>,
}

/// Why a nest stops before its end.
#[derive(Debug)]
enum Abort {
    /// The host met a bad address, a dependence, or a requirement that does not hold.
    Unsafe,
    /// The lanes raised their trouble flag, or a sum of halves was not exact.
    Trouble,
    /// The compiler's own fault.
    Machine(Fault),
}

type Attempt<T> = Result<T, Abort>;

/// A loop of the source, compiled when it is first reached.
struct Site<'p> {
    source: SourceLoop<'p>,
    precision: Precision,
    compiled: Option<CompiledNest>,
    is_given_up: bool,
    setbacks: usize,
}

struct Runtime<'p, 'o> {
    program: &'p Program,
    machine: Machine,
    sites: FxHashMap<LoopId, Site<'p>>,
    launches: BTreeMap<LoopId, Launches>,
    /// The line of each loop of a nest that was turned down.
    declined: BTreeMap<LoopId, usize>,
    outcome: Outcome,
    print: &'o mut dyn FnMut(Stream, &[u8]),
}

/// Runs `main` on a host with an array of the shape `config`.
pub fn run(
    program: &Program,
    config: Config,
    print: &mut dyn FnMut(Stream, &[u8]),
) -> Result<Outcome, Diagnostic> {
    let site = |source| Site {
        source,
        precision: Precision::Checked,
        compiled: None,
        is_given_up: false,
        setbacks: 0,
    };
    let sites = source_loops(program).into_iter().map(|it| (it.statement.id, site(it))).collect();
    let (machine, launches, outcome) = (Machine::new(config), BTreeMap::new(), Outcome::default());
    let mut runtime =
        Runtime { program, machine, sites, launches, declined: BTreeMap::new(), outcome, print };
    let status = Interpreter::new(program).run_main(&mut runtime)?;
    runtime.declined.retain(|id, _| !runtime.launches.contains_key(id));
    let (loops, declined) =
        (runtime.launches.into_values().collect(), runtime.declined.into_values().collect());
    Ok(Outcome { status, usage: runtime.machine.usage(), loops, declined, ..runtime.outcome })
}

impl Host for Runtime<'_, '_> {
    fn print(&mut self, stream: Stream, text: &[u8]) {
        (self.print)(stream, text);
    }

    fn wants_loop(&self, id: LoopId) -> bool {
        self.sites.get(&id).is_some_and(|site| !site.is_given_up)
    }

    fn run_loop(
        &mut self,
        interpreter: &mut Interpreter<'_>,
        offered: &c::Loop,
    ) -> Result<LoopOutcome, Stop> {
        let Some(mut site) = self.sites.remove(&offered.id) else { return Ok(LoopOutcome::Resume) };
        let outcome = self.run_site(interpreter, &mut site);
        self.sites.insert(offered.id, site);
        outcome
    }
}

impl<'p> Runtime<'p, '_> {
    fn run_site(
        &mut self,
        interpreter: &mut Interpreter,
        site: &mut Site<'p>,
    ) -> Result<LoopOutcome, Stop> {
        if site.compiled.is_none() {
            let compiled = compile_nest(self.program, site.source, Target::Connex, site.precision);
            site.compiled = compiled.ok().filter(|it| it.all_kernels().next().is_some());
        }
        let Some(compiled) = &site.compiled else {
            site.is_given_up = true;
            if site.precision == Precision::Faithful {
                self.decline(site.source.statement.id, site.source.statement.span);
            }
            return Ok(LoopOutcome::Resume);
        };
        let inputs: Vec<i64> = compiled
            .inputs
            .iter()
            .map(|&it| input(interpreter, &compiled.nest.graph, it))
            .collect();
        let abort = match self.run_nest(interpreter, compiled, &inputs) {
            Ok(outcome) => return Ok(outcome),
            Err(abort) => abort,
        };
        self.outcome.fallbacks += 1;
        match abort {
            Abort::Machine(fault) => {
                Err(Diagnostic::internal(format!("a kernel failed at {fault}")).into())
            }
            Abort::Trouble if compiled.is_checked() => {
                (site.precision, site.compiled) = (Precision::Faithful, None);
                self.run_site(interpreter, site)
            }
            Abort::Trouble | Abort::Unsafe => {
                site.setbacks += 1;
                site.is_given_up = site.setbacks == MOST_SETBACKS;
                Ok(LoopOutcome::Resume)
            }
        }
    }

    fn run_nest(
        &mut self,
        interpreter: &mut Interpreter,
        compiled: &CompiledNest,
        inputs: &[i64],
    ) -> Attempt<LoopOutcome> {
        let plan = survey::plan(compiled, inputs, interpreter.memory(), self.machine.config());
        if plan.is_empty() {
            let innermost = all_loops(&compiled.nest.body)
                .into_iter()
                .filter(|it| all_loops(&it.body).is_empty());
            innermost.for_each(|it| self.decline(it.source, it.span));
            return Ok(LoopOutcome::Resume);
        }
        let values = Values::new(compiled, inputs);
        let mut driver =
            Driver::new(compiled, &plan, values, &mut self.machine, interpreter.memory_mut());
        let result = driver.run();
        let Driver { mut values, launches, .. } = driver;
        self.outcome.host_operations += values.operations;
        result?;
        let output = |&(id, value)| match compiled.nest.graph.kind(value) {
            Kind::Float(format) => (id, c::Value::Float(decode_float(format, values.get(value)))),
            _ => (id, c::Value::Int(values.get(value))),
        };
        let outputs: Vec<_> = compiled.nest.outputs.iter().map(output).collect();
        outputs.into_iter().for_each(|(id, value)| interpreter.write(id, value));
        self.record(compiled, &plan, &launches);
        Ok(LoopOutcome::Finished)
    }

    fn decline(&mut self, id: LoopId, span: c::Span) {
        self.declined.insert(id, self.program.sources.line(span));
    }

    fn record(&mut self, compiled: &CompiledNest, plan: &Plan, launches: &FxHashMap<Value, u64>) {
        let sources = &self.program.sources;
        for lanes in all_loops(&compiled.nest.body) {
            let Some(count) = launches.get(&lanes.index) else { continue };
            let entry = self.launches.entry(lanes.source).or_default();
            entry.line = sources.line(lanes.span);
            entry.count += count;
            let tile = plan.tile_for(compiled, lanes.index);
            entry.tile = tile.map(|(span, passes)| (sources.line(span), passes));
        }
    }
}

/// A variable's value or address, as a nest holds it.
fn input(interpreter: &Interpreter, graph: &Graph, input: Value) -> i64 {
    match (graph.op(input), graph.kind(input)) {
        (Op::Input(id), Kind::Float(format)) => encode_float(format, interpreter.read(id).float()),
        (Op::Input(id), _) => interpreter.read(id).int(),
        (Op::Address(id), _) => interpreter.address_of(id).map_or(0, |pointer| pointer.0 as i64),
        _ => 0,
    }
}
