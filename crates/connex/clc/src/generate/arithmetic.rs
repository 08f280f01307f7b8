//! One operation on the words of its operands, in no more words than the ranges need.
//!
//! A value has all the words of its kind, and a byte is extended to one word. The back end drops
//! the words that nothing reads.

use planish_cfront::BinaryOp;
use planish_connex_cc::backend::{Builder, Format, Signedness, Word, Words};
use planish_connex_machine::Opcode;
use smallvec::smallvec;

use super::words_in;
use crate::ir::{FloatOp, Graph, Kind, Op, Range, UnaryOp, Value};

fn signedness(kind: Kind) -> Signedness {
    if kind.signed { Signedness::Signed } else { Signedness::Unsigned }
}

fn format(kind: Kind) -> Format {
    if kind.bits == 16 { Format::HALF } else { Format::SINGLE }
}

pub(super) fn extend(builder: &mut Builder, words: &[Word], from: Kind, to: Kind) -> Words {
    builder.resize(words, words_in(to), signedness(from))
}

/// The words of a value that matter, if it lies in `range`.
pub(super) fn trimmed(words: &[Word], range: Range) -> &[Word] {
    &words[..words_in(range.narrowest()).min(words.len())]
}

pub(super) fn compute(
    builder: &mut Builder,
    graph: &Graph,
    value: Value,
    x: &[&[Word]],
    lanes: usize,
) -> Words {
    let (kind, range) = (graph.kind(value), graph.range(value));
    let words = match graph.op(value) {
        Op::Unary(op, operand) => {
            unary(builder, op, (x[0], graph.range(operand), graph.kind(operand)), kind, lanes)
        }
        Op::Binary(op, a, b) => {
            binary(builder, op, [x[0], x[1]], [graph.range(a), graph.range(b)], kind)
        }
        op @ (Op::Less(a, b) | Op::Equal(a, b)) => {
            let both = graph.range(a).union(graph.range(b));
            let (a, b) = (trimmed(x[0], both), trimmed(x[1], both));
            smallvec![match op {
                Op::Less(..) if both.low >= 0 && both.high > i16::MAX.into() =>
                    builder.less(a, b, Signedness::Unsigned),
                Op::Less(..) => builder.less(a, b, Signedness::Signed),
                _ => builder.equal(a, b),
            }]
        }
        Op::Float(op, a, _) => float(builder, op, format(graph.kind(a)), x[0], x[1]),
        Op::Select(..) => builder.select(x[0][0], trimmed(x[1], range), trimmed(x[2], range)),
        Op::Offset(_, index, scale) => {
            let index = extend(builder, x[1], graph.kind(index), kind);
            let distance = builder.multiply(&index, &Builder::constant(scale, index.len()));
            builder.add(x[0], &distance)
        }
        Op::Const(_) | Op::Input(_) | Op::Lane | Op::Leaf => unreachable!("it has no operands"),
    };
    let words = extend(builder, trimmed(&words, range), range.narrowest(), kind);
    if kind.bits > 8 || !may_leave_byte(graph, value) {
        return words;
    }
    let raised = builder.unary(Opcode::Ishl, words[0], 8);
    smallvec![match kind.signed {
        true => builder.unary(Opcode::Ishra, raised, 8),
        false => builder.binary(Opcode::And, words[0], Word::Const(0xFF)),
    }]
}

/// Whether computing a byte in a whole word may give a number that no byte holds.
fn may_leave_byte(graph: &Graph, value: Value) -> bool {
    let exact = match graph.op(value) {
        Op::Unary(UnaryOp::Convert, operand) => Some(graph.range(operand)),
        Op::Binary(BinaryOp::And | BinaryOp::Or | BinaryOp::Xor, ..) => return false,
        Op::Binary(op, a, b) => graph.range(a).combine(op, graph.range(b)),
        _ => return false,
    };
    !exact.is_some_and(|range| range.fits(graph.kind(value)))
}

fn unary(
    builder: &mut Builder,
    op: UnaryOp,
    (words, range, from): (&[Word], Range, Kind),
    to: Kind,
    lanes: usize,
) -> Words {
    let narrow = trimmed(words, range);
    match op {
        UnaryOp::Convert => extend(builder, words, from, to),
        UnaryOp::CountOnes => smallvec![builder.count_ones(narrow)],
        UnaryOp::BitLength => smallvec![builder.bit_length(narrow)],
        UnaryOp::IntegerToFloat => {
            builder.integer_to_float(narrow, signedness(range.narrowest()), format(to)).value
        }
        UnaryOp::FloatToFloat => builder.float_to_float(words, format(from), format(to)).value,
        UnaryOp::FloatToInteger => builder.float_to_integer(words, format(from)),
        UnaryOp::Rotate(distance) => {
            narrow.iter().map(|&it| builder.rotate(it, distance.into(), lanes)).collect()
        }
    }
}

fn binary(
    builder: &mut Builder,
    op: BinaryOp,
    [a, b]: [&[Word]; 2],
    ranges: [Range; 2],
    kind: Kind,
) -> Words {
    let (narrow, sign) = (trimmed(a, ranges[0]), signedness(ranges[0].narrowest()));
    match (op, b[0]) {
        (BinaryOp::Add, _) => builder.add(a, b),
        (BinaryOp::Sub, _) => builder.subtract(a, b),
        (BinaryOp::And, _) => builder.bitwise(Opcode::And, a, b),
        (BinaryOp::Or, _) => builder.bitwise(Opcode::Or, a, b),
        (BinaryOp::Xor, _) => builder.bitwise(Opcode::Xor, a, b),
        (BinaryOp::Mul, _) => multiply(builder, a, b, ranges[0].union(ranges[1]), kind),
        (BinaryOp::Shl, Word::Const(count)) => builder.shift_left_by(a, count.into()),
        (BinaryOp::Shl, count) => builder.shift_left(a, count),
        (BinaryOp::Shr, Word::Const(count)) => builder.shift_right_by(narrow, count.into(), sign),
        (BinaryOp::Shr, count) if ranges[1].high < 16 * narrow.len() as i128 => {
            builder.shift_right(narrow, count, sign)
        }
        (BinaryOp::Shr, count) => builder.shift_right(a, count, sign),
        (BinaryOp::Div | BinaryOp::Rem, _) => {
            // The quotient of the lowest number and -1 is one past the highest.
            let room = Range { high: ranges[0].high.max(-ranges[0].low), ..ranges[0] };
            let both = if ranges[1].low < 0 { room } else { ranges[0] }.union(ranges[1]);
            let (a, b, narrow) = (trimmed(a, both), trimmed(b, both), both.narrowest());
            let (quotient, rest) =
                builder.divide(a, b, ranges[0].bits().max(1), signedness(narrow));
            extend(builder, if op == BinaryOp::Div { &quotient } else { &rest }, narrow, kind)
        }
    }
}

fn multiply(builder: &mut Builder, a: &[Word], b: &[Word], both: Range, kind: Kind) -> Words {
    let narrow = both.narrowest();
    if narrow.bits > 16 || !narrow.signed {
        return builder.multiply(a, b);
    }
    let product = builder.product(Opcode::Mult, a[0], b[0]);
    extend(builder, &product, narrow, kind)
}

fn float(builder: &mut Builder, op: FloatOp, format: Format, a: &[Word], b: &[Word]) -> Words {
    match op {
        FloatOp::Add => builder.float_add(format, a, b).value,
        FloatOp::Multiply => builder.float_multiply(format, a, b).value,
        FloatOp::Divide => builder.float_divide(format, a, b).value,
        FloatOp::Less => smallvec![builder.float_less(format, a, b)],
        FloatOp::Equal => smallvec![builder.float_equal(format, a, b)],
    }
}
