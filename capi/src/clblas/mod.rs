//! clBLAS 2.12 for C: the interface that `include/clBLAS.h` declares, on `wgcl::blas`.
//!
//! `entry_points` has the C signatures, `arguments` turns them into views, and a file for each level says which call
//! of `wgcl::blas` each routine is. `matrices` has the helpers that move vectors and matrices about.

#![allow(clippy::too_many_arguments, reason = "each function takes the arguments of a BLAS routine")]

mod arguments;
mod entry_points;
mod level1;
mod level2;
mod level3;
mod matrices;

use std::sync::atomic::{AtomicUsize, Ordering};

use opencl_sys::*;

use crate::ffi::{FromC, Handle, Out, Result, ensure};
use crate::opencl::{Order, Queue};

/// clBLAS's own status codes, beyond OpenCL's.
mod status {
    pub const NOT_INITIALIZED: i32 = -1023;
    /// For A, B, C, x and y in turn.
    pub const INVALID_OPERAND: i32 = -1022;
    pub const INVALID_DIMENSION: i32 = -1017;
    /// The leading dimension or increment of each operand in turn.
    pub const INVALID_STEP: i32 = -1016;
    /// For each operand in turn.
    pub const INSUFFICIENT_MEMORY: i32 = -1011;
}

/// Calls of `clblasSetup` that no `clblasTeardown` has answered.
static SETUPS: AtomicUsize = AtomicUsize::new(0);

fn setup() -> Result<()> {
    SETUPS.fetch_add(1, Ordering::Relaxed);
    Ok(())
}

/// Frees nothing: compiled kernels belong to their device, and go with its last context.
fn teardown() {
    let _ = SETUPS.try_update(Ordering::Relaxed, Ordering::Relaxed, |setups| setups.checked_sub(1));
}

fn version(major: Out<cl_uint>, minor: Out<cl_uint>, patch: Out<cl_uint>) -> Result<()> {
    [(major, 2), (minor, 12), (patch, 0)].into_iter().for_each(|(out, number)| out.set(number));
    Ok(())
}

/// Runs a routine on the first queue. Each further queue gets an event that follows the routine's.
///
/// # Safety
/// `queues` and `events` are null or have `queue_count` entries, and `waits` is null or has `wait_count`.
unsafe fn enqueue(
    (queue_count, queues): (cl_uint, *const cl_command_queue),
    (wait_count, waits): (cl_uint, *const cl_event),
    events: *mut cl_event,
    routine: &mut dyn FnMut(&wgcl::Queue) -> Result<wgcl::Event>,
) -> Result<()> {
    ensure!(SETUPS.load(Ordering::Relaxed) > 0, status::NOT_INITIALIZED, "clblasSetup has not been called");
    ensure!(queue_count > 0 && !queues.is_null(), CL_INVALID_VALUE, "there is no command queue");
    // SAFETY: as the caller promises.
    let (first, others, order) = unsafe {
        let others = (1..queue_count as usize).map(|index| Handle::<Queue>::from_c(*queues.add(index)));
        let first = Handle::<Queue>::from_c(*queues)?;
        (first, others.collect::<Result<Vec<_>>>()?, Order::from_c((wait_count, waits, events))?)
    };
    let shares_context = others.iter().all(|other| other.context == first.context);
    ensure!(shares_context, CL_INVALID_CONTEXT, "the command queues belong to different contexts");

    let mut done = Vec::new();
    first.enqueue(CL_COMMAND_NDRANGE_KERNEL, order, |queue| {
        routine(queue).inspect(|event| done.extend((!others.is_empty()).then(|| event.clone())))
    })?;
    others.iter().zip(1..).try_for_each(|(other, index)| {
        // SAFETY: as the caller promises.
        let order =
            unsafe { Order::from_c((0, std::ptr::null(), if events.is_null() { events } else { events.add(index) })) }?;
        other.enqueue(CL_COMMAND_MARKER, order, |queue| queue.after(&done).marker())
    })
}
