//! Reads a graph file, and lays its streams and memories out in the local store.

use std::ops::Range;

use planish_base::lexer::{Cursor, Kind};
use planish_base::{Diagnostic, Source, Span, closest};
use planish_spu::{Addressing, Effect, LOCAL_STORE_BYTES, Opcode, QUAD_BYTES, Quad};
use rustc_hash::FxHashMap;

use super::{Builder, Graph, Region, Trips, Value};

const FORMAT_VERSION: i64 = 1;
/// The rest of the local store is left for code.
const MOST_DATA_BYTES: u32 = LOCAL_STORE_BYTES / 2;
const MOST_STATEMENTS: usize = 8192;
const MOST_CASES: usize = 256;

type Parsed<T> = Result<T, Diagnostic>;

/// A named range of the local store.
#[derive(Clone, Debug)]
pub struct Stream {
    pub name: String,
    pub bytes: Range<u32>,
}

/// A graph as a file gives it.
#[derive(Clone, Debug)]
pub struct Listed {
    pub graph: Graph,
    pub inputs: Vec<Stream>,
    /// Output streams, memories, and the last value of each carry.
    pub outputs: Vec<Stream>,
    /// The first address after the data.
    pub end: u32,
}

#[derive(Clone, Copy)]
enum Binding {
    Value(Value),
    Carry(Value),
    /// The base address of an output stream, and whether the iteration has stored to it.
    Output(Value, bool),
    Memory(Value, Region),
}

struct Parser<'a> {
    cursor: Cursor<'a>,
    builder: Builder,
    trips: u32,
    /// The carry that holds the iteration's offset into every stream.
    offset: Value,
    names: FxHashMap<&'a str, Binding>,
    /// The names of the head, once `switch` has ended it.
    head: Option<FxHashMap<&'a str, Binding>>,
    cases: usize,
    inputs: Vec<Stream>,
    outputs: Vec<Stream>,
    end: u32,
}

impl Listed {
    /// Whether the text starts as a graph file does.
    pub fn recognises(source: &Source) -> bool {
        Cursor::new(source).is_ok_and(|mut cursor| {
            cursor.skip_breaks();
            cursor.sees("graph")
        })
    }

    pub fn parse(source: &Source) -> Parsed<Self> {
        let mut cursor = Cursor::new(source)?;
        header(&mut cursor, "graph", "the version", FORMAT_VERSION)?;
        let most = i64::from(MOST_DATA_BYTES / QUAD_BYTES);
        let trips = header(&mut cursor, "iterations", "a count", most)? as u32;
        let mut parser = Parser::new(cursor, trips);
        for _ in 0..=MOST_STATEMENTS {
            if parser.cursor.peek().kind == Kind::End {
                return parser.finish();
            }
            parser.statement()?;
            parser.cursor.end_statement()?;
        }
        let message = format!("the graph has more than {MOST_STATEMENTS} lines");
        Err(parser.fault(message, "split the loop"))
    }
}

fn header(cursor: &mut Cursor, word: &str, what: &str, most: i64) -> Parsed<i64> {
    cursor.skip_breaks();
    cursor.expect(word)?;
    let number = integer(cursor, what, 1, most)?;
    cursor.end_statement()?;
    Ok(number)
}

fn integer(cursor: &mut Cursor, what: &str, least: i64, most: i64) -> Parsed<i64> {
    let sign = if cursor.eat("-") { -1 } else { 1 };
    if let Kind::Integer(magnitude) = cursor.peek().kind
        && let Ok(magnitude) = i64::try_from(magnitude)
        && (least..=most).contains(&(sign * magnitude))
    {
        cursor.advance();
        return Ok(sign * magnitude);
    }
    Err(cursor.expected(&format!("{what} from {least} to {most}")))
}

impl<'a> Parser<'a> {
    fn new(cursor: Cursor<'a>, trips: u32) -> Self {
        let mut builder = Builder::new(Trips::Fixed(trips));
        let zero = builder.splat(0);
        let offset = builder.carry(zero, None);
        let next = builder.op_with(Opcode::Ai, &[offset], QUAD_BYTES as i32);
        builder.set_next(offset, next);
        let (names, inputs, outputs) = Default::default();
        Self {
            cursor,
            builder,
            trips,
            offset,
            names,
            head: None,
            cases: 0,
            inputs,
            outputs,
            end: 0,
        }
    }

    fn finish(self) -> Parsed<Listed> {
        if self.head.is_some() && self.cases == 0 {
            return Err(self.cursor.expected("`case 0`"));
        }
        let Self { builder, inputs, outputs, end, .. } = self;
        Ok(Listed { graph: builder.finish().pruned(), inputs, outputs, end })
    }

    fn fault(&self, message: impl Into<String>, remedy: &str) -> Diagnostic {
        self.cursor.error(self.cursor.previous(), message).remedy(remedy)
    }

    fn statement(&mut self) -> Parsed<()> {
        if self.head.is_some() && self.cases == 0 && !self.cursor.sees("case") {
            return Err(self.cursor.expected("`case 0`"));
        }
        let (word, span) = self.cursor.word("a declaration or an instruction")?;
        if self.cursor.eat("=") {
            let (name, at) = self.cursor.word("an instruction")?;
            let value = self.instruction(name, at, true)?;
            return self.bind(word, span, Binding::Value(value));
        }
        match word {
            "in" | "out" | "memory" | "const" | "carry" if self.head.is_none() => {
                self.declare(word)?;
                while self.cursor.eat(",") {
                    self.declare(word)?;
                }
                Ok(())
            }
            "next" => self.next(),
            "store" => self.store(),
            "switch" if self.head.is_none() => {
                let (selector, _) = self.operand()?;
                self.builder.switch(selector);
                self.head = Some(self.names.clone());
                Ok(())
            }
            "case" => self.case(),
            _ => self.instruction(word, span, false).map(drop),
        }
    }

    fn declare(&mut self, kind: &str) -> Parsed<()> {
        let (name, span) = self.cursor.word("a name")?;
        let binding = match kind {
            "const" => Binding::Value(self.literal()?),
            "carry" => {
                let (initial, result) = (self.literal()?, self.allot(name, 1, false)?);
                Binding::Carry(self.builder.carry(initial, Some(result)))
            }
            "memory" => {
                let most = i64::from(MOST_DATA_BYTES / QUAD_BYTES);
                let quads = integer(&mut self.cursor, "a size in quadwords", 1, most)?;
                let base = self.allot(name, quads as u32, false)?;
                Binding::Memory(self.builder.splat(base), Region(base))
            }
            _ => {
                let base = self.allot(name, self.trips, kind == "in")?;
                let base = self.builder.splat(base);
                match kind {
                    "in" => Binding::Value(self.builder.op(Opcode::Lqx, &[base, self.offset])),
                    _ => Binding::Output(base, false),
                }
            }
        };
        self.bind(name, span, binding)
    }

    fn allot(&mut self, name: &str, quads: u32, input: bool) -> Parsed<u32> {
        let start = self.end;
        self.end += quads * QUAD_BYTES;
        if self.end > MOST_DATA_BYTES {
            let message = format!("the data takes more than {MOST_DATA_BYTES} bytes");
            return Err(self.fault(message, "use fewer iterations, or smaller memories"));
        }
        let streams = if input { &mut self.inputs } else { &mut self.outputs };
        streams.push(Stream { name: name.to_owned(), bytes: start..self.end });
        Ok(start)
    }

    fn literal(&mut self) -> Parsed<Value> {
        self.cursor.expect("=")?;
        let bracketed = self.cursor.eat("[");
        let mut quad = Quad::splat(self.word()?);
        if bracketed {
            for lane in &mut quad.0[1..] {
                self.cursor.expect(",")?;
                *lane = self.word()?;
            }
            self.cursor.expect("]")?;
        }
        Ok(self.builder.constant(quad))
    }

    fn word(&mut self) -> Parsed<u32> {
        let mark = self.cursor.mark();
        let sign = if self.cursor.eat("-") { -1.0 } else { 1.0 };
        if let Kind::Real(real) = self.cursor.advance().kind {
            return Ok(((sign * real) as f32).to_bits());
        }
        self.cursor.rewind(mark);
        Ok(integer(&mut self.cursor, "a number", i32::MIN.into(), u32::MAX.into())? as u32)
    }

    fn bind(&mut self, name: &'a str, span: Span, binding: Binding) -> Parsed<()> {
        if self.names.insert(name, binding).is_some() {
            let fault = self.cursor.error(span, format!("`{name}` is defined twice"));
            return Err(
                fault.remedy("give each value its own name; use `carry` for one that changes")
            );
        }
        Ok(())
    }

    fn lookup(&mut self) -> Parsed<(&'a str, Binding)> {
        let (name, _) = self.cursor.word("the name of a value")?;
        let unknown =
            || self.fault(format!("`{name}` is not defined"), "define it above this line");
        Ok((name, *self.names.get(name).ok_or_else(unknown)?))
    }

    fn operand(&mut self) -> Parsed<(Value, Option<Region>)> {
        match self.lookup()?.1 {
            Binding::Value(value) | Binding::Carry(value) => Ok((value, None)),
            Binding::Memory(base, region) => Ok((base, Some(region))),
            Binding::Output(..) => {
                Err(self.fault("an output cannot be read", "read what you stored"))
            }
        }
    }

    fn next(&mut self) -> Parsed<()> {
        let (_, Binding::Carry(carry)) = self.lookup()? else {
            return Err(self.fault("only a carry has a next value", "declare it with `carry`"));
        };
        self.cursor.expect("=")?;
        let (next, _) = self.operand()?;
        self.builder.set_next(carry, next);
        Ok(())
    }

    fn store(&mut self) -> Parsed<()> {
        let (name, Binding::Output(base, false)) = self.lookup()? else {
            let remedy = "declare it with `out`, and store to it once in an iteration";
            return Err(self.fault("this is not an output that is still to be stored", remedy));
        };
        self.names.insert(name, Binding::Output(base, true));
        self.cursor.expect(",")?;
        let (value, _) = self.operand()?;
        self.builder.op(Opcode::Stqx, &[value, base, self.offset]);
        Ok(())
    }

    fn case(&mut self) -> Parsed<()> {
        let Some(head) = self.head.clone().filter(|_| self.cases < MOST_CASES) else {
            let remedy = format!("write `switch` first, and at most {MOST_CASES} cases");
            return Err(self.fault("no case can start here", &remedy));
        };
        integer(&mut self.cursor, "the next case,", self.cases as i64, self.cases as i64)?;
        (self.names, self.cases) = (head, self.cases + 1);
        self.builder.open_case();
        Ok(())
    }

    fn instruction(&mut self, name: &str, span: Span, named: bool) -> Parsed<Value> {
        let opcode = graph_opcode(name, named)
            .map_err(|(message, remedy)| self.cursor.error(span, message).remedy(remedy))?;
        let description = opcode.describe();
        let (mut operands, mut region) = (Vec::new(), None);
        for index in 0..description.sources {
            if index > 0 {
                self.cursor.expect(",")?;
            }
            let (operand, memory) = self.operand()?;
            operands.push(operand);
            region = region.or(memory.filter(|_| index > 0 || !opcode.is_store()));
        }
        if matches!(description.effect, Effect::Compute(_)) {
            region = None;
        } else if region.is_none() {
            let remedy =
                "declare one with `memory NAME QUADWORDS`, and make it part of the address";
            return Err(self.fault(format!("this `{name}` names no memory"), remedy));
        }
        let immediate = self.immediate(opcode)?;
        Ok(self.builder.access(opcode, &operands, immediate, region))
    }

    fn immediate(&mut self, opcode: Opcode) -> Parsed<i32> {
        let Some(range) = &opcode.describe().immediate else { return Ok(0) };
        if opcode.describe().sources > 0 {
            self.cursor.expect(",")?;
        }
        let (least, most) = (i64::from(*range.start()), i64::from(*range.end()));
        let immediate = integer(&mut self.cursor, "an immediate", least, most)? as i32;
        if !opcode.admits(immediate) {
            return Err(self.fault("this offset is not a whole quadword", "use a multiple of 16"));
        }
        Ok(immediate)
    }
}

/// The instruction of this name, or the fault and its remedy.
fn graph_opcode(name: &str, named: bool) -> Result<Opcode, (String, String)> {
    let allowed = |opcode: &Opcode| match opcode.describe().effect {
        Effect::Load(mode) | Effect::Store(mode) => mode != Addressing::Absolute,
        effect => matches!(effect, Effect::Compute(_)),
    };
    let Some(opcode) = Opcode::named(name).filter(allowed) else {
        let names = Opcode::ALL.iter().filter(|&opcode| allowed(opcode)).map(|o| o.describe().name);
        let remedy = closest(name, names).map_or_else(
            || "see docs/loops/spu.md; declarations go before `switch`".to_owned(),
            |near| format!("did you mean `{near}`?"),
        );
        return Err((format!("`{name}` is not an instruction that a graph can hold"), remedy));
    };
    match (opcode.has_result(), named) {
        (true, false) => {
            Err((format!("the result of `{name}` has no name"), "write `NAME = ` first".into()))
        }
        (false, true) => {
            Err((format!("`{name}` has no result"), "remove the name and the `=`".into()))
        }
        _ => Ok(opcode),
    }
}
