//! cuBLAS on CUDA's driver interface, in its default mode: f32 is computed in f32 and not in TF32.
//!
//! cuBLAS is column-major only, takes its scalars by address, and puts a reduction's result last.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr;
use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};

use super::frame::Frame;
use super::{Module, functions};
use crate::bench::blas::element::{Element, Number};
use crate::bench::blas::problem::{COSINE, Problem, SINE};
use crate::bench::blas::routine::{Argument, Operation, Slot};
use crate::bench::blas::{Library, Places};
use crate::bench::driver::{Call, Memory};

type Handle = *mut c_void;

functions! {
    struct DriverApi {
        fn cuInit(u32) -> c_int;
        fn cuDeviceGetCount(*mut c_int) -> c_int;
        fn cuDeviceGetName(*mut c_char, c_int, c_int) -> c_int;
        fn cuDevicePrimaryCtxRetain(*mut Handle, c_int) -> c_int;
        fn cuCtxSetCurrent(Handle) -> c_int;
        fn cuCtxSynchronize() -> c_int;
        fn cuMemAlloc_v2(*mut u64, usize) -> c_int;
        fn cuMemFree_v2(u64) -> c_int;
        fn cuMemcpyHtoD_v2(u64, *const u8, usize) -> c_int;
        fn cuMemcpyDtoH_v2(*mut u8, u64, usize) -> c_int;
        fn cuMemcpyDtoDAsync_v2(u64, u64, usize, Handle) -> c_int;
    }
}

functions! {
    struct BlasApi {
        fn cublasCreate_v2(*mut Handle) -> c_int;
        fn cublasGetVersion_v2(Handle, *mut c_int) -> c_int;
        fn cublasSetPointerMode_v2(Handle, c_int) -> c_int;
    }
}

const CUDA_R_32F: usize = 0;
const CUDA_R_16F: usize = 2;
const CUBLAS_COMPUTE_32F: usize = 68;
const CUBLAS_GEMM_DEFAULT: usize = -1isize as usize;
const CUBLAS_POINTER_MODE_DEVICE: c_int = 1;

/// A CUDA device with cuBLAS, which stays open until the program ends.
#[derive(Clone, Copy)]
pub struct Cuda {
    api: &'static DriverApi,
    blas: Module,
    context: usize,
    /// A cuBLAS handle that takes scalars from the host.
    host_scalars: usize,
    /// One that keeps them on the device, so that a reduction does not wait.
    device_scalars: usize,
    version: c_int,
}

pub struct Allocation {
    api: &'static DriverApi,
    address: u64,
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: the address came from cuMemAlloc, and freeing waits for the work that uses it.
        unsafe { (self.api.cuMemFree_v2)(self.address) };
    }
}

fn check(status: c_int) -> Result<()> {
    ensure!(status == 0, "CUDA gave status {status}");
    Ok(())
}

impl Cuda {
    /// Opens the device that has this name.
    pub fn open(device_name: &str) -> Result<Self> {
        let api = &*Box::leak(Box::new(DriverApi::load(Module::open(&["libcuda.so.1", "nvcuda.dll"])?)?));
        let versions = ["cublas64_13.dll", "cublas64_12.dll", "libcublas.so.13", "libcublas.so.12", "libcublas.so"];
        let blas = Module::open(&versions)?;
        let blas_api = BlasApi::load(blas)?;
        let (mut count, mut version) = (0, 0);
        let [mut context, mut host_scalars, mut device_scalars] = [ptr::null_mut(); 3];
        // SAFETY: every pointer is to a local of the type and size that the function writes.
        unsafe {
            check((api.cuInit)(0))?;
            check((api.cuDeviceGetCount)(&mut count))?;
            let has_the_name = |&device: &c_int| {
                let mut name = [0; 256];
                (api.cuDeviceGetName)(name.as_mut_ptr(), 255, device) == 0
                    && CStr::from_ptr(name.as_ptr()).to_bytes() == device_name.as_bytes()
            };
            let device = (0..count).find(has_the_name).with_context(|| format!("CUDA has no {device_name}"))?;
            check((api.cuDevicePrimaryCtxRetain)(&mut context, device))?;
            check((api.cuCtxSetCurrent)(context))?;
            check((blas_api.cublasCreate_v2)(&mut host_scalars))?;
            check((blas_api.cublasCreate_v2)(&mut device_scalars))?;
            check((blas_api.cublasSetPointerMode_v2)(device_scalars, CUBLAS_POINTER_MODE_DEVICE))?;
            check((blas_api.cublasGetVersion_v2)(host_scalars, &mut version))?;
        }
        let [context, host_scalars, device_scalars] = [context, host_scalars, device_scalars].map(|it| it as usize);
        Ok(Self { api, blas, context, host_scalars, device_scalars, version })
    }

    pub fn description(&self) -> String {
        format!("cuBLAS {}.{}.{}", self.version / 10_000, self.version / 100 % 100, self.version % 100)
    }

    /// Makes the device current on the calling thread.
    pub fn enter(self) -> Result<Self> {
        // SAFETY: the context is never released.
        check(unsafe { (self.api.cuCtxSetCurrent)(self.context as Handle) }).map(|()| self)
    }

    fn function(&self, problem: &Problem) -> Option<*const c_void> {
        let routine = problem.routine;
        let name = match routine.name {
            // The entries that sum f16 in f32, as wgcl does.
            "gemm" if problem.element == Element::H => "GemmEx".into(),
            "gemmStridedBatched" if problem.element == Element::H => "GemmStridedBatchedEx".into(),
            "amax" | "amin" => format!("I{}{}", problem.element.letter(), routine.name),
            _ => routine.spelling(problem.element),
        };
        // Only the routines of cuBLAS's first interface have a second version.
        ["_v2", ""].into_iter().find_map(|suffix| self.blas.address(&format!("cublas{name}{suffix}")))
    }
}

impl Memory for Cuda {
    type Buffer = Rc<Allocation>;

    fn allocate(&self, bytes: usize) -> Result<Self::Buffer> {
        let mut address = 0;
        // SAFETY: it writes one address.
        check(unsafe { (self.api.cuMemAlloc_v2)(&mut address, bytes) })?;
        Ok(Rc::new(Allocation { api: self.api, address }))
    }

    fn write(&self, to: &Self::Buffer, bytes: &[u8]) -> Result<()> {
        // SAFETY: it has read the slice by the time it returns.
        check(unsafe { (self.api.cuMemcpyHtoD_v2)(to.address, bytes.as_ptr(), bytes.len()) })
    }

    fn read(&self, from: &Self::Buffer, offset: usize, into: &mut [u8]) -> Result<()> {
        // SAFETY: it has filled the slice by the time it returns.
        check(unsafe { (self.api.cuMemcpyDtoH_v2)(into.as_mut_ptr(), from.address + offset as u64, into.len()) })
    }

    fn copy(
        &self,
        from: &Self::Buffer,
        from_offset: usize,
        to: &Self::Buffer,
        to_offset: usize,
        bytes: usize,
    ) -> Result<()> {
        let (from, to) = (from.address + from_offset as u64, to.address + to_offset as u64);
        // SAFETY: it touches device memory only.
        check(unsafe { (self.api.cuMemcpyDtoDAsync_v2)(to, from, bytes, ptr::null_mut()) })
    }

    fn finish(&self) -> Result<()> {
        // SAFETY: it takes no arguments.
        check(unsafe { (self.api.cuCtxSynchronize)() })
    }
}

impl Library for Cuda {
    type Memory = Self;

    fn memory(&self) -> &Self {
        self
    }

    fn offers(&self, problem: &Problem) -> bool {
        self.function(problem).is_some()
    }

    fn first_index(&self) -> u32 {
        1
    }

    fn bind(&self, problem: &Problem, places: Places<'_, Self>) -> Result<Call> {
        let Problem { routine, element, .. } = *problem;
        let transposition = |transposed| if transposed { 1 + usize::from(routine.conjugates()) } else { 0 };
        // A real scalar is the start of a complex one. They are boxed, for a fixed address that is aligned enough.
        let scalars = Box::new([problem.alpha, problem.beta, COSINE.into(), SINE.into()].map(|value: Number| {
            let mut bytes = element.working().encode(value);
            bytes.resize(16, 0);
            bytemuck::pod_read_unaligned::<u128>(&bytes)
        }));
        let scalar = |at: usize| [ptr::from_ref(&scalars[at]) as usize];
        let mut arguments = routine.arguments.to_vec();
        match routine.operation {
            // cuBLAS's trmm has an output of its own, which may be B.
            Operation::Trmm => arguments.push(Argument::Strided(Slot::B)),
            Operation::Rotg => {}
            _ => arguments.sort_by_key(|&argument| argument == Argument::Plain(Slot::Result)),
        }
        let on_device = routine.level() == 1 && routine.slots().any(|slot| routine.takes(Argument::Plain(slot)));
        let (mut frame, mut buffers) = (Frame::default(), Vec::new());
        frame.words([if on_device { self.device_scalars } else { self.host_scalars }]);
        for argument in arguments {
            match argument {
                Argument::Order | Argument::Scratch => {}
                Argument::Side => frame.words([usize::from(!problem.left)]),
                Argument::Uplo => frame.words([usize::from(!problem.lower)]),
                Argument::TransA => frame.words([transposition(problem.transpose_a)]),
                Argument::TransB => frame.words([transposition(problem.transpose_b)]),
                Argument::Diag => frame.words([0]),
                Argument::M => frame.words([problem.m]),
                Argument::N => frame.words([problem.n]),
                Argument::K => frame.words([problem.k]),
                Argument::Bands => frame.words([problem.k; 2]),
                Argument::Count => frame.words([problem.count]),
                Argument::Alpha | Argument::RealAlpha => frame.words(scalar(0)),
                Argument::Beta | Argument::RealBeta => frame.words(scalar(1)),
                Argument::Cosine => frame.words(scalar(2)),
                Argument::Sine => frame.words(scalar(3)),
                Argument::Plain(slot) | Argument::Strided(slot) | Argument::Batched(slot) => {
                    let (place, operand) = (places(slot), problem.operand(slot));
                    let data_type = if operand.element == Element::H { CUDA_R_16F } else { CUDA_R_32F };
                    frame.words([place.buffer.address as usize + place.offset * operand.element.bytes()]);
                    frame.words((element == Element::H).then_some(data_type));
                    frame.words((argument != Argument::Plain(slot)).then_some(place.step));
                    frame.words((argument == Argument::Batched(slot)).then(|| operand.batch_step()));
                    buffers.push(place.buffer);
                }
            }
        }
        if element == Element::H {
            frame.words([CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT]);
        }
        let function = self.function(problem).context("cuBLAS has no such routine")?;
        // SAFETY: the arguments follow cuBLAS's header, and the call owns its buffers and its scalars.
        let call = unsafe { frame.bind(function) }?;
        Ok(Box::new(move || {
            let _alive = (&buffers, &scalars);
            match call() {
                0 => Ok(()),
                status => bail!("cuBLAS gave status {status}"),
            }
        }))
    }
}
