//! Programs print what gcc's builds printed, faults name their line, and hosts can take loops.

use planish_base::Diagnostic;
use planish_cfront::*;

fn run(text: &str, dialect: Dialect) -> Result<String, Diagnostic> {
    let program = parse("test.c", text, &Options { dialect, ..Options::default() })?;
    let (mut interpreter, mut output) = (Interpreter::new(&program), Capture::default());
    interpreter.limit_steps(1_000_000);
    interpreter.run_main(&mut output)?;
    Ok(String::from_utf8(output.out).unwrap())
}

#[test]
fn c_prints_what_gcc_printed() {
    let printed = run(include_str!("programs/language.c"), Dialect::C).unwrap();
    assert_eq!(printed, include_str!("programs/language.out"));
}

#[test]
fn cpp_prints_what_gcc_printed() {
    let printed = run(include_str!("programs/subset.cpp"), Dialect::Cpp).unwrap();
    assert_eq!(printed, include_str!("programs/subset.out"));
}

#[test]
fn a_fault_names_its_cause_and_line() {
    for (line, cause) in [
        ("int a[3]; a[3] = 1;", "out of bounds"),
        ("int *p = 0; return *p;", "null"),
        ("int *p = malloc(4); free(p); *p = 1;", "freed"),
        ("int z = 0; return 1 / z;", "division by zero"),
        ("for (;;) {}", "still running"),
        ("return main();", "nested too deeply"),
        ("printf(\"%d\", 1.5);", "does not fit"),
        ("return prinft(\"\");", "not declared"),
        ("int x = 1", "expected `;`"),
        ("struct { int b : 3; } s;", "bit-fields"),
        ("#include \"absent.h\"", "cannot find"),
    ] {
        let error = run(&format!("int main(void) {{\n{line}\n}}"), Dialect::C).unwrap_err();
        assert!(error.message().contains(cause) && error.line() == Some(2), "{line}: {error}");
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let doubling: String = (0..40).map(|n| format!("#define M{n} M{0} M{0}\n", n + 1)).collect();
    for (text, cause) in [
        (format!("int x = {}1;", "(".repeat(50_000)), "nested"),
        (format!("void f(void) {}", "{".repeat(50_000)), "nested"),
        (format!("int f(int x) {{ return x{}; }}", "+x".repeat(50_000)), "chains"),
        (doubling + "M0", "tokens"),
    ] {
        assert!(run(&text, Dialect::C).unwrap_err().message().contains(cause), "{cause}");
    }
}

#[test]
fn a_program_with_any_one_word_missing_never_panics() {
    for (text, dialect) in [
        (include_str!("programs/language.c"), Dialect::C),
        (include_str!("programs/subset.cpp"), Dialect::Cpp),
    ] {
        let words: Vec<&str> = text.split(' ').collect();
        let without = |index| [&words[..index], &words[index + 1..]].concat().join(" ");
        let results = (0..words.len()).step_by(3).map(|index| run(&without(index), dialect));
        assert!(results.filter(Result::is_err).count() > 20);
    }
}

/// Runs the first three passes of every loop itself.
struct Peeler(Capture);

impl Host for Peeler {
    fn print(&mut self, stream: Stream, text: &[u8]) {
        self.0.print(stream, text);
    }

    fn wants_loop(&self, _: LoopId) -> bool {
        true
    }

    fn run_loop(&mut self, run: &mut Interpreter<'_>, offered: &Loop) -> Result<LoopOutcome, Stop> {
        for _ in 0..3 {
            run.execute(&offered.body, self)?;
            run.evaluate(offered.step.as_ref().unwrap(), self)?;
        }
        let StmtKind::Declare(counter, _) = offered.init[0].kind else { panic!() };
        run.write(counter, Value::Int(run.read(counter).int() + 5));
        Ok(LoopOutcome::Resume)
    }
}

#[test]
fn a_host_can_run_part_of_a_loop() {
    let text = "int main() { for (int i = 0; i < 10; i++) printf(\"%d\", i); }";
    let program = parse("test.c", text, &Options::default()).unwrap();
    let mut host = Peeler(Capture::default());
    assert_eq!(Interpreter::new(&program).run_main(&mut host), Ok(0));
    assert_eq!(host.0.out, b"01289");
}
