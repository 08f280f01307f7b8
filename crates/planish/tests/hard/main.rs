//! Every reader past its limits, and every writer when the system fails it.

#![cfg(target_os = "linux")]

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Output, Stdio};

use tempfile::TempDir;

/// For each reader: its file's name, and a command that reads it.
const READERS: [(&str, &str); 16] = [
    ("in.json", "compile in.json"),
    ("in.csv", "compile in.csv"),
    ("in.txt", "explain in.txt"),
    ("in.cpp", "run in.cpp"),
    ("in.json", "run --kernel 1 --work 0 --noise in.json"),
    ("in.png", "run --kernel 1 --work 0 --image in.png"),
    ("in.npy", "run --kernel 1 --work 0 --image in.npy"),
    ("in.pln", "build in.pln"),
    ("in.onnx", "net in.onnx"),
    ("in.xml", "faces photo.png --cascade in.xml"),
    ("in.c", "connex cc in.c"),
    ("in.cl", "opencl cc in.cl"),
    ("in.s", "connex asm in.s"),
    ("in.map", "connex sparse in.map"),
    ("in.loop", "loop build in.loop"),
    ("in.plan", "loop verify in.plan"),
];

/// Runs `script` in a shell, where `$0` is the command.
fn shell(folder: &Path, script: &str) -> Output {
    let arguments = ["-c", script, env!("CARGO_BIN_EXE_planish")];
    Command::new("sh").args(arguments).current_dir(folder).output().unwrap()
}

fn assert_each_reader_refuses(write: impl Fn(&Path)) {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("photo.png"), include_bytes!("../../src/page/photo.png")).unwrap();
    for (file, words) in READERS {
        write(&folder.path().join(file));
        let output = shell(folder.path(), &format!("ulimit -v 1000000; exec \"$0\" {words}"));
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "{words}: {message:.500}");
        assert!(message.contains(file) && message.len() < 4000, "{words}: {message:.500}");
    }
}

#[test]
fn a_file_of_four_gigabytes_is_refused_within_one_of_memory() {
    assert_each_reader_refuses(|path| File::create(path).unwrap().set_len(4 << 30).unwrap());
}

#[test]
fn deep_nesting_is_refused() {
    for (head, opening) in
        [("{\"filter\": ", "["), ("int x = ", "("), ("void f() ", "{"), ("", "<a>")]
    {
        assert_each_reader_refuses(|path| {
            fs::write(path, head.to_owned() + &opening.repeat(50_000)).unwrap()
        });
    }
}

/// Each writes over a kilobyte to `out`, with the extension that follows.
const WRITERS: [(&str, &str); 4] = [
    ("compile --kernel 1 --work 0 --report out", ".html"),
    ("run --kernel 1 --work 0 --save A=out", ".npy"),
    ("example mri.loop -o out", ".loop"),
    ("loop function exp --emit asm -o out", ".s"),
];

/// With the signal ignored, a write past the size limit fails as on a full disk. Otherwise the
/// signal kills the command in the middle of that write.
#[test]
fn a_failed_write_or_a_kill_leaves_the_old_file_whole() {
    for (words, extension) in WRITERS {
        for (setup, code) in [("trap '' XFSZ;", Some(1)), ("ulimit -c 0;", None)] {
            let folder = TempDir::new().unwrap();
            let out = folder.path().join(format!("out{extension}"));
            fs::write(&out, "old").unwrap();
            let output = shell(
                folder.path(),
                &format!("{setup} ulimit -f 1; exec \"$0\" {words}{extension}"),
            );
            assert_eq!(output.status.code(), code, "{words}");
            assert_eq!(fs::read_to_string(out).unwrap(), "old", "{words}");
            assert!(
                code.is_none() || fs::read_dir(&folder).unwrap().count() == 1,
                "{words} left a draft"
            );
        }
    }
}

#[test]
fn a_closed_pipe_is_no_fault_and_a_full_one_is() {
    let run = |stdout: Stdio| {
        Command::new(env!("CARGO_BIN_EXE_planish"))
            .args(["example", "analognet2.json"])
            .stdout(stdout)
            .output()
            .unwrap()
    };
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let closed = run(writer.into());
    assert!(closed.status.success() && closed.stderr.is_empty());
    assert_eq!(run(File::create("/dev/full").unwrap().into()).status.code(), Some(1));
}
