//! Runs a kernel through the `opencl3` crate on the first platform, and prints the platform's name and the result.

use std::error::Error;

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_DEFAULT, Device};
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::{Buffer, CL_MEM_COPY_HOST_PTR};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

const SOURCE: &str = "kernel void scale(global int *x, int by) { x[get_global_id(0)] *= by; }";

fn main() -> Result<(), Box<dyn Error>> {
    let platform = opencl3::platform::get_platforms()?[0];
    let context = Context::from_device(&Device::new(platform.get_devices(CL_DEVICE_TYPE_DEFAULT)?[0]))?;
    let queue = CommandQueue::create_default(&context, 0)?;
    let kernel = Kernel::create(&Program::create_and_build_from_source(&context, SOURCE, "")?, "scale")?;
    let mut values = [1, 2, 3];
    // SAFETY: the buffer has the length of `values`, the arguments have the kernel's types, and the read blocks.
    unsafe {
        let buffer = Buffer::<i32>::create(&context, CL_MEM_COPY_HOST_PTR, 3, values.as_mut_ptr().cast())?;
        let mut launch = ExecuteKernel::new(&kernel);
        let done = launch.set_arg(&buffer).set_arg(&7).set_global_work_size(3).enqueue_nd_range(&queue)?;
        queue.enqueue_read_buffer(&buffer, CL_BLOCKING, 0, &mut values, &[done.get()])?;
    }
    println!("{} {values:?}", platform.name()?);
    Ok(())
}
