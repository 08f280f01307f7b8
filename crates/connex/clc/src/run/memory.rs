//! The memory of a launch, which lies with the host.

use crate::ir::{Function, Kind, Region, from_bytes};

pub(super) struct Memory<'a, 'b> {
    constants: &'a [u8],
    local: Vec<u8>,
    private: Vec<u8>,
    buffers: Vec<&'b mut [u8]>,
}

fn span(offset: u64, kind: Kind) -> Option<std::ops::Range<usize>> {
    Some(offset as usize..(offset as usize).checked_add(usize::from(kind.bits / 8))?)
}

impl<'a, 'b> Memory<'a, 'b> {
    pub fn new(function: &'a Function, local_bytes: u64, buffers: Vec<&'b mut [u8]>) -> Self {
        let [local, private] =
            [local_bytes, function.private_bytes].map(|size| vec![0; size as usize]);
        Self { constants: &function.constants, local, private, buffers }
    }

    /// Zero at a bad address.
    #[inline]
    pub fn read(&self, address: i64, kind: Kind) -> i64 {
        let (region, offset) = Region::of(address);
        let bytes: &[u8] = match region {
            Region::Buffer(number) => self.buffers.get(number).map_or(&[], |it| it),
            Region::Local => &self.local,
            Region::Private => &self.private,
            Region::Constant => self.constants,
            Region::Nowhere | Region::Promoted => &[],
        };
        span(offset, kind)
            .and_then(|span| bytes.get(span))
            .map_or(0, |bytes| from_bytes(kind, bytes))
    }

    /// Nothing at a bad address.
    #[inline]
    pub fn write(&mut self, address: i64, kind: Kind, value: i64) -> Option<()> {
        let (region, offset) = Region::of(address);
        let bytes: &mut [u8] = match region {
            Region::Buffer(number) => self.buffers.get_mut(number)?,
            Region::Local => &mut self.local,
            Region::Private => &mut self.private,
            Region::Constant | Region::Nowhere | Region::Promoted => return None,
        };
        let place = bytes.get_mut(span(offset, kind)?)?;
        place.iter_mut().zip(value.to_le_bytes()).for_each(|(byte, new)| *byte = new);
        Some(())
    }
}
