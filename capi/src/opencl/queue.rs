//! Command queues, and the steps that every `clEnqueue` call shares.

use opencl_sys::*;
use parking_lot::Mutex;

use super::context::Context;
use super::device::Device;
use super::event::{self, Event};
use crate::ffi::{Failure, FromC, Handle, Info, Object, Out, Properties, Result, ensure, failure};

/// The flags that a queue may have.
pub(super) const SUPPORTED_FLAGS: cl_command_queue_properties =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

pub(crate) struct Queue {
    pub runtime: wgcl::Queue,
    pub context: Handle<Context>,
    pub device: Handle<Device>,
    flags: cl_command_queue_properties,
    properties: Properties<cl_queue_properties>,
    /// The latest command whose end the application could notice.
    latest: Mutex<Option<wgcl::Event>>,
}

impl Object for Queue {
    const INVALID: cl_int = CL_INVALID_COMMAND_QUEUE;
    const NAME: &str = "command queue";
}

/// A command's place among others: its wait list, where its own event goes, and whether the call waits for it.
#[derive(Default)]
pub(crate) struct Order {
    waits: Vec<Handle<Event>>,
    event: Out<cl_event>,
    blocking: bool,
}

impl FromC<(cl_uint, *const cl_event, *mut cl_event)> for Order {
    unsafe fn from_c((count, waits, event): (cl_uint, *const cl_event, *mut cl_event)) -> Result<Self> {
        // SAFETY: the caller's promise is passed on.
        let (waits, event) = unsafe { (Vec::from_c((count, waits)), Out::from_c(event)?) };
        Ok(Self { waits: waits.map_err(|bad| bad.with_code(CL_INVALID_EVENT_WAIT_LIST))?, event, blocking: false })
    }
}

impl Order {
    pub(crate) fn is_blocking(&self) -> bool {
        self.blocking
    }

    pub(crate) fn blocking(self, blocking: bool) -> Self {
        Self { blocking, ..self }
    }
}

impl Handle<Queue> {
    /// Enqueues `command`, which gets a queue that has the wait list, and gives C an event of the type `kind`.
    pub(crate) fn enqueue<E: Into<Failure>>(
        &self,
        kind: cl_command_type,
        order: Order,
        command: impl FnOnce(&wgcl::Queue) -> std::result::Result<wgcl::Event, E>,
    ) -> Result<()> {
        let ours = order.waits.iter().all(|event| event.context == self.context);
        ensure!(ours, CL_INVALID_CONTEXT, "an event in the wait list belongs to another context");
        let enqueued = if order.waits.is_empty() {
            command(&self.runtime)
        } else {
            command(&self.runtime.after(&order.waits.iter().map(|event| event.runtime.clone()).collect::<Vec<_>>()))
        };
        let event = enqueued.map_err(|error| self.context.report(error))?;
        *self.latest.lock() = Some(event.clone());
        if order.blocking {
            event.wait().map_err(|error| self.context.report(error))?;
        }
        if order.event.is_wanted() {
            order.event.set(Event::of_command(event, self, kind).into_raw());
        }
        Ok(())
    }

    /// Whether only a clock could tell if a blocking call waited for its command: it has no event, nothing before it
    /// is unfinished, and the device runs every later command after it.
    pub(super) fn hides_the_wait(&self, order: &Order) -> bool {
        let has_succeeded = |event: &wgcl::Event| matches!(event.status(), wgcl::Status::Complete);
        order.blocking
            && order.waits.is_empty()
            && !order.event.is_wanted()
            && !self.runtime.options().out_of_order
            && self.latest.lock().as_ref().is_none_or(has_succeeded)
    }
}

pub(super) fn create(
    context: Handle<Context>,
    device: Handle<Device>,
    flags: cl_command_queue_properties,
) -> Result<Handle<Queue>> {
    new(context, device, flags, Properties::default())
}

pub(super) fn create_with_properties(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: Properties<cl_queue_properties>,
) -> Result<Handle<Queue>> {
    let [flags, size] = properties.read([CL_QUEUE_PROPERTIES.into(), CL_QUEUE_SIZE.into()], CL_INVALID_VALUE)?;
    let flags = flags.unwrap_or(0);
    // A queue on the device is out of order. A well-formed request for one is valid, but not supported.
    let device_queue = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    let on_device = flags & !(CL_QUEUE_ON_DEVICE_DEFAULT | CL_QUEUE_PROFILING_ENABLE) == device_queue;
    ensure!(!on_device, CL_INVALID_QUEUE_PROPERTIES, "wgcl does not offer queues on the device");
    ensure!(size.is_none(), CL_INVALID_VALUE, "only a queue on the device has a size");
    new(context, device, flags, properties)
}

fn new(
    context: Handle<Context>,
    device: Handle<Device>,
    flags: cl_command_queue_properties,
    properties: Properties<cl_queue_properties>,
) -> Result<Handle<Queue>> {
    context.check_device(&device)?;
    ensure!(flags & !SUPPORTED_FLAGS == 0, CL_INVALID_VALUE, "{flags:#x} is not a set of queue flags");
    let options = wgcl::QueueOptions {
        out_of_order: flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0,
        profiling: flags & CL_QUEUE_PROFILING_ENABLE != 0,
    };
    let runtime = wgcl::Queue::new(&context.runtime, &device.runtime, options)?;
    Ok(Handle::new(Queue { runtime, context, device, flags, properties, latest: Mutex::default() }))
}

pub(super) fn flush(queue: Handle<Queue>) -> Result<()> {
    queue.runtime.flush().map_err(|error| queue.context.report(error))
}

pub(super) fn finish(queue: Handle<Queue>) -> Result<()> {
    match queue.runtime.finish() {
        // The specification gives `clFinish` no code for commands that the application cancelled itself.
        Err(error) if !event::was_cancelled(&error) => Err(queue.context.report(error).with_code(CL_OUT_OF_RESOURCES)),
        _ => Ok(()),
    }
}

pub(super) fn marker(queue: Handle<Queue>, order: Order) -> Result<()> {
    queue.enqueue(CL_COMMAND_MARKER, order, wgcl::Queue::marker)
}

pub(super) fn barrier(queue: Handle<Queue>, order: Order) -> Result<()> {
    queue.enqueue(CL_COMMAND_BARRIER, order, wgcl::Queue::barrier)
}

/// OpenCL 1.1's marker.
pub(super) fn plain_marker(queue: Handle<Queue>, event: Out<cl_event>) -> Result<()> {
    ensure!(event.is_wanted(), CL_INVALID_VALUE, "a marker needs a place for its event");
    marker(queue, Order { event, ..Order::default() })
}

/// OpenCL 1.1's barrier.
pub(super) fn plain_barrier(queue: Handle<Queue>) -> Result<()> {
    barrier(queue, Order::default())
}

/// OpenCL 1.1's barrier with a wait list.
pub(super) fn wait_for_events(queue: Handle<Queue>, waits: Vec<Handle<Event>>) -> Result<()> {
    ensure!(!waits.is_empty(), CL_INVALID_VALUE, "there is no event to wait for");
    barrier(queue, Order { waits, ..Order::default() })
}

pub(super) fn info(queue: Handle<Queue>, name: cl_command_queue_info) -> Result<Info> {
    Ok(match name {
        CL_QUEUE_CONTEXT => Info::handle(&queue.context),
        CL_QUEUE_DEVICE => Info::handle(&queue.device),
        CL_QUEUE_REFERENCE_COUNT => Info::of::<cl_uint>(queue.references()),
        CL_QUEUE_PROPERTIES => Info::of::<cl_command_queue_properties>(queue.flags),
        CL_QUEUE_PROPERTIES_ARRAY => queue.properties.info(),
        CL_QUEUE_DEVICE_DEFAULT => Info::handle::<Queue>(None),
        CL_QUEUE_SIZE => return Err(failure!(CL_INVALID_COMMAND_QUEUE, "only a queue on the device has a size")),
        _ => return Err(Info::unknown(name)),
    })
}
