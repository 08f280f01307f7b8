//! The `mode` of a file, with the keys of `pairGen` that say how whole numbers are held.

mod block;
mod stages;

use planish_base::Diagnostic;

use super::json::Node;
use crate::{Layout, Mode, WholeMode, is_identifier, limits};

/// The widest values of which two fit the chip's seven free one-bit registers.
const DEFAULT_BITS: usize = 3;

/// Each key that names a special register, with the chip's name for it.
const ROLES: [(&str, &str); 8] = [
    ("maskReg", "R0"),
    ("southReg", "R1"),
    ("westReg", "R2"),
    ("northReg", "R3"),
    ("eastReg", "R4"),
    ("maskedReg", "R12"),
    ("selectReg", "SELECT"),
    ("flagReg", "FLAG"),
];

type LayoutReader = fn(Option<&Node>) -> Result<Layout, Diagnostic>;

pub fn read(root: &Node) -> Result<Mode, Diagnostic> {
    let modes: [(&str, Option<LayoutReader>); 4] = [
        ("analogue", None),
        ("analog", None),
        ("digital", Some(digital)),
        ("superpixel", Some(superpixel)),
    ];
    let section = root.get("pairGen");
    let key = |name| section.and_then(|section| section.get(name));
    let Some(layout) = root.get("mode").map(|mode| mode.choice(&modes)).transpose()?.flatten()
    else {
        let stray = key("bits").or(key("bitOrder")).filter(|_| root.get("mode").is_none());
        return stray.map_or(Ok(Mode::Analogue), |stray| {
            Err(stray
                .fault("this describes whole numbers, but the file states no mode")
                .remedy("add \"mode\": \"digital\" or \"mode\": \"superpixel\""))
        });
    };
    let alias = |(role, chip)| Some(bit_register(key(role)?).map(|name| (chip, name)));
    let refresh = key("outputFormat").and_then(|format| format.get("refreshDNEWS"));
    Ok(Mode::Whole(Box::new(WholeMode {
        layout: layout(section)?,
        scratch: key("scratchRegs").map(bit_registers).transpose()?,
        aliases: ROLES.into_iter().filter_map(alias).collect::<Result<_, _>>()?,
        refreshes: refresh.map_or(Ok(false), Node::flag)?,
        stated: section.map_or_else(|| serde_json::json!({}), Node::to_strict),
    })))
}

fn digital(section: Option<&Node>) -> Result<Layout, Diagnostic> {
    let key = |name| section.and_then(|section| section.get(name));
    if let Some(stage) = ["adc", "bias", "activation", "dac"].into_iter().find_map(key) {
        return Err(stage
            .fault("digital mode has no stages")
            .remedy("remove this, or use \"mode\": \"superpixel\""));
    }
    let groups = key("regMapping").map(Node::members).transpose()?;
    let first_group = groups.and_then(|groups| Some(groups.first()?.1.items().ok()?.len()));
    let bits = match key("bits") {
        Some(bits) => bits.count(1, limits::BITS)?,
        None => first_group.unwrap_or(DEFAULT_BITS).clamp(1, limits::BITS),
    };
    let group = |(name, list): &(Node, Node)| {
        let mut registers = bit_registers(list)?;
        if registers.len() < bits {
            return Err(list
                .fault(format!("{bits} bits do not fit {} registers", registers.len()))
                .remedy("list a register for each bit, or lower `bits`"));
        }
        registers.truncate(bits);
        Ok((name.text()?.to_owned(), registers))
    };
    let mapping = groups.map(|groups| groups.iter().map(group).collect()).transpose()?;
    Ok(Layout::Digital { bits, mapping })
}

fn superpixel(section: Option<&Node>) -> Result<Layout, Diagnostic> {
    let block = block::read(section)?;
    let held = block.banks[0].len();
    if let Some(bits) = section.and_then(|section| section.get("bits"))
        && bits.whole(0)? as usize != held
    {
        return Err(bits
            .fault(format!("a bank of this block has {held} bits"))
            .remedy("remove `bits`; `width`, `height` and `bitOrder` set the width"));
    }
    let stages = section.map(|section| stages::read(section, &block)).transpose()?;
    Ok(Layout::Superpixel { block, stages: stages.unwrap_or_default() })
}

fn bit_registers(list: &Node) -> Result<Vec<String>, Diagnostic> {
    list.items()?.iter().map(bit_register).collect()
}

/// The name goes into C++ code, so it is a word, or a word with an index.
fn bit_register(node: &Node) -> Result<String, Diagnostic> {
    let name = node.text()?.trim();
    let is_index = |index: &str| is_identifier(index) || index.parse::<u8>().is_ok();
    let is_valid = match name.strip_suffix(']').and_then(|name| name.split_once('[')) {
        Some((array, index)) => is_identifier(array) && is_index(index),
        None => is_identifier(name),
    };
    if !is_valid {
        return Err(node
            .fault("this cannot name a one-bit register")
            .remedy("write a name such as R5, DA1 or R[scratch1]"));
    }
    Ok(name.to_owned())
}
