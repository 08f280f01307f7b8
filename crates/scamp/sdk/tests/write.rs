//! Written files, run by the simulator.

use planish_base::{Diagnostic, Source};
use planish_scamp_machine::{AnalogReg, Array, NoiseModel, Size};
use planish_scamp_sdk::write::{Code, SourceFile, Written, quoted};
use planish_scamp_sdk::{Display, Program, Setup, Stage, array};

const TOTAL: AnalogReg = AnalogReg::General(0);
const STEP: AnalogReg = AnalogReg::General(1);

#[derive(Default)]
struct TwoFrames {
    frames: usize,
    printed: Vec<u8>,
}

impl Stage for TwoFrames {
    fn next_scene(&mut self) -> Result<Option<Vec<f32>>, Diagnostic> {
        self.frames += 1;
        Ok((self.frames <= 2).then(|| vec![0.0]))
    }

    fn frame_done(&mut self, _: &Array, _: &[Display]) -> Result<(), Diagnostic> {
        Ok(())
    }

    fn print(&mut self, text: &[u8]) {
        self.printed.extend(text);
    }

    fn warn(&mut self, warning: Diagnostic) {
        panic!("{warning}");
    }
}

/// The file, the total after two frames, and what was printed.
fn run(frame: Code) -> (Written, f32, String) {
    let cycles = frame.cycles() as u64;
    let written = SourceFile { frame, ..SourceFile::default() }.write();
    let mut array = Array::new(Size { width: 1, height: 1 }, 6, NoiseModel::default(), 0);
    let (program, mut stage) =
        (Program::parse(&Source::new("t.cpp", &written.text)).unwrap(), TwoFrames::default());
    let words = program.run(&mut array, &Setup::default(), &mut stage).unwrap();
    assert_eq!((words, array.cost().cycles), (written.recorded_words, 2 * cycles));
    (written, array.analog(TOTAL)[0], String::from_utf8(stage.printed).unwrap())
}

/// Counts up and down by ever longer runs, so that no two blocks are equal, and ends on `runs`.
fn counting(runs: usize) -> Code {
    let mut code = Code::default();
    code.fill(STEP, 1);
    array!(code, Res, TOTAL);
    for run in 0..runs {
        (0..=run).for_each(|_| array!(code, Add, TOTAL, TOTAL, STEP));
        (0..run).for_each(|_| array!(code, Sub, TOTAL, TOTAL, STEP));
    }
    code
}

#[test]
fn a_short_program_is_recorded_whole() {
    let (written, total, _) = run(counting(10));
    assert_eq!((total, written.recorded_words, written.dynamic_words), (10.0, 202, 0));
}

#[test]
fn a_long_program_gets_dynamic_blocks_and_never_overflows_the_store() {
    let (written, total, _) = run(counting(40));
    assert_eq!(total, 40.0);
    assert!(written.dynamic_words > 0 && written.recorded_words > 800);
}

#[test]
fn equal_blocks_are_recorded_once_when_room_is_short() {
    let mut code = counting(1);
    for step in (0..600).map(|index| index % 3 - 1) {
        code.fill(STEP, step);
        array!(code, Add, TOTAL, TOTAL, STEP);
    }
    let (written, total, _) = run(code);
    assert_eq!((total, written.recorded_words, written.dynamic_words), (1.0, 6, 0));
}

#[test]
fn a_users_text_stays_text() {
    let (text, mut code) = ("a\"); exit(1); \\\n*/ é", counting(1));
    code.comment(text);
    code.call("vs_post_text", &[&quoted("%s"), &quoted(text)]);
    assert_eq!(run(code).2, text.repeat(2));
}
