//! Printing, sorting, chance, time and the end of the program.

use std::sync::LazyLock;
use std::time::{Duration, Instant, SystemTime};

use super::{Call, General, Random, format, int};
use crate::interpreter::{Pointer, Stop, Stream, Value, fault};

/// What `stdlib.h` defines `stderr` as.
const STANDARD_ERROR: i64 = 2;
static FIRST_CLOCK_READING: LazyLock<Instant> = LazyLock::new(Instant::now);

pub(super) fn function(name: &str) -> Option<General> {
    Some(match name {
        "printf" => |call| print(call, Stream::Out, formatted(call, 0)?),
        "fprintf" => |call| print(call, stream(call, 0), formatted(call, 1)?),
        "sprintf" => |call| print_into(call, formatted(call, 1)?, u64::MAX),
        "snprintf" => |call| print_into(call, formatted(call, 2)?, call.size(1)),
        "puts" => |call| print(call, Stream::Out, [call.string(0)?, b"\n"].concat()),
        "fputs" => |call| print(call, stream(call, 1), call.string(0)?.to_vec()),
        "putchar" => |call| print(call, Stream::Out, vec![call.int(0) as u8]).and(int(call.int(0))),
        "fputc" => {
            |call| print(call, stream(call, 1), vec![call.int(0) as u8]).and(int(call.int(0)))
        }
        "fflush" => |_| int(0),
        "rand" => |call| int(call.interpreter.random.draw()),
        "srand" => |call| {
            call.interpreter.random = Random::seeded(call.int(0) as u32);
            Ok(Value::Void)
        },
        "clock" => |_| int(FIRST_CLOCK_READING.elapsed().as_micros() as i64),
        "time" => time,
        "clock_gettime" => |call| {
            let is_real_time = call.int(0) == 0;
            split_time(call, 1, if is_real_time { now() } else { FIRST_CLOCK_READING.elapsed() }, 1)
        },
        "gettimeofday" => |call| split_time(call, 0, now(), 1000),
        "qsort" => sort,
        "exit" => |call| Err(Stop::Exit(call.int(0) as i32)),
        "abort" => |_| Err(fault("the program aborted", "find why it gets here")),
        "fail" => {
            |call| Err(fault(&String::from_utf8_lossy(call.string(0)?), "find why it gets here"))
        }
        _ => return None,
    })
}

fn stream(call: &Call<'_, '_>, index: usize) -> Stream {
    if call.int(index) == STANDARD_ERROR { Stream::Error } else { Stream::Out }
}

/// The text of the format at argument `index`.
fn formatted(call: &Call<'_, '_>, index: usize) -> Result<Vec<u8>, Stop> {
    format(
        call.interpreter.memory(),
        call.pointer(index),
        call.arguments.get(index + 1..).unwrap_or_default(),
    )
}

fn print(call: &mut Call<'_, '_>, stream: Stream, text: Vec<u8>) -> Result<Value, Stop> {
    call.host.print(stream, &text);
    int(text.len() as i64)
}

fn print_into(call: &mut Call<'_, '_>, text: Vec<u8>, room: u64) -> Result<Value, Stop> {
    if let Some(most) = room.checked_sub(1) {
        call.put_string(call.pointer(0), &text[..text.len().min(most as usize)])?;
    }
    int(text.len() as i64)
}

fn now() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

fn time(call: &mut Call<'_, '_>) -> Result<Value, Stop> {
    let seconds = now().as_secs() as i64;
    if call.int(0) != 0 {
        call.put_long(call.pointer(0), seconds)?;
    }
    int(seconds)
}

/// Fills the structure at argument `index` with seconds, and the rest in steps of `nanoseconds`.
fn split_time(
    call: &mut Call<'_, '_>,
    index: usize,
    now: Duration,
    nanoseconds: u32,
) -> Result<Value, Stop> {
    let to = call.pointer(index);
    call.put_long(to, now.as_secs() as i64)?;
    call.put_long(to.add(8), (now.subsec_nanos() / nanoseconds).into())?;
    int(0)
}

fn sort(call: &mut Call<'_, '_>) -> Result<Value, Stop> {
    let (base, count, size) = (call.pointer(0), call.size(1), call.size(2));
    let length = count.saturating_mul(size);
    if length == 0 {
        return Ok(Value::Void);
    }
    call.interpreter.memory().bytes(base, length)?;
    let elements: Vec<Pointer> = (0..count).map(|index| base.add((index * size) as i64)).collect();
    let mut sorted = Vec::new();
    for element in merge_sort(call, &elements)? {
        sorted.extend(call.interpreter.memory().bytes(element, size)?);
    }
    call.interpreter.memory_mut().bytes_mut(base, length)?.copy_from_slice(&sorted);
    Ok(Value::Void)
}

/// Stable, as glibc's is. Rust's own sort may panic on a comparison that is no total order.
fn merge_sort(call: &mut Call<'_, '_>, elements: &[Pointer]) -> Result<Vec<Pointer>, Stop> {
    if elements.len() < 2 {
        return Ok(elements.to_vec());
    }
    let (left, right) = elements.split_at(elements.len() / 2);
    let (left, right) = (merge_sort(call, left)?, merge_sort(call, right)?);
    let (mut left, mut right, mut merged) = (&left[..], &right[..], Vec::new());
    while let (Some(a), Some(b)) = (left.first(), right.first()) {
        let pair = [Value::Pointer(*a), Value::Pointer(*b)];
        let order = call.interpreter.call_pointer(call.pointer(3), &pair, call.host)?.int();
        merged.extend(if order <= 0 { &mut left } else { &mut right }.split_off_first());
    }
    Ok([&merged, left, right].concat())
}
