//! The instruction set, described once. Operands, cycles, constraints and meaning all follow from
//! the table.

use std::sync::LazyLock;

use smallvec::SmallVec;

use crate::{AnalogReg, BusStep, Direction};

macro_rules! instructions {
    ($($op:ident $name:literal $operands:literal $steps:literal,)*) => {
        /// One form of an instruction. Forms that differ in their operands may share a name.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op {
            $(#[doc = concat!("`", $name, "(", $operands, ")`: `", $steps, "`")] $op,)*
        }

        impl Op {
            pub const ALL: &[Self] = &[$(Self::$op,)*];
        }

        const TABLE: &[(&str, &str, &str)] = &[$(($name, $operands, $steps),)*];
    };
}

// `d` and `e` are directions, and the other letters are analogue registers. `T` is `NEWS`, `X(d)`
// is the neighbour's on side `d`, and `X(-d)` the opposite one. `w <- r` is one bus step.
instructions! {
    Res "res" "y" "T <-; y <- T",
    Res2 "res" "y, z" "T <-; y <- T; z <- T",
    Mov "mov" "y, x" "T <- x; y <- T",
    Add "add" "y, a, b" "T <- a b; y <- T",
    Add3 "add" "y, a, b, c" "T <- a b c; y <- T",
    Sub "sub" "y, a, b" "T <- a; y <- T b",
    Neg "neg" "y, x" "T <-; y <- T x",
    Movx "movx" "y, x, d" "X(-d) <- x; y <- T",
    Mov2x "mov2x" "y, x, d, e" "X(-d) <- x; y <- X(e)",
    Addx "addx" "y, a, b, d" "X(-d) <- a b; y <- T",
    Add2x "add2x" "y, a, b, d, e" "X(-d) <- a b; y <- X(e)",
    Subx "subx" "y, a, d, b" "X(-d) <- a; y <- T b",
    Sub2x "sub2x" "y, a, d, e, b" "X(-d) <- a; y <- X(e) b",
    Divq "divq" "y, x" "y T <- x; y <- T",
    Div "div" "y, h, c, x" "y h <- x; T <- x h; c <- T y; y h <- c; y <- h",
    Div3 "div" "y, h, x" "y h <- x; T <- x h; x <- T y; y h <- x; y <- h",
    Diva "diva" "y, p, q" "p q <- y; T <- p y; y <- T q; p q <- y; y <- p",
    Bus0 "bus" "y" "y <-",
    Bus1 "bus" "y, a" "y <- a",
    Bus2 "bus" "y, a, b" "y <- a b",
    Bus3 "bus" "y, a, b, c" "y <- a b c",
    Bus4 "bus" "y, a, b, c, f" "y <- a b c f",
    Split0 "bus2" "y, z" "y z <-",
    Split1 "bus2" "y, z, a" "y z <- a",
    Split2 "bus2" "y, z, a, b" "y z <- a b",
}

/// A place on the bus, in terms of an instruction's operands.
#[derive(Clone, Copy)]
enum Slot {
    Operand(usize),
    News,
    Toward(usize),
    Away(usize),
}

/// A row of the table, parsed.
struct Form {
    is_direction: Vec<bool>,
    steps: Vec<[Vec<Slot>; 2]>,
}

static FORMS: LazyLock<Vec<Form>> = LazyLock::new(|| {
    TABLE.iter().map(|&(_, operands, steps)| Form::new(operands, steps)).collect()
});

impl Form {
    fn new(operands: &str, steps: &str) -> Self {
        let letters: Vec<_> = operands.split(", ").collect();
        let index = |letter: &str| {
            letters.iter().position(|&known| known == letter).expect("a step names an operand")
        };
        let slot = |word: &str| match word.strip_prefix("X(").and_then(|w| w.strip_suffix(')')) {
            Some(side) => match side.strip_prefix('-') {
                Some(side) => Slot::Away(index(side)),
                None => Slot::Toward(index(side)),
            },
            None if word == "T" => Slot::News,
            None => Slot::Operand(index(word)),
        };
        let step = |text: &str| {
            let sides: [&str; 2] = text.split_once("<-").expect("a step has an arrow").into();
            sides.map(|side| side.split_whitespace().map(slot).collect())
        };
        Self {
            is_direction: letters.iter().map(|letter| matches!(*letter, "d" | "e")).collect(),
            steps: steps.split(';').map(step).collect(),
        }
    }
}

impl Op {
    pub fn name(self) -> &'static str {
        TABLE[self as usize].0
    }

    pub fn cycles(self) -> usize {
        FORMS[self as usize].steps.len()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Analog(AnalogReg),
    Direction(Direction),
}

/// An [`Op`] with operands of the kinds that it takes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    op: Op,
    operands: SmallVec<[Operand; 5]>,
}

impl Instruction {
    /// `None` if the operands are not of the number and kinds that `op` takes.
    pub fn new(op: Op, operands: impl IntoIterator<Item = Operand>) -> Option<Self> {
        let operands: SmallVec<_> = operands.into_iter().collect();
        let kinds = operands.iter().map(|operand| matches!(operand, Operand::Direction(_)));
        kinds.eq(FORMS[op as usize].is_direction.iter().copied()).then_some(Self { op, operands })
    }

    pub fn op(&self) -> Op {
        self.op
    }

    pub fn operands(&self) -> &[Operand] {
        &self.operands
    }

    /// What it does, cycle by cycle.
    pub fn bus_steps(&self) -> impl Iterator<Item = BusStep> {
        let registers = |slots: &[Slot]| slots.iter().map(|&slot| self.register(slot)).collect();
        let steps = FORMS[self.op as usize].steps.iter();
        steps.map(move |[writes, reads]| BusStep {
            writes: registers(writes),
            reads: registers(reads),
        })
    }

    fn register(&self, slot: Slot) -> AnalogReg {
        let (Slot::Operand(index) | Slot::Toward(index) | Slot::Away(index)) = slot else {
            return AnalogReg::News;
        };
        match (self.operands[index], slot) {
            (Operand::Analog(register), _) => register,
            (Operand::Direction(side), Slot::Away(_)) => AnalogReg::Neighbour(side.opposite()),
            (Operand::Direction(side), _) => AnalogReg::Neighbour(side),
        }
    }
}
