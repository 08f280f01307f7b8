use super::*;

#[test]
fn assembly_and_its_binary_run_alike() {
    let folder = TempDir::new().unwrap();
    let binary = folder.path().join("squares.bin");
    assert!(
        connex("asm", &example("squares.s"), &["-o", binary.to_str().unwrap()]).status.success()
    );
    let listing = write(&folder, "again.s", text(&connex("disasm", &binary, &[]).stdout));
    for file in [example("squares.s"), binary, listing] {
        assert_eq!(
            text(&connex("run", &file, &["--lanes", "32"]).stdout),
            "sum: 10416\nsum: 4960\n"
        );
    }
}

#[test]
fn rows_go_in_and_come_out() {
    let folder = TempDir::new().unwrap();
    let data = format!("3={}", write(&folder, "data.txt", "1, -2\r\n3\r\n").display());
    let kernel = write(&folder, "double.s", "iread r0, 3\nadd r0, r0, r0\nnop\niwrite r0, 4\n");
    let output = connex("run", &kernel, &["--write", &data, "--read", "4"]);
    assert!(text(&output.stdout).starts_with("row 4: 2 -4 6 0 "));
}

#[test]
fn a_hazard_is_an_error_at_its_line() {
    let folder = TempDir::new().unwrap();
    let output = connex("run", &write(&folder, "bad.s", "vload r0, 1\niwrite r0, 4\n"), &[]);
    assert_eq!(output.status.code(), Some(1));
    assert!(text(&output.stderr).contains("hazard") && text(&output.stderr).contains("bad.s:2"));
}
