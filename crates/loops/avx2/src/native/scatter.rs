//! Turns a scatter into a loop of x86 instructions: a load, a multiply-add and a store a row.

use iced_x86::{Code, Register};

use super::assembler::{Assembler, Operand, pointer, xmm, ymm};
use crate::{LANES, Row, Scatter};

const SCALARS: Register = Register::R8;
const VECTORS: Register = Register::R9;
const GRID: Register = Register::R10;
const LAST_PLACE: Register = Register::R11;
const PLACE: Register = Register::RAX;

pub fn assemble(scatter: &Scatter) -> Assembler {
    let [scalars, vectors, grid, last, place] =
        [SCALARS, VECTORS, GRID, LAST_PLACE, PLACE].map(Operand::Register);
    let mut assembler = Assembler::default();
    for (array, register) in [scalars, vectors, grid].into_iter().enumerate() {
        assembler.emit(Code::Mov_r64_rm64, &[register, pointer(array)]);
    }
    assembler.emit(Code::Mov_rm64_imm32, &[last, Operand::Long(scatter.last_place)]);
    let top = assembler.new_label();
    assembler.place(top);
    assembler
        .emit(Code::Mov_r32_rm32, &[Operand::Register(Register::EAX), Operand::Memory(SCALARS, 0)]);
    assembler.emit(Code::Cmp_r64_rm64, &[place, last]);
    assembler.emit(Code::Cmova_r64_rm64, &[place, last]);
    assembler.emit(Code::Lea_r64_m, &[place, Operand::Indexed(GRID, PLACE)]);
    let mut loaded = None;
    for row in &scatter.rows {
        let reload = loaded.replace((row.vector, row.width)) != Some((row.vector, row.width));
        add_row(&mut assembler, row, reload);
    }
    assembler.emit(Code::Add_rm64_imm32, &[scalars, Operand::Long(4)]);
    assembler.emit(Code::Add_rm64_imm32, &[vectors, Operand::Long(4 * scatter.vector_stride)]);
    assembler.close_loop(top);
    assembler
}

fn add_row(assembler: &mut Assembler, row: &Row, reload: bool) {
    let (load, store) = match row.width {
        1 => (Code::VEX_Vmovss_xmm_m32, Code::VEX_Vmovss_m32_xmm),
        2 => (Code::VEX_Vmovsd_xmm_m64, Code::VEX_Vmovsd_m64_xmm),
        4 => (Code::VEX_Vmovups_xmm_xmmm128, Code::VEX_Vmovups_xmmm128_xmm),
        LANES => (Code::VEX_Vmovups_ymm_ymmm256, Code::VEX_Vmovups_ymmm256_ymm),
        width => panic!("no row has {width} words"),
    };
    let (register, cells) =
        (if row.width == LANES { ymm } else { xmm }, Operand::Memory(PLACE, 4 * row.offset));
    if reload {
        assembler.emit(load, &[register(0), Operand::Memory(VECTORS, 4 * row.vector)]);
    }
    assembler
        .emit(Code::VEX_Vbroadcastss_ymm_m32, &[ymm(1), Operand::Memory(SCALARS, 4 * row.scale)]);
    let addend = if row.width == LANES { cells } else { ymm(2) };
    if addend != cells {
        assembler.emit(load, &[xmm(2), cells]);
    }
    assembler.emit(Code::VEX_Vfmadd213ps_ymm_ymm_ymmm256, &[ymm(1), ymm(0), addend]);
    assembler.emit(store, &[cells, register(1)]);
}
