//! Commands that read, write, copy, fill and map buffers.

use std::ops::Range;
use std::sync::Arc;

use opencl_sys::*;
use planish_connex_machine::Usage;

use crate::buffer::Buffer;
use crate::commands::Done;
use crate::ffi::{Bytes, Handle, In, Out, Storage, created, status};
use crate::objects::{Shared, find};
use crate::queue::Request;
use crate::{Checked, device, lock, require};

const LONGEST_PATTERN: usize = 128;

/// The bytes in a row, the rows in a slice, and the slices.
type Extent = [usize; 3];

/// One side of a copy.
struct Side {
    /// Nothing for the caller's memory.
    buffer: Option<Shared<Buffer>>,
    base: Bytes,
    first: usize,
    /// The bytes from one row to the next, and from one slice to the next.
    pitches: [usize; 2],
}

impl Side {
    fn in_buffer(request: &Request, buffer: Handle) -> Checked<Self> {
        let buffer = buffer_for(request, buffer)?;
        Ok(Self { base: buffer.start(), buffer: Some(buffer), first: 0, pitches: [0; 2] })
    }

    fn on_host(base: Bytes) -> Checked<Self> {
        require(!base.is_null(), CL_INVALID_VALUE)?;
        Ok(Self { buffer: None, base, first: 0, pitches: [0; 2] })
    }

    fn line(self, offset: usize, size: usize) -> Checked<Self> {
        self.boxed([offset, 0, 0], [size, 1, 1], [0; 2])
    }

    fn boxed(self, origin: Extent, extent: Extent, [row, slice]: [usize; 2]) -> Checked<Self> {
        let row = if row == 0 { extent[0] } else { row };
        let least_slice = row.checked_mul(extent[1]).ok_or(CL_INVALID_VALUE)?;
        let slice = if slice == 0 { least_slice } else { slice };
        let is_valid = !extent.contains(&0)
            && row >= extent[0]
            && slice >= least_slice
            && slice.is_multiple_of(row);
        require(is_valid, CL_INVALID_VALUE)?;
        let place = |[x, y, z]: Extent| {
            x.checked_add(y.checked_mul(row)?)?.checked_add(z.checked_mul(slice)?)
        };
        let (first, span) = place(origin)
            .zip(place([extent[0], extent[1] - 1, extent[2] - 1]))
            .ok_or(CL_INVALID_VALUE)?;
        self.buffer.iter().try_for_each(|buffer| buffer.check_range(first, span))?;
        Ok(Self { first, pitches: [row, slice], ..self })
    }

    /// The start of each row, in ascending order.
    fn rows(&self, extent: Extent) -> impl Iterator<Item = Bytes> {
        let slices = (0..extent[2]).map(|z| self.base.plus(self.first + z * self.pitches[1]));
        slices.flat_map(move |slice| (0..extent[1]).map(move |y| slice.plus(y * self.pitches[0])))
    }

    fn overlaps(&self, other: &Self, extent: Extent) -> bool {
        let span = |start: Bytes| -> Range<usize> { start.address()..start.address() + extent[0] };
        let mut others = other.rows(extent).map(span).peekable();
        self.rows(extent).map(span).any(|own| {
            while others.next_if(|it| it.end <= own.start).is_some() {}
            others.peek().is_some_and(|it| it.start < own.end)
        })
    }
}

fn buffer_for(request: &Request, buffer: Handle) -> Checked<Shared<Buffer>> {
    let buffer = find::<Buffer>(buffer)?;
    request.check_context(&buffer.context).map(|()| buffer)
}

/// Bytes are taken to move as fast as they do to the array.
fn moved(bytes: usize) -> Done {
    let usage = Usage { words: bytes.div_ceil(2) as u64, ..Usage::default() };
    Done { time: device::settings().map_or(0, |it| usage.time(it.config)), ..Done::default() }
}

fn submit_copy(
    request: Request,
    kind: cl_command_type,
    from: Side,
    to: Side,
    extent: Extent,
) -> Checked {
    match (&from.buffer, &to.buffer) {
        (Some(source), None) => source.check_host_reads()?,
        (None, Some(target)) => target.check_host_writes()?,
        (Some(source), Some(target)) if Arc::ptr_eq(&source.storage, &target.storage) => {
            let differ = |at: usize| from.pitches[at] != to.pitches[at];
            require(source.handle != target.handle || !(differ(0) && differ(1)), CL_INVALID_VALUE)?;
            require(!from.overlaps(&to, extent), CL_MEM_COPY_OVERLAP)?;
        }
        _ => {}
    }
    request.submit(kind, move |turn| {
        to.rows(extent)
            .zip(from.rows(extent))
            .for_each(|(to, from)| to.copy_from(from, extent[0], turn));
        moved(extent.iter().product())
    })
}

/// Defines the read and the write of a line, and of a box, which differ only in their direction.
macro_rules! host_transfers {
    ($($line:ident $line_kind:ident $boxed:ident $box_kind:ident $order:expr;)*) => {$(
        pub extern "C" fn $line(
            queue: Handle, buffer: Handle, blocks: cl_bool, offset: usize, size: usize, host: Bytes,
            count: cl_uint, waits: In<Handle>, event: Out<Handle>,
        ) -> cl_int {
            status(|| {
                let request = Request::new(queue, count, waits, event)?.blocking(blocks);
                let device = Side::in_buffer(&request, buffer)?.line(offset, size)?;
                let (from, to) = $order(device, Side::on_host(host)?);
                submit_copy(request, $line_kind, from, to, [size, 1, 1])
            })
        }

        pub extern "C" fn $boxed(
            queue: Handle, buffer: Handle, blocks: cl_bool,
            origin: In<usize>, host_origin: In<usize>, extent: In<usize>,
            row: usize, slice: usize, host_row: usize, host_slice: usize, host: Bytes,
            count: cl_uint, waits: In<Handle>, event: Out<Handle>,
        ) -> cl_int {
            status(|| {
                let request = Request::new(queue, count, waits, event)?.blocking(blocks);
                let (device, extent) = (Side::in_buffer(&request, buffer)?, extent.array()?);
                let device = device.boxed(origin.array()?, extent, [row, slice])?;
                let host = Side::on_host(host)?.boxed(host_origin.array()?, extent, [host_row, host_slice])?;
                let (from, to) = $order(device, host);
                submit_copy(request, $box_kind, from, to, extent)
            })
        }
    )*};
}

host_transfers! {
    read CL_COMMAND_READ_BUFFER read_box CL_COMMAND_READ_BUFFER_RECT |device, host| (device, host);
    write CL_COMMAND_WRITE_BUFFER write_box CL_COMMAND_WRITE_BUFFER_RECT |device, host| (host, device);
}

pub extern "C" fn copy(
    queue: Handle,
    source: Handle,
    target: Handle,
    source_offset: usize,
    target_offset: usize,
    size: usize,
    count: cl_uint,
    waits: In<Handle>,
    event: Out<Handle>,
) -> cl_int {
    status(|| {
        let request = Request::new(queue, count, waits, event)?;
        let (from, to) = (Side::in_buffer(&request, source)?, Side::in_buffer(&request, target)?);
        let (from, to) = (from.line(source_offset, size)?, to.line(target_offset, size)?);
        submit_copy(request, CL_COMMAND_COPY_BUFFER, from, to, [size, 1, 1])
    })
}

pub extern "C" fn copy_box(
    queue: Handle,
    source: Handle,
    target: Handle,
    source_origin: In<usize>,
    target_origin: In<usize>,
    extent: In<usize>,
    source_row: usize,
    source_slice: usize,
    target_row: usize,
    target_slice: usize,
    count: cl_uint,
    waits: In<Handle>,
    event: Out<Handle>,
) -> cl_int {
    status(|| {
        let request = Request::new(queue, count, waits, event)?;
        let (from, to, extent) = (
            Side::in_buffer(&request, source)?,
            Side::in_buffer(&request, target)?,
            extent.array()?,
        );
        let from = from.boxed(source_origin.array()?, extent, [source_row, source_slice])?;
        let to = to.boxed(target_origin.array()?, extent, [target_row, target_slice])?;
        submit_copy(request, CL_COMMAND_COPY_BUFFER_RECT, from, to, extent)
    })
}

pub extern "C" fn fill(
    queue: Handle,
    buffer: Handle,
    pattern: In<u8>,
    length: usize,
    offset: usize,
    size: usize,
    count: cl_uint,
    waits: In<Handle>,
    event: Out<Handle>,
) -> cl_int {
    status(|| {
        let request = Request::new(queue, count, waits, event)?;
        let buffer = buffer_for(&request, buffer)?;
        let is_pattern =
            !pattern.is_null() && length.is_power_of_two() && length <= LONGEST_PATTERN;
        require(
            is_pattern && offset.is_multiple_of(length) && size.is_multiple_of(length),
            CL_INVALID_VALUE,
        )?;
        require(offset.checked_add(size).is_some_and(|end| end <= buffer.size), CL_INVALID_VALUE)?;
        let pattern = pattern.read(length);
        request.submit(CL_COMMAND_FILL_BUFFER, move |turn| {
            for bytes in Storage::slices(&[&buffer.storage], turn) {
                let places = bytes[buffer.offset + offset..][..size].chunks_exact_mut(length);
                places.for_each(|place| place.copy_from_slice(&pattern));
            }
            moved(size)
        })
    })
}

/// The pointer leads straight into the buffer.
pub extern "C" fn map(
    queue: Handle,
    buffer: Handle,
    blocks: cl_bool,
    flags: cl_map_flags,
    offset: usize,
    size: usize,
    count: cl_uint,
    waits: In<Handle>,
    event: Out<Handle>,
    code: Out<cl_int>,
) -> Bytes {
    created(code, || {
        let request = Request::new(queue, count, waits, event)?.blocking(blocks);
        let buffer = buffer_for(&request, buffer)?;
        buffer.check_range(offset, size)?;
        require(
            flags & !(CL_MAP_READ | CL_MAP_WRITE) == 0 || flags == CL_MAP_WRITE_INVALIDATE_REGION,
            CL_INVALID_VALUE,
        )?;
        (flags & CL_MAP_READ != 0).then(|| buffer.check_host_reads()).transpose()?;
        (flags & !CL_MAP_READ != 0).then(|| buffer.check_host_writes()).transpose()?;
        request.mark(CL_COMMAND_MAP_BUFFER)?;
        let start = buffer.start().plus(offset);
        lock(&buffer.mappings).push(start);
        Ok(start)
    })
}

pub extern "C" fn unmap(
    queue: Handle,
    buffer: Handle,
    start: Bytes,
    count: cl_uint,
    waits: In<Handle>,
    event: Out<Handle>,
) -> cl_int {
    status(|| {
        let request = Request::new(queue, count, waits, event)?;
        let buffer = buffer_for(&request, buffer)?;
        lock(&buffer.mappings).extract_if(.., |it| *it == start).next().ok_or(CL_INVALID_VALUE)?;
        request.mark(CL_COMMAND_UNMAP_MEM_OBJECT)
    })
}

pub extern "C" fn migrate(
    queue: Handle,
    buffer_count: cl_uint,
    buffers: In<Handle>,
    flags: cl_mem_migration_flags,
    count: cl_uint,
    waits: In<Handle>,
    event: Out<Handle>,
) -> cl_int {
    status(|| {
        let request = Request::new(queue, count, waits, event)?;
        let known = CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
        require(buffer_count > 0 && flags & !known == 0, CL_INVALID_VALUE)?;
        for buffer in buffers.list(buffer_count, CL_INVALID_VALUE)? {
            buffer_for(&request, buffer)?;
        }
        request.mark(CL_COMMAND_MIGRATE_MEM_OBJECTS)
    })
}
