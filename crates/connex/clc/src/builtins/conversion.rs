//! `convert_` and `as_`.

use planish_cfront::{BinaryOp, Signature, Type, VECTOR_ELEMENTS, VECTOR_LENGTHS};

use super::integer::saturate;
use super::relational::is_nan;
use super::{Builtin, Call, ruled};
use crate::ir::{FloatOp, Range, SINGLE, Value, Values};
use crate::lower::{Lowered, Lowerer, convert, kind_of, reinterpret, scalars};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rounding {
    Nearest,
    TowardZero,
    Up,
    Down,
}

/// `name` without its rounding suffix, and what that asks for.
pub(super) fn split_rounding(name: &str) -> (&str, Option<Rounding>) {
    use Rounding::{Down, Nearest, TowardZero, Up};
    let suffixes = [("_rte", Nearest), ("_rtz", TowardZero), ("_rtp", Up), ("_rtn", Down)];
    let split = |(suffix, rounding)| Some((name.strip_suffix(suffix)?, Some(rounding)));
    suffixes.into_iter().find_map(split).unwrap_or((name, None))
}

/// The vector length that a name ends in, which is 1 if there is none.
pub(super) fn length_named(digits: &str) -> Option<u8> {
    if digits.is_empty() {
        Some(1)
    } else {
        VECTOR_LENGTHS.into_iter().find(|it| it.to_string() == digits)
    }
}

fn type_named(name: &str) -> Option<Type> {
    let spells =
        |(stem, ty): (&str, Type)| Some(ty.with_length(length_named(name.strip_prefix(stem)?)?));
    VECTOR_ELEMENTS.into_iter().find_map(spells)
}

/// The type that `name` converts to.
fn target(name: &str) -> Option<Type> {
    let Some(rest) = name.strip_prefix("convert_") else {
        return type_named(name.strip_prefix("as_")?);
    };
    match split_rounding(rest).0.split_once('_') {
        Some((ty, "sat")) => type_named(ty).filter(|it| it.component().is_integer()),
        Some(_) => None,
        None => type_named(split_rounding(rest).0),
    }
}

pub(super) fn named(name: &str) -> Option<Builtin> {
    target(name)
        .map(|_| ruled(signature, if name.starts_with("as_") { same_bits } else { converted }))
}

fn signature(name: &str, given: &[Type]) -> Option<Signature> {
    let ([from], result) = (given, target(name)?) else { return None };
    let fits = if name.starts_with("as_") {
        from.size(&[]) == result.size(&[])
    } else {
        from.length() == result.length()
    };
    let signature = Signature { result, parameters: given.to_vec(), variadic: false };
    (from.component().is_arithmetic() && fits).then_some(signature)
}

fn same_bits(lowerer: &mut Lowerer, call: &Call) -> Lowered<Values> {
    let (from, to) = (
        scalars(lowerer, &call.operands[0].ty, call.span)?,
        scalars(lowerer, call.result, call.span)?,
    );
    Ok(to
        .into_iter()
        .map(|part| reinterpret(&mut lowerer.graph, &from, &call.arguments[0], part))
        .collect())
}

fn converted(lowerer: &mut Lowerer, call: &Call) -> Lowered<Values> {
    let (from, to) = (call.operands[0].ty.component(), call.result.component());
    let (rounding, saturates) = (split_rounding(call.name).1, call.name.contains("_sat"));
    call.each(|x| match (from.is_integer(), to.is_integer()) {
        (true, true) if saturates => Ok(saturate(&mut lowerer.graph, x[0], kind_of(to))),
        (true, true) => convert(lowerer, x[0], from, to),
        (_, false) => to_real(lowerer, x[0], from, to, rounding.unwrap_or(Rounding::Nearest)),
        (false, true) => {
            let single = convert(lowerer, x[0], from, &Type::FLOAT)?;
            let whole = match rounding {
                None | Some(Rounding::TowardZero) => single,
                Some(Rounding::Nearest) => lowerer.library("rint", &[single])?,
                Some(Rounding::Up) => lowerer.library("ceil", &[single])?,
                Some(Rounding::Down) => lowerer.library("floor", &[single])?,
            };
            if saturates {
                saturated(lowerer, whole, to)
            } else {
                convert(lowerer, whole, &Type::FLOAT, to)
            }
        }
    })
}

/// Whether a `float` is above all integers of the type `ty`, and whether it is below them all.
fn is_beyond(lowerer: &mut Lowerer, single: Value, ty: &Type) -> [Value; 2] {
    let (graph, Range { low, high }) = (&mut lowerer.graph, Range::of(kind_of(ty)));
    let last_below = ((high + 1) as f32).next_down();
    let [top, bottom] = [last_below.into(), low as f64].map(|it| graph.float_constant(SINGLE, it));
    [graph.float(FloatOp::Less, top, single), graph.float(FloatOp::Less, single, bottom)]
}

fn saturated(lowerer: &mut Lowerer, single: Value, to: &Type) -> Lowered<Value> {
    let ([above, below], plain) =
        (is_beyond(lowerer, single, to), convert(lowerer, single, &Type::FLOAT, to)?);
    let (graph, Range { low, high }) = (&mut lowerer.graph, Range::of(kind_of(to)));
    let limits = [(above, high), (below, low), (is_nan(graph, single), 0)];
    Ok(limits.into_iter().fold(plain, |value, (applies, limit)| {
        let limit = graph.literal(value, limit as i64);
        graph.select(applies, limit, value)
    }))
}

/// Rounds to the nearest, and steps to a neighbour if that went the wrong way.
pub(super) fn to_real(
    lowerer: &mut Lowerer,
    value: Value,
    from: &Type,
    to: &Type,
    rounding: Rounding,
) -> Lowered<Value> {
    let nearest = convert(lowerer, value, from, to)?;
    if rounding == Rounding::Nearest || from == to || *from == Type::HALF {
        return Ok(nearest);
    }
    let single = convert(lowerer, nearest, to, &Type::FLOAT)?;
    let [went_up, went_down] = if from.is_integer() {
        let ([above, below], back) =
            (is_beyond(lowerer, single, from), convert(lowerer, single, &Type::FLOAT, from)?);
        let graph = &mut lowerer.graph;
        let (is_outside, rose, fell) =
            (graph.or(above, below), graph.less(value, back), graph.less(back, value));
        [graph.select(is_outside, above, rose), graph.select(is_outside, below, fell)]
    } else {
        [(value, single), (single, value)].map(|(a, b)| lowerer.graph.float(FloatOp::Less, a, b))
    };
    let graph = &mut lowerer.graph;
    let is_negative = graph.top_bit(nearest);
    let [larger, smaller] = [1, -1].map(|step| graph.with(BinaryOp::Add, nearest, step));
    let (is_wrong, neighbour) = match rounding {
        Rounding::Up => (went_down, graph.select(is_negative, smaller, larger)),
        Rounding::Down => (went_up, graph.select(is_negative, larger, smaller)),
        _ => (graph.select(is_negative, went_down, went_up), smaller),
    };
    Ok(graph.select(is_wrong, neighbour, nearest))
}
