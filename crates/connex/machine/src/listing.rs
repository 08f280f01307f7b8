//! The text and binary forms of a program.
//!
//! A line holds an optional `label:`, an instruction, and a comment after `;`, `#` or `//`.

use std::collections::HashMap;

use planish_base::{Diagnostic, Source, Span, closest};

use crate::fault::{Cause, Fault};
use crate::isa::{Instruction, Opcode, Operand, REGISTERS, Reg};

/// An assembled program that remembers where each instruction was written.
#[derive(Clone, Debug, Default)]
pub struct Listing {
    /// The instructions, in order.
    pub code: Vec<Instruction>,
    spans: Vec<Span>,
}

#[derive(Clone, Copy)]
struct Word<'a> {
    text: &'a str,
    span: Span,
}

struct Assembler<'a> {
    source: &'a Source,
    labels: HashMap<&'a str, usize>,
    listing: Listing,
}

impl Listing {
    /// Assembles `source`.
    pub fn parse(source: &Source) -> Result<Self, Diagnostic> {
        let mut assembler = Assembler { source, labels: HashMap::new(), listing: Self::default() };
        let mut offset = 0;
        for line in source.text().split_inclusive('\n') {
            assembler.line(&split_words(line, offset))?;
            offset += line.len();
        }
        Ok(assembler.listing)
    }

    /// `fault` as a message that points at the instruction's line in `source`.
    pub fn explain(&self, source: &Source, fault: Fault) -> Diagnostic {
        let span = self.spans.get(fault.position).copied().unwrap_or_default();
        fault.cause.diagnostic().at(source, span)
    }
}

/// The words of `line`, which starts at `offset`. A label keeps its colon.
fn split_words(line: &str, offset: usize) -> Vec<Word<'_>> {
    let comment = [";", "#", "//"].iter().filter_map(|mark| line.find(mark)).min();
    let separates = |c: char| c.is_whitespace() || c == ',';
    let mut words = Vec::new();
    let mut start = offset;
    for piece in line[..comment.unwrap_or(line.len())].split_inclusive(|c| separates(c) || c == ':')
    {
        let text = piece.trim_end_matches(separates);
        if !text.is_empty() {
            words.push(Word { text, span: Span::new(start, start + text.len()) });
        }
        start += piece.len();
    }
    words
}

impl<'a> Assembler<'a> {
    fn error(&self, span: Span, message: String) -> Diagnostic {
        Diagnostic::error(message).at(self.source, span)
    }

    fn line(&mut self, words: &[Word<'a>]) -> Result<(), Diagnostic> {
        let mut rest = words;
        while let [first, others @ ..] = rest
            && let Some(label) = first.text.strip_suffix(':')
        {
            if self.labels.insert(label, self.listing.code.len()).is_some() {
                let message = format!("the label `{label}` is defined twice");
                return Err(self.error(first.span, message).remedy("rename one of them"));
            }
            rest = others;
        }
        let [mnemonic, operands @ ..] = rest else { return Ok(()) };
        let span = mnemonic.span.to(operands.last().unwrap_or(mnemonic).span);
        let mut instruction = Instruction::bare(self.opcode(*mnemonic)?);
        let spec = instruction.opcode.spec();
        if operands.len() != spec.operands.len() {
            let (name, wanted) = (spec.name, spec.operands.len());
            let message = format!("`{name}` takes {wanted} operands, not {}", operands.len());
            return Err(self.error(span, message).remedy(format!("write it like `{instruction}`")));
        }
        for (operand, &word) in spec.operands.iter().zip(operands) {
            match operand {
                Operand::Dest => instruction.dest = self.register(word)?,
                Operand::Left => instruction.left = self.register(word)?,
                Operand::Right => instruction.right = self.register(word)?,
                _ => instruction.immediate = self.immediate(instruction.opcode, word)?,
            }
        }
        self.listing.code.push(instruction);
        self.listing.spans.push(span);
        Ok(())
    }

    fn opcode(&self, word: Word) -> Result<Opcode, Diagnostic> {
        let name = word.text.to_ascii_lowercase();
        Opcode::ALL.iter().copied().find(|opcode| opcode.spec().name == name).ok_or_else(|| {
            let remedy = match closest(&name, Opcode::ALL.iter().map(|it| it.spec().name)) {
                Some(near) => format!("did you mean `{near}`?"),
                None => "docs/connex/machine.md lists the instructions".into(),
            };
            self.error(word.span, format!("`{}` is no instruction", word.text)).remedy(remedy)
        })
    }

    fn register(&self, word: Word) -> Result<Reg, Diagnostic> {
        let number = word.text.strip_prefix(['r', 'R']).and_then(|digits| digits.parse().ok());
        number.filter(|&number| number < REGISTERS as u32).map(Reg::from_field).ok_or_else(|| {
            self.error(word.span, format!("`{}` is no register", word.text))
                .remedy("write r0 to r31; `vload` puts a number in a register")
        })
    }

    fn immediate(&self, opcode: Opcode, word: Word) -> Result<u16, Diagnostic> {
        let (least, most, other) = match opcode {
            Opcode::Vload => (-32768, 65535, ""),
            Opcode::Ijmpnzdec => (0, 1022, ", or a label at most that far above"),
            _ if opcode.spec().has(Operand::Count) => (0, 31, ""),
            _ => (0, 65535, ""),
        };
        let label = self.labels.get(word.text).filter(|_| opcode == Opcode::Ijmpnzdec);
        let distance = label.map(|start| (self.listing.code.len() - start) as i64);
        match distance.or_else(|| parse_number(word.text)) {
            Some(value) if (least..=most).contains(&value) => Ok(value as u16),
            _ => {
                let message = format!("`{}` cannot take `{}`", opcode.spec().name, word.text);
                let remedy = format!("write a number from {least} to {most}{other}");
                Err(self.error(word.span, message).remedy(remedy))
            }
        }
    }
}

fn parse_number(text: &str) -> Option<i64> {
    let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
    let magnitude = match digits.strip_prefix("0x").or_else(|| digits.strip_prefix("0X")) {
        Some(hexadecimal) => u32::from_str_radix(hexadecimal, 16),
        None => digits.parse(),
    };
    magnitude.ok().map(|magnitude| sign * i64::from(magnitude))
}

/// The bytes that the instruction queue takes.
pub fn encode_binary(code: &[Instruction]) -> Vec<u8> {
    code.iter().flat_map(|instruction| instruction.encode().to_le_bytes()).collect()
}

/// The instructions that `bytes` encode.
pub fn decode_binary(bytes: &[u8]) -> Result<Vec<Instruction>, Diagnostic> {
    let (words, rest) = bytes.as_chunks();
    if !rest.is_empty() {
        let message = format!("{} bytes are not a whole number of 32-bit words", bytes.len());
        return Err(Diagnostic::error(message).remedy("give a file from `planish connex asm`"));
    }
    let decode = |(position, word): (usize, &[u8; 4])| {
        let word = u32::from_le_bytes(*word);
        let unknown = Fault { position, cause: Cause::UnknownWord(word) };
        Instruction::decode(word).ok_or_else(|| unknown.diagnostic())
    };
    words.iter().enumerate().map(decode).collect()
}
