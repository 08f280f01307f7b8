//! Cuts runs of instructions into kernel blocks, and decides which of them stay in the store.
//!
//! If all fit, all are recorded. Otherwise equal blocks are recorded once, those that run most
//! often stay, and the others are dynamic. Room is left for the longest dynamic one.

use std::cmp::Reverse;
use std::collections::HashMap;

use planish_scamp_machine::{Instruction, Lint};

use super::code::{Code, Statement};

/// Longer dynamic blocks are launched less often, and leave less room for recorded ones.
const MOST_DYNAMIC_WORDS: usize = 128;
/// How often a loop of unknown length is taken to run.
const USUAL_REPEATS: usize = 16;

/// A kernel block with the comments in it, or one other statement.
pub(super) enum Piece<'a> {
    Block(&'a [Statement]),
    Other(&'a Statement),
}

pub(super) struct Block {
    pub instructions: Vec<Instruction>,
    pub is_recorded: bool,
    /// In how many places it stands, and how often it runs.
    places: usize,
    runs: usize,
}

pub(super) struct Store {
    pub blocks: Vec<Block>,
    numbers: HashMap<Vec<Instruction>, usize>,
    /// Whether the program is too long to be recorded as it stands.
    is_tight: bool,
}

fn instructions(statements: &[Statement]) -> Vec<Instruction> {
    let instruction = |statement: &Statement| match statement {
        Statement::Array(instruction) => Some(instruction.clone()),
        _ => None,
    };
    statements.iter().filter_map(instruction).collect()
}

impl Block {
    fn words(&self) -> usize {
        self.instructions.iter().map(Instruction::cycles).sum()
    }
}

impl Store {
    pub(super) fn plan(code: &Code) -> Self {
        let roomy = Self::survey(code, false);
        if roomy.words(true) <= Lint::STORE_WORDS {
            return roomy;
        }
        let mut store = Self::survey(code, true);
        if store.words(true) > Lint::STORE_WORDS {
            store.evict();
        }
        store
    }

    fn survey(code: &Code, is_tight: bool) -> Self {
        let mut store = Self { blocks: Vec::new(), numbers: HashMap::new(), is_tight };
        store.visit(code, 1);
        store
    }

    fn visit(&mut self, code: &Code, runs: usize) {
        for piece in self.pieces(code) {
            match piece {
                Piece::Block(statements) => self.note(instructions(statements), runs),
                Piece::Other(Statement::Scope { body, times, is_loop, .. }) => {
                    let times = times.unwrap_or(if *is_loop { USUAL_REPEATS } else { 1 });
                    self.visit(body, runs.saturating_mul(times));
                }
                Piece::Other(_) => {}
            }
        }
    }

    fn note(&mut self, instructions: Vec<Instruction>, runs: usize) {
        let number = *self.numbers.entry(instructions.clone()).or_insert(self.blocks.len());
        if number == self.blocks.len() {
            self.blocks.push(Block { instructions, is_recorded: true, places: 0, runs: 0 });
        }
        let block = &mut self.blocks[number];
        (block.places, block.runs) = (block.places + 1, block.runs.saturating_add(runs));
    }

    fn evict(&mut self) {
        let longest = self.blocks.iter().map(Block::words).max().unwrap_or(0);
        let mut room = Lint::STORE_WORDS.saturating_sub(longest);
        let mut by_use: Vec<&mut Block> = self.blocks.iter_mut().collect();
        by_use.sort_by_key(|block| Reverse(block.runs));
        for block in by_use {
            block.is_recorded = block.words() <= room;
            room -= if block.is_recorded { block.words() } else { 0 };
        }
    }

    pub(super) fn pieces<'a>(&self, code: &'a Code) -> Vec<Piece<'a>> {
        let (mut rest, mut pieces) = (&code.0[..], Vec::new());
        while let [first, ..] = rest {
            let length = self.block_length(rest);
            pieces.push(if length == 0 {
                Piece::Other(first)
            } else {
                Piece::Block(&rest[..length])
            });
            rest = &rest[length.max(1)..];
        }
        pieces
    }

    /// The statements in the block that starts here. It starts and ends with an instruction.
    fn block_length(&self, statements: &[Statement]) -> usize {
        let most = if self.is_tight { MOST_DYNAMIC_WORDS } else { usize::MAX };
        let (mut length, mut words) = (0, 0);
        for (index, statement) in statements.iter().enumerate() {
            match statement {
                Statement::Array(one) if length == 0 || words + one.cycles() <= most => {
                    (length, words) = (index + 1, words + one.cycles());
                }
                Statement::Comment(_) if length > 0 => {}
                _ => break,
            }
        }
        length
    }

    pub(super) fn number(&self, statements: &[Statement]) -> usize {
        self.numbers[&instructions(statements)]
    }

    /// Whether the block is a function, so that it is recorded once for all its places.
    pub(super) fn is_shared(&self, number: usize) -> bool {
        self.is_tight && self.blocks[number].places > 1
    }

    /// The words of the recorded blocks, or of the dynamic ones.
    pub(super) fn words(&self, recorded: bool) -> usize {
        let copies = |block: &Block| if self.is_tight { 1 } else { block.places };
        let chosen = self.blocks.iter().filter(|block| block.is_recorded == recorded);
        chosen.map(|block| block.words() * copies(block)).sum()
    }
}
