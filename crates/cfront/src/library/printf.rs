//! `printf`'s formats.

use crate::interpreter::{Memory, Pointer, Stop, Value, fault};
use crate::types::IntType;

/// The largest width or precision.
const MOST_DIGITS: usize = 4096;

/// One `%...` of a format.
struct Conversion {
    flags: Vec<u8>,
    width: usize,
    precision: Option<usize>,
    bits: u8,
    letter: u8,
}

/// The text that `printf` prints for the format at `pattern`.
pub fn format(memory: &Memory, pattern: Pointer, arguments: &[Value]) -> Result<Vec<u8>, Stop> {
    let (mut rest, mut arguments) = (memory.string(pattern)?, arguments.iter().copied());
    let mut next =
        || arguments.next().ok_or_else(|| fault("the format needs more arguments", "add them"));
    let mut text = Vec::new();
    while let Some(&byte) = rest.split_off_first() {
        if byte != b'%' {
            text.push(byte);
            continue;
        }
        let conversion = Conversion::read(&mut rest, &mut next)?;
        match conversion.letter {
            b'%' => text.push(b'%'),
            _ => text.extend(conversion.apply(memory, next()?)?),
        }
    }
    Ok(text)
}

/// The text of one number under the `conversion` that follows a `%`, if they fit each other.
pub fn format_number(mut conversion: &[u8], value: Value) -> Option<Vec<u8>> {
    let mut no_more = || Err(fault("the format needs more arguments", "add them"));
    Conversion::read(&mut conversion, &mut no_more).ok()?.number(value)
}

fn take_while<'a>(text: &mut &'a [u8], wanted: &[u8]) -> &'a [u8] {
    let taken;
    (taken, *text) = text.split_at(text.iter().take_while(|byte| wanted.contains(byte)).count());
    taken
}

type NextArgument<'a> = &'a mut dyn FnMut() -> Result<Value, Stop>;

/// Digits, or `*` for the next argument.
fn count(text: &mut &[u8], next: NextArgument<'_>) -> Result<i64, Stop> {
    let digit =
        |sum: i64, digit: &u8| sum.saturating_mul(10).saturating_add(i64::from(digit - b'0'));
    let count = match take_while(text, b"*") {
        [] => take_while(text, b"0123456789").iter().fold(0, digit),
        _ => next()?.int(),
    };
    if count.unsigned_abs() > MOST_DIGITS as u64 {
        return Err(fault(
            &format!("a width or precision is over {MOST_DIGITS}"),
            "make it smaller",
        ));
    }
    Ok(count)
}

impl Conversion {
    fn read(text: &mut &[u8], next: NextArgument<'_>) -> Result<Self, Stop> {
        let mut flags = take_while(text, b"-+ #0").to_vec();
        let width = count(text, next)?;
        if width < 0 {
            flags.push(b'-');
        }
        let precision = match take_while(text, b".") {
            [] => None,
            _ => usize::try_from(count(text, next)?).ok(),
        };
        let bits = match take_while(text, b"hljzt") {
            b"" => 32,
            b"h" => 16,
            b"hh" => 8,
            _ => 64,
        };
        let letter = text.split_off_first().copied().unwrap_or(b' ');
        Ok(Self { flags, width: width.unsigned_abs() as usize, precision, bits, letter })
    }

    fn has(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    fn number(&self, value: Value) -> Option<Vec<u8>> {
        let is_float = matches!(value, Value::Float(_));
        Some(match (self.letter, value) {
            (b'f' | b'F' | b'e' | b'E' | b'g' | b'G', Value::Float(number)) => self.float(number),
            (b'd' | b'i' | b'u' | b'o' | b'x' | b'X', _) if !is_float => self.integer(value.int()),
            (b'c', Value::Int(code)) => self.pad("", &[code as u8], false),
            _ => return None,
        })
    }

    fn apply(&self, memory: &Memory, value: Value) -> Result<Vec<u8>, Stop> {
        if let Some(text) = self.number(value) {
            return Ok(text);
        }
        Ok(match (self.letter, value) {
            (b'p', Value::Pointer(Pointer(0))) => self.pad("", b"(nil)", false),
            (b'p', Value::Pointer(pointer)) => {
                self.pad("0x", format!("{:x}", pointer.0).as_bytes(), false)
            }
            (b's', Value::Pointer(pointer)) => {
                let start = self.precision.and_then(|most| memory.bytes(pointer, most as u64).ok());
                let text = start.map_or_else(|| memory.string(pointer), Ok)?;
                self.pad("", text.split(|byte| *byte == 0).next().unwrap_or_default(), false)
            }
            (letter, _) => {
                let message = format!(
                    "the format `%{}` is unknown, or does not fit its argument",
                    letter.escape_ascii()
                );
                return Err(fault(
                    &message,
                    "use `%d` for an integer, `%f` for a float and `%s` for a string",
                ));
            }
        })
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        let signs = [(is_negative, "-"), (self.has(b'+'), "+"), (self.has(b' '), " ")];
        signs.iter().find(|(applies, _)| *applies).map_or("", |(_, sign)| sign)
    }

    fn integer(&self, value: i64) -> Vec<u8> {
        let signed = matches!(self.letter, b'd' | b'i');
        let value = IntType { bits: self.bits, signed }.wrap(value);
        let (prefix, digits) = match self.letter {
            b'o' => ("0", format!("{value:o}")),
            b'x' => ("0x", format!("{value:x}")),
            b'X' => ("0X", format!("{value:X}")),
            b'u' => ("", (value as u64).to_string()),
            _ => (self.sign(value < 0), value.unsigned_abs().to_string()),
        };
        let prefix = if signed || (self.has(b'#') && value != 0) { prefix } else { "" };
        let digits =
            format!("{:0>1$}", digits.trim_start_matches('0'), self.precision.unwrap_or(1));
        self.pad(prefix, digits.as_bytes(), self.precision.is_none())
    }

    fn float(&self, value: f64) -> Vec<u8> {
        let (size, precision) = (value.abs(), self.precision.unwrap_or(6));
        let mut text = match self.letter.to_ascii_lowercase() {
            _ if !value.is_finite() => size.to_string().to_lowercase(),
            b'f' => format!("{size:.precision$}"),
            b'e' => {
                let (digits, exponent) = scientific(size, precision);
                format!("{digits}e{exponent:+03}")
            }
            _ => self.shortest(size, precision.max(1) - 1),
        };
        if self.letter.is_ascii_uppercase() {
            text.make_ascii_uppercase();
        }
        self.pad(self.sign(value.is_sign_negative()), text.as_bytes(), value.is_finite())
    }

    /// `%g`, with `decimals` digits after the first.
    fn shortest(&self, size: f64, decimals: usize) -> String {
        let (digits, suffix) = match scientific(size, decimals) {
            (_, exponent) if (-4..=decimals as i64).contains(&exponent) => {
                (format!("{size:.0$}", (decimals as i64 - exponent) as usize), String::new())
            }
            (digits, exponent) => (digits, format!("e{exponent:+03}")),
        };
        let trims = digits.contains('.') && !self.has(b'#');
        format!(
            "{}{suffix}",
            if trims { digits.trim_end_matches('0').trim_end_matches('.') } else { &digits }
        )
    }

    fn pad(&self, prefix: &str, body: &[u8], may_use_zeros: bool) -> Vec<u8> {
        let (prefix, spare) =
            (prefix.as_bytes(), self.width.saturating_sub(prefix.len() + body.len()));
        if self.has(b'-') {
            [prefix, body, &vec![b' '; spare]].concat()
        } else if self.has(b'0') && may_use_zeros {
            [prefix, &vec![b'0'; spare], body].concat()
        } else {
            [&vec![b' '; spare], prefix, body].concat()
        }
    }
}

fn scientific(size: f64, decimals: usize) -> (String, i64) {
    let text = format!("{size:.decimals$e}");
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    (digits.to_owned(), exponent.parse().unwrap_or(0))
}
