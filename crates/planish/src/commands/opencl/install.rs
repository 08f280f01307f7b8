//! `planish opencl install`.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};

use planish_base::{Diagnostic, write_atomically};
use serde_json::json;

use crate::terminal;

/// Names the driver, where it is not beside the executable.
const LIBRARY_VARIABLE: &str = "PLANISH_OPENCL_LIBRARY";
/// Names the folder that the ICD loader reads.
const LOADER_VARIABLE: &str = "OCL_ICD_VENDORS";
const HOW_TO_GET_IT: &str = "take it from the wheel or a release archive, or build it with \
    `cargo build --release -p planish-opencl`; then put it beside `planish`, or set \
    PLANISH_OPENCL_LIBRARY to its path";

#[derive(clap::Args)]
pub struct Install {
    /// The folder for planish.icd, which is made if it is missing
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

fn find_library() -> Result<PathBuf, Diagnostic> {
    let name = format!("{DLL_PREFIX}planish_opencl{DLL_SUFFIX}");
    let places = match std::env::var_os(LIBRARY_VARIABLE).filter(|path| !path.is_empty()) {
        Some(path) => vec![PathBuf::from(path)],
        None => {
            let executable = std::env::current_exe().unwrap_or_default();
            vec![executable.with_file_name(&name), executable.with_file_name("../lib").join(&name)]
        }
    };
    let found =
        places.iter().filter(|path| path.is_file()).find_map(|path| path.canonicalize().ok());
    found.ok_or_else(|| {
        let places: Vec<String> = places.iter().map(|path| path.display().to_string()).collect();
        Diagnostic::error(format!("the driver is not at {}", places.join(" or ")))
            .remedy(HOW_TO_GET_IT)
    })
}

/// `path` as one word of a shell's.
fn quoted(path: &Path) -> String {
    let text = path.display().to_string();
    let is_plain = text.chars().all(|it| it.is_ascii_alphanumeric() || "/._-".contains(it));
    if is_plain { text } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

impl Install {
    pub fn run(self, json: bool) -> Result<(), Diagnostic> {
        let library = find_library()?;
        let made = std::fs::create_dir_all(&self.folder).and_then(|()| self.folder.canonicalize());
        let folder = made.map_err(|cause| {
            Diagnostic::error(format!("cannot make this folder: {cause}"))
                .in_file(self.folder.display())
                .remedy("name a folder that you may write to")
        })?;
        let file = folder.join("planish.icd");
        write_atomically(&file, &[library.as_os_str().as_encoded_bytes(), b"\n"].concat())?;
        if json {
            let [library, file, folder] =
                [library, file, folder].map(|it| it.display().to_string());
            return terminal::write_json(
                &json!({ "library": library, "icd": file, "variable": LOADER_VARIABLE, "value": folder }),
            );
        }
        terminal::note(format!("wrote {}; to use the driver, set:", file.display()));
        terminal::write_result(None, format!("export {LOADER_VARIABLE}={}\n", quoted(&folder)))
    }
}
