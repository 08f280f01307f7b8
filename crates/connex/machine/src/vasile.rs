//! VASILE: the variant of the array whose clock follows each instruction's class.

use planish_base::{Diagnostic, Source, Span};
use serde::Deserialize;

use crate::isa::{Instruction, Opcode};

const VERSION: u32 = 1;
/// The published figures, which a settings file overrides one by one.
const PUBLISHED: &str = include_str!("vasile.json");
const MEGAHERTZ: std::ops::RangeInclusive<f64> = 1.0..=10_000.0;
const SWITCH_NANOSECONDS: std::ops::RangeInclusive<f64> = 0.0..=100_000.0;

/// A time.
pub type Picoseconds = u64;

/// A time as reports give it.
pub fn nanoseconds(time: Picoseconds) -> f64 {
    time as f64 / 1e3
}

/// The clocks of one VASILE array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Vasile {
    arithmetic: Picoseconds,
    multiply: Picoseconds,
    memory: Picoseconds,
    other: Picoseconds,
    transfer: Picoseconds,
    switch: Picoseconds,
    schedules: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    version: u32,
    arithmetic_mhz: Option<f64>,
    multiply_mhz: Option<f64>,
    memory_mhz: Option<f64>,
    other_mhz: Option<f64>,
    transfer_mhz: Option<f64>,
    switch_ns: Option<f64>,
    schedule: Option<bool>,
}

/// What a run of instructions took.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Clocked {
    /// The sum of their periods, which is the time if switches are free.
    pub periods: Picoseconds,
    /// How often the clock changed.
    pub switches: u64,
}

impl Default for Vasile {
    fn default() -> Self {
        let blank = Self {
            arithmetic: 0,
            multiply: 0,
            memory: 0,
            other: 0,
            transfer: 0,
            switch: 0,
            schedules: true,
        };
        blank.overridden(&Source::new("vasile.json", PUBLISHED)).expect("the figures are valid")
    }
}

impl Vasile {
    /// The largest settings file that is read.
    pub const MOST_BYTES: u64 = 1 << 16;

    /// Reads a settings file.
    pub fn parse(source: &Source) -> Result<Self, Diagnostic> {
        Self::default().overridden(source)
    }

    fn overridden(self, source: &Source) -> Result<Self, Diagnostic> {
        let settings: Settings = serde_json::from_str(source.text()).map_err(|error| {
            let lines = source.text().split_inclusive('\n').take(error.line().saturating_sub(1));
            let at = lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
            Diagnostic::error(format!("these are no VASILE settings: {error}"))
                .at(source, Span::new(at, at + 1))
                .remedy(r#"write strict JSON, such as {"version": 1, "multiply_mhz": 117}"#)
        })?;
        let refuse = |key: &str, message: String| {
            let at = source.text().find(key).unwrap_or(0);
            Diagnostic::error(message).at(source, Span::new(at, at + key.len()))
        };
        if settings.version != VERSION {
            let message = format!("version {} of VASILE settings is unknown", settings.version);
            return Err(refuse("version", message).remedy(format!("write version {VERSION}")));
        }
        let within = |key, value: Option<f64>, range: std::ops::RangeInclusive<f64>| match value {
            Some(value) if !range.contains(&value) => Err(refuse(
                key,
                format!("`{key}` is {value}"),
            )
            .remedy(format!("use {} to {}", range.start(), range.end()))),
            _ => Ok(value),
        };
        let period = |key, megahertz, before| {
            Ok(within(key, megahertz, MEGAHERTZ)?.map_or(before, |it| (1e6 / it).round() as u64))
        };
        let switch = within("switch_ns", settings.switch_ns, SWITCH_NANOSECONDS)?;
        Ok(Self {
            arithmetic: period("arithmetic_mhz", settings.arithmetic_mhz, self.arithmetic)?,
            multiply: period("multiply_mhz", settings.multiply_mhz, self.multiply)?,
            memory: period("memory_mhz", settings.memory_mhz, self.memory)?,
            other: period("other_mhz", settings.other_mhz, self.other)?,
            transfer: period("transfer_mhz", settings.transfer_mhz, self.transfer)?,
            switch: switch.map_or(self.switch, |it| (it * 1e3).round() as u64),
            schedules: settings.schedule.unwrap_or(self.schedules),
        })
    }

    /// Whether the host clusters instructions before it sends them.
    pub fn schedules(&self) -> bool {
        self.schedules
    }

    /// The period of the clock that `opcode` runs on. Classes of one frequency share a clock.
    pub fn period(&self, opcode: Opcode) -> Picoseconds {
        use Opcode::*;
        match opcode {
            Mult | MultU | Multlo | Multhi => self.multiply,
            Read | Write | Iread | Iwrite => self.memory,
            Add | Addc | Sub | Subc | Eq | Lt | Ult | Or | And | Xor | Not | Popcnt | Shl | Shr
            | Shra | Ishl | Ishr | Ishra | Ldix | Vload => self.arithmetic,
            Nop | Cellshl | Cellshr | Ldsh | WhereCarry | WhereEq | WhereLt | EndWhere | Red
            | RedU | Setlc | Ijmpnzdec => self.other,
        }
    }

    /// The period of the cycles that are not instructions.
    pub fn transfer_period(&self) -> Picoseconds {
        self.transfer
    }

    /// What `code` takes when it follows `before`.
    pub fn clock(&self, before: Option<Instruction>, code: &[Instruction]) -> Clocked {
        let (mut clocked, mut last) = (Clocked::default(), before.map(|it| self.period(it.opcode)));
        for period in code.iter().map(|it| self.period(it.opcode)) {
            clocked.periods += period;
            clocked.switches += u64::from(last.replace(period).is_some_and(|it| it != period));
        }
        clocked
    }

    /// The time of those instructions, with their switches.
    pub fn time(&self, clocked: Clocked) -> Picoseconds {
        clocked.periods + clocked.switches * self.switch
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Vasile, Diagnostic> {
        Vasile::parse(&Source::new("clocks.json", text))
    }

    #[test]
    fn a_change_of_frequency_costs_a_switch_and_a_change_of_class_does_not() {
        let code = [Opcode::Iread, Opcode::Sub, Opcode::Mult, Opcode::Multlo, Opcode::Red];
        let vasile = Vasile::default();
        let clocked = vasile.clock(None, &code.map(Instruction::bare));
        assert_eq!(clocked, Clocked { periods: 3 * 6250 + 2 * 8547, switches: 2 });
        assert_eq!(vasile.time(clocked), clocked.periods + 51_200);
    }

    #[test]
    fn a_file_overrides_only_what_it_names() {
        let vasile = parse(r#"{"version": 1, "memory_mhz": 100}"#).unwrap();
        assert_eq!([Opcode::Iread, Opcode::Add].map(|it| vasile.period(it)), [10_000, 6250]);
    }

    #[test]
    fn bad_settings_are_refused_at_their_line() {
        for line in [r#""multiply_mhz": 0"#, r#""multiply": 117"#, r#""switch_ns": -1"#] {
            assert_eq!(parse(&format!("{{\"version\": 1,\n{line}}}")).unwrap_err().line(), Some(2));
        }
        assert!(parse(r#"{"version": 2}"#).unwrap_err().message().contains("version 2"));
    }
}
