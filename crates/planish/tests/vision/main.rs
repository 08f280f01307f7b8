//! `odometry`, `warp`, `faces` and AUKE's formats, run as a user runs them.

mod formats;

use std::process::Command;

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
        command.current_dir(&self.0).env("PLANISH_CACHE", self.0.path().join("cache"));
        let output = command.args(line.split(' ')).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
    }

    fn json(&self, line: &str) -> Value {
        let (code, stdout, stderr) = self.run(&format!("{line} --json"));
        assert_eq!(code, 0, "{stderr}");
        serde_json::from_str(&stdout).unwrap()
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.0.path().join(name), text).unwrap();
    }

    fn assert_refuses(&self, line: &str, code: i32, cause: &str) {
        let (found, _, stderr) = self.run(line);
        assert!(found == code && stderr.contains(cause), "{line} gave {found}: {stderr}");
    }
}
