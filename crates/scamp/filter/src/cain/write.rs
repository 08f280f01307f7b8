//! Writes a filter in strict JSON, one row of a kernel to a line.

use serde_json::{Value, json};

use crate::{Filter, Kernel, Mode, Output, Tap};

pub fn write(filter: &Filter, mode: &Mode) -> String {
    let whole = mode.whole();
    let kernels: Vec<_> = filter.outputs.iter().map(|output| entry(filter, output)).collect();
    let allocator = json!({
        "availableRegisters": filter.registers.available,
        "initialRegisters": filter.registers.inputs,
    });
    let mut members = vec![
        format!("\"name\": {}", json!(filter.name)),
        "\"target\": \"scamp5\"".to_owned(),
        format!("\"mode\": \"{}\"", whole.map_or("analogue", |whole| whole.layout.name())),
        format!("\"maxApproximationDepth\": {}", filter.depth),
        "\"maxApproximationError\": 0".to_owned(),
        format!("\"filter\": {{\n{}\n  }}", kernels.join(",\n")),
        format!("\"registerAllocator\": {allocator}"),
    ];
    members.extend(whole.map(|whole| format!("\"pairGen\": {}", whole.stated)));
    format!("{{\n  {}\n}}\n", members.join(",\n  "))
}

fn entry(filter: &Filter, output: &Output) -> String {
    let rows = rows(&output.kernel, filter.registers.inputs.len());
    let lines: Vec<_> = rows.iter().map(|row| row.to_string().replace(',', ", ")).collect();
    format!(
        "    {}: {{\"depth\": {}, \"array\": [\n      {}]}}",
        json!(output.register),
        -i64::from(filter.depth),
        lines.join(",\n      ")
    )
}

/// The smallest matrix of odd size that holds the kernel.
fn rows(kernel: &Kernel, channels: usize) -> Vec<Value> {
    let radius =
        |axis: fn(&Tap) -> i32| kernel.keys().map(|tap| axis(tap).abs()).max().unwrap_or(0);
    let (across, down) = (radius(|tap| tap.x), radius(|tap| tap.y));
    let cell = |x, y| {
        let weight = |channel| json!(kernel.get(&Tap { channel, x, y }).unwrap_or(&0));
        if channels == 1 { weight(0) } else { (0..channels).map(weight).collect() }
    };
    (-down..=down).rev().map(|y| (-across..=across).map(|x| cell(x, y)).collect()).collect()
}
