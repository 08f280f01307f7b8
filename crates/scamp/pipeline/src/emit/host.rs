//! The host's tasks: controls, read-out, vectors and outputs.

use planish_scamp_sdk::register_names;
use planish_scamp_sdk::write::{Dense, HostWork, Reach, Vector, quoted, table};

use super::numbers::{Whole, check_size, identifier};
use super::{Emitter, Stop};
use crate::graph::{HostOp, Reading, Rectangle};
use crate::linear::{Range, TaskId};
use crate::plan::{Bank, Operand, Work};

/// Displays stand in rows of this many on the PC.
const DISPLAYS_A_ROW: usize = 4;

/// A scan ends at the address (0, 0), so a 1 in that corner is passed over.
const LIST_EVENTS: &str = "\
static void list_events(const uint8_t *scan, int most, int last_column, int32_t *places) {
    int count = 0;
    for (int i = 0; i < most; i++) {
        if (scan[2 * i] == 0 && scan[2 * i + 1] == 0) continue;
        places[2 * count] = last_column - scan[2 * i];
        places[2 * count++ + 1] = scan[2 * i + 1];
    }
    for (int i = 2 * count; i < 2 * most; i++) places[i] = -1;
}";

const COUNT_IN_BINS: &str = "\
static void count_in_bins(const int32_t *places, int most, const int16_t *bins, int count, int32_t *totals) {
    for (int b = 0; b < count; b++, bins += 4) {
        totals[b] = 0;
        for (int i = 0; i < most && places[2 * i] >= 0; i++) {
            unsigned down = places[2 * i + 1] - bins[0], across = places[2 * i] - bins[1];
            totals[b] += down < (unsigned)bins[2] && across < (unsigned)bins[3];
        }
    }
}";

/// Element `i` of `vector`, in counts of `unit`.
fn element(vector: &Vector, unit: f64) -> String {
    let own = format!("{}[i]", vector.name);
    match (unit / vector.unit).log2() as i32 {
        finer @ ..0 => format!("{own} * {}", 1i64 << -finer.max(-30)),
        0 => own,
        31.. => "0".into(),
        coarser => Whole::Computed(own).shifted(1 << (coarser - 1), coarser as u32).to_string(),
    }
}

impl Emitter<'_> {
    pub(super) fn declare_controls(&mut self) {
        let file = &mut self.result.file;
        for (index, parameter) in self.pipeline.parameters.iter().enumerate() {
            let (name, title) =
                (identifier(&parameter.name, "param", index), quoted(&parameter.name));
            file.setup.host(format!("int {name} = {};", parameter.default));
            file.setup.call(
                "vs_gui_add_slider",
                &[
                    &title,
                    &parameter.least,
                    &parameter.most,
                    &parameter.default,
                    &format!("&{name}"),
                ],
            );
        }
        for (index, (name, _)) in self.pipeline.outputs.iter().enumerate() {
            let (handle, row, column) = (
                identifier(name, "display", index),
                index / DISPLAYS_A_ROW,
                index % DISPLAYS_A_ROW,
            );
            file.setup.host(format!(
                "vs_handle {handle} = vs_gui_add_display({}, {row}, {column});",
                quoted(name)
            ));
        }
    }

    fn define(&mut self, function: &'static str) {
        if !self.defined.contains(&function) {
            self.defined.push(function);
            self.result.file.globals.blank_line();
            self.result.file.globals.host(function);
        }
    }

    fn register_name(&self, task: TaskId) -> String {
        match self.registers.of(task) {
            slot if slot.bank == Bank::Analog => slot.analog().name(&register_names()).into(),
            slot => slot.bit().name().into(),
        }
    }

    pub(super) fn read(
        &mut self,
        task: TaskId,
        reading: &Reading,
        source: TaskId,
    ) -> Result<(), Stop> {
        let (name, register) = (self.variable(task), self.register_name(source));
        let call = match reading {
            Reading::Mean => format!("scamp5_global_sum_64({register})"),
            Reading::Any => format!("scamp5_global_or({register}) != 0"),
            Reading::Count => {
                let scratch = self.registers.scratch(Bank::Analog)?.analog();
                format!("scamp5_global_count({register}, {})", scratch.name(&register_names()))
            }
            _ => {
                let vector = self.scan(&name, reading, &register);
                self.vectors.insert(task, vector);
                return Ok(());
            }
        };
        self.code().host(format!("int32_t {name} = {call};"));
        Ok(())
    }

    fn scan(&mut self, name: &str, reading: &Reading, register: &str) -> Vector {
        match *reading {
            Reading::Sample { area, step } => self.sample(name, area, step, register),
            Reading::Bins { ref bins, most } => {
                let places = self.events(&format!("{name}_places"), most, register).name;
                let limit =
                    bins.iter().map(|bin| bin.height * bin.width).max().unwrap_or(0).min(most)
                        as f64;
                let totals = Vector { name: name.into(), length: bins.len(), unit: 1.0, limit };
                let numbers =
                    bins.iter().flat_map(|bin| [bin.top, bin.left, bin.height, bin.width]);
                self.define(COUNT_IN_BINS);
                self.result.file.globals.host(table("int16_t", &format!("{name}_bins"), numbers));
                totals.declare(self.code());
                self.code().call(
                    "count_in_bins",
                    &[&places, &most, &format!("{name}_bins"), &bins.len(), &name],
                );
                self.result.host += HostWork { products: 0, steps: most * bins.len() };
                totals
            }
            Reading::Events { most } => self.events(name, most, register),
            Reading::Mean | Reading::Count | Reading::Any => unreachable!("these give one number"),
        }
    }

    /// The chip scans column by column from the east.
    fn sample(&mut self, name: &str, area: Rectangle, step: usize, register: &str) -> Vector {
        let ((rows, columns), scan) = (area.samples(step), format!("{name}_scan"));
        let first = self.point(area.top, area.left + (columns - 1) * step);
        let last = self.point(area.top + (rows - 1) * step, area.left);
        self.code().host(format!("static uint8_t {scan}[{}];", rows * columns));
        self.code().call(
            "scamp5_scan_areg",
            &[&register, &scan, &first.row, &first.column, &last.row, &last.column, &step, &step],
        );
        let vector = Vector {
            name: name.into(),
            length: rows * columns,
            unit: 1.0,
            limit: Range::FULL.peak(),
        };
        let work = vector.define(
            self.code(),
            &format!("{scan}[({} - i % {columns}) * {rows} + i / {columns}] - 128", columns - 1),
        );
        self.result.host += work;
        vector
    }

    fn events(&mut self, name: &str, most: usize, register: &str) -> Vector {
        let (scan, last_column) = (format!("{name}_scan"), self.pipeline.size.width - 1);
        let places =
            Vector { name: name.into(), length: 2 * most, unit: 1.0, limit: u8::MAX.into() };
        self.define(LIST_EVENTS);
        self.code().host(format!("static uint8_t {scan}[{}];", 2 * most));
        self.code().call("scamp5_scan_events", &[&register, &scan, &most]);
        places.declare(self.code());
        self.code().call("list_events", &[&scan, &most, &last_column, &name]);
        self.result.host += HostWork { products: 0, steps: most };
        places
    }

    /// A number becomes a vector of one whole number, called `name`.
    fn vector(&mut self, operand: &Operand, name: String) -> Result<Vector, Stop> {
        match operand {
            Operand::Task(task) => Ok(self.vectors[task].clone()),
            Operand::Number(number) => {
                let (value, limit) = (
                    self.expression(number, 0)?,
                    number.range(|task| self.plan.tasks[task].range).peak(),
                );
                self.code().host(format!("int32_t {name}[1] = {{{value}}};"));
                Ok(Vector { name, length: 1, unit: 1.0, limit: limit.ceil() })
            }
        }
    }

    pub(super) fn compute(
        &mut self,
        task: TaskId,
        op: &HostOp,
        operands: &[Operand],
    ) -> Result<(), Stop> {
        let name = self.variable(task);
        let part = |(at, operand)| self.vector(operand, format!("{name}_{at}"));
        let parts: Vec<Vector> = operands.iter().enumerate().map(part).collect::<Result<_, _>>()?;
        let (vector, work) = match op {
            HostOp::Concatenate => self.concatenate(&name, &parts),
            HostOp::Rectify => parts[0].rectified(&name, self.code()),
            HostOp::Best => (parts[0].clone(), parts[0].find_best(&name, self.code())),
            HostOp::Dense(dense) => {
                let is_dense = |later: &TaskId| {
                    matches!(self.plan.tasks[*later].work, Work::Host(HostOp::Dense(_), _))
                };
                let reach = if self.waiting[1..].iter().any(is_dense) {
                    Reach::Hidden
                } else {
                    Reach::Last
                };
                self.define(Dense::FUNCTION);
                let file = &mut self.result.file;
                dense.write(&parts[0], &name, reach, &mut file.globals, &mut file.frame)
            }
        };
        check_size(vector.limit * vector.unit)?;
        self.result.host += work;
        self.vectors.insert(task, vector);
        Ok(())
    }

    /// In the finest unit with which no part has more counts than the longest had.
    fn concatenate(&mut self, name: &str, parts: &[Vector]) -> (Vector, HostWork) {
        let most = |measure: fn(&Vector) -> f64| {
            parts.iter().map(measure).fold(f64::MIN_POSITIVE, f64::max)
        };
        let (largest, counts) = (most(|part| part.limit * part.unit), most(|part| part.limit));
        let finest = parts.iter().map(|part| part.unit).fold(f64::INFINITY, f64::min);
        let unit = (largest / counts).log2().floor().exp2().max(finest);
        let length = parts.iter().map(|part| part.length).sum();
        let whole = Vector { name: name.into(), length, unit, limit: (largest / unit).ceil() };
        whole.declare(self.code());
        let mut start = 0;
        for part in parts {
            self.code().host(format!(
                "for (int i = 0; i < {}; i++) {name}[{start} + i] = {};",
                part.length,
                element(part, unit)
            ));
            start += part.length;
        }
        (whole, HostWork { products: 0, steps: length })
    }

    pub(super) fn show(&mut self, output: usize, operand: &Operand) -> Result<(), Stop> {
        let name = &self.pipeline.outputs[output].0;
        let (display, sent) =
            (identifier(name, "display", output), identifier(name, "output", output));
        if let Operand::Task(task) = operand
            && self.plan.tasks[*task].bank != Bank::Host
        {
            let register = self.register_name(*task);
            self.code().call("scamp5_output_image", &[&register, &display]);
            return Ok(());
        }
        let mut vector = self.vector(operand, sent.clone())?;
        if vector.unit != 1.0 {
            let rounded = element(&vector, 1.0);
            vector.name = sent;
            self.result.host += vector.define(&mut self.result.file.frame, &rounded);
        }
        self.code().post(&display, &vector.name, vector.length);
        Ok(())
    }
}
