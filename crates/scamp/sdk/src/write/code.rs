//! The builder of a program's statements.

use std::fmt::Display;

use planish_scamp_machine::{AnalogReg, BitReg, Direction, Instruction, Op, Operand, Point};

use crate::register_names;

/// What the simulator charges for one shape that the host draws.
const CYCLES_PER_DRAWING: usize = 2;

/// Adds one array instruction to a [`Code`], as in `array!(code, Movx, y, x, Direction::East)`.
///
/// # Panics
/// If the operands are not those of the instruction, which is a fault of the calling compiler.
#[macro_export]
macro_rules! array {
    ($code:expr, $op:ident $(, $operand:expr)*) => {
        $code.operation(
            planish_scamp_machine::Op::$op,
            &[$($crate::write::AsOperand::operand($operand)),*],
        )
    };
}

/// What [`array!`](crate::array) takes as an operand.
pub trait AsOperand {
    fn operand(self) -> Operand;
}

macro_rules! operands {
    ($($kind:ty => $variant:ident),*) => {
        $(impl AsOperand for $kind {
            fn operand(self) -> Operand {
                Operand::$variant(self)
            }
        })*
    };
}
operands!(AnalogReg => Analog, BitReg => Bit, Direction => Direction, u16 => Number);

/// The pixels whose host address equals `address` in every bit that `ignored` does not have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pattern {
    pub address: Point,
    pub ignored: Point,
}

#[derive(Clone, Debug)]
pub(super) enum Statement {
    Array(Instruction),
    Comment(String),
    /// With the array cycles that it takes.
    Host(String, usize),
    Scope {
        head: String,
        body: Code,
        /// How often the body runs, if that is known.
        times: Option<usize>,
        is_loop: bool,
    },
}

/// Statements in order. Kernel blocks are put around the array instructions when it is written.
#[derive(Clone, Debug, Default)]
pub struct Code(pub(super) Vec<Statement>);

/// `text` as a C++ string literal.
pub fn quoted(text: &str) -> String {
    let escaped = text.bytes().map(|byte| match byte {
        b'"' | b'\\' | b'?' | ..b' ' | 0x7f.. => format!("\\{byte:03o}"),
        _ => char::from(byte).to_string(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

impl Code {
    pub fn instruction(&mut self, instruction: Instruction) {
        self.0.push(Statement::Array(instruction));
    }

    /// See [`array!`](crate::array).
    pub fn operation(&mut self, op: Op, operands: &[Operand]) {
        let instruction = Instruction::new(op, operands.iter().copied());
        self.instruction(instruction.unwrap_or_else(|| panic!("{op:?} cannot take {operands:?}")));
    }

    pub fn append(&mut self, code: Self) {
        self.0.extend(code.0);
    }

    /// Any text is safe here. A comment does not end a kernel block.
    pub fn comment(&mut self, text: impl Into<String>) {
        self.0.push(Statement::Comment(text.into()));
    }

    /// The host's own C++, of one line or many. Users' text must be [`quoted`].
    pub fn host(&mut self, text: impl Into<String>) {
        self.0.push(Statement::Host(text.into(), 0));
    }

    pub fn blank_line(&mut self) {
        self.host("");
    }

    /// A host call that takes no array cycles.
    pub fn call(&mut self, function: &str, arguments: &[&dyn Display]) {
        self.costed_call(function, arguments, 0);
    }

    fn costed_call(&mut self, function: &str, arguments: &[&dyn Display], cycles: usize) {
        let arguments: Vec<String> = arguments.iter().map(ToString::to_string).collect();
        self.0.push(Statement::Host(format!("{function}({});", arguments.join(", ")), cycles));
    }

    /// Gives every pixel `value`, an expression in -128..127. It needs FLAG = 1.
    pub fn fill(&mut self, register: AnalogReg, value: impl Display) {
        let names = register_names();
        self.costed_call("scamp5_in", &[&register.name(&names), &value], Op::Mov.cycles());
    }

    /// Makes `register`, which may be `SELECT`, 1 on the pattern and 0 elsewhere.
    pub fn load_pattern(&mut self, register: BitReg, Pattern { address, ignored }: Pattern) {
        let calls = ["scamp5_select_pattern", "scamp5_load_pattern"];
        self.load(calls, BitReg::SELECT, register, [address, ignored]);
    }

    /// Makes `register`, which may be `RECT`, 1 between the corners and 0 elsewhere.
    pub fn load_rectangle(&mut self, register: BitReg, corners: [Point; 2]) {
        self.load(["scamp5_select_rect", "scamp5_load_rect"], BitReg::RECT, register, corners);
    }

    fn load(&mut self, [select, load]: [&str; 2], own: BitReg, register: BitReg, at: [Point; 2]) {
        let all: [&dyn Display; 5] =
            [&register.name(), &at[0].row, &at[0].column, &at[1].row, &at[1].column];
        let (function, skipped) = if register == own { (select, 1) } else { (load, 0) };
        self.costed_call(function, &all[skipped..], CYCLES_PER_DRAWING);
    }

    /// A call such as `scamp5_draw_point`, which draws one shape.
    pub fn draw(&mut self, function: &str, arguments: &[&dyn Display]) {
        self.costed_call(function, arguments, CYCLES_PER_DRAWING);
    }

    /// `head { body }`, such as a function or an `if`. Its cycles are not counted.
    pub fn scope(&mut self, head: impl Into<String>, body: Self) {
        self.0.push(Statement::Scope { head: head.into(), body, times: None, is_loop: false });
    }

    /// Runs `body` with the variable `counter` from 0 up to `times`.
    pub fn repeat(&mut self, counter: &str, times: usize, body: Self) {
        let head = format!("for (int {counter} = 0; {counter} < {times}; {counter}++)");
        self.0.push(Statement::Scope { head, body, times: Some(times), is_loop: true });
    }

    /// A loop whose cycles are not counted.
    pub fn repeat_while(&mut self, condition: impl Display, body: Self) {
        let head = format!("while ({condition})");
        self.0.push(Statement::Scope { head, body, times: None, is_loop: true });
    }

    /// Sends `count` numbers of type `int32_t` to a display.
    pub fn post(&mut self, display: &str, numbers: &str, count: usize) {
        self.call("vs_post_set_channel", &[&display]);
        self.call("vs_post_int32", &[&numbers, &1, &count]);
    }

    /// The array cycles of the statements that are certain to run.
    pub fn cycles(&self) -> usize {
        self.total(&|statement| match statement {
            Statement::Array(instruction) => instruction.cycles(),
            Statement::Host(_, cycles) => *cycles,
            _ => 0,
        })
    }

    /// How often its instructions write an analogue register, masked or not.
    pub fn analog_writes(&self) -> usize {
        self.total(&|statement| match statement {
            Statement::Array(instruction) => {
                instruction.bus_steps().map(|step| step.writes.len()).sum()
            }
            _ => 0,
        })
    }

    fn total(&self, measure: &dyn Fn(&Statement) -> usize) -> usize {
        let of_one = |statement: &Statement| match statement {
            Statement::Scope { body, times, .. } => times.unwrap_or(0) * body.total(measure),
            _ => measure(statement),
        };
        self.0.iter().map(of_one).sum()
    }
}
