//! C's operators and conversions on one scalar, or one component of a vector.

use planish_cfront::{BinaryOp, CompareOp, Type};

use super::{Lowered, Lowerer, kind_of};
use crate::ir::{FloatOp, Graph, INT, SINGLE, UnaryOp, Value};

fn is_float(ty: &Type) -> bool {
    matches!(ty.component(), Type::Float(_))
}

/// 1 where `value` is not zero.
pub(crate) fn truth(graph: &mut Graph, ty: &Type, value: Value) -> Value {
    let magnitude = if is_float(ty) { graph.float_absolute(value) } else { value };
    graph.is_nonzero(magnitude)
}

/// A truth as a scalar's 1 or a vector's -1.
pub(crate) fn from_truth(graph: &mut Graph, ty: &Type, truth: Value) -> Value {
    let one = graph.convert(truth, kind_of(ty));
    if ty.is_vector() { graph.negate(one) } else { one }
}

pub(super) fn negate(graph: &mut Graph, ty: &Type, value: Value) -> Value {
    if is_float(ty) { graph.float_negate(value) } else { graph.negate(value) }
}

pub(crate) fn arithmetic(
    graph: &mut Graph,
    op: BinaryOp,
    ty: &Type,
    left: Value,
    right: Value,
) -> Value {
    match op {
        _ if !is_float(ty) => graph.binary(op, left, right),
        BinaryOp::Sub => {
            let opposite = graph.float_negate(right);
            graph.float(FloatOp::Add, left, opposite)
        }
        BinaryOp::Add => graph.float(FloatOp::Add, left, right),
        BinaryOp::Mul => graph.float(FloatOp::Multiply, left, right),
        _ => graph.float(FloatOp::Divide, left, right),
    }
}

pub(crate) fn compare(
    graph: &mut Graph,
    op: CompareOp,
    ty: &Type,
    left: Value,
    right: Value,
) -> Value {
    match (op, is_float(ty)) {
        (CompareOp::Eq, false) => graph.equal(left, right),
        (CompareOp::Lt, false) => graph.less(left, right),
        (CompareOp::Eq, true) => graph.float(FloatOp::Equal, left, right),
        (CompareOp::Lt, true) => graph.float(FloatOp::Less, left, right),
        (CompareOp::Gt, _) => compare(graph, CompareOp::Lt, ty, right, left),
        (CompareOp::Le, _) => compare(graph, CompareOp::Ge, ty, right, left),
        (CompareOp::Ge, true) => {
            let [above, equal] =
                [CompareOp::Gt, CompareOp::Eq].map(|op| compare(graph, op, ty, left, right));
            graph.or(above, equal)
        }
        (CompareOp::Ne | CompareOp::Ge, _) => {
            let opposite = if op == CompareOp::Ne { CompareOp::Eq } else { CompareOp::Lt };
            let fails = compare(graph, opposite, ty, left, right);
            graph.not(fails)
        }
    }
}

/// Converts as a cast does.
pub(crate) fn convert(
    lowerer: &mut Lowerer,
    value: Value,
    from: &Type,
    to: &Type,
) -> Lowered<Value> {
    let (from, to, graph) = (from.component(), to.component(), &mut lowerer.graph);
    let kind = kind_of(to);
    let converted = match (is_float(from), is_float(to)) {
        _ if from == to => value,
        _ if *to == Type::Bool => truth(graph, from, value),
        (false, false) => value,
        (false, true) => graph.unary(UnaryOp::IntegerToFloat, value, kind),
        (true, true) => graph.unary(UnaryOp::FloatToFloat, value, kind),
        (true, false) if kind.bits < 32 || kind == INT || graph.kind(value) != SINGLE => {
            graph.unary(UnaryOp::FloatToInteger, value, INT)
        }
        (true, false) => lowerer.library("to_long", &[value])?,
    };
    Ok(lowerer.graph.convert(converted, kind))
}
