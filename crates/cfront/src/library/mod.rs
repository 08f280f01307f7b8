//! The C library: the standard headers, and the functions that they and the prelude declare.

mod bytes;
mod math;
mod numerals;
mod printf;
mod random;
mod system;

use crate::interpreter::{Host, Interpreter, Pointer, Stop, Value};
pub use printf::{format, format_number};
pub(crate) use random::Random;

/// Declares most library functions, whichever headers a program includes.
pub(crate) const PRELUDE: &str = include_str!("../../include/prelude.h");

const C_HEADERS: [&str; 20] = [
    "assert",
    "ctype",
    "errno",
    "float",
    "inttypes",
    "limits",
    "malloc",
    "math",
    "memory",
    "stdalign",
    "stdarg",
    "stdbool",
    "stddef",
    "stdint",
    "stdio",
    "stdlib",
    "sys/time",
    "sys/types",
    "time",
    "unistd",
];
const CPP_HEADERS: [&str; 10] = [
    "algorithm",
    "array",
    "functional",
    "initializer_list",
    "iostream",
    "numeric",
    "random",
    "string",
    "utility",
    "vector",
];

/// The name and text of the built-in header that serves `name`. Many names share one.
pub(crate) fn standard_header(name: &str) -> Option<(&'static str, &'static str)> {
    let stem = name.strip_suffix(".h").or(name.strip_prefix('c'));
    if stem.is_some_and(|stem| stem == "string" || C_HEADERS.contains(&stem)) {
        return Some(match stem {
            Some("stdbool") => ("stdbool.h", include_str!("../../include/stdbool.h")),
            Some("assert") => ("assert.h", include_str!("../../include/assert.h")),
            Some("math") => ("math.h", include_str!("../../include/math.h")),
            Some("time" | "sys/time") => ("time.h", include_str!("../../include/time.h")),
            _ => ("stdlib.h", include_str!("../../include/stdlib.h")),
        });
    }
    CPP_HEADERS.contains(&name).then_some(("std.hpp", include_str!("../../include/std.hpp")))
}

#[derive(Clone, Copy)]
pub(crate) struct LibraryFunction(Implementation);

#[derive(Clone, Copy)]
enum Implementation {
    Real(fn(f64) -> f64),
    Single(fn(f32) -> f32),
    General(General),
}

type General = fn(&mut Call<'_, '_>) -> Result<Value, Stop>;

/// A call in progress. A missing argument reads as zero.
struct Call<'a, 'p> {
    interpreter: &'a mut Interpreter<'p>,
    arguments: &'a [Value],
    host: &'a mut dyn Host,
}

pub(crate) fn function(name: &str) -> Option<LibraryFunction> {
    let name = name.strip_prefix("__builtin_").unwrap_or(name);
    let families = [bytes::function, numerals::function, system::function];
    let general = || families.iter().find_map(|family| family(name)).map(Implementation::General);
    math::function(name).or_else(general).map(LibraryFunction)
}

impl LibraryFunction {
    pub(crate) fn call(
        self,
        interpreter: &mut Interpreter<'_>,
        arguments: &[Value],
        host: &mut dyn Host,
    ) -> Result<Value, Stop> {
        let mut call = Call { interpreter, arguments, host };
        match self.0 {
            Implementation::Real(function) => Ok(Value::Float(function(call.float(0)))),
            Implementation::Single(function) => {
                Ok(Value::Float(function(call.float(0) as f32).into()))
            }
            Implementation::General(function) => function(&mut call),
        }
    }
}

impl Call<'_, '_> {
    fn value(&self, index: usize) -> Value {
        self.arguments.get(index).copied().unwrap_or_default()
    }

    fn int(&self, index: usize) -> i64 {
        self.value(index).int()
    }

    fn size(&self, index: usize) -> u64 {
        self.int(index) as u64
    }

    fn float(&self, index: usize) -> f64 {
        self.value(index).float()
    }

    fn pointer(&self, index: usize) -> Pointer {
        self.value(index).pointer()
    }

    fn string(&self, index: usize) -> Result<&[u8], Stop> {
        Ok(self.interpreter.memory().string(self.pointer(index))?)
    }

    /// Writes a pointer or a `long` at `to`.
    fn put_long(&mut self, to: Pointer, value: i64) -> Result<(), Stop> {
        self.interpreter.memory_mut().bytes_mut(to, 8)?.copy_from_slice(&value.to_le_bytes());
        Ok(())
    }

    /// Writes `text` and a zero byte at `to`.
    fn put_string(&mut self, to: Pointer, text: &[u8]) -> Result<(), Stop> {
        let room = self.interpreter.memory_mut().bytes_mut(to, text.len() as u64 + 1)?;
        room[..text.len()].copy_from_slice(text);
        room[text.len()] = 0;
        Ok(())
    }
}

fn int(value: impl Into<i64>) -> Result<Value, Stop> {
    Ok(Value::Int(value.into()))
}
