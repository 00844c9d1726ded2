//! Launching kernels. The runtime checks the grid against the kernel and the device.

use opencl_sys::*;
use wgcl::{Grid, Keep};

use super::kernel::Kernel;
use super::queue::{Order, Queue};
use crate::ffi::{Failure, FromC, Handle, Result, ensure};

type Sizes = *const usize;

impl FromC<(cl_uint, Sizes, Sizes, Sizes)> for Grid {
    unsafe fn from_c((axes, offset, global, local): (cl_uint, Sizes, Sizes, Sizes)) -> Result<Self> {
        ensure!((1..=3).contains(&axes), CL_INVALID_WORK_DIMENSION, "a grid has 1 to 3 axes, not {axes}");
        // SAFETY: the caller promises that each list is null or has a size for each axis.
        let read =
            |sizes: Sizes| (!sizes.is_null()).then(|| unsafe { std::slice::from_raw_parts(sizes, axes as usize) });
        // No global size, like a size of 0, is a launch that does nothing.
        let global = read(global).unwrap_or(&[0; 3][..axes as usize]);
        let mut grid = Self::new(global);
        if let Some(offset) = read(offset) {
            let fits = offset.iter().zip(global).all(|(offset, size)| offset.checked_add(*size).is_some());
            ensure!(fits, CL_INVALID_GLOBAL_OFFSET, "the offset takes global ids past the range of size_t");
            grid = grid.offset(offset);
        }
        Ok(read(local).map_or(grid, |local| grid.local(local)))
    }
}

pub(super) fn range(queue: Handle<Queue>, kernel: Handle<Kernel>, grid: Grid, order: Order) -> Result<()> {
    launch(&queue, &kernel, grid, CL_COMMAND_NDRANGE_KERNEL, order)
}

pub(super) fn task(queue: Handle<Queue>, kernel: Handle<Kernel>, order: Order) -> Result<()> {
    launch(&queue, &kernel, Grid::new([1]).local([1]), CL_COMMAND_TASK, order)
}

fn launch(queue: &Handle<Queue>, kernel: &Kernel, grid: Grid, kind: cl_command_type, order: Order) -> Result<()> {
    ensure!(kernel.program.context == queue.context, CL_INVALID_CONTEXT, "the kernel belongs to another context");
    let kernel = kernel.on(&queue.device)?;
    queue.enqueue(kind, order, |queue| queue.launch(kernel, grid, Keep).map_err(late_failure))
}

/// Part of a kernel's translation waits for its first use, where the specification has no code for a failed build.
pub(super) fn late_failure(error: wgcl::Error) -> Failure {
    let failure = Failure::from(error);
    if failure.code == CL_BUILD_PROGRAM_FAILURE { failure.with_code(CL_OUT_OF_RESOURCES) } else { failure }
}
