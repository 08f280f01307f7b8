//! The values of number, character and string tokens.

use crate::types::{FloatType, IntType};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Number {
    Int(i64, IntType),
    Float(f64, FloatType),
}

/// `None` if the number is malformed or too large.
pub(crate) fn number(text: &str) -> Option<Number> {
    let text = text.replace('\'', "").to_ascii_lowercase();
    match (text.strip_prefix("0x"), text.strip_prefix("0b")) {
        (Some(digits), _) if digits.contains('p') => float(digits, hexadecimal_float),
        (Some(digits), _) => integer(digits, 16),
        (_, Some(digits)) => integer(digits, 2),
        _ if text.contains(['.', 'e']) => float(&text, decimal_float),
        _ => integer(&text, if text.starts_with('0') { 8 } else { 10 }),
    }
}

fn integer(text: &str, radix: u32) -> Option<Number> {
    let digits = text.trim_end_matches(['u', 'l']);
    let suffix = &text[digits.len()..];
    let value = u64::from_str_radix(digits, radix).ok()?;
    let unsigned = suffix.contains('u');
    let narrow = !suffix.contains('l');
    let ty = if narrow && !unsigned && i32::try_from(value).is_ok() {
        IntType { bits: 32, signed: true }
    } else if narrow && (unsigned || radix != 10) && u32::try_from(value).is_ok() {
        IntType { bits: 32, signed: false }
    } else {
        IntType { bits: 64, signed: !unsigned && i64::try_from(value).is_ok() }
    };
    Some(Number::Int(value as i64, ty))
}

fn float(text: &str, read: fn(&str, FloatType) -> Option<f64>) -> Option<Number> {
    let (digits, ty) =
        match (text.strip_suffix("f16").or(text.strip_suffix('h')), text.strip_suffix('f')) {
            (Some(digits), _) => (digits, FloatType::Half),
            (_, Some(digits)) => (digits, FloatType::Single),
            _ => (text, FloatType::Double),
        };
    Some(Number::Float(ty.round(read(digits, ty)?), ty))
}

fn decimal_float(digits: &str, ty: FloatType) -> Option<f64> {
    match ty {
        FloatType::Single => digits.parse::<f32>().ok().map(f64::from),
        _ => digits.parse().ok(),
    }
}

fn hexadecimal_float(digits: &str, _: FloatType) -> Option<f64> {
    let (mantissa, exponent) = digits.split_once('p')?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let value = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()? as f64;
    let scaled = value / 16f64.powi(fraction.len() as i32);
    Some(scaled * exponent.parse::<f64>().ok()?.exp2())
}

/// The value of a character token, if it holds one byte.
pub(crate) fn character(text: &str) -> Option<i64> {
    match string_bytes(text)[..] {
        [byte] => Some(i64::from(byte as i8)),
        _ => None,
    }
}

/// The bytes between the quotes, with escapes replaced.
pub(crate) fn string_bytes(text: &str) -> Vec<u8> {
    if let (true, Some(open), Some(close)) =
        (text.starts_with('R'), text.find('('), text.rfind(')'))
    {
        return text.as_bytes()[open + 1..close].to_vec();
    }
    let mut rest = &text.as_bytes()[1..text.len() - 1];
    let mut bytes = Vec::new();
    while let [first, tail @ ..] = rest {
        rest = if *first == b'\\' {
            escape(tail, &mut bytes)
        } else {
            bytes.push(*first);
            tail
        };
    }
    bytes
}

/// Appends the escape that starts `text`, and returns what follows it.
fn escape<'a>(text: &'a [u8], bytes: &mut Vec<u8>) -> &'a [u8] {
    let (digits, radix, most) = match text {
        [b'x', digits @ ..] => (digits, 16, usize::MAX),
        [b'u', digits @ ..] => (digits, 16, 4),
        [b'0'..=b'7', ..] => (text, 8, 3),
        [b'\n', rest @ ..] => return rest,
        [letter, rest @ ..] => {
            let named = b"abefnrtv".iter().position(|name| name == letter);
            bytes.push(named.map_or(*letter, |index| b"\x07\x08\x1b\x0c\n\r\t\x0b"[index]));
            return rest;
        }
        [] => return text,
    };
    let values = digits.iter().take(most).map_while(|&digit| char::from(digit).to_digit(radix));
    let (count, code) = values.fold((0, 0u32), |(count, code), value| {
        (count + 1, code.wrapping_mul(radix).wrapping_add(value))
    });
    match char::from_u32(code).filter(|_| text[0] == b'u') {
        Some(character) => bytes.extend(character.to_string().bytes()),
        None => bytes.push(code as u8),
    }
    &digits[count..]
}
