//! Events: those of commands, and those that the application ends itself.

use std::ffi::c_void;

use opencl_sys::*;
use wgcl::{Error, Stage, Status};

use super::context::Context;
use super::queue::Queue;
use crate::ffi::{Callback, Failure, Handle, Info, Object, Result, ensure, failure};

pub(super) type StatusCallback = unsafe extern "C" fn(cl_event, cl_int, *mut c_void);

pub(crate) struct Event {
    pub runtime: wgcl::Event,
    pub context: Handle<Context>,
    origin: Origin,
}

enum Origin {
    Command(Handle<Queue>, cl_command_type),
    User(wgcl::UserEvent),
}

impl Object for Event {
    const INVALID: cl_int = CL_INVALID_EVENT;
    const NAME: &str = "event";
}

impl Event {
    pub(super) fn of_command(runtime: wgcl::Event, queue: &Handle<Queue>, kind: cl_command_type) -> Handle<Self> {
        Handle::new(Self { runtime, context: queue.context.clone(), origin: Origin::Command(queue.clone(), kind) })
    }
}

/// Whether a command failed only because the application failed a user event, or released one unset.
pub(super) fn was_cancelled(error: &Error) -> bool {
    matches!(error.root_cause(), Error::Cancelled { .. } | Error::Abandoned)
}

/// An execution status, which is negative after a failure.
fn status_code(status: Status) -> cl_int {
    match status {
        Status::Queued => CL_QUEUED,
        Status::Submitted => CL_SUBMITTED,
        Status::Complete => CL_COMPLETE,
        Status::Failed(error) => Failure::from(error).code,
    }
}

pub(super) fn create(context: Handle<Context>) -> Result<Handle<Event>> {
    let user = context.runtime.user_event();
    Ok(Handle::new(Event { runtime: user.event(), context, origin: Origin::User(user) }))
}

pub(super) fn set_status(event: Handle<Event>, status: cl_int) -> Result<()> {
    let Origin::User(user) = &event.origin else { return Err(failure!(CL_INVALID_EVENT, "it is not a user event")) };
    ensure!(status <= CL_COMPLETE, CL_INVALID_VALUE, "the status {status} is neither CL_COMPLETE nor an error");
    Ok(if status == CL_COMPLETE { user.complete() } else { user.fail(status) }?)
}

pub(super) fn wait(events: Vec<Handle<Event>>) -> Result<()> {
    let first = events.first().ok_or_else(|| failure!(CL_INVALID_VALUE, "there is no event to wait for"))?;
    let one_context = events.iter().all(|event| event.context == first.context);
    ensure!(one_context, CL_INVALID_CONTEXT, "the events belong to different contexts");
    // The call waits for them all, even after one has failed.
    let outcome = events.iter().map(|event| event.runtime.wait()).fold(Ok(()), std::result::Result::and);
    outcome.map_err(|error| {
        let expected = was_cancelled(&error);
        let failure = first.context.report(error);
        if !expected {
            failure.print("clWaitForEvents");
        }
        failure.with_code(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
    })
}

pub(super) fn on_status(event: Handle<Event>, awaited: cl_int, callback: Callback<StatusCallback>) -> Result<()> {
    let stage = match awaited {
        CL_SUBMITTED => Stage::Submitted,
        CL_RUNNING => Stage::Running,
        CL_COMPLETE => Stage::Complete,
        _ => return Err(failure!(CL_INVALID_VALUE, "a callback cannot wait for the status {awaited}")),
    };
    event.runtime.clone().on_status(stage, move |status| {
        // The callback is told the status that it waited for, even if the command has gone further, or else the error.
        let code = status_code(status);
        let (function, data) = callback.parts();
        // SAFETY: the application gave us this function to be called so, and `event` keeps the handle valid.
        unsafe { function(event.raw(), if code < 0 { code } else { awaited }, data) }
    });
    Ok(())
}

pub(super) fn info(event: Handle<Event>, name: cl_event_info) -> Result<Info> {
    let (queue, kind) = match &event.origin {
        Origin::Command(queue, kind) => (Some(queue), *kind),
        Origin::User(_) => (None, CL_COMMAND_USER),
    };
    Ok(match name {
        CL_EVENT_COMMAND_QUEUE => Info::handle(queue),
        CL_EVENT_CONTEXT => Info::handle(&event.context),
        CL_EVENT_COMMAND_TYPE => Info::of::<cl_command_type>(kind),
        CL_EVENT_COMMAND_EXECUTION_STATUS => Info::of::<cl_int>(status_code(event.runtime.status())),
        CL_EVENT_REFERENCE_COUNT => Info::of::<cl_uint>(event.references()),
        _ => return Err(Info::unknown(name)),
    })
}

pub(super) fn profiling_info(event: Handle<Event>, name: cl_profiling_info) -> Result<Info> {
    // The runtime also times commands for a trace, which must not change what the application sees.
    let profiled = matches!(&event.origin, Origin::Command(queue, _) if queue.runtime.options().profiling);
    let Some(times) = event.runtime.times().filter(|_| profiled) else {
        return Err(failure!(
            CL_PROFILING_INFO_NOT_AVAILABLE,
            "only a complete command of a profiling queue has times"
        ));
    };
    Ok(Info::of::<cl_ulong>(match name {
        CL_PROFILING_COMMAND_QUEUED => times.queued,
        CL_PROFILING_COMMAND_SUBMIT => times.submitted,
        CL_PROFILING_COMMAND_START => times.started,
        CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => times.ended,
        _ => return Err(Info::unknown(name)),
    }))
}
