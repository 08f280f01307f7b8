//! What a command found out, kept both as lines for people and as fields for programs.

use std::path::Path;

use planish_base::Diagnostic;
use planish_coconut::spu::Routine;
use planish_coconut::{Method, Program, Timetable};
use serde_json::{Map, Value, json};

use super::options::Compiled;
use crate::terminal;

#[derive(Default)]
pub struct Summary {
    lines: Vec<String>,
    fields: Map<String, Value>,
}

impl Summary {
    pub fn of(compiled: &Compiled) -> Self {
        match compiled {
            Compiled::Kernel(kernel, program) => Self::of_program(&kernel.name, program),
            Compiled::Graph(graph) => {
                let mut summary = Self::default();
                summary.routines(std::slice::from_ref(&graph.routine));
                summary
            }
        }
    }

    pub fn of_program(name: &str, program: &Program) -> Self {
        let mut summary = Self::default();
        match program {
            Program::Avx2(program) => {
                let (instructions, width) = (program.graph.instructions(), program.width);
                let fields = json!({"name": name, "target": "avx2", "instructions": instructions, "width": width});
                summary.add(
                    format!(
                        "{name} for AVX2: {instructions} vector instructions for {width} iterations"
                    ),
                    fields,
                );
            }
            Program::Spu(program) => {
                let (cores, passes) = (program.plan.cores.len(), program.passes());
                let fields =
                    json!({"name": name, "target": "spu", "cores": cores, "passes": passes});
                summary.add(format!("{name} for the simulated SPU: cores {cores}, passes {passes}, plan verified"), fields);
                summary.routines(&program.routines);
                if let Some(even) = program.even_operations_by_case() {
                    let (least, most) = (
                        even.iter().copied().fold(f64::MAX, f64::min),
                        even.iter().copied().fold(0.0, f64::max),
                    );
                    let line = format!(
                        "even-pipe operations for a sample, in both loops: {least} to {most}"
                    );
                    summary.add(line, json!({"even_operations_by_case": even}));
                }
            }
        }
        summary.obligations(program);
        summary
    }

    /// Adds a line, and the fields of an object.
    pub fn add(&mut self, line: String, fields: Value) {
        self.lines.push(line);
        self.extend(fields);
    }

    pub fn extend(&mut self, fields: Value) {
        if let Value::Object(fields) = fields {
            self.fields.extend(fields);
        }
    }

    fn obligations(&mut self, program: &Program) {
        let mut listed = Vec::new();
        for obligation in program.obligations() {
            let state = if obligation.proof.is_some() { "discharged" } else { "obligation" };
            self.lines.push(format!("{state} {obligation}"));
            listed.push(json!({
                "kind": obligation.kind,
                "statement": obligation.statement,
                "place": obligation.place,
                "proof": obligation.proof,
            }));
        }
        self.extend(json!({"obligations": listed}));
    }

    fn routines(&mut self, routines: &[Routine]) {
        let mut listed = Vec::new();
        for Routine { name, scheduled, width, .. } in
            routines.iter().filter(|routine| routine.width.is_some())
        {
            let (cases, registers) = (&scheduled.timetables, scheduled.program.registers_used());
            let interval: u32 = cases.iter().map(Timetable::interval).sum();
            let bound: u32 = cases.iter().map(|case| case.bound.cycles()).sum();
            let reached = if scheduled.method == Method::Multiloop {
                let exact =
                    cases.iter().filter(|case| case.interval() == case.bound.cycles()).count();
                format!(
                    "{} cases, {exact} at their bound; {interval} cycles in all, bound {bound}",
                    cases.len()
                )
            } else {
                cases[0].to_string()
            };
            let (method, stages) = (scheduled.method.name(), scheduled.stages);
            self.lines.push(format!(
                "{name} ({method}): {reached}; {stages} stages, {registers} registers"
            ));
            listed.push(json!({
                "name": name, "method": method, "width": width, "interval": interval, "bound": bound,
                "stages": stages, "registers": registers, "instructions": scheduled.program.code.len(),
                "cases": cases.iter().map(case).collect::<Vec<_>>(),
            }));
        }
        self.extend(json!({"routines": listed}));
    }

    /// Writes the result to `output` or standard output, and the summary beside it. With `json`,
    /// one object holds both, with `result` under the name `field`, unless it went to a file.
    pub fn deliver(
        mut self,
        result: &str,
        field: Option<&str>,
        output: Option<&Path>,
        json: bool,
    ) -> Result<(), Diagnostic> {
        if !json || output.is_some() {
            terminal::write_result(output, result)?;
        }
        if !json {
            terminal::note(self.lines.join("\n"));
            return Ok(());
        }
        self.fields.extend(
            field.filter(|_| output.is_none()).map(|field| (field.to_owned(), result.into())),
        );
        terminal::write_json(&Value::Object(self.fields))
    }
}

fn case(timetable: &Timetable) -> Value {
    let bound = timetable.bound;
    json!({
        "interval": timetable.interval(), "bound": bound.cycles(), "even": bound.even, "odd": bound.odd,
        "resource_bound": bound.resource(), "recurrence_bound": bound.recurrence,
    })
}
