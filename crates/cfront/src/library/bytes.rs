//! The heap, and functions of bytes, strings and characters.

use super::{Call, General, int};
use crate::interpreter::{Pointer, Stop, Value};

/// Linux's `EINVAL`.
const INVALID_ARGUMENT: i64 = 22;

pub(super) fn function(name: &str) -> Option<General> {
    Some(match name {
        "malloc" => |call| allocate(call, call.size(0)),
        "calloc" => |call| allocate(call, call.size(0).saturating_mul(call.size(1))),
        "aligned_alloc" => |call| allocate(call, call.size(1)),
        "posix_memalign" => |call| {
            if !call.size(1).is_power_of_two() || call.size(1) < 8 {
                return int(INVALID_ARGUMENT);
            }
            let block = allocate(call, call.size(2))?;
            call.put_long(call.pointer(0), block.int()).and(int(0))
        },
        "realloc" => |call| resize(call, call.size(1)),
        "free" => |call| resize(call, 0),
        "memset" => fill,
        "memcpy" | "memmove" => copy,
        "memcmp" => |call| {
            let side = |index| call.interpreter.memory().bytes(call.pointer(index), call.size(2));
            order(side(0)?, side(1)?, u64::MAX)
        },
        "strcmp" => |call| order(call.string(0)?, call.string(1)?, u64::MAX),
        "strncmp" => |call| order(call.string(0)?, call.string(1)?, call.size(2)),
        "strlen" => |call| int(call.string(0)?.len() as i64),
        "strcpy" => |call| append(call, 0),
        "strcat" => |call| append(call, call.string(0)?.len()),
        "strncpy" => copy_padded,
        "strchr" => find,
        "isdigit" => |call| int((call.int(0) as u8).is_ascii_digit()),
        "isalpha" => |call| int((call.int(0) as u8).is_ascii_alphabetic()),
        "isalnum" => |call| int((call.int(0) as u8).is_ascii_alphanumeric()),
        "isspace" => |call| int(matches!(call.int(0), 9..=13 | 32)),
        "isupper" => |call| int((call.int(0) as u8).is_ascii_uppercase()),
        "islower" => |call| int((call.int(0) as u8).is_ascii_lowercase()),
        "toupper" => |call| {
            int(u8::try_from(call.int(0)).map_or(call.int(0), |c| c.to_ascii_uppercase().into()))
        },
        "tolower" => |call| {
            int(u8::try_from(call.int(0)).map_or(call.int(0), |c| c.to_ascii_lowercase().into()))
        },
        _ => return None,
    })
}

fn allocate(call: &mut Call<'_, '_>, size: u64) -> Result<Value, Stop> {
    Ok(Value::Pointer(call.interpreter.memory_mut().allocate_on_heap(size)?))
}

fn resize(call: &mut Call<'_, '_>, size: u64) -> Result<Value, Stop> {
    let (old, null) = (call.pointer(0), Pointer::default());
    let memory = call.interpreter.memory_mut();
    let old_size = if old == null { 0 } else { memory.heap_size(old)? };
    let new = if size == 0 { null } else { memory.allocate_on_heap(size)? };
    memory.copy(new, old, size.min(old_size))?;
    memory.release(old);
    Ok(Value::Pointer(new))
}

fn fill(call: &mut Call<'_, '_>) -> Result<Value, Stop> {
    let (to, byte, length) = (call.pointer(0), call.int(1) as u8, call.size(2));
    call.interpreter.memory_mut().bytes_mut(to, length)?.fill(byte);
    Ok(call.value(0))
}

fn copy(call: &mut Call<'_, '_>) -> Result<Value, Stop> {
    let (to, from, length) = (call.pointer(0), call.pointer(1), call.size(2));
    call.interpreter.memory_mut().copy(to, from, length)?;
    Ok(call.value(0))
}

fn order(a: &[u8], b: &[u8], most: u64) -> Result<Value, Stop> {
    int(a.iter().take(most as usize).cmp(b.iter().take(most as usize)) as i64)
}

fn append(call: &mut Call<'_, '_>, offset: usize) -> Result<Value, Stop> {
    let text = call.string(1)?.to_vec();
    call.put_string(call.pointer(0).add(offset as i64), &text)?;
    Ok(call.value(0))
}

fn copy_padded(call: &mut Call<'_, '_>) -> Result<Value, Stop> {
    let (to, text, length) = (call.pointer(0), call.string(1)?.to_vec(), call.size(2));
    for (index, byte) in call.interpreter.memory_mut().bytes_mut(to, length)?.iter_mut().enumerate()
    {
        *byte = text.get(index).copied().unwrap_or(0);
    }
    Ok(call.value(0))
}

fn find(call: &mut Call<'_, '_>) -> Result<Value, Stop> {
    let index = call.string(0)?.iter().chain([&0]).position(|byte| *byte == call.int(1) as u8);
    Ok(Value::Pointer(index.map(|index| call.pointer(0).add(index as i64)).unwrap_or_default()))
}
