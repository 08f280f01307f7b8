//! What a command has to say, and where each part of it goes.

use std::path::Path;

use planish_base::Diagnostic;
use serde_json::Value;

use super::Verdict;
use crate::terminal;

pub struct Report {
    pub result: String,
    pub summary: String,
    pub object: Value,
}

impl Report {
    /// With `json`, the object takes the result's place on standard output, but not in a file.
    pub fn deliver(&self, output: Option<&Path>, json: bool) -> Result<Verdict, Diagnostic> {
        if output.is_some() || !json {
            terminal::write_result(output, &self.result)?;
        }
        if json {
            terminal::write_json(&self.object)?;
        } else {
            terminal::note(&self.summary);
        }
        Ok(Verdict::Yes)
    }
}
