//! Numbers read from the start of a string.

use super::{Call, General, int};
use crate::interpreter::{Stop, Value, fault};

pub(super) fn function(name: &str) -> Option<General> {
    Some(match name {
        "atoi" => |call| int(saturated(leading_integer(call.string(0)?, 10).0) as i32),
        "atol" => |call| int(saturated(leading_integer(call.string(0)?, 10).0)),
        "strtol" => |call| int(saturated(integer_and_end(call)?)),
        "strtoul" => |call| {
            let number = integer_and_end(call)?;
            int(if number.unsigned_abs() > u64::MAX.into() { -1 } else { number as i64 })
        },
        "atof" => |call| leading_float(call.string(0)?).map(Value::Float),
        _ => return None,
    })
}

fn saturated(number: i128) -> i64 {
    number.clamp(i64::MIN.into(), i64::MAX.into()) as i64
}

fn integer_and_end(call: &mut Call<'_, '_>) -> Result<i128, Stop> {
    let (number, length) = leading_integer(call.string(0)?, call.int(2) as u32);
    if call.int(1) != 0 {
        call.put_long(call.pointer(1), call.int(0) + length as i64)?;
    }
    Ok(number)
}

/// The number, and the bytes up to its end. A base of 0 follows the number's prefix.
fn leading_integer(text: &[u8], base: u32) -> (i128, usize) {
    let (sign, unsigned) = sign_and_rest(text);
    let (base, digits) = match (base, unsigned) {
        (0 | 16, [b'0', b'x' | b'X', first, ..]) if first.is_ascii_hexdigit() => {
            (16, &unsigned[2..])
        }
        (0, [b'0', ..]) => (8, unsigned),
        (0, _) => (10, unsigned),
        (2..=36, _) => (base, unsigned),
        _ => return (0, 0),
    };
    let values = digits.iter().map_while(|&byte| char::from(byte).to_digit(base));
    let append =
        |sum: i128, digit: u32| sum.saturating_mul(base.into()).saturating_add(digit.into());
    match values.clone().count() {
        0 => (0, 0),
        count => (sign * values.fold(0, append), text.len() - digits.len() + count),
    }
}

fn sign_and_rest(text: &[u8]) -> (i128, &[u8]) {
    let spaces = text.iter().take_while(|byte| matches!(byte, 9..=13 | b' ')).count();
    match &text[spaces..] {
        [b'-', rest @ ..] => (-1, rest),
        [b'+', rest @ ..] | rest => (1, rest),
    }
}

fn leading_float(text: &[u8]) -> Result<f64, Stop> {
    /// Far more than a `double` has digits; it keeps the search for the number's end short.
    const LONGEST: usize = 400;
    let (sign, digits) = sign_and_rest(text);
    let parsed = |end| str::from_utf8(&digits[..end]).ok()?.parse::<f64>().ok();
    match digits {
        [b'0', b'x' | b'X', ..] => Err(fault("`atof` reads no hexadecimal here", "use `strtol`")),
        [b'+' | b'-', ..] => Ok(0.0),
        _ => {
            let magnitude = (1..=digits.len().min(LONGEST)).rev().find_map(parsed);
            Ok(magnitude.map_or(0.0, |it| it.copysign(sign as f64)))
        }
    }
}
