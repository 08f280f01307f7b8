//! What one frame of a whole program takes.

use std::fmt;

use planish_scamp_machine::Cost;
use planish_scamp_sdk::write::{HostWork, Written};
use serde_json::{Value, json};

const MICROSECONDS_A_SECOND: f64 = 1e6;

pub struct FrameCost<'a> {
    pub chip: Cost,
    pub host: HostWork,
    pub program: &'a Written,
}

impl FrameCost<'_> {
    fn array_microseconds(&self) -> f64 {
        self.chip.microseconds() - self.chip.readout_microseconds
    }

    fn microseconds(&self) -> f64 {
        self.chip.microseconds() + self.host.microseconds()
    }

    /// Its keys, followed by those of `rest`.
    pub fn json(&self, rest: Value) -> Value {
        let mut report = json!({
            "cycles": self.chip.cycles, "array_us": self.array_microseconds(),
            "readout_us": self.chip.readout_microseconds, "host_us": self.host.microseconds(),
            "time_us": self.microseconds(), "energy_uj": self.chip.microjoules(),
            "words": self.program.recorded_words, "dynamic_words": self.program.dynamic_words,
        });
        if let (Value::Object(own), Value::Object(rest)) = (&mut report, rest) {
            own.extend(rest);
        }
        report
    }
}

impl fmt::Display for FrameCost<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Written { recorded_words, dynamic_words, .. } = self.program;
        write!(
            f,
            "a frame: array {} cycles ({:.1} us)",
            self.chip.cycles,
            self.array_microseconds()
        )?;
        write!(f, " + read-out {:.1} us", self.chip.readout_microseconds)?;
        write!(f, " + host {:.1} us = {:.1} us", self.host.microseconds(), self.microseconds())?;
        writeln!(
            f,
            ", or at most {:.0} frames a second",
            MICROSECONDS_A_SECOND / self.microseconds().max(1.0)
        )?;
        write!(
            f,
            "instruction words: {recorded_words} in the store, {dynamic_words} in dynamic blocks"
        )
    }
}
