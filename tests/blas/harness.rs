//! The devices that the sweeps run on, and their seeded choices.

use std::sync::LazyLock;

use fastrand::Rng;
use wgcl::blas::{Element, Scalar, Triangle};
use wgcl::{Buffer, Context, Device, Profile, Queue, wgpu};

use crate::reference::Number;

/// Calls a generic function with each of the five element types.
macro_rules! for_each_type {
    ($function:ident($($argument:expr),*)) => {{
        $function::<wgcl::f16>($($argument),*);
        $function::<f32>($($argument),*);
        $function::<f64>($($argument),*);
        $function::<wgcl::Complex<f32>>($($argument),*);
        $function::<wgcl::Complex<f64>>($($argument),*);
    }};
}

/// How many times longer than usual the sweeps are: `WGCL_TEST_EFFORT`.
pub fn effort() -> usize {
    std::env::var("WGCL_TEST_EFFORT").map_or(1, |text| text.parse().expect("WGCL_TEST_EFFORT is a whole number"))
}

/// A new queue on the best device. Tests share its context, and so its compiled shaders.
pub fn queue() -> Queue {
    static CONTEXT: LazyLock<Context> = LazyLock::new(|| Context::best().unwrap());
    CONTEXT.queue()
}

/// A new queue on the best device as `profile` narrows it.
pub fn narrowed(profile: Profile) -> Queue {
    static CONTEXTS: LazyLock<[Context; 3]> =
        LazyLock::new(|| Profile::ALL.map(|profile| Context::new(&[queue().device().narrowed(profile)]).unwrap()));
    CONTEXTS[Profile::ALL.iter().position(|&other| other == profile).unwrap()].queue()
}

/// A new queue on a device that shapes its work as a GPU does, which a software device does only under a profile.
pub fn gpu_like() -> Queue {
    if queue().device().is_software() { narrowed(Profile::Metal) } else { queue() }
}

/// A new context on a wgpu device of the test's own, whose bindings hold at most `binding_bytes`.
pub fn own_device(binding_bytes: u64) -> (Context, wgpu::Device) {
    let options =
        wgpu::RequestAdapterOptions { power_preference: wgpu::PowerPreference::HighPerformance, ..Default::default() };
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let adapter = pollster::block_on(instance.request_adapter(&options)).unwrap();
    let mut descriptor = Device::wgpu_descriptor(&adapter);
    descriptor.required_limits.max_storage_buffer_binding_size = binding_bytes;
    let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).unwrap();
    (Context::from_wgpu(&adapter, &device, &queue).unwrap(), device)
}

/// A new queue on a device whose bindings hold only 64 KiB, so that modest operands are worked through in windows.
pub fn small_windows() -> Queue {
    static CONTEXT: LazyLock<Context> = LazyLock::new(|| own_device(64 << 10).0);
    CONTEXT.queue()
}

/// A generator whose seed follows from a test's name and its element type.
pub fn seeded<T: Element>(name: &str) -> Rng {
    Rng::with_seed(name.bytes().fold(T::TYPE as u64, |seed, byte| seed.wrapping_mul(31).wrapping_add(byte.into())))
}

/// A number that `T` holds exactly. Its parts are between 1/4 and 1 in size, so that no term can go missing unseen.
pub fn number<T: Element>(rng: &mut Rng) -> Number {
    let mut part = || (0.25 + 0.75 * rng.f64()) * if rng.bool() { 1.0 } else { -1.0 };
    T::narrow(Number::new(part(), part())).widen()
}

/// An alpha or a beta: often 0 or 1, which take paths of their own.
pub fn factor<T: Element>(rng: &mut Rng) -> Number {
    match rng.u8(..8) {
        0 => 0.0.into(),
        1 => 1.0.into(),
        _ => number::<T>(rng),
    }
}

pub fn triangle(rng: &mut Rng) -> Triangle {
    if rng.bool() { Triangle::Lower } else { Triangle::Upper }
}

/// A size up to `most`: as likely to be small as large, and often next to a power of two.
pub fn size(rng: &mut Rng, most: usize) -> usize {
    let power = 1 << rng.u32(..=most.ilog2());
    if rng.bool() { power + rng.usize(..3) - 1 } else { rng.usize(power..=2 * power) }.clamp(1, most)
}

/// An alpha or a beta, with a copy on the device if it is to be passed from there.
pub struct Factor<T: Element> {
    pub value: Number,
    buffer: Option<Buffer<T>>,
}

impl<T: Element> Factor<T> {
    pub fn new(queue: &Queue, value: Number, on_device: bool) -> Self {
        Self { value, buffer: on_device.then(|| queue.upload(&[T::narrow(value)]).unwrap()) }
    }

    pub fn scalar(&self) -> Scalar<'_, T> {
        self.buffer.as_ref().map_or_else(|| T::narrow(self.value).into(), Scalar::from)
    }
}
