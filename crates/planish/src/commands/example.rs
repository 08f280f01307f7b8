//! `planish example`: writes out the examples, so that an installed command needs no checkout.

use std::path::PathBuf;

use planish_base::{Diagnostic, closest};
use planish_examples::EXAMPLES;
use serde_json::json;

use super::Verdict;
use crate::terminal;

#[derive(clap::Args)]
pub struct Arguments {
    /// Such as analognet2, sobel.json or scamp/sobel.json; leave it out for a list
    name: Option<String>,
    /// Write it here, not to standard output
    #[arg(short, value_name = "OUT", requires = "name")]
    output: Option<PathBuf>,
}

impl Arguments {
    pub fn run(self, json: bool) -> Result<Verdict, Diagnostic> {
        let (content, object) = match &self.name {
            Some(name) => find(name).map(|(path, content)| {
                (content.to_vec(), json!({"name": path, "text": str::from_utf8(content).ok()}))
            })?,
            None => {
                let paths: Vec<_> = EXAMPLES.iter().map(|(path, _)| *path).collect();
                ((paths.join("\n") + "\n").into_bytes(), json!({"examples": paths}))
            }
        };
        if self.output.is_some() || !json {
            terminal::write_result(self.output.as_deref(), content)?;
        }
        json.then(|| terminal::write_json(&object)).transpose()?;
        Ok(Verdict::Yes)
    }
}

/// The ways to name the example at `path`: with or without its folders, and its extension.
fn names(path: &str) -> [&str; 4] {
    let file = path.rsplit('/').next().unwrap_or(path);
    let [whole_stem, stem] =
        [path, file].map(|name| name.rsplit_once('.').map_or(name, |(stem, _)| stem));
    [path, file, whole_stem, stem]
}

fn find(name: &str) -> Result<(&'static str, &'static [u8]), Diagnostic> {
    let name = name.trim_start_matches("examples/");
    let found: Vec<_> = EXAMPLES.iter().filter(|(path, _)| names(path).contains(&name)).collect();
    let paths: Vec<_> = found.iter().map(|(path, _)| *path).collect();
    match found[..] {
        [example] => Ok(*example),
        [] => {
            let near = closest(name, EXAMPLES.iter().flat_map(|(path, _)| names(path)));
            let remedy = near.map_or("`planish example` lists them".to_owned(), |near| {
                format!("did you mean {near}?")
            });
            Err(Diagnostic::error(format!("there is no example called `{name:.60}`"))
                .remedy(remedy))
        }
        _ => Err(Diagnostic::error(format!("{} examples are called `{name}`", found.len()))
            .remedy(format!("name one of {}", paths.join(", ")))),
    }
}
