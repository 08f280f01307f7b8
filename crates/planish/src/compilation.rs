//! One filter compiled for the user: approximated, searched with live progress, and described.

use std::time::Instant;

use planish_base::Diagnostic;
use planish_convolve::{Compiled, Options};
use planish_filter::{CHIP_REGISTERS, Dialect, Filter, Request, show_error};
use planish_scamp_machine::{Listing, Op};
use serde_json::{Value, json};

use crate::progress::SearchProgress;
use crate::terminal;

pub struct Compilation {
    /// The filter as approximated.
    pub filter: Filter,
    pub error: f64,
    pub compiled: Compiled,
    pub seconds: f64,
}

impl Compilation {
    /// Compiles `request`, and prints the approximation's warnings.
    pub fn new(request: &Request, options: &Options) -> Result<Self, Diagnostic> {
        let started = Instant::now();
        let approximation = request.approximate()?;
        approximation.warnings.iter().for_each(terminal::note);
        let progress = SearchProgress::start(&options.budget.cancellation);
        let show = |best: &Listing| progress.show(format!("best so far: {}", size(best)));
        let compiled = planish_convolve::compile(&approximation.filter, options, &show)
            .map_err(|fault| fault.in_file(&request.file))?;
        let (filter, error) = (approximation.filter, approximation.error);
        Ok(Self { filter, error, compiled, seconds: started.elapsed().as_secs_f64() })
    }

    /// The inputs that some kernel weighs.
    fn reads(&self) -> Vec<&str> {
        let taps = || self.filter.outputs.iter().flat_map(|output| output.kernel.keys());
        let inputs = self.filter.registers.inputs.iter().enumerate();
        inputs
            .filter(|&(channel, _)| taps().any(|tap| tap.channel == channel))
            .map(|(_, name)| name.as_str())
            .collect()
    }

    fn writes(&self) -> Vec<&str> {
        self.filter.outputs.iter().map(|output| output.register.as_str()).collect()
    }

    fn destroys(&self) -> Vec<&str> {
        let (listing, outputs) = (&self.compiled.listing, self.writes());
        let written =
            listing.written().into_iter().map(|register| register.name(&listing.registers));
        written.filter(|name| !outputs.contains(name)).collect()
    }

    /// The listing, headed by what a reader must know before pasting it.
    pub fn listing(&self, dialect: &Dialect) -> String {
        let list = |names: Vec<&str>| {
            if names.is_empty() { "nothing".to_owned() } else { names.join(", ") }
        };
        let name: String = self.filter.name.chars().take(60).collect();
        let mut comments = vec![
            format!("{name}: {}.", size(&self.compiled.listing)),
            format!(
                "Reads {}. Writes {}. Destroys {}.",
                list(self.reads()),
                list(self.writes()),
                list(self.destroys())
            ),
            format!(
                "Needs FLAG = 1. Unreliable border: {}.",
                counted(self.compiled.border, "pixel")
            ),
        ];
        if self.error > 0.0 {
            comments.push(format!(
                "Weights are multiples of 1/{}, with a total error of {}.",
                1 << self.filter.depth,
                show_error(self.error)
            ));
        }
        if self.compiled.listing.instructions.iter().any(|one| one.op() == Op::Divq) {
            comments.push("Each divq leaves its split mismatch in the result.".to_owned());
        }
        self.compiled.listing.print(dialect, &comments)
    }

    /// A warning, if the listing names registers that the chip lacks.
    pub fn foreign_registers(&self) -> Option<Diagnostic> {
        let mut named = [self.reads(), self.writes(), self.destroys()].concat();
        named.retain(|name| !CHIP_REGISTERS.contains(name) && *name != "NEWS");
        named.sort_unstable();
        named.dedup();
        let warning =
            Diagnostic::warning(format!("SCAMP-5 has no analogue register {}", named.join(", ")));
        (!named.is_empty())
            .then(|| warning.remedy("on the chip, each name must stand for one of A to F"))
    }

    pub fn summary(&self) -> String {
        let Compiled { listing, direct_macros, stopped, states, .. } = &self.compiled;
        let direct = direct_macros
            .map_or(String::new(), |length| format!(" (tap by tap: {})", counted(length, "macro")));
        format!(
            "{}{direct}, verified; approximation error {}; {states} states in {:.2} s, stopped: {}",
            size(listing),
            show_error(self.error),
            self.seconds,
            stopped.name()
        )
    }

    pub fn to_json(&self, dialect: &Dialect) -> Value {
        let Compiled { listing, border, direct_macros, stopped, states } = &self.compiled;
        json!({
            "listing": self.listing(dialect),
            "macros": listing.instructions.len(),
            "cycles": listing.cycles(),
            "seconds": self.seconds,
            "stopped": stopped.name(),
            "states": states,
            "tap_by_tap_macros": direct_macros,
            "error": self.error,
            "approximation_depth": self.filter.depth,
            "border": border,
            "reads": self.reads(),
            "writes": self.writes(),
            "destroys": self.destroys(),
        })
    }
}

fn size(listing: &Listing) -> String {
    format!(
        "{}, {}",
        counted(listing.instructions.len(), "macro"),
        counted(listing.cycles(), "cycle")
    )
}

fn counted(count: usize, thing: &str) -> String {
    format!("{count} {thing}{}", if count == 1 { "" } else { "s" })
}
