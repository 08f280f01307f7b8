//! Compiled cascades on disk. A file that is missing, damaged or from another version is made anew.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use planish_base::{Diagnostic, Source, read_bytes, write_atomically};
use planish_filter::{CHIP_REGISTERS, Dialect};
use planish_scamp_machine::{Listing, parse_listing};
use serde::{Deserialize, Serialize};

use super::Detector;
use crate::device::{Action, Rect, Routine};

/// Of the file, and of the code in it: raise it when the compiler's output changes.
const VERSION: u32 = 1;
const MOST_BYTES: u64 = 256 << 20;

#[derive(Serialize, Deserialize)]
struct File {
    version: u32,
    checksum: u64,
    contents: Contents,
}

#[derive(Serialize, Deserialize, Hash)]
struct Contents {
    window: Rect,
    reliable: Rect,
    stages: usize,
    /// What the host puts in `IN`, and the listing that follows.
    blocks: Vec<(Option<i8>, String)>,
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// The place of one cascade in a folder.
pub struct Cache(PathBuf);

impl Cache {
    pub fn new(folder: &Path, cascade: &Source) -> Self {
        let key = hash((VERSION, env!("CARGO_PKG_VERSION"), cascade.text()));
        Self(folder.join(format!("cascade-{key:016x}.json")))
    }

    pub fn load(&self) -> Option<Detector> {
        let file: File = serde_json::from_slice(&read_bytes(&self.0, MOST_BYTES).ok()?).ok()?;
        if file.version != VERSION || file.checksum != hash(&file.contents) {
            return None;
        }
        let Contents { window, reliable, stages, blocks } = file.contents;
        let mut routine = Routine::default();
        for (input, text) in blocks {
            let listing = parse_listing(&Source::new("", &text), &[]).ok()??.listing;
            routine.actions.extend(input.map(Action::Input));
            routine.actions.extend(listing.instructions.into_iter().map(Action::Issue));
        }
        Some(Detector { window, reliable, stages, routine })
    }

    pub fn store(&self, detector: &Detector) -> Result<(), Diagnostic> {
        let (names, mut blocks) = (
            Listing {
                registers: CHIP_REGISTERS.map(String::from).into(),
                instructions: Vec::new(),
            },
            vec![(None, String::new())],
        );
        for action in &detector.routine.actions {
            match (action, blocks.last_mut()) {
                (Action::Input(value), _) => blocks.push((Some(*value), String::new())),
                (Action::Issue(one), Some((_, text))) => {
                    *text += &names.statement(one, &Dialect::Scamp5)
                }
                _ => return Err(Diagnostic::internal("a compiled cascade draws")),
            }
        }
        let Detector { window, reliable, stages, .. } = *detector;
        let contents = Contents { window, reliable, stages, blocks };
        let file = File { version: VERSION, checksum: hash(&contents), contents };
        // If the folder cannot be made, the write says so.
        let _ = self.0.parent().map(std::fs::create_dir_all);
        let bytes =
            serde_json::to_vec(&file).map_err(|cause| Diagnostic::internal(cause.to_string()))?;
        write_atomically(&self.0, &bytes)
    }
}
