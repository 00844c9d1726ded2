//! The runtime, through its public interface.

mod devices;
mod events;
mod faults;
#[cfg(target_os = "linux")]
mod host_memory;
mod images;
#[cfg(feature = "opencl-c")]
mod kernels;
mod model;
mod process;
mod profiler;
#[cfg(feature = "opencl-c")]
mod programs;
mod sharing;
mod transfers;
mod wgsl;

use std::sync::LazyLock;

use wgcl::{Context, Device, Kernel, Profile, Queue, wgpu};

/// One context for the tests that leave it as they found it, so that they share its pipelines.
fn context() -> &'static Context {
    static CONTEXT: LazyLock<Context> = LazyLock::new(|| Context::best().unwrap());
    &CONTEXT
}

fn queue() -> Queue {
    context().queue()
}

/// A context on two devices: the best, and the same hardware again with no optional feature.
fn two_devices() -> Context {
    let device = Device::best().unwrap();
    Context::new(&[device.narrowed(Profile::Minimal), device]).unwrap()
}

/// The best device as an application would open it.
fn application_device() -> (wgpu::Adapter, wgpu::Device, wgpu::Queue) {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
    let best = Device::best().unwrap();
    let adapter = adapters.into_iter().find(|adapter| adapter.get_info() == *best.info()).unwrap();
    let (device, queue) = pollster::block_on(adapter.request_device(&Device::wgpu_descriptor(&adapter))).unwrap();
    (adapter, device, queue)
}

/// `scale(factor, data)` sets each word to `word * factor + 1`, so that the order of launches shows.
fn scale_kernel(context: &Context) -> Kernel {
    let source = "
        @group(0) @binding(0) var<uniform> factor: u32;
        @group(0) @binding(1) var<storage, read_write> data: array<u32>;
        @compute @workgroup_size(64) fn scale(@builtin(global_invocation_id) id: vec3<u32>) {
            if id.x < arrayLength(&data) { data[id.x] = data[id.x] * factor + 1; }
        }";
    context.build_wgsl(source).unwrap().kernel("scale").unwrap()
}

fn effort() -> u64 {
    std::env::var("WGCL_TEST_EFFORT").map_or(1, |effort| effort.parse().unwrap())
}

fn random_bytes(random: &mut fastrand::Rng, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    random.fill(&mut bytes);
    bytes
}

/// Asserts that a call fails in a certain way, and that its message contains some text.
macro_rules! refused {
    ($call:expr, $error:pat $(, $text:expr)*) => {
        match $call {
            Err(ref error @ $error) => {
                let message = error.to_string();
                assert!(!message.is_empty() $(&& message.contains($text))*, "{message}");
            }
            Err(other) => panic!("refused for another reason: {other:?}"),
            Ok(_) => panic!("not refused"),
        }
    };
}
use refused;
