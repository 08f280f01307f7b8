//! `--vasile`.

use serde_json::Value;
use tempfile::TempDir;

use super::{connex, example, native_output, run_expecting, text, write};

fn nanoseconds(statistics: &Value) -> f64 {
    statistics["vasile"]["nanoseconds"].as_f64().unwrap()
}

#[test]
fn scheduled_c_prints_the_same_and_takes_less_time() {
    let folder = TempDir::new().unwrap();
    let settings = write(&folder, "plain.json", r#"{"version": 1, "schedule": false}"#);
    let file = example("idioms.c");
    let expected = native_output(&file, &[]);
    let unscheduled =
        run_expecting(&expected, &file, &[&format!("--vasile={}", settings.display())]);
    assert!(
        nanoseconds(&run_expecting(&expected, &file, &["--vasile"])) < nanoseconds(&unscheduled)
    );
}

#[test]
fn a_hardware_loop_is_unrolled_and_its_products_are_brought_together() {
    let folder = TempDir::new().unwrap();
    let listing = "ldix r0\nsetlc 9\nsetlc 9\ntop: sub r1, r0, r2\nmult r1, r1\nmultlo r1\nred r1\nijmpnzdec top\nnop";
    let output = connex("run", &write(&folder, "loop.s", listing), &["--vasile", "--json"]);
    let object: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(object["sums"], Value::from(vec![(0..128).map(|it| it * it).sum::<i32>(); 10]));
    // In place of 20: the last pass waits for the register that its result must end in.
    assert_eq!(object["vasile"]["switches"], 4);
}

#[test]
fn wrong_settings_are_refused_with_their_file() {
    let folder = TempDir::new().unwrap();
    let settings = write(&folder, "clocks.json", "{\"version\": 1,\n \"multiply_mhz\": -117}");
    let output =
        connex("run", &example("squares.s"), &[&format!("--vasile={}", settings.display())]);
    assert_eq!(output.status.code(), Some(1));
    assert!(text(&output.stderr).contains("clocks.json:2:"));
}
