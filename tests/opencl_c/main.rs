//! OpenCL C, compiled and run on the device.

#![cfg(feature = "opencl-c")]

mod language;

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
