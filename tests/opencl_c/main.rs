//! OpenCL C, compiled and run on the device.

#![cfg(feature = "opencl-c")]

mod barriers;
mod floats;
mod integers;
mod language;
mod large;
mod loops;
mod memory;
mod printf;
mod tangles;

use std::sync::LazyLock;

use wgcl::{Context, Device, Profile, Queue};

/// A queue on the best device. The tests share its context, and so its pipelines.
fn queue() -> Queue {
    static CONTEXT: LazyLock<Context> = LazyLock::new(|| Context::best().unwrap());
    CONTEXT.queue()
}

/// A queue on the same hardware with no optional feature, where 64-bit and 16-bit types are emulated.
fn minimal_queue() -> Queue {
    static CONTEXT: LazyLock<Context> =
        LazyLock::new(|| Context::new(&[Device::best().unwrap().narrowed(Profile::Minimal)]).unwrap());
    CONTEXT.queue()
}

/// A queue on the best device, and one for each profile of it.
fn every_queue() -> Vec<Queue> {
    static CONTEXTS: LazyLock<[Context; 2]> = LazyLock::new(|| {
        [Profile::Metal, Profile::Dx12]
            .map(|profile| Context::new(&[Device::best().unwrap().narrowed(profile)]).unwrap())
    });
    [queue(), minimal_queue()].into_iter().chain(CONTEXTS.iter().map(Context::queue)).collect()
}

/// The only kernel of `source`.
fn kernel(queue: &Queue, source: &str) -> wgcl::Kernel {
    let program = queue.context().build(source).unwrap_or_else(|error| panic!("{error}"));
    program.kernel(&program.signatures()[0].name).unwrap()
}

/// How many times longer than usual the sweeps run.
fn effort() -> u64 {
    std::env::var("WGCL_TEST_EFFORT").map_or(1, |effort| effort.parse().unwrap())
}
