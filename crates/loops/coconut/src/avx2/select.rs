//! Instruction selection for AVX2.

use planish_avx2::{Builder, LANES, Node, Opcode, Value};

use super::special;
use crate::kernel::Op;
use crate::special::{Function, SIGN};
use crate::vector::{Code, Machine, Wide};

pub struct Avx2 {
    pub builder: Builder,
    /// For each of the kernel's arrays, its number in the graph as a stream, and as a whole.
    pub streams: Vec<usize>,
    pub wholes: Vec<usize>,
    pub words: Vec<usize>,
    /// The number of the array that holds the states.
    pub state: usize,
}

impl Code<Avx2> {
    pub fn emit(&mut self, opcode: Opcode, operands: &[Wide<Avx2>], immediate: u8) -> Wide<Avx2> {
        self.each(|machine, copy| {
            let operands: Vec<_> = operands.iter().map(|wide| wide[copy]).collect();
            machine.builder.op(opcode, &operands, immediate)
        })
    }
}

impl Avx2 {
    fn permuted(&mut self, source: Value, lanes: &[u32]) -> Value {
        if (0..).zip(lanes).all(|(own, &lane)| own == lane) {
            return source;
        }
        let indices = self.constant(lanes);
        self.builder.op(Opcode::Permute, &[indices, source], 0)
    }

    /// Lane i of the register that `sources[i]` names. A lane without one holds anything.
    fn blended(&mut self, sources: &[Option<Value>]) -> Value {
        let mut distinct: Vec<Value> = Vec::new();
        for &source in sources.iter().flatten() {
            distinct.extend((!distinct.contains(&source)).then_some(source));
        }
        let blend = |so_far, next| {
            let mask = (0..LANES).map(|lane| u8::from(sources[lane] == Some(next)) << lane).sum();
            self.builder.op(Opcode::BlendLanes, &[so_far, next], mask)
        };
        distinct.into_iter().reduce(blend).expect("some lane has a source")
    }
}

impl Machine for Avx2 {
    type Register = Value;
    const LANES: usize = LANES;
    const LOADS_UNALIGNED: bool = true;

    fn constant(&mut self, words: &[u32]) -> Value {
        self.builder.add(Node::Constant(std::array::from_fn(|lane| words[lane])), &[])
    }

    /// Blends first and permutes once, unless two sources are wanted at one lane.
    fn pick(&mut self, lanes: &[(Value, usize)]) -> Value {
        let indices: Vec<_> = lanes.iter().map(|&(_, lane)| lane as u32).collect();
        let mut owners = [None; LANES];
        if lanes.iter().all(|&(source, lane)| *owners[lane].get_or_insert(source) == source) {
            let blended = self.blended(&owners);
            return self.permuted(blended, &indices);
        }
        let moved: Vec<_> =
            lanes.iter().map(|&(source, _)| Some(self.permuted(source, &indices))).collect();
        self.blended(&moved)
    }

    fn transpose(&mut self, rows: &[Value]) -> Vec<Value> {
        let mut op = |opcode, a, b, immediate| self.builder.op(opcode, &[a, b], immediate);
        let unpacks = [Opcode::UnpackLow, Opcode::UnpackHigh];
        let pairs: [_; LANES] =
            std::array::from_fn(|i| op(unpacks[i % 2], rows[i & !1], rows[i | 1], 0));
        let fours: [_; LANES] = std::array::from_fn(|i| {
            let first = (i & 4) + i % 4 / 2;
            op(Opcode::Shuffle, pairs[first], pairs[first + 2], [0x44, 0xee][i % 2])
        });
        (0..LANES)
            .map(|i| op(Opcode::Halves, fours[i % 4], fours[i % 4 + 4], [0x20, 0x31][i / 4]))
            .collect()
    }

    fn load(&mut self, array: usize, offset: usize) -> Value {
        self.builder.add(Node::Load { array: self.streams[array], offset }, &[])
    }

    fn store(&mut self, array: usize, offset: usize, value: Value) {
        self.builder.add(Node::Store { array: self.streams[array], offset }, &[value]);
    }

    fn uniform(&mut self, array: usize, offset: usize) -> Value {
        self.builder.add(Node::Broadcast { array: self.wholes[array], offset }, &[])
    }

    fn gather(&mut self, array: usize, index: Value) -> Value {
        self.builder
            .add(Node::Gather { array: self.wholes[array], last: self.words[array] - 1 }, &[index])
    }

    fn carried(&mut self, slot: usize) -> Value {
        self.builder.add(Node::Load { array: self.state, offset: slot * LANES }, &[])
    }

    fn carry(&mut self, slot: usize, next: Value) {
        self.builder.add(Node::Store { array: self.state, offset: slot * LANES }, &[next]);
    }

    fn select(code: &mut Code<Self>, op: &Op, operands: &[Wide<Self>]) -> Wide<Self> {
        match *op {
            Op::Negate => code.with_bits(Op::Xor, operands[0], SIGN),
            Op::Abs => code.with_bits(Op::And, operands[0], !SIGN),
            Op::IntLess => code.emit(Opcode::GreaterInt, &[operands[1], operands[0]], 0),
            Op::Select => code.emit(Opcode::Select, &[operands[2], operands[1], operands[0]], 0),
            _ => {
                let (opcode, immediate) = instruction(op);
                code.emit(opcode, operands, immediate)
            }
        }
    }

    fn look_up(code: &mut Code<Self>, index: Wide<Self>, table: [u32; 8]) -> Wide<Self> {
        let table = code.each(|machine, _| machine.constant(&table));
        code.emit(Opcode::Permute, &[index, table], 0)
    }

    fn on_bit(
        code: &mut Code<Self>,
        index: Wide<Self>,
        bit: u32,
        [clear, set]: [Wide<Self>; 2],
    ) -> Wide<Self> {
        let sign = code.op(Op::ShiftLeft(31 - bit as u8), &[index]);
        code.emit(Opcode::Select, &[clear, set, sign], 0)
    }

    fn special(
        code: &mut Code<Self>,
        function: Function,
        paired: bool,
        x: Wide<Self>,
    ) -> Wide<Self> {
        special::emit(code, function, paired, x)
    }
}

/// The one instruction that does an operation, with its immediate.
fn instruction(op: &Op) -> (Opcode, u8) {
    let opcode = match *op {
        Op::Floor => return (Opcode::Round, Opcode::DOWN),
        Op::Less => return (Opcode::Compare, Opcode::LESS),
        Op::LessOrEqual => return (Opcode::Compare, Opcode::LESS_OR_EQUAL),
        Op::Equal => return (Opcode::Compare, Opcode::EQUAL),
        Op::ShiftLeft(bits) => return (Opcode::ShiftLeft, bits),
        Op::ShiftRight(bits) => return (Opcode::ShiftRight, bits),
        Op::Avx2(opcode, immediate) => return (opcode, immediate),
        Op::Add => Opcode::Add,
        Op::Sub => Opcode::Sub,
        Op::Mul => Opcode::Mul,
        Op::Div => Opcode::Div,
        Op::Min => Opcode::Min,
        Op::Max => Opcode::Max,
        Op::Sqrt => Opcode::Sqrt,
        Op::Fma => Opcode::Fma,
        Op::Fms => Opcode::Fms,
        Op::Fnma => Opcode::Fnma,
        Op::IntAdd => Opcode::AddInt,
        Op::IntSub => Opcode::SubInt,
        Op::IntMul => Opcode::MulInt,
        Op::IntMin => Opcode::MinInt,
        Op::IntMax => Opcode::MaxInt,
        Op::IntEqual => Opcode::EqualInt,
        Op::And => Opcode::And,
        Op::Or => Opcode::Or,
        Op::Xor => Opcode::Xor,
        Op::ToReal => Opcode::ToFloat,
        Op::ToInt => Opcode::Truncate,
        _ => unreachable!("{op:?} is not a lane operation of AVX2"),
    };
    (opcode, 0)
}
