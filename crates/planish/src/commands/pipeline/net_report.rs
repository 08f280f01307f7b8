//! What `planish net` prints: which layer runs where, its cost, and the accuracy.

use std::fmt;

use planish_base::Diagnostic;
use planish_net::{Compiled, Evaluation, PixelRange, Step};
use planish_scamp_machine::Cost;
use planish_scamp_sdk::write::HostWork;
use serde_json::{Value, json};

use super::cost::FrameCost;

pub struct Report<'a> {
    pub compiled: &'a Compiled,
    pub chip: Cost,
    pub softmax: Option<&'a str>,
    pub pixels: PixelRange,
    pub noise: &'a str,
    pub evaluation: Option<Evaluation>,
    pub files: Vec<String>,
    pub warnings: Vec<Diagnostic>,
}

fn place(step: &Step) -> &'static str {
    if step.is_on_array { "array" } else { "host" }
}

impl Report<'_> {
    fn cost(&self) -> FrameCost<'_> {
        let mut host = HostWork::default();
        self.compiled.steps.iter().for_each(|step| host += step.host);
        FrameCost { chip: self.chip, host, program: &self.compiled.program }
    }

    fn microseconds(&self, step: &Step) -> f64 {
        let readout_microseconds =
            if step.kind == Step::READ_OUT { self.chip.readout_microseconds } else { 0.0 };
        Cost { cycles: step.cycles as u64, readout_microseconds, out_of_range: 0 }.microseconds()
            + step.host.microseconds()
    }

    pub fn json(&self) -> Value {
        let (Compiled { steps, region, score_unit, .. }, tried) =
            (self.compiled, self.evaluation.as_ref());
        let layer = |step: &Step| {
            json!({
                "kind": step.kind, "name": step.name, "runs_on": place(step),
                "output": [step.output.channels, step.output.sides[0], step.output.sides[1]],
                "cycles": step.cycles, "time_us": self.microseconds(step), "weight_bits": step.bits,
            })
        };
        self.cost().json(json!({
            "array_convolutions": steps.iter().filter(|step| step.is_on_array && step.kind == "Conv").count(),
            "accuracy": tried.map(|tried| tried.accuracy),
            "float_accuracy": tried.map(|tried| tried.float_accuracy),
            "agreement": tried.map(|tried| tried.agreement),
            "out_of_range": tried.map(|tried| tried.out_of_range),
            "out_of_range_share": tried.map(|tried| tried.out_of_range_share),
            "frames": tried.map_or(0, |tried| tried.classes.len()),
            "noise": self.noise, "pixel_range": [self.pixels.black, self.pixels.white],
            "region": [region.width, region.height], "windows": self.compiled.corners(), "score_unit": score_unit,
            "layers": steps.iter().map(layer).collect::<Vec<_>>(), "files": self.files,
            "warnings": self.warnings.iter().map(Diagnostic::message).collect::<Vec<_>>(),
            "classes": tried.map(|tried| &tried.classes),
            "float_classes": tried.map(|tried| &tried.float_classes),
        }))
    }

    fn table(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut row =
            |kind: &str, place: &str, output: &str, cycles: &str, time: &str, rest: &str| {
                let line =
                    format!("{kind:<18} {place:<8} {output:<10} {cycles:>7} {time:>8}  {rest}");
                writeln!(f, "{}", line.trim_end())
            };
        row("layer", "runs on", "output", "cycles", "us", "")?;
        for step in &self.compiled.steps {
            let turns =
                if step.turns > 1 { format!(", in {} turns", step.turns) } else { String::new() };
            let note =
                step.bits.map(|bits| format!(" ({bits}-bit weights{turns})")).unwrap_or_default();
            let cycles = if step.is_on_array { step.cycles.to_string() } else { String::new() };
            let time = format!("{:.1}", self.microseconds(step));
            row(
                &step.kind,
                place(step),
                &step.output.to_string(),
                &cycles,
                &time,
                &(step.name.clone() + &note),
            )?;
        }
        self.softmax.map_or(Ok(()), |name| {
            row("Softmax", "neither", "", "", "", &format!("{name} (it changes no class)"))
        })
    }
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.table(f)?;
        let (region, PixelRange { black, white }) = (self.compiled.region, self.pixels);
        writeln!(f, "\n{}", self.cost())?;
        writeln!(
            f,
            "it uses {}x{} pixels; black and white are {black} and {white} to the model",
            region.width, region.height
        )?;
        if let Some(tried) = &self.evaluation {
            let [accuracy, float, agreement, outside] =
                [tried.accuracy, tried.float_accuracy, tried.agreement, tried.out_of_range_share]
                    .map(|share| 100.0 * share);
            writeln!(
                f,
                "simulated accuracy on {} images, with noise {}: {accuracy:.2}%",
                tried.classes.len(),
                self.noise
            )?;
            writeln!(f, "in floating point: {float:.2}%; the two agree on {agreement:.2}%")?;
            writeln!(f, "values out of range: {} ({outside:.6}%)", tried.out_of_range)?;
        }
        self.files.iter().try_for_each(|file| writeln!(f, "wrote {file}"))
    }
}
