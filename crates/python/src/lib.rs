//! The native half of the Python package: the filter compiler, and the command line.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use planish::{Compiler, Error, Program};
use pyo3::prelude::*;

/// How often a waiting call looks for Ctrl-C.
const POLL: Duration = Duration::from_millis(50);
/// As much as a program's main thread has.
const STACK_BYTES: usize = 8 << 20;

/// The exit code, what the command would print with `--json` or as its error, and its warnings.
type Reply = (u8, String, Vec<String>);

/// Compiles `content`, or else the file at `path`, with the GIL released.
#[pyfunction]
fn compile(
    py: Python,
    path: PathBuf,
    content: Option<Vec<u8>>,
    flags: Vec<String>,
) -> PyResult<Reply> {
    let compiler = flags.into_iter().fold(Compiler::new(), Compiler::flag);
    let (worker, (sender, receiver)) = (compiler.clone(), mpsc::channel());
    thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        sender.send(reply(match content {
            Some(content) => worker.compile(&path.to_string_lossy(), &content),
            None => worker.compile_file(&path),
        }))
    })?;
    py.detach(move || {
        loop {
            match receiver.recv_timeout(POLL) {
                Ok(reply) => return Ok(reply),
                Err(RecvTimeoutError::Disconnected) => {
                    return Ok((3, "Planish failed, as shown above".into(), Vec::new()));
                }
                Err(RecvTimeoutError::Timeout) => {
                    Python::attach(|py| py.check_signals()).inspect_err(|_| compiler.interrupt())?
                }
            }
        }
    })
}

fn reply(outcome: Result<Program, Error>) -> Reply {
    match outcome {
        Ok(program) => (0, program.to_json(), program.warnings().to_vec()),
        Err(error) => (error.exit_code(), error.to_string(), Vec::new()),
    }
}

#[pyfunction]
fn command_line(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| planish::command_line(arguments))
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(compile, module)?)?;
    module.add_function(wrap_pyfunction!(command_line, module)?)
}
