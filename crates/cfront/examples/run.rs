//! Interprets a C or C++ file: `cargo run -p planish-cfront --example run FILE`.

use std::io::Write;

use planish_cfront::{Capture, Dialect, Interpreter, Options, parse};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).ok_or("name a file")?;
    let dialect = if path.ends_with(".cpp") { Dialect::Cpp } else { Dialect::C };
    let mut output = Capture::default();
    let status =
        parse(&path, &std::fs::read_to_string(&path)?, &Options { dialect, ..Options::default() })
            .and_then(|program| Interpreter::new(&program).run_main(&mut output));
    std::io::stdout().write_all(&output.out)?;
    std::process::exit(status.unwrap_or_else(|error| {
        eprintln!("{error}");
        1
    }))
}
