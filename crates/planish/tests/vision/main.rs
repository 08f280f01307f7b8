//! `odometry`, `warp`, `faces` and AUKE's formats, run as a user runs them.

mod faces;
mod formats;
mod odometry;
mod warp;

use std::path::PathBuf;
use std::process::Command;

use planish_media::Picture;
use serde_json::Value;
use tempfile::TempDir;

/// A folder to run commands in.
struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// The exit code, standard output and standard error. Spaces part the arguments.
    fn run(&self, line: &str) -> (i32, String, String) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_planish"));
        command.current_dir(&self.0).env("PLANISH_CACHE", self.path("cache"));
        let output = command.args(line.split(' ')).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
    }

    fn json(&self, line: &str) -> Value {
        let (code, stdout, stderr) = self.run(&format!("{line} --json"));
        assert_eq!(code, 0, "{stderr}");
        serde_json::from_str(&stdout).unwrap()
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.path(name), text).unwrap();
    }

    /// `value` takes x and y, and gives -128..127.
    fn paint(&self, name: &str, [width, height]: [usize; 2], value: impl Fn(f64, f64) -> f64) {
        let at = |pixel: usize| value((pixel % width) as f64, (pixel / width) as f64) as f32;
        let picture = Picture { width, height, values: (0..width * height).map(at).collect() };
        picture.write_png(&self.path(name)).unwrap();
    }

    fn picture(&self, name: &str) -> Picture {
        Picture::read_image(&self.path(name), None).unwrap()
    }

    /// What an emitted program prints under `planish run`, and its cycles. It must draw no warning.
    fn simulate(&self, arguments: &str) -> (String, Value) {
        let (code, stdout, stderr) = self.run(&format!("run {arguments} --json"));
        assert_eq!(code, 0, "{stderr}");
        let report: Value = serde_json::from_str(stderr.lines().last().unwrap_or(&stdout)).unwrap();
        assert_eq!(report["warnings"].as_array().unwrap().len(), 0, "{report}");
        (stdout, report["cycles"].clone())
    }

    fn assert_refuses(&self, line: &str, code: i32, cause: &str) {
        let (found, _, stderr) = self.run(line);
        assert!(found == code && stderr.contains(cause), "{line} gave {found}: {stderr}");
    }
}
