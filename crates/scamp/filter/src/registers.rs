//! The registers of a filter, and the rules that their names and roles must obey.

use planish_base::{Diagnostic, Source, Span};

use crate::limits;

/// The general analogue registers that the chip has.
pub const CHIP_REGISTERS: [&str; 6] = ["A", "B", "C", "D", "E", "F"];

/// Names that mean something else where an analogue register may stand.
const RESERVED: [&str; 12] =
    ["NEWS", "XN", "XE", "XS", "XW", "PIX", "IN", "FLAG", "north", "east", "south", "west"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Registers {
    /// Every register that exists, with the inputs, the outputs and the kept ones.
    pub available: Vec<String>,
    /// The input channels, in order.
    pub inputs: Vec<String>,
    /// Registers that a program must never write.
    pub kept: Vec<String>,
}

/// `count` names: A to Z, then AA, AB and so on.
pub fn lettered_registers(count: usize) -> Vec<String> {
    let letter = |index: usize| char::from(b'A' + (index % 26) as u8);
    let name = |index| match index / 26 {
        0 => letter(index).to_string(),
        round => format!("{}{}", letter(round - 1), letter(index)),
    };
    (0..count).map(name).collect()
}

/// Whether `name` can stand in C++ code as one word.
pub fn is_identifier(name: &str) -> bool {
    name.len() <= limits::NAME
        && name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// A register's name, and where a file gives it.
#[derive(Clone, Debug)]
pub(crate) struct Named {
    pub name: String,
    pub span: Option<Span>,
}

impl Named {
    pub fn unplaced(names: impl IntoIterator<Item = String>) -> Vec<Self> {
        names.into_iter().map(|name| Self { name, span: None }).collect()
    }

    fn fault(&self, source: &Source, message: String) -> Diagnostic {
        let fault = Diagnostic::error(message);
        match self.span {
            Some(span) => fault.at(source, span),
            None => fault.in_file(source.name()),
        }
    }
}

/// The registers as the file and the flags name them, not yet checked.
pub(crate) struct Roles {
    pub listed: Vec<Named>,
    pub inputs: Vec<Named>,
    pub outputs: Vec<Named>,
    pub kept: Vec<Named>,
}

impl Roles {
    pub fn check(&self, source: &Source) -> Result<Registers, Diagnostic> {
        for list in [&self.listed, &self.inputs, &self.outputs, &self.kept] {
            check_names(list, source)?;
        }
        let available = self.available(source)?;
        if let Some(both) = self.outputs.iter().find(|out| names(&self.kept).contains(&out.name)) {
            return Err(both
                .fault(source, format!("{} is an output, so it cannot be kept", both.name))
                .remedy("put that output elsewhere with --outputs, or leave it out of --keep"));
        }
        if !(2..=limits::REGISTERS).contains(&available.len()) {
            return Err(Diagnostic::error(format!("there are {} registers", available.len()))
                .in_file(source.name())
                .remedy(format!("list from 2 to {} of them", limits::REGISTERS)));
        }
        Ok(Registers { available, inputs: names(&self.inputs), kept: names(&self.kept) })
    }

    /// The listed registers, joined by those of the chip's that have a role.
    fn available(&self, source: &Source) -> Result<Vec<String>, Diagnostic> {
        let mut available = names(&self.listed);
        let mut unknown = None;
        for named in self.outputs.iter().chain(&self.inputs).chain(&self.kept) {
            if available.contains(&named.name) {
                continue;
            }
            if CHIP_REGISTERS.contains(&named.name.as_str()) {
                available.push(named.name.clone());
            } else {
                unknown = unknown.or(Some(named));
            }
        }
        let Some(unknown) = unknown else { return Ok(available) };
        let (outputs, registers) = (self.outputs.len(), available.len());
        let listing = "`availableRegisters` or --registers";
        Err(if outputs > registers {
            unknown
                .fault(source, format!("there are {outputs} outputs but {registers} registers"))
                .remedy(format!("split the filter, or list more registers in {listing}"))
        } else {
            let message = format!("register {} is neither listed nor one of A to F", unknown.name);
            unknown
                .fault(source, message)
                .remedy(format!("use one of {}, or list it in {listing}", available.join(", ")))
        })
    }
}

fn names(list: &[Named]) -> Vec<String> {
    list.iter().map(|named| named.name.clone()).collect()
}

fn check_names(list: &[Named], source: &Source) -> Result<(), Diagnostic> {
    if let Some(extra) = list.get(limits::REGISTERS) {
        return Err(extra
            .fault(source, format!("{} registers are past the limit", list.len()))
            .remedy(format!("name at most {}", limits::REGISTERS)));
    }
    for (index, named) in list.iter().enumerate() {
        let name = &named.name;
        if !is_identifier(name) || RESERVED.contains(&name.as_str()) {
            let shown: String = name.chars().take(limits::NAME).collect();
            return Err(named.fault(source, format!("{shown:?} cannot name a register")).remedy(
                format!(
                    "use up to {} letters, digits and underscores, a letter first, and none of {}",
                    limits::NAME,
                    RESERVED.join(", ")
                ),
            ));
        }
        if list[..index].iter().any(|earlier| earlier.name == *name) {
            let fault = named.fault(source, format!("register {name} is named twice"));
            return Err(fault.remedy("name each register once"));
        }
    }
    Ok(())
}
