//! The constant region: `__constant` variables and strings, each placed when it is first used.

use planish_cfront::{Initializer, StmtKind, VarId};

use super::calls::Frame;
use super::storage::reserve;
use super::{Lowered, Lowerer, scalars};
use crate::ir::{Kind, Region, SIZE, Value};

impl Lowerer<'_> {
    pub(super) fn place_constant(
        &mut self,
        id: VarId,
        size: u64,
        alignment: u64,
    ) -> Lowered<Value> {
        let ((offset, address), unit) = (self.new_constant(size, alignment), self.frame.unit);
        self.storage.placed.insert((unit, id), address);
        let caller = std::mem::replace(&mut self.frame, Frame { unit, ..Frame::default() });
        let cells = self.state.cells.len();
        self.initialize_constant(id, offset)?;
        self.frame = caller;
        self.state.cells.truncate(cells);
        Ok(address)
    }

    fn new_constant(&mut self, size: u64, alignment: u64) -> (usize, Value) {
        let offset = reserve(&mut (self.storage.constants.len() as u64), size, alignment);
        self.storage.constants.resize((offset + size) as usize, 0);
        (offset as usize, self.graph.constant(SIZE, Region::Constant.address(offset)))
    }

    pub(super) fn string(&mut self, bytes: &[u8]) -> Value {
        let (offset, address) = self.new_constant(bytes.len() as u64, 1);
        self.storage.constants[offset..].copy_from_slice(bytes);
        address
    }

    fn initialize_constant(&mut self, id: VarId, start: usize) -> Lowered<()> {
        let program = self.program();
        let mut startup = program.function(program.startup).body.iter().flatten();
        let parts: Option<Vec<_>> = startup.find_map(|statement| match &statement.kind {
            StmtKind::Declare(it, Some(Initializer::Value(value))) if *it == id => {
                Some(vec![(0, value)])
            }
            StmtKind::Declare(it, Some(Initializer::Parts(parts))) if *it == id => {
                Some(parts.iter().map(|(offset, part)| (*offset, part)).collect())
            }
            _ => None,
        });
        for (outer, part) in parts.into_iter().flatten() {
            for ((inner, kind), value) in
                scalars(self, &part.ty, part.span)?.into_iter().zip(self.value(part)?)
            {
                let Some(known) = self.graph.as_constant(value) else {
                    return self.fail(
                        part.span,
                        "this is not a constant",
                        "use literals and macros",
                    );
                };
                let (at, size) = (start + (outer + inner) as usize, usize::from(kind.bits / 8));
                self.storage.constants[at..at + size].copy_from_slice(&known.to_le_bytes()[..size]);
            }
        }
        Ok(())
    }

    /// What is at `address`, if that is a known place in the constant region.
    pub(super) fn known_constant(&self, address: Value, kind: Kind) -> Option<i64> {
        let (Region::Constant, offset) = Region::of(self.graph.as_constant(address)?) else {
            return None;
        };
        let bytes =
            self.storage.constants.get(offset as usize..)?.get(..usize::from(kind.bits / 8))?;
        Some(crate::ir::from_bytes(kind, bytes))
    }
}
