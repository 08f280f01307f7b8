//! Command queues, and what every `clEnqueue` call has in common.

use opencl_sys::*;

use crate::commands::{self, Command, DeviceTurn, Done, Ordering};
use crate::context::Context;
use crate::device::{self, DEVICE, QUEUE_PROPERTIES};
use crate::event::{self, Event};
use crate::ffi::{Handle, In, Info, Out, answer, created, status};
use crate::objects::{Object, Shared, find, hand_out, publish, reference_count, register};
use crate::{Checked, require};

pub struct Queue {
    pub context: Shared<Context>,
    properties: cl_command_queue_properties,
}

impl Object for Queue {
    const INVALID: cl_int = CL_INVALID_COMMAND_QUEUE;
}

impl Queue {
    pub fn has(&self, property: cl_command_queue_properties) -> bool {
        self.properties & property != 0
    }
}

/// A command whose queue and wait list have been checked.
pub struct Request {
    queue: Shared<Queue>,
    waits: Vec<Shared<Event>>,
    event: Option<Out<Handle>>,
    ordering: Ordering,
    blocks: bool,
}

impl Request {
    pub fn new(
        queue: Handle,
        count: cl_uint,
        waits: In<Handle>,
        event: Out<Handle>,
    ) -> Checked<Self> {
        let request = Self::plain(queue)?;
        let found = waits.list(count, CL_INVALID_EVENT_WAIT_LIST)?.into_iter().map(find);
        let waits = found.collect::<Checked<_>>().map_err(|_| CL_INVALID_EVENT_WAIT_LIST)?;
        Self { event: Some(event), ..request }.after(waits)
    }

    fn plain(queue: Handle) -> Checked<Self> {
        let queue = find::<Queue>(queue)?;
        let in_order = !queue.has(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
        let ordering = Ordering { waits_for_earlier: in_order, holds_later: in_order };
        Ok(Self { queue, waits: Vec::new(), event: None, ordering, blocks: false })
    }

    fn after(self, waits: Vec<Shared<Event>>) -> Checked<Self> {
        waits.iter().try_for_each(|event| self.check_context(&event.context))?;
        Ok(Self { waits, ..self })
    }

    pub fn blocking(self, blocks: cl_bool) -> Self {
        Self { blocks: blocks != CL_FALSE, ..self }
    }

    pub fn check_context(&self, context: &Shared<Context>) -> Checked {
        require(context.handle == self.queue.context.handle, CL_INVALID_CONTEXT)
    }

    pub fn submit(
        self,
        kind: cl_command_type,
        work: impl FnMut(&mut DeviceTurn) -> Done + Send + 'static,
    ) -> Checked {
        let event = register(Event::new(self.queue.context.clone(), Some(self.queue), kind));
        let (waits, ordering) = (self.waits, self.ordering);
        commands::submit(Command {
            event: event.clone(),
            waits,
            ordering,
            work: Some(Box::new(work)),
        });
        if self.blocks {
            event::wait_for(std::slice::from_ref(&event))?;
        }
        self.event.filter(|out| !out.is_null()).inspect(|out| out.set(hand_out(&event)));
        Ok(())
    }

    /// Submits a command that only takes its place in the order.
    pub fn mark(mut self, kind: cl_command_type) -> Checked {
        if matches!(kind, CL_COMMAND_MARKER | CL_COMMAND_BARRIER) {
            self.ordering.waits_for_earlier |= self.waits.is_empty();
            self.ordering.holds_later |= kind == CL_COMMAND_BARRIER;
        }
        self.submit(kind, |_| Done::default())
    }
}

fn new_queue(
    context: Handle,
    device: Handle,
    properties: cl_command_queue_properties,
) -> Checked<Handle> {
    let context = find(context)?;
    device::check(device)?;
    require(properties & !QUEUE_PROPERTIES == 0, CL_INVALID_VALUE)?;
    Ok(publish(Queue { context, properties }))
}

pub extern "C" fn create(
    context: Handle,
    device: Handle,
    properties: cl_command_queue_properties,
    code: Out<cl_int>,
) -> Handle {
    created(code, || new_queue(context, device, properties))
}

/// This is from OpenCL 2.0, but programs that are built with today's headers use it on any device.
pub extern "C" fn create_with_properties(
    context: Handle,
    device: Handle,
    list: In<isize>,
    code: Out<cl_int>,
) -> Handle {
    created(code, || match list.properties()[..] {
        [] => new_queue(context, device, 0),
        [[name, bits]] if name == CL_QUEUE_PROPERTIES as isize => {
            new_queue(context, device, bits as u64)
        }
        _ => Err(CL_INVALID_VALUE),
    })
}

pub extern "C" fn get_info(
    handle: Handle,
    name: cl_uint,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    answer(room, value, size, || {
        let queue = find::<Queue>(handle)?;
        Ok(match name {
            CL_QUEUE_CONTEXT => Info::of(queue.context.handle),
            CL_QUEUE_DEVICE => Info::of(*DEVICE),
            CL_QUEUE_REFERENCE_COUNT => reference_count(handle),
            CL_QUEUE_PROPERTIES => Info::of(queue.properties),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}

pub extern "C" fn flush(queue: Handle) -> cl_int {
    status(|| find::<Queue>(queue).map(drop))
}

pub extern "C" fn finish(queue: Handle) -> cl_int {
    let is_empty = |all: &[Command]| all.iter().all(|it| it.event.queue_handle() != queue);
    status(|| find::<Queue>(queue).map(|_| commands::wait_until(is_empty)))
}

pub extern "C" fn marker_with_list(
    queue: Handle,
    count: cl_uint,
    waits: In<Handle>,
    event: Out<Handle>,
) -> cl_int {
    status(|| Request::new(queue, count, waits, event)?.mark(CL_COMMAND_MARKER))
}

pub extern "C" fn barrier_with_list(
    queue: Handle,
    count: cl_uint,
    waits: In<Handle>,
    event: Out<Handle>,
) -> cl_int {
    status(|| Request::new(queue, count, waits, event)?.mark(CL_COMMAND_BARRIER))
}

pub extern "C" fn marker(queue: Handle, event: Out<Handle>) -> cl_int {
    status(|| {
        let request = Request::plain(queue)?;
        require(!event.is_null(), CL_INVALID_VALUE)?;
        Request { event: Some(event), ..request }.mark(CL_COMMAND_MARKER)
    })
}

pub extern "C" fn barrier(queue: Handle) -> cl_int {
    status(|| Request::plain(queue)?.mark(CL_COMMAND_BARRIER))
}

pub extern "C" fn wait_for_events(queue: Handle, count: cl_uint, events: In<Handle>) -> cl_int {
    status(|| {
        Request::plain(queue)?.after(event::find_all(count, events)?)?.mark(CL_COMMAND_BARRIER)
    })
}
