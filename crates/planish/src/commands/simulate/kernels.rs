//! A symbolic value as matrices: one for each input, centred, with the north row first.

use std::collections::BTreeSet;

use planish_scamp_machine::AnalogReg;
use planish_scamp_machine::symbolic::{Sum, Symbol, Weight};
use serde_json::{Map, Value, json};

/// A kernel that reaches further is given as a list of taps.
const MOST_RADIUS: i32 = 32;

fn inputs(sum: &Sum) -> BTreeSet<AnalogReg> {
    sum.keys()
        .filter_map(|symbol| {
            if let Symbol::Input { register, .. } = symbol { Some(*register) } else { None }
        })
        .collect()
}

fn taps(sum: &Sum, input: AnalogReg) -> impl Iterator<Item = (i32, i32, Weight)> {
    sum.iter().filter_map(move |(symbol, weight)| match *symbol {
        Symbol::Input { register, x, y } if register == input => Some((x, y, *weight)),
        _ => None,
    })
}

fn matrix(sum: &Sum, register: AnalogReg) -> Option<Vec<Vec<Weight>>> {
    let radius = taps(sum, register)
        .map(|(x, y, _)| x.abs().max(y.abs()))
        .max()
        .filter(|radius| *radius <= MOST_RADIUS)?;
    let weight = |x, y| sum.get(&Symbol::Input { register, x, y }).copied().unwrap_or_default();
    Some(
        (-radius..=radius)
            .rev()
            .map(|y| (-radius..=radius).map(|x| weight(x, y)).collect())
            .collect(),
    )
}

pub fn decimal(weight: Weight) -> f64 {
    *weight.numer() as f64 / *weight.denom() as f64
}

pub fn to_json(sum: &Sum, names: &[String]) -> Value {
    let kernel = |input| match matrix(sum, input) {
        Some(rows) => {
            rows.into_iter().map(|row| row.into_iter().map(decimal).collect::<Value>()).collect()
        }
        None => taps(sum, input)
            .map(|(x, y, weight)| json!({"east": x, "north": y, "weight": decimal(weight)}))
            .collect::<Value>(),
    };
    inputs(sum)
        .into_iter()
        .map(|input| (input.name(names).to_owned(), kernel(input)))
        .collect::<Map<_, _>>()
        .into()
}

/// Indented lines of exact fractions.
pub fn to_text(sum: &Sum, names: &[String]) -> String {
    let mut lines = Vec::new();
    for input in inputs(sum) {
        lines.push(format!("  of {}:", input.name(names)));
        let Some(rows) = matrix(sum, input) else {
            lines.extend(
                taps(sum, input)
                    .map(|(x, y, weight)| format!("    {weight} at {x} east, {y} north")),
            );
            continue;
        };
        let width =
            rows.iter().flatten().map(|weight| weight.to_string().len()).max().unwrap_or(0) + 2;
        let cell = |weight: &Weight| format!("{:>width$}", weight.to_string());
        lines.extend(
            rows.iter().map(|row| format!("  {}", row.iter().map(cell).collect::<String>())),
        );
    }
    if lines.is_empty() { "  0\n".to_owned() } else { lines.join("\n") + "\n" }
}
