//! The loader for PoCL, the peer that judges the kernels. It is reached through the system's OpenCL library.

#![allow(unsafe_code, reason = "it calls a C library")]

use std::ffi::{CStr, c_char, c_void};
use std::ptr::{null, null_mut};

use libloading::Library;

type Handle = *mut c_void;

const PLATFORM_NAME: u32 = 0x0902;
const ANY_DEVICE: u64 = 0xFFFF_FFFF;
const COPY_HOST_POINTER: u64 = 1 << 5;

/// Calls a function of the library, with the types of its parameters and result written out.
macro_rules! call {
    ($library:expr, $name:ident($($argument:expr => $ty:ty),*) -> $result:ty) => {
        $library.get::<unsafe extern "system" fn($($ty),*) -> $result>(stringify!($name).as_bytes())
            .unwrap()($($argument),*)
    };
}

pub struct Pocl {
    library: Library,
    context: Handle,
    queue: Handle,
}

impl Pocl {
    pub fn load() -> Self {
        const ADVICE: &str = "this test needs PoCL: install pocl-opencl-icd and ocl-icd-libopencl1";
        // SAFETY: the signatures are OpenCL's, and each output has the size that its call is told.
        unsafe {
            let library = Library::new("libOpenCL.so.1").expect(ADVICE);
            let (mut platforms, mut count) = ([null_mut(); 16], 0);
            call!(library, clGetPlatformIDs(
                16 => u32, platforms.as_mut_ptr() => *mut Handle, &mut count => *mut u32
            ) -> i32);
            let is_pocl = |&platform: &Handle| {
                let mut name = [0; 256];
                call!(library, clGetPlatformInfo(
                    platform => Handle, PLATFORM_NAME => u32, name.len() => usize, name.as_mut_ptr() => *mut u8,
                    null_mut() => *mut usize
                ) -> i32);
                name.starts_with(b"Portable Computing Language")
            };
            let platform = platforms.into_iter().take(count as usize).find(is_pocl).expect(ADVICE);
            let mut device = null_mut();
            call!(library, clGetDeviceIDs(
                platform => Handle, ANY_DEVICE => u64, 1 => u32, &mut device => *mut Handle, null_mut() => *mut u32
            ) -> i32);
            let context = call!(library, clCreateContext(
                null() => *const isize, 1 => u32, &device => *const Handle, null_mut() => Handle, null_mut() => Handle,
                null_mut() => *mut i32
            ) -> Handle);
            let queue = call!(library, clCreateCommandQueue(
                context => Handle, device => Handle, 0 => u64, null_mut() => *mut i32
            ) -> Handle);
            assert!(!queue.is_null(), "PoCL gave no queue");
            Self { library, context, queue }
        }
    }

    /// Runs a kernel of one buffer, which holds `memory`, over `items` work-items in groups of `group`.
    pub fn run(&self, source: &str, name: &CStr, [items, group]: [usize; 2], memory: &mut [u8]) {
        let Self { library, context, queue } = self;
        // Without optimisation it builds faster, and lets any pointer alias any other.
        let options = c"-cl-opt-disable -w";
        let (bytes, host) = (memory.len(), memory.as_mut_ptr());
        // SAFETY: the signatures are OpenCL's, every pointer outlives its call, and the read blocks.
        unsafe {
            let program = call!(library, clCreateProgramWithSource(
                *context => Handle, 1 => u32, &source.as_ptr() => *const *const u8, &source.len() => *const usize,
                null_mut() => *mut i32
            ) -> Handle);
            let built = call!(library, clBuildProgram(
                program => Handle, 0 => u32, null() => *const Handle, options.as_ptr() => *const c_char,
                null_mut() => Handle, null_mut() => Handle
            ) -> i32);
            assert_eq!(built, 0, "PoCL refuses:\n{source}");
            let kernel = call!(library, clCreateKernel(
                program => Handle, name.as_ptr() => *const c_char, null_mut() => *mut i32
            ) -> Handle);
            let buffer = call!(library, clCreateBuffer(
                *context => Handle, COPY_HOST_POINTER => u64, bytes => usize, host => *mut u8, null_mut() => *mut i32
            ) -> Handle);
            let statuses = [
                call!(library, clSetKernelArg(
                    kernel => Handle, 0 => u32, size_of::<Handle>() => usize, &buffer => *const Handle
                ) -> i32),
                call!(library, clEnqueueNDRangeKernel(
                    *queue => Handle, kernel => Handle, 1 => u32, null() => *const usize, &items => *const usize,
                    &group => *const usize, 0 => u32, null() => *const Handle, null_mut() => *mut Handle
                ) -> i32),
                call!(library, clEnqueueReadBuffer(
                    *queue => Handle, buffer => Handle, 1 => u32, 0 => usize, bytes => usize, host => *mut u8, 0 => u32,
                    null() => *const Handle, null_mut() => *mut Handle
                ) -> i32),
                call!(library, clReleaseMemObject(buffer => Handle) -> i32),
                call!(library, clReleaseKernel(kernel => Handle) -> i32),
                call!(library, clReleaseProgram(program => Handle) -> i32),
            ];
            assert_eq!(statuses, [0; 6]);
        }
    }
}
