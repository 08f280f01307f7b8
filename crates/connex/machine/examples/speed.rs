//! The simulator's speed at 128 lanes, on the inner loops of a matrix product.

use std::time::Instant;

use planish_base::Source;
use planish_connex_machine::{Config, Listing, Machine};

const PRODUCT: &str = "read r5, r3\nadd r3, r3, r1\nread r6, r2\nadd r2, r2, r1\n\
                       mult r6, r5\nmultlo r5\nadd r4, r4, r5\n";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let text = format!(
        "vload r1, 1\nsetlc 65535\nsetlc 65535\ntop:\nvload r3, 0\nvload r2, 4\nvload r4, 0\n\
         {}ijmpnzdec top\nnop\n",
        PRODUCT.repeat(4)
    );
    let code = Listing::parse(&Source::new("product.s", &text))?.code;
    let mut machine: Machine = Machine::new(Config::new(128, None)?);
    let start = Instant::now();
    for _ in 0..32 {
        machine.run(&code)?;
    }
    let millions = machine.usage().instructions as f64 / 1e6;
    println!("{:.0} million instructions a second", millions / start.elapsed().as_secs_f64());
    Ok(())
}
