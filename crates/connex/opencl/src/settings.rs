//! The device, as the environment describes it.

use std::io::Write;
use std::path::Path;
use std::sync::LazyLock;

use opencl_sys::{
    CL_DEVICE_TYPE_ACCELERATOR, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU, cl_device_type,
};
use planish_base::{Diagnostic, Source};
use planish_connex_machine::{Config, Vasile};

const BOARD_LANES: usize = 128;

pub struct Settings {
    pub config: Config,
    pub device_type: cl_device_type,
    /// Whether each launch writes a line of JSON to standard error.
    pub reports_launches: bool,
}

/// Nothing if a variable is wrong, and then the platform has no device.
pub static SETTINGS: LazyLock<Option<Settings>> = LazyLock::new(|| read().map_err(note).ok());

/// Writes a line to standard error, where a failure has nowhere to be reported.
pub fn note(message: impl std::fmt::Display) {
    let _ = writeln!(std::io::stderr(), "{message}");
}

fn variable<T>(
    name: &str,
    parse: impl FnOnce(&str) -> Result<T, Diagnostic>,
) -> Result<Option<T>, Diagnostic> {
    let name = format!("PLANISH_OPENCL_{name}");
    let text = std::env::var_os(&name).filter(|text| !text.is_empty());
    let blame =
        |error: Diagnostic| if error.file().is_some() { error } else { error.in_file(&name) };
    text.map(|text| parse(text.to_string_lossy().trim())).transpose().map_err(blame)
}

fn read() -> Result<Settings, Diagnostic> {
    let config =
        variable("LANES", |text| match text.parse() {
            Ok(lanes) => Config::new(lanes, None),
            Err(_) => Err(Diagnostic::error(format!("`{text}` is no lane count"))
                .remedy("write one such as 128")),
        })?;
    let vasile = variable("VASILE", |text| match text {
        "0" => Ok(None),
        "1" => Ok(Some(Vasile::default())),
        path => Vasile::parse(&Source::read(Path::new(path), Vasile::MOST_BYTES)?).map(Some),
    })?;
    let device_type = variable("DEVICE_TYPE", |text| match &*text.to_ascii_lowercase() {
        "accelerator" => Ok(CL_DEVICE_TYPE_ACCELERATOR),
        "cpu" => Ok(CL_DEVICE_TYPE_CPU),
        "gpu" => Ok(CL_DEVICE_TYPE_GPU),
        _ => Err(Diagnostic::error(format!("`{text}` is no type of device"))
            .remedy("use accelerator, cpu or gpu")),
    })?;
    Ok(Settings {
        config: config
            .map_or_else(|| Config::new(BOARD_LANES, None), Ok)?
            .with_vasile(vasile.flatten()),
        device_type: device_type.unwrap_or(CL_DEVICE_TYPE_ACCELERATOR),
        reports_launches: variable("STATISTICS", |text| Ok(text != "0"))?.unwrap_or(false),
    })
}
