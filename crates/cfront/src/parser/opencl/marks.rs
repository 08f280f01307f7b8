//! OpenCL C's qualifiers and attributes.

use crate::opencl::AddressSpace;
use crate::parser::{Name, Parsed, Parser};
use crate::types::RecordId;

const MOST_ALIGNMENT: u64 = 1 << 12;
/// What `aligned` means without a number.
const DEFAULT_ALIGNMENT: u64 = 16;

/// What the qualifiers and attributes of specifiers, a declarator or a structure said.
#[derive(Clone, Debug, Default)]
pub(in crate::parser) struct Marks {
    pub space: Option<AddressSpace>,
    pub is_kernel: bool,
    pub is_inline: bool,
    pub is_restrict: bool,
    pub is_volatile: bool,
    pub is_packed: bool,
    pub alignment: u64,
    pub required_group: Option<[u64; 3]>,
    pub attributes: Vec<String>,
    /// The name that stood for the type.
    pub type_name: Option<Name>,
}

fn address_space(word: &str) -> Option<AddressSpace> {
    Some(match word.strip_prefix("__").unwrap_or(word) {
        "global" => AddressSpace::Global,
        "local" => AddressSpace::Local,
        "constant" => AddressSpace::Constant,
        "private" => AddressSpace::Private,
        _ => return None,
    })
}

impl Parser {
    /// Whether one of OpenCL's own qualifiers stands `distance` tokens ahead.
    pub(in crate::parser) fn mark_starts_at(&self, distance: usize) -> bool {
        let word = &*self.ahead(distance).text;
        self.is_opencl
            && match word.strip_prefix("__").unwrap_or(word) {
                // Early Connex programs call a kernel `kernel`.
                "kernel" => !self.ahead(distance + 1).is("("),
                "read_only" | "write_only" | "read_write" => true,
                _ => address_space(word).is_some(),
            }
    }

    /// Runs `read`, and gives the marks that it met.
    pub(in crate::parser) fn marked<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<(T, Marks)> {
        let outer = std::mem::take(&mut self.marks);
        let result = read(self)?;
        Ok((result, std::mem::replace(&mut self.marks, outer)))
    }

    /// Reads a qualifier or attribute that matters to OpenCL, if one comes next.
    pub(in crate::parser) fn mark(&mut self) -> Parsed<bool> {
        let word = self.peek().text.clone();
        match word.strip_prefix("__").map_or(&*word, |rest| rest.trim_end_matches('_')) {
            "attribute" if word.starts_with('_') => return self.attributes().map(|()| true),
            "inline" => self.marks.is_inline = true,
            "restrict" => self.marks.is_restrict = true,
            "volatile" => self.marks.is_volatile = true,
            bare if self.mark_starts_at(0) => {
                self.marks.is_kernel |= bare == "kernel";
                self.marks.space = address_space(bare).or(self.marks.space);
            }
            _ => return Ok(false),
        }
        self.advance();
        Ok(true)
    }

    /// Skips an attribute that stands before a loop.
    pub(in crate::parser) fn skip_loop_hint(&mut self) -> Parsed<()> {
        let start = self.position;
        if self.is_opencl && self.eat("__attribute__") {
            self.skip_group()?;
            if !["for", "while", "do"].iter().any(|word| self.at(word)) {
                self.position = start;
            }
        }
        Ok(())
    }

    fn attributes(&mut self) -> Parsed<()> {
        self.advance();
        self.expect("(")?;
        self.expect("(")?;
        self.list(")", |parser| {
            let start = parser.position;
            parser.nested(Self::one_attribute)?;
            let words = parser.tokens[start..parser.position].iter().map(|token| &*token.text);
            parser.marks.attributes.push(words.collect());
            Ok(())
        })?;
        self.expect(")")
    }

    fn one_attribute(&mut self) -> Parsed<()> {
        let (span, name) = (self.here(), self.word()?);
        match name.trim_matches('_') {
            "packed" => self.marks.is_packed = true,
            "aligned" => match self.attribute_numbers()?[..] {
                [] => self.marks.alignment = DEFAULT_ALIGNMENT,
                [bytes @ ..=MOST_ALIGNMENT] if bytes.is_power_of_two() => {
                    self.marks.alignment = bytes;
                }
                _ => {
                    let remedy = format!("use a power of two up to {MOST_ALIGNMENT}");
                    return self.fail(span, "there is no such alignment", remedy);
                }
            },
            "reqd_work_group_size" => match self.attribute_numbers()?[..] {
                [x, y, z] if x.min(y).min(z) > 0 => self.marks.required_group = Some([x, y, z]),
                _ => return self.fail(span, "this is no work-group", "give three positive sizes"),
            },
            "vector_size" | "ext_vector_type" | "mode" | "cleanup" => {
                return self.unsupported(span, &format!("`{name}` attributes"));
            }
            _ if self.at("(") => self.skip_group()?,
            _ => {}
        }
        Ok(())
    }

    fn attribute_numbers(&mut self) -> Parsed<Vec<u64>> {
        if !self.eat("(") {
            return Ok(Vec::new());
        }
        self.list(")", |parser| Ok(parser.constant()?.max(0) as u64))
    }

    /// Applies the attributes before a structure's name and after its `}` to its layout.
    pub(in crate::parser) fn lay_out(&mut self, id: RecordId, before: Marks) -> Parsed<()> {
        let ((), after) = self.marked(|parser| {
            while parser.at("__attribute__") {
                parser.attributes()?;
            }
            Ok(())
        })?;
        let mut record = self.program.record(id).clone();
        if before.is_packed || after.is_packed {
            let mut end = 0;
            for field in &mut record.fields {
                field.offset = if record.is_union { 0 } else { end };
                end = end.max(field.offset + self.program.size_of(&field.ty).unwrap_or(0));
            }
            (record.size, record.alignment) = (Some(end), 1);
        }
        record.alignment = record.alignment.max(before.alignment).max(after.alignment);
        record.size = record.size.map(|size| size.next_multiple_of(record.alignment));
        self.program.records[id.0] = record;
        Ok(())
    }
}
