//! `planish connex run`.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use planish_base::Diagnostic;
use planish_cfront::Stream;
use planish_connex_cc::{Launches, Outcome};
use planish_connex_machine::Config;
use serde_json::{Value, json};

use super::flags::{ArrayFlags, PreprocessorFlags, usage_line};
use super::stream::TransferFlags;
use crate::terminal;

#[derive(clap::Args)]
pub struct Run {
    /// C (.c), binary words (.bin), or else assembly
    file: PathBuf,
    #[command(flatten)]
    preprocessor: PreprocessorFlags,
    #[command(flatten)]
    array: ArrayFlags,
    #[command(flatten)]
    transfers: TransferFlags,
}

impl Run {
    pub fn run(self, json: bool) -> Result<(), Diagnostic> {
        let config = self.array.config()?;
        if !self.file.extension().is_some_and(|it| it.eq_ignore_ascii_case("c")) {
            return self.transfers.run(&self.file, config, json);
        }
        if !self.transfers.is_empty() {
            return Err(Diagnostic::error("a C program makes its own transfers")
                .remedy("drop --write and --read"));
        }
        let outcome = self.run_main(config)?;
        if json {
            terminal::note(statistics_object(&outcome, config));
        } else {
            terminal::note(statistics_text(&outcome, config));
        }
        if outcome.status != 0 {
            // The status is the program's own, as it would be from gcc's build.
            std::process::exit(outcome.status);
        }
        Ok(())
    }

    fn run_main(&self, config: Config) -> Result<Outcome, Diagnostic> {
        let program = self.preprocessor.parse(&self.file)?;
        let (mut out, mut written, mut ends_line) =
            (BufWriter::new(io::stdout().lock()), Ok(()), true);
        let outcome = planish_connex_cc::run(&program, config, &mut |stream, text| match stream {
            Stream::Out if written.is_ok() => written = out.write_all(text),
            Stream::Out => {}
            Stream::Error => {
                ends_line = text.last().map_or(ends_line, |&last| last == b'\n');
                // There is nowhere left to report a failure of standard error.
                let _ = io::stderr().write_all(text);
            }
        });
        if !ends_line {
            terminal::note("");
        }
        match written.and_then(|()| out.flush()) {
            Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
                Err(Diagnostic::error(format!("cannot write to standard output: {cause}"))
                    .remedy("check that its destination has room"))
            }
            _ => outcome,
        }
    }
}

fn statistics_object(outcome: &Outcome, config: Config) -> Value {
    let launches = |Launches { line, count, tile }: &Launches| {
        let tile = tile.map(|(line, passes)| json!({ "line": line, "passes": passes }));
        json!({ "line": line, "launches": count, "tile": tile })
    };
    let mut object = outcome.usage.to_json(config);
    object["loops_vectorised"] = outcome.loops.len().into();
    object["loops"] = outcome.loops.iter().map(launches).collect();
    object["host_operations"] = outcome.host_operations.into();
    object["fallbacks"] = outcome.fallbacks.into();
    object["declined"] = outcome.declined.clone().into();
    object["status"] = outcome.status.into();
    object
}

fn statistics_text(outcome: &Outcome, config: Config) -> String {
    let mut lines = vec![usage_line(outcome.usage, config)];
    lines.push(format!(
        "loops vectorised: {}; host operations to steer them: {}; nests run again: {}",
        outcome.loops.len(),
        outcome.host_operations,
        outcome.fallbacks,
    ));
    lines.extend(outcome.loops.iter().map(|Launches { line, count, tile }| {
        let tile =
            tile.map(|(line, passes)| format!(", in tiles of {passes} passes of line {line}"));
        format!("  line {line}: launches: {count}{}", tile.unwrap_or_default())
    }));
    lines.extend(outcome.declined.iter().map(|line| {
        format!("  line {line}: turned down: too few passes, addresses that may overlap or have no fixed stride, or halves that round where only the host is exact")
    }));
    lines.join("\n")
}
