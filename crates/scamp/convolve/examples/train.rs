//! Trains the guide for one instruction set, and writes it after every round.
//!
//!     cargo run --release -p planish-convolve --example train -- all guides/all.txt

use std::path::PathBuf;

use clap::Parser;
use planish_base::write_atomically;
use planish_convolve::Guide;
use planish_convolve::train::Trainer;
use planish_filter::MacroSet;

const FILTERS_PER_ROUND: usize = 150;
/// The beams widen and the learning rate falls from the first round to the last.
const WIDTHS: (f32, f32) = (10.0, 24.0);
const RATES: (f32, f32) = (0.003, 0.001);

#[derive(Parser)]
struct Arguments {
    #[arg(value_parser = ["all", "basic", "bus"])]
    ops: String,
    output: PathBuf,
    #[arg(long, default_value_t = 80)]
    rounds: u16,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Go on from the guide that is built in, not from the linear one
    #[arg(long)]
    resume: bool,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments = Arguments::parse();
    let macros = match arguments.ops.as_str() {
        "basic" => MacroSet::Basic,
        "bus" => MacroSet::Bus,
        _ => MacroSet::All,
    };
    let first = if arguments.resume { Guide::trained(macros).clone() } else { Guide::linear() };
    let mut trainer = Trainer::new(macros, first, arguments.seed);
    for round in 0..arguments.rounds {
        let between = |(first, last): (f32, f32)| {
            first + (last - first) * f32::from(round) / f32::from(arguments.rounds)
        };
        let report = trainer.round(FILTERS_PER_ROUND, between(WIDTHS) as usize, between(RATES));
        println!("round {round}: {report:?}");
        write_atomically(&arguments.output, trainer.guide().to_text().as_bytes())?;
    }
    Ok(())
}
