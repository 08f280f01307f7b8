//! The `adc`, `bias`, `activation` and `dac` sections of a superpixel file.

use planish_base::Diagnostic;

use crate::cain::json::Node;
use crate::{Bias, Block, CHIP_REGISTERS, Converter, Stages, bank_and_register};

/// The host's constants are bytes, so no converter resolves more.
const CONVERTER_BITS: usize = 8;

pub fn read(section: &Node, block: &Block) -> Result<Stages, Diagnostic> {
    let stage = |name| section.get(name).map_or(Ok(None), if_enabled);
    let converters = |name| stage(name)?.map_or(Ok(Vec::new()), |node| converters(node, block));
    Ok(Stages {
        adc: converters("adc")?,
        biases: stage("bias")?.map_or(Ok(Vec::new()), |node| biases(node, block))?,
        rectified: stage("activation")?.map_or(Ok(Vec::new()), |node| rectified(node, block))?,
        dac: converters("dac")?,
    })
}

fn if_enabled<'a>(node: &'a Node<'a>) -> Result<Option<&'a Node<'a>>, Diagnostic> {
    Ok(node.get("enabled").map_or(Ok(true), Node::flag)?.then_some(node))
}

fn converters(stage: &Node, block: &Block) -> Result<Vec<Converter>, Diagnostic> {
    let mut converters: Vec<Converter> = Vec::new();
    for channel in stage.required("channels")?.items()? {
        let Some(channel) = if_enabled(channel)? else { continue };
        let converter = Converter {
            analog: channel
                .required("analogueReg")?
                .choice(&CHIP_REGISTERS.map(|r| (r, r)))?
                .into(),
            value: value(channel.required("digitalReg")?, block)?,
            bits: channel.required("bitDepth")?.count(1, CONVERTER_BITS)?,
            shift: unit_shift(channel, block)?,
        };
        let (top, bits) = (converter.shift + converter.bits, block.banks[0].len());
        if top > bits {
            return Err(channel
                .fault(format!("this reaches bit {top}, but a value has {bits}"))
                .remedy("lower `bitDepth` or `unitBit`"));
        }
        if converters.iter().any(|other| other.analog == converter.analog) {
            return Err(channel
                .fault(format!("analogue register {} has two channels", converter.analog))
                .remedy("give each channel its own `analogueReg`"));
        }
        converters.push(converter);
    }
    Ok(converters)
}

fn biases(stage: &Node, block: &Block) -> Result<Vec<Bias>, Diagnostic> {
    let list = |name| stage.required(name)?.items();
    let (weights, from, to) = (list("weights")?, list("inRegisters")?, list("outRegisters")?);
    if from.len() != weights.len() || to.len() != weights.len() {
        return Err(stage
            .fault("the three lists differ in length")
            .remedy("give each weight one of `inRegisters` and one of `outRegisters`"));
    }
    let unit = (unit_shift(stage, block)? as f64).exp2();
    let most = (block.banks[0].len() as f64 - 1.0).exp2();
    let bias = |((weight, from), to): ((&Node, &Node), &Node)| {
        let amount = (weight.number()? * unit).trunc();
        if !(-most..most).contains(&amount) {
            return Err(weight
                .fault(format!("a bias of {amount} does not fit a value"))
                .remedy("lower the weight or `unitBit`"));
        }
        Ok(Bias { from: value(from, block)?, to: value(to, block)?, amount: amount as i64 })
    };
    weights.iter().zip(from).zip(to).map(bias).collect()
}

fn rectified(stage: &Node, block: &Block) -> Result<Vec<String>, Diagnostic> {
    stage.get("name").map(|name| name.choice(&[("relu", ())])).transpose()?;
    stage.required("registers")?.items()?.iter().map(|name| value(name, block)).collect()
}

fn unit_shift(section: &Node, block: &Block) -> Result<usize, Diagnostic> {
    section.get("unitBit").map_or(Ok(0), |bit| Ok(bit.count(1, block.banks[0].len())? - 1))
}

fn value(node: &Node, block: &Block) -> Result<String, Diagnostic> {
    let (bank, register) = bank_and_register(node.text()?);
    if bank >= block.banks.len() || !crate::is_identifier(register) {
        return Err(node
            .fault("this names no value")
            .remedy(format!("write it as \"0:A\", with a bank below {}", block.banks.len())));
    }
    Ok(format!("{bank}:{register}"))
}
