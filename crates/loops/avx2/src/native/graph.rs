//! Turns a graph into a loop of x86 instructions, with its rare paths after the return.

use iced_x86::{Code, Register};

use super::allocate::{Allocator, BASE, Home, REGISTERS};
use super::assembler::{Assembler, COUNT, Operand, pointer, xmm, ymm};
use crate::isa::Form;
use crate::{Graph, LANES, Node, Opcode, Value};

/// A rare path that is still to be written, and the registers of its operands.
struct Detour<'a> {
    path: &'a Graph,
    entry: u64,
    back: u64,
    mask: usize,
    result: usize,
    input: usize,
}

struct Translator<'a, 'g> {
    registers: Allocator<'a>,
    graph: &'g Graph,
    /// In a rare path, the slots that stand for its two arrays.
    slots: Option<[Operand; 2]>,
    detours: Vec<Detour<'g>>,
}

pub fn assemble(graph: &Graph) -> Assembler {
    let mut assembler = Assembler::default();
    let top = assembler.new_label();
    assembler.place(top);
    let detours = translate(graph, None, &mut assembler);
    for (array, &stride) in graph.strides.iter().enumerate().filter(|(_, stride)| **stride > 0) {
        assembler.emit(Code::Add_rm64_imm32, &[pointer(array), Operand::Long(4 * stride)]);
    }
    assembler.emit(Code::Dec_rm64, &[Operand::Register(COUNT)]);
    assembler.emit(Code::Jne_rel32_64, &[Operand::Label(top)]);
    assembler.leave();
    let saved: Vec<_> = (0..REGISTERS).map(|_| assembler.scratch()).collect();
    detours.iter().for_each(|detour| write_detour(detour, &saved, &mut assembler));
    assembler
}

fn translate<'g>(
    graph: &'g Graph,
    slots: Option<[Operand; 2]>,
    assembler: &mut Assembler,
) -> Vec<Detour<'g>> {
    let registers = Allocator::new(graph, assembler);
    let mut translator = Translator { registers, graph, slots, detours: Vec::new() };
    for (index, (node, operands)) in graph.nodes.iter().enumerate() {
        let register = translator.node(Value(index), node, operands);
        translator.registers.retire(operands, Value(index), register);
    }
    translator.detours
}

fn write_detour(detour: &Detour, saved: &[Operand], assembler: &mut Assembler) {
    assembler.place(detour.entry);
    saved.iter().enumerate().for_each(|(register, &slot)| assembler.copy(slot, ymm(register)));
    let output = assembler.scratch();
    let nested = translate(detour.path, Some([saved[detour.input], output]), assembler);
    assert!(nested.is_empty(), "a rare path has no rare path");
    saved.iter().enumerate().for_each(|(register, &slot)| assembler.copy(ymm(register), slot));
    let result = ymm(detour.result);
    assembler.emit(Opcode::Select.describe().code, &[result, result, output, ymm(detour.mask)]);
    assembler.emit(Code::Jmp_rel32_64, &[Operand::Label(detour.back)]);
}

impl<'g> Translator<'_, 'g> {
    fn home(&self, array: usize, offset: usize) -> Home {
        let Some(slots) = self.slots else { return Home::Array { array, offset } };
        assert_eq!(offset, 0, "a rare path has one vector in each array");
        Home::Fixed(slots[array])
    }

    fn emit(&mut self, code: Code, operands: &[Operand]) {
        self.registers.assembler.emit(code, operands);
    }

    /// Emits the node, and gives the register of its result, if that is in one.
    fn node(&mut self, value: Value, node: &'g Node, operands: &[Value]) -> Option<usize> {
        match *node {
            Node::Constant(words) => {
                let constant = self.registers.assembler.constant(words);
                self.registers.homes[value.0] = Some(Home::Fixed(constant));
                None
            }
            Node::Load { array, offset } if !self.graph.writes(array) => {
                self.registers.homes[value.0] = Some(self.home(array, offset));
                None
            }
            Node::Load { array, offset } => {
                Some(self.load(Code::VEX_Vmovups_ymm_ymmm256, array, offset))
            }
            Node::Broadcast { array, offset } => {
                Some(self.load(Code::VEX_Vbroadcastss_ymm_m32, array, offset))
            }
            Node::Store { array, offset } => {
                let source = self.registers.register(operands[0]);
                let target = self.registers.address(self.home(array, offset));
                self.registers.assembler.copy(target, ymm(source));
                None
            }
            Node::Gather { array, last } => Some(self.gather(array, last, operands[0])),
            Node::Compute { opcode, immediate } => Some(match opcode.describe().form {
                Form::Fused(accumulating) => self.fused(opcode, accumulating, operands),
                _ => self.compute(opcode, immediate, operands),
            }),
            Node::Rare(ref path) => Some(self.rare(path, operands)),
        }
    }

    fn load(&mut self, code: Code, array: usize, offset: usize) -> usize {
        let result = self.registers.temporary();
        let source = self.registers.address(self.home(array, offset));
        self.emit(code, &[ymm(result), source]);
        result
    }

    fn gather(&mut self, array: usize, last: usize, index: Value) -> usize {
        assert!(self.slots.is_none(), "a rare path does not gather");
        let index = self.registers.overwritable(index);
        let (mask, result) = (ymm(self.registers.temporary()), self.registers.temporary());
        let last = self.registers.assembler.constant([last as u32; LANES]);
        self.emit(Opcode::MinUnsigned.describe().code, &[ymm(index), ymm(index), last]);
        self.emit(Opcode::EqualInt.describe().code, &[mask, mask, mask]);
        self.registers.address(Home::Array { array, offset: 0 });
        let source = Operand::Indexed(BASE, Register::YMM0 + index as u32);
        self.emit(Code::VEX_Vgatherdps_ymm_vm32y_ymm, &[ymm(result), source, mask]);
        result
    }

    fn compute(&mut self, opcode: Opcode, immediate: u8, operands: &[Value]) -> usize {
        let (form, mut operands) = (opcode.describe().form, operands.to_vec());
        if form == Form::Commutative && !self.registers.in_register(operands[0]) {
            operands.reverse();
        }
        let first = self.registers.register(operands[0]);
        let mask = operands.get(2).map(|&mask| ymm(self.registers.register(mask)));
        let result = self.registers.result(&operands);
        let mut written = match form {
            Form::FromHalf => vec![ymm(result), xmm(first)],
            Form::ToHalf => vec![xmm(result), ymm(first)],
            _ => vec![ymm(result), ymm(first)],
        };
        written.extend(operands.get(1).map(|&second| self.registers.anywhere(second)));
        written.extend(mask.or(opcode.has_immediate().then_some(Operand::Byte(immediate))));
        self.emit(opcode.describe().code, &written);
        result
    }

    /// Picks the encoding that overwrites a spent operand, and reads memory where it can.
    fn fused(&mut self, opcode: Opcode, accumulating: Code, operands: &[Value]) -> usize {
        let registers = &mut self.registers;
        let mut factors = [operands[0], operands[1]];
        factors
            .sort_by_key(|&factor| (!registers.in_register(factor), !registers.is_spent(factor)));
        let ([a, b], c) = (factors, operands[2]);
        let (code, overwritten, held, loose) =
            match (registers.is_spent(a), registers.in_register(b)) {
                (true, true) => (opcode.describe().code, a, b, c),
                _ => (accumulating, c, a, b),
            };
        let held = registers.register(held);
        let result = registers.overwritable(overwritten);
        let loose = registers.anywhere(loose);
        self.emit(code, &[ymm(result), ymm(held), loose]);
        result
    }

    fn rare(&mut self, path: &'g Graph, operands: &[Value]) -> usize {
        let (mask, input) =
            (self.registers.register(operands[0]), self.registers.register(operands[2]));
        let result = self.registers.overwritable(operands[1]);
        let assembler = &mut self.registers.assembler;
        let (entry, back) = (assembler.new_label(), assembler.new_label());
        assembler.emit(Code::VEX_Vtestps_ymm_ymmm256, &[ymm(mask), ymm(mask)]);
        assembler.emit(Code::Jne_rel32_64, &[Operand::Label(entry)]);
        assembler.place(back);
        self.detours.push(Detour { path, entry, back, mask, result, input });
        result
    }
}
