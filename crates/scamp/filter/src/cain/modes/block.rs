//! `width`, `height` and `bitOrder`: where each bit of each bank lies in a block.

use planish_base::Diagnostic;

use crate::cain::json::Node;
use crate::{Block, Cell, limits};

const DEFAULT_SIDE: usize = 4;

pub fn read(section: Option<&Node>) -> Result<Block, Diagnostic> {
    let key = |name| section.and_then(|section| section.get(name));
    let side = |name, drawn: Option<&Node>| match (key(name), drawn) {
        (Some(stated), _) => checked_side(stated, stated.count(1, limits::BLOCK_SIDE)?),
        (None, Some(list)) => checked_side(list, list.items()?.len()),
        (None, None) => Ok(DEFAULT_SIDE),
    };
    let order = key("bitOrder");
    let first_bank = order.and_then(|order| order.items().ok()?.first());
    let first_row = first_bank.and_then(|bank| bank.items().ok()?.first());
    let mut block = Block {
        width: side("width", first_row)?,
        height: side("height", first_bank)?,
        banks: Vec::new(),
    };
    if let Some(section) = section.filter(|_| block.width * block.height > limits::BLOCK_PIXELS) {
        return Err(section
            .fault(format!("a block of {}x{} is past the limit", block.width, block.height))
            .remedy(format!("give it at most {} pixels", limits::BLOCK_PIXELS)));
    }
    if let Some(section) = section.filter(|_| block.width * block.height < 2) {
        return Err(section.fault("a signed number needs two bits").remedy("use a larger block"));
    }
    let Some(order) = order else { return Ok(back_and_forth(block)) };
    for bank in order.items()? {
        let cells = cells(bank, &block)?;
        check_against_others(&cells, &block).map_err(|fault| bank.place(fault))?;
        block.banks.push(cells);
    }
    if block.banks.is_empty() {
        return Err(order.fault("there is no bank").remedy("write one as [[[1, 2], [4, 3]]]"));
    }
    Ok(block)
}

fn checked_side(node: &Node, side: usize) -> Result<usize, Diagnostic> {
    if side.is_power_of_two() && side <= limits::BLOCK_SIDE {
        return Ok(side);
    }
    Err(node
        .fault(format!("a block cannot be {side} pixels across"))
        .remedy(format!("use a power of two, up to {}", limits::BLOCK_SIDE)))
}

/// `block` with one bank that goes along each row in turn.
fn back_and_forth(block: Block) -> Block {
    let cell = |bit: usize| {
        let (row, along) = (bit / block.width, bit % block.width);
        Cell { row, column: if row % 2 == 0 { along } else { block.width - 1 - along } }
    };
    let bits = (block.width * block.height).min(limits::BITS);
    Block { banks: vec![(0..bits).map(cell).collect()], ..block }
}

fn cells(bank: &Node, block: &Block) -> Result<Vec<Cell>, Diagnostic> {
    let mut numbered = Vec::new();
    for (row, line) in sized(bank, block.height, "rows")?.iter().enumerate() {
        for (column, node) in sized(line, block.width, "columns")?.iter().enumerate() {
            let bit = node.count(0, limits::BITS)?;
            numbered.extend((bit > 0).then_some((bit, Cell { row, column }, node)));
        }
    }
    numbered.sort_by_key(|&(bit, ..)| bit);
    let mut cells: Vec<Cell> = Vec::new();
    for (bit, cell, node) in numbered {
        if bit != cells.len() + 1 {
            return Err(node
                .fault(format!("bit {bit} stands where bit {} is due", cells.len() + 1))
                .remedy("number the bits from 1, each once"));
        }
        let apart = |last: &Cell| last.row.abs_diff(cell.row) + last.column.abs_diff(cell.column);
        if cells.last().is_some_and(|last| apart(last) != 1) {
            return Err(node
                .fault(format!("bit {bit} is not next to bit {}", bit - 1))
                .remedy("put each bit north, east, south or west of the one before it"));
        }
        cells.push(cell);
    }
    if cells.len() < 2 {
        return Err(bank.fault("a signed number needs two bits").remedy("number more cells"));
    }
    Ok(cells)
}

fn sized<'a>(list: &'a Node, size: usize, things: &str) -> Result<&'a [Node<'a>], Diagnostic> {
    let items = list.items().map_err(|fault| fault.remedy("`bitOrder` is [bank][row][column]"))?;
    if items.len() != size {
        return Err(list
            .fault(format!("this has {} {things}, but the block has {size}", items.len()))
            .remedy("make `bitOrder` agree with `width` and `height`"));
    }
    Ok(items)
}

fn check_against_others(cells: &[Cell], block: &Block) -> Result<(), Diagnostic> {
    let shape = |cells: &[Cell]| -> Vec<_> {
        let from_first = |cell: &Cell| {
            (cell.row.wrapping_sub(cells[0].row), cell.column.wrapping_sub(cells[0].column))
        };
        cells.iter().map(from_first).collect()
    };
    if block.banks.first().is_some_and(|first| shape(first) != shape(cells)) {
        return Err(Diagnostic::error("this bank is not the shape of the first")
            .remedy("make each bank a shifted copy of the first"));
    }
    if block.banks.iter().flatten().any(|taken| cells.contains(taken)) {
        return Err(Diagnostic::error("this bank shares a pixel with an earlier one")
            .remedy("put 0 in the cells of the other banks"));
    }
    Ok(())
}
