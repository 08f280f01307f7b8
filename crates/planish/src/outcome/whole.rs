//! What a reader must know about a program in digital or superpixel mode.

use planish_base::Diagnostic;
use planish_digital::{Port, Whole};
use planish_filter::{Filter, Layout, Mode};
use serde_json::{Map, json};

use super::Description;
use crate::header::{counted, listed, roles};

pub fn describe(whole: &Whole, filter: &Filter, mode: &Mode) -> Description {
    let layout = &mode.whole().expect("whole numbers have a layout").layout;
    let registers = |port: &Port| {
        let mut names: Vec<_> =
            port.bits.iter().map(|(register, _)| whole.routine.bit_name(*register)).collect();
        names.dedup();
        names
    };
    let (mut reads, mut writes): (Vec<&str>, Vec<&str>) = (
        whole.reads.iter().map(String::as_str).collect(),
        whole.writes.iter().map(String::as_str).collect(),
    );
    let holds_result = |port: &&Port| {
        whole.writes.contains(&port.name) || filter.registers.kept.contains(&port.name)
    };
    let mut spared: Vec<_> = whole.ports.iter().filter(holds_result).flat_map(registers).collect();
    let shown: Vec<_> = whole
        .ports
        .iter()
        .filter(|port| reads.contains(&&*port.name) || holds_result(port))
        .collect();
    if let Layout::Superpixel { stages, .. } = layout {
        reads.extend(stages.adc.iter().map(|adc| adc.analog.as_str()));
        writes.extend(stages.dac.iter().map(|dac| dac.analog.as_str()));
        spared.extend(stages.dac.iter().map(|dac| dac.analog.as_str()));
    }
    let mut destroys = whole.routine.written();
    destroys.retain(|name| !spared.contains(name));
    let homes: Vec<_> = shown
        .iter()
        .map(|port| format!("{} in {}", port.name, registers(port).join(" ")))
        .collect();
    let remarks = vec![
        format!("{}: {}.", encoding(layout), homes.join("; ")),
        roles([&reads, &writes, &destroys]),
        promise(whole, layout),
    ];
    let homes: Map<_, _> =
        shown.iter().map(|port| (port.name.clone(), json!(registers(port)))).collect();
    let object = json!({
        "mode": layout.name(), "bits": layout.bits(), "steps": whole.steps, "registers": homes,
        "reads": reads, "writes": writes, "destroys": destroys, "border": whole.border,
        "input_range": whole.valid.as_ref().map(|range| [range.start(), range.end()]),
        "rounding_error": whole.rounding, "foreign_registers": whole.foreign,
        "stopped": whole.stopped.name(), "states": whole.states,
    });
    let foreign = (!whole.foreign.is_empty()).then(|| {
        Diagnostic::warning(format!("SCAMP-5 has no one-bit register {}", listed(&whole.foreign)))
            .remedy("the simulator adds them; for the chip, name R5 to R11, or leave the names out of `pairGen`")
    });
    Description {
        remarks,
        object,
        warnings: whole.warnings.iter().cloned().chain(foreign).collect(),
    }
}

fn encoding(layout: &Layout) -> String {
    let (bits, (width, height)) = (layout.bits(), layout.pitch());
    match layout {
        Layout::Digital { .. } => format!("Unsigned {bits}-bit values, lowest bit first"),
        Layout::Superpixel { .. } => format!("Signed {bits}-bit values in {width}x{height} blocks"),
    }
}

fn promise(whole: &Whole, layout: &Layout) -> String {
    let accuracy = if whole.rounding == 0.0 {
        "Exact".to_owned()
    } else {
        format!("Rounding error at most {}", whole.rounding)
    };
    let claim = whole.valid.as_ref().map_or("No input is safe from overflow".to_owned(), |range| {
        format!("{accuracy} for inputs in {}..{}", range.start(), range.end())
    });
    let unit = if layout.is_signed() { "block" } else { "pixel" };
    format!("{claim}. Unreliable border: {}.", counted(whole.border, unit))
}
