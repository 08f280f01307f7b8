//! Special functions on AVX2, for every input. Unusual lanes take a rare path, still in vectors.

use std::sync::Arc;

use planish_avx2::{Builder, LANES, Node, Opcode};

use super::select::Avx2;
use crate::Target;
use crate::kernel::Op;
use crate::special::{
    self, Accuracy, Function, Rounding, sine_of_half_turns, tanh_table, with_sign_of,
};
use crate::vector::{Code, Machine};

type Wide = crate::vector::Wide<Avx2>;

/// Adding these leaves only the nearest integer, in the low bits of an `f32` or an `f64`.
const ROUNDER: f64 = 1.5 * (1 << 23) as f64;
const DOUBLE_ROUNDER: f64 = 1.5 * (1_u64 << 52) as f64;
/// The largest angles that the reductions in `f32`, for a pair, and in `f64` keep accurate.
const MOST_ANGLE: f32 = 1_048_576.0;
const MOST_DOUBLE_ANGLE: f32 = 1e11;
/// Below this, the cosine rounds to 1.
const TINY_ANGLE: f64 = 1.0 / 4096.0;
/// Beyond this, exp is near overflow or subnormal.
const MOST_EXPONENT: f32 = 87.0;
/// The first 224 bits of 1/pi.
const INVERSE_PI: [u32; 7] =
    [0x517c_c1b7, 0x2722_0a94, 0xfe13_abe8, 0xfa9a_6ee0, 0x6db1_4acc, 0x9e21_c820, 0xff28_b1d5];

impl Rounding for Avx2 {
    const UNIT_BIT: u8 = 0;
    const PI_PARTS: usize = 3;

    fn nearest(code: &mut Code<Self>, x: Wide, scale: f64, half: bool) -> [Wide; 2] {
        let (scale, addend) = (code.real(scale), code.real(if half { 0.5 } else { ROUNDER }));
        let sum = code.op(Op::Fma, &[x, scale, addend]);
        let word = if half { code.with_real(Op::Add, sum, ROUNDER) } else { sum };
        let integer = code.with_real(Op::Sub, word, ROUNDER);
        [word, if half { code.with_real(Op::Sub, integer, 0.5) } else { integer }]
    }
}

pub fn emit(code: &mut Code<Avx2>, function: Function, paired: bool, x: Wide) -> Wide {
    match function {
        Function::Sin | Function::Cos => circular(code, function == Function::Cos, paired, x),
        Function::Exp => {
            let [factor, word] = special::exp_parts(code, x);
            let exponent = code.op(Op::ShiftLeft(23), &[word]);
            let usual = code.op(Op::IntAdd, &[factor, exponent]);
            let unusual = larger_than(code, x, MOST_EXPONENT);
            unless(code, [unusual, usual, x], extreme_exp)
        }
        Function::Log => {
            let usual = special::log(code, x, None);
            // Only a positive normal number is still this large after the addition.
            let raised = code.with_bits(Op::IntAdd, x, 1 << 23);
            let unusual = code.with_bits(Op::IntLess, raised, 2 << 23);
            unless(code, [unusual, usual, x], extreme_log)
        }
        Function::Tanh => special::tanh(code, tanh_table(Target::Avx2, code.accuracy), x),
    }
}

fn larger_than(code: &mut Code<Avx2>, x: Wide, limit: f32) -> Wide {
    let (size, limit) = (code.op(Op::Abs, &[x]), code.bits(limit.to_bits()));
    code.op(Op::IntLess, &[limit, size])
}

/// The usual result, except in the mask's lanes, where `rare` works on the input.
fn unless(
    code: &mut Code<Avx2>,
    operands: [Wide; 3],
    rare: impl Fn(&mut Code<Avx2>, Wide) -> Wide,
) -> Wide {
    let builder = Builder::new(vec![LANES; 2]);
    let machine = Avx2 { builder, streams: vec![0, 1], wholes: vec![], words: vec![], state: 0 };
    let mut path = Code { machine, copies: 1, accuracy: code.accuracy };
    let input = path.load(0, 1, 0);
    let output = rare(&mut path, input);
    path.store(1, 0, &[output]);
    let path = Arc::new(path.machine.builder.finish());
    code.each(|machine, copy| {
        machine.builder.add(Node::Rare(path.clone()), &operands.map(|wide| wide[copy]))
    })
}

fn circular(code: &mut Code<Avx2>, cosine: bool, paired: bool, x: Wide) -> Wide {
    let signed = move |code: &mut Code<Avx2>, value, x| {
        if cosine { value } else { with_sign_of(code, value, x) }
    };
    let size = code.op(Op::Abs, &[x]);
    let (usual, limit) = match code.accuracy {
        Accuracy::Precise => (sine_in_doubles(code, size, cosine, false), MOST_DOUBLE_ANGLE),
        Accuracy::Fast if paired => {
            (special::sin_and_cos(code, size)[usize::from(cosine)], MOST_ANGLE)
        }
        Accuracy::Fast if cosine => (fast_cosine(code, size), MOST_ANGLE),
        Accuracy::Fast => (special::sine(code, size, false), MOST_ANGLE),
    };
    let (usual, unusual) = (signed(code, usual, x), larger_than(code, x, limit));
    unless(code, [unusual, usual, x], |code, x| {
        let size = code.op(Op::Abs, &[x]);
        let value = sine_in_doubles(code, size, cosine, true);
        signed(code, value, x)
    })
}

/// The polynomial is an ulp or two short at its end, but C wants exactly 1 for tiny angles.
fn fast_cosine(code: &mut Code<Avx2>, size: Wide) -> Wide {
    let (cosine, one) = (special::sine(code, size, true), code.real(1.0));
    let tiny = code.with_real(Op::IntLess, size, TINY_ANGLE);
    code.op(Op::Select, &[tiny, one, cosine])
}

fn double(code: &mut Code<Avx2>, value: f64) -> Wide {
    let halves = [value.to_bits() as u32, (value.to_bits() >> 32) as u32];
    code.each(|machine, _| machine.constant(&halves.repeat(LANES / 2)))
}

/// 1/pi as two `f64`, for angles from 2^(16 * group) up. Bits that only give whole turns are dropped.
fn inverse_pi(group: usize) -> [f64; 2] {
    const LOW_BITS: u32 = 75;
    let skipped_bytes = (2 * group).saturating_sub(3);
    let bytes = INVERSE_PI.iter().flat_map(|word| word.to_be_bytes()).skip(skipped_bytes);
    let window = bytes.take(16).fold(0_u128, |window, byte| window << 8 | u128::from(byte));
    let high = window >> LOW_BITS << LOW_BITS;
    [high, window - high].map(|part| part as f64 * 0.5_f64.powi(128 + 8 * skipped_bytes as i32))
}

/// For each `f64` lane, [`inverse_pi`] of its group.
fn looked_up_inverse_pi(code: &mut Code<Avx2>, angle: Wide) -> [Wide; 2] {
    let doubled = code.emit(Opcode::AddDouble, &[angle, angle], 0);
    let upper_words = code.emit(Opcode::Shuffle, &[doubled, doubled], 0xf5);
    let group = code.op(Op::ShiftRight(24), &[upper_words]);
    [0, 1].map(|part| {
        let words = [0, 32].map(|shift| {
            let table =
                std::array::from_fn(|group| (inverse_pi(group)[part].to_bits() >> shift) as u32);
            Avx2::look_up(code, group, table)
        });
        code.emit(Opcode::BlendLanes, &words, 0xaa)
    })
}

/// The sine or cosine of a positive angle, reduced to half turns and evaluated in `f64`.
fn sine_in_doubles(code: &mut Code<Avx2>, x: Wide, cosine: bool, huge: bool) -> Wide {
    let halves = [x, code.emit(Opcode::Halves, &[x, x], 0x11)].map(|half| {
        let angle = code.emit(Opcode::Widen, &[half], 0);
        let inverse = if huge {
            looked_up_inverse_pi(code, angle)
        } else {
            inverse_pi(0).map(|part| double(code, part))
        };
        let t = signed_half_turns(code, angle, inverse, cosine);
        let square = code.emit(Opcode::MulDouble, &[t, t], 0);
        let terms: Vec<_> = sine_of_half_turns().iter().map(|&term| double(code, term)).collect();
        let sum = terms
            .into_iter()
            .rev()
            .reduce(|sum, term| code.emit(Opcode::FmaDouble, &[sum, square, term], 0));
        let sine = code.emit(Opcode::MulDouble, &[sum.unwrap_or(t), t], 0);
        code.emit(Opcode::Narrow, &[sine], 0)
    });
    code.emit(Opcode::Halves, &halves, 0x20)
}

/// The t of at most a half for which `sin(pi t)` is the result.
fn signed_half_turns(
    code: &mut Code<Avx2>,
    angle: Wide,
    [high, low]: [Wide; 2],
    cosine: bool,
) -> Wide {
    let add = |code: &mut Code<Avx2>, value: Wide, constant: f64| {
        let constant = double(code, constant);
        code.emit(Opcode::AddDouble, &[value, constant], 0)
    };
    let addend = double(code, if cosine { 0.5 } else { DOUBLE_ROUNDER });
    let sum = code.emit(Opcode::FmaDouble, &[angle, high, addend], 0);
    let word = if cosine { add(code, sum, DOUBLE_ROUNDER) } else { sum };
    let integer = add(code, word, -DOUBLE_ROUNDER);
    let whole = if cosine { add(code, integer, -0.5) } else { integer };
    let t = code.emit(Opcode::FmsDouble, &[angle, high, whole], 0);
    let t = code.emit(Opcode::FmaDouble, &[angle, low, t], 0);
    let sign = code.emit(Opcode::ShiftLeftDouble, &[word], 63);
    code.op(Op::Xor, &[t, sign])
}

/// Scales in two steps, so that the result overflows or becomes subnormal as it should.
fn extreme_exp(code: &mut Code<Avx2>, x: Wide) -> Wide {
    let (least, most) = (code.real(-105.0), code.real(90.0));
    let raised = code.op(Op::Max, &[least, x]);
    let clamped = code.op(Op::Min, &[most, raised]);
    let [factor, word] = special::exp_parts(code, clamped);
    let twos = code.with_real(Op::IntSub, word, ROUNDER);
    let first = code.op(Op::ShiftRight(1), &[twos]);
    [first, code.op(Op::IntSub, &[twos, first])].into_iter().fold(factor, |product, twos| {
        let exponent = code.op(Op::ShiftLeft(23), &[twos]);
        let power = code.with_real(Op::IntAdd, exponent, 1.0);
        code.op(Op::Mul, &[product, power])
    })
}

fn extreme_log(code: &mut Code<Avx2>, x: Wide) -> Wide {
    let (normal, twos) =
        (code.with_real(Op::Mul, x, f64::from(1 << 24)), code.bits(-24_i32 as u32));
    let of_subnormal = special::log(code, normal, Some(twos));
    // The root is NaN or infinite just where the logarithm is, except at zero.
    let (root, zero, bottom) =
        (code.op(Op::Sqrt, &[x]), code.real(0.0), code.real(f64::NEG_INFINITY));
    let finite = code.with_real(Op::Less, root, 1.0);
    let result = code.op(Op::Select, &[finite, of_subnormal, root]);
    let vanishes = code.op(Op::Equal, &[x, zero]);
    code.op(Op::Select, &[vanishes, bottom, result])
}
