//! Functions of numbers. Rust's own call the system's `libm`, as gcc's build does.

use super::{General, Implementation, int};
use crate::interpreter::{Stop, Value};

/// A name, its function, and the function of the name with `f` added.
type OfOneNumber = (&'static str, fn(f64) -> f64, fn(f32) -> f32);

const OF_ONE_NUMBER: [OfOneNumber; 25] = [
    ("sqrt", f64::sqrt, f32::sqrt),
    ("cbrt", f64::cbrt, f32::cbrt),
    ("fabs", f64::abs, f32::abs),
    ("floor", f64::floor, f32::floor),
    ("ceil", f64::ceil, f32::ceil),
    ("round", f64::round, f32::round),
    ("trunc", f64::trunc, f32::trunc),
    ("rint", f64::round_ties_even, f32::round_ties_even),
    ("nearbyint", f64::round_ties_even, f32::round_ties_even),
    ("sin", f64::sin, f32::sin),
    ("cos", f64::cos, f32::cos),
    ("tan", f64::tan, f32::tan),
    ("asin", f64::asin, f32::asin),
    ("acos", f64::acos, f32::acos),
    ("atan", f64::atan, f32::atan),
    ("sinh", f64::sinh, f32::sinh),
    ("cosh", f64::cosh, f32::cosh),
    ("tanh", f64::tanh, f32::tanh),
    ("exp", f64::exp, f32::exp),
    ("exp2", f64::exp2, f32::exp2),
    ("expm1", f64::exp_m1, f32::exp_m1),
    ("log", f64::ln, f32::ln),
    ("log2", f64::log2, f32::log2),
    ("log10", f64::log10, f32::log10),
    ("log1p", f64::ln_1p, f32::ln_1p),
];

pub(super) fn function(name: &str) -> Option<Implementation> {
    let of_one =
        OF_ONE_NUMBER.iter().find_map(|(stem, real, single)| match name.strip_prefix(stem)? {
            "" => Some(Implementation::Real(*real)),
            "f" => Some(Implementation::Single(*single)),
            _ => None,
        });
    of_one.or_else(|| of_floats(name).or_else(|| of_integers(name)).map(Implementation::General))
}

fn float(value: impl Into<f64>) -> Result<Value, Stop> {
    Ok(Value::Float(value.into()))
}

/// As glibc's: a NaN loses, and of two zeros the second is taken.
fn extreme(a: f64, b: f64, wins: fn(&f64, &f64) -> bool) -> Result<Value, Stop> {
    float(if b.is_nan() || wins(&a, &b) { a } else { b })
}

fn of_floats(name: &str) -> Option<General> {
    Some(match name {
        "pow" => |call| float(call.float(0).powf(call.float(1))),
        "powf" => |call| float((call.float(0) as f32).powf(call.float(1) as f32)),
        "atan2" => |call| float(call.float(0).atan2(call.float(1))),
        "atan2f" => |call| float((call.float(0) as f32).atan2(call.float(1) as f32)),
        "hypot" | "hypotf" => |call| float(call.float(0).hypot(call.float(1))),
        "fmod" | "fmodf" => |call| float(call.float(0) % call.float(1)),
        "fmin" | "fminf" => |call| extreme(call.float(0), call.float(1), f64::lt),
        "fmax" | "fmaxf" => |call| extreme(call.float(0), call.float(1), f64::gt),
        "copysign" | "copysignf" => |call| float(call.float(0).copysign(call.float(1))),
        "ldexp" | "ldexpf" => |call| float(call.float(0) * call.float(1).exp2()),
        "lround" | "lroundf" | "llround" => |call| int(call.float(0).round() as i64),
        "lrint" | "lrintf" => |call| int(call.float(0).round_ties_even() as i64),
        "isnan" => |call| int(call.float(0).is_nan()),
        "isinf" => {
            |call| int(i64::from(call.float(0).is_infinite()) * call.float(0).signum() as i64)
        }
        "isfinite" => |call| int(call.float(0).is_finite()),
        "signbit" => |call| int(call.float(0).is_sign_negative()),
        _ => return None,
    })
}

fn of_integers(name: &str) -> Option<General> {
    Some(match name {
        "abs" | "labs" | "llabs" => |call| int(call.int(0).wrapping_abs()),
        "popcount" | "popcountl" | "popcountll" => |call| int(call.int(0).count_ones()),
        "parity" => |call| int(call.int(0).count_ones() % 2),
        "clz" => |call| int((call.int(0) as u32).leading_zeros()),
        "clzl" | "clzll" => |call| int(call.int(0).leading_zeros()),
        "ctz" | "ctzl" | "ctzll" => |call| int(call.int(0).trailing_zeros()),
        "bswap16" => |call| int((call.int(0) as u16).swap_bytes()),
        "bswap32" => |call| int((call.int(0) as u32).swap_bytes()),
        "expect" => |call| int(call.int(0)),
        _ => return None,
    })
}
