//! A nest's values as C++. Each is an `int64_t`, defined in the block that first needs it.

use rustc_hash::FxHashSet;

use super::{Code, float_name, integer_literal, integer_name};
use crate::compiled::CompiledNest;
use crate::nest::{Binary, Graph, Kind, Op, Unary, Value};
use crate::run::Plan;

pub(super) struct Writer<'a> {
    pub code: &'a mut Code,
    pub compiled: &'a CompiledNest,
    pub graph: &'a Graph,
    pub plan: &'a Plan,
    /// The values defined in each open block.
    pub defined: Vec<FxHashSet<Value>>,
}

pub(super) fn type_name(kind: Kind) -> String {
    match kind {
        Kind::Float(format) => float_name(format).into(),
        _ => integer_name(kind.bits()),
    }
}

impl Writer<'_> {
    pub fn open(&mut self, head: impl std::fmt::Display) {
        self.code.open(head);
        self.defined.push(FxHashSet::default());
    }

    pub fn close(&mut self) {
        self.code.close();
        self.defined.pop();
    }

    /// The name of `value`, after any definitions that it needs.
    pub fn value(&mut self, value: Value) -> String {
        let op = self.graph.op(value);
        if let Op::Const(known) = op {
            return integer_literal(known);
        }
        if op.operands().next().is_some()
            && !self.defined.iter().any(|block| block.contains(&value))
        {
            let operands: Vec<String> = op.operands().map(|it| self.value(it)).collect();
            self.code.line(format!(
                "const int64_t v{} = {};",
                value.0,
                operation(self.graph, value, &operands)
            ));
            self.defined.last_mut().map(|block| block.insert(value));
        }
        format!("v{}", value.0)
    }

    /// A function from a pass of the lane loop to `address`.
    pub fn lane_function(&mut self, address: Value, index: Value, varying: &[bool]) -> String {
        let (mut lines, mut done) = (String::new(), FxHashSet::from_iter([index]));
        let result = self.in_lane(address, varying, &mut done, &mut lines);
        format!("[&](int64_t w{}) {{ {lines}return {result}; }}", index.0)
    }

    fn in_lane(
        &mut self,
        value: Value,
        varying: &[bool],
        done: &mut FxHashSet<Value>,
        lines: &mut String,
    ) -> String {
        if !varying[value.0] {
            return self.value(value);
        }
        if done.insert(value) {
            let definition = match self.compiled.loads.get(&value) {
                Some(load) => {
                    let (at, ty) = (load.from.address, integer_name(load.from.kind.bits()));
                    format!(
                        "array.load<{ty}>({}, {}, true)",
                        at.0,
                        self.in_lane(at, varying, done, lines)
                    )
                }
                None => {
                    let operands = self.graph.op(value).operands();
                    let operands: Vec<_> =
                        operands.map(|it| self.in_lane(it, varying, done, lines)).collect();
                    operation(self.graph, value, &operands)
                }
            };
            *lines += &format!("int64_t w{} = {definition}; ", value.0);
        }
        format!("w{}", value.0)
    }
}

fn operation(graph: &Graph, value: Value, operands: &[String]) -> String {
    let (op, kind) = (graph.op(value), graph.kind(value));
    let decoded = |(operand, name): (Value, &String)| {
        format!("decode<{}>({name})", type_name(graph.kind(operand)))
    };
    let typed: Vec<String> = op.operands().zip(operands).map(decoded).collect();
    let function = |name: &str| format!("{name}({})", typed.join(", "));
    let result = match op {
        Op::Unary(Unary::Reinterpret, _) => {
            return format!("({}){}", integer_name(kind.bits()), operands[0]);
        }
        Op::Unary(Unary::Convert, _) => function(""),
        Op::Unary(Unary::Negate, _) => function("-"),
        Op::Unary(Unary::Absolute, _) if kind.is_float() => format!("fabs((double){})", typed[0]),
        Op::Unary(Unary::Absolute, _) => function("llabs"),
        Op::Unary(Unary::CountOnes, _) => function("__builtin_popcountll"),
        Op::Unary(Unary::SquareRoot, _) => format!("sqrt((double){})", typed[0]),
        Op::Binary(op, ..) => match op {
            Binary::Div if !kind.is_float() => function("quotient"),
            Binary::Rem => function("rest"),
            Binary::Shl => function("shift_left"),
            Binary::Shr => function("shift_right"),
            Binary::Min => function("std::min"),
            Binary::Max => function("std::max"),
            Binary::Add => typed.join(" + "),
            Binary::Sub => typed.join(" - "),
            Binary::Mul => typed.join(" * "),
            Binary::Div => typed.join(" / "),
            Binary::And => typed.join(" & "),
            Binary::Or => typed.join(" | "),
            Binary::Xor => typed.join(" ^ "),
            Binary::Equal => typed.join(" == "),
            Binary::Less => typed.join(" < "),
        },
        _ => return format!("{} ? {} : {}", operands[0], operands[1], operands[2]),
    };
    format!("encode<{}>({result})", type_name(kind))
}
