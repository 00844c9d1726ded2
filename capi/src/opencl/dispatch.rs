//! The table through which an ICD loader calls this library. Every slot is filled, since loaders do not check.
//!
//! Its type comes from the Khronos headers, so the compiler checks each entry point's signature against them.

use std::ffi::c_void;

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::{CL_INVALID_OPERATION, cl_int};

use super::absent::*;
use super::entry_points::*;

/// Fills the slots of exported functions with those functions, and each other slot with the one named for it.
macro_rules! table {
    ($($core:ident)*; $($function:ident => $($slot:ident)+;)*) => {
        cl_icd_dispatch {
            $($core: Some($core),)*
            $($($slot: Some($function),)+)*
            // OpenCL 3.1's, which loaders do not call on a 3.0 platform.
            clGetKernelSuggestedLocalWorkSize: 0,
        }
    };
}

/// Every handle starts with a pointer to this.
pub(crate) static DISPATCH: cl_icd_dispatch = table! {
    clGetPlatformIDs clGetPlatformInfo clGetDeviceIDs clGetDeviceInfo clCreateContext clCreateContextFromType
    clRetainContext clReleaseContext clGetContextInfo clCreateCommandQueue clRetainCommandQueue clReleaseCommandQueue
    clGetCommandQueueInfo clSetCommandQueueProperty clCreateBuffer clCreateImage2D clCreateImage3D clRetainMemObject
    clReleaseMemObject clGetSupportedImageFormats clGetMemObjectInfo clGetImageInfo clCreateSampler clRetainSampler
    clReleaseSampler clGetSamplerInfo clCreateProgramWithSource clCreateProgramWithBinary clRetainProgram
    clReleaseProgram clBuildProgram clUnloadCompiler clGetProgramInfo clGetProgramBuildInfo clCreateKernel
    clCreateKernelsInProgram clRetainKernel clReleaseKernel clSetKernelArg clGetKernelInfo clGetKernelWorkGroupInfo
    clWaitForEvents clGetEventInfo clRetainEvent clReleaseEvent clGetEventProfilingInfo clFlush clFinish
    clEnqueueReadBuffer clEnqueueWriteBuffer clEnqueueCopyBuffer clEnqueueReadImage clEnqueueWriteImage
    clEnqueueCopyImage clEnqueueCopyImageToBuffer clEnqueueCopyBufferToImage clEnqueueMapBuffer clEnqueueMapImage
    clEnqueueUnmapMemObject clEnqueueNDRangeKernel clEnqueueTask clEnqueueNativeKernel clEnqueueMarker
    clEnqueueWaitForEvents clEnqueueBarrier clGetExtensionFunctionAddress clSetEventCallback clCreateSubBuffer
    clSetMemObjectDestructorCallback clCreateUserEvent clSetUserEventStatus clEnqueueReadBufferRect
    clEnqueueWriteBufferRect clEnqueueCopyBufferRect clCreateSubDevices clRetainDevice clReleaseDevice clCreateImage
    clCreateProgramWithBuiltInKernels clCompileProgram clLinkProgram clUnloadPlatformCompiler clGetKernelArgInfo
    clEnqueueFillBuffer clEnqueueFillImage clEnqueueMigrateMemObjects clEnqueueMarkerWithWaitList
    clEnqueueBarrierWithWaitList clGetExtensionFunctionAddressForPlatform clCreateCommandQueueWithProperties
    clCreatePipe clGetPipeInfo clSVMAlloc clSVMFree clEnqueueSVMFree clEnqueueSVMMemcpy clEnqueueSVMMemFill
    clEnqueueSVMMap clEnqueueSVMUnmap clCreateSamplerWithProperties clSetKernelArgSVMPointer clSetKernelExecInfo
    clCloneKernel clCreateProgramWithIL clEnqueueSVMMigrateMem clGetDeviceAndHostTimer clGetHostTimer
    clGetKernelSubGroupInfo clSetDefaultDeviceCommandQueue clSetProgramReleaseCallback
    clSetProgramSpecializationConstant clCreateBufferWithProperties clCreateImageWithProperties
    clSetContextDestructorCallback clCreateFromGLBuffer clCreateFromGLRenderbuffer clCreateFromGLTexture
    clCreateFromGLTexture2D clCreateFromGLTexture3D clEnqueueAcquireGLObjects clEnqueueReleaseGLObjects
    clGetGLObjectInfo clGetGLTextureInfo;

    clGetKernelSubGroupInfo => clGetKernelSubGroupInfoKHR;
    clRetainDevice => clRetainDeviceEXT;
    clReleaseDevice => clReleaseDeviceEXT;

    // Extensions that no device of ours reports: sharing with OpenGL, EGL and Direct3D, and device fission.
    refuse_5 => clGetGLContextInfoKHR clCreateSubDevicesEXT;
    refuse_6 => clEnqueueAcquireD3D10ObjectsKHR clEnqueueReleaseD3D10ObjectsKHR clEnqueueAcquireD3D11ObjectsKHR
        clEnqueueReleaseD3D11ObjectsKHR clEnqueueAcquireDX9MediaSurfacesKHR clEnqueueReleaseDX9MediaSurfacesKHR
        clEnqueueAcquireEGLObjectsKHR clEnqueueReleaseEGLObjectsKHR;
    refuse_7 => clGetDeviceIDsFromD3D10KHR clGetDeviceIDsFromD3D11KHR;
    refuse_8 => clGetDeviceIDsFromDX9MediaAdapterKHR;
    refuse_to_create_2 => clCreateEventFromGLsyncKHR;
    refuse_to_create_3 => clCreateFromD3D10BufferKHR clCreateFromD3D11BufferKHR clCreateEventFromEGLSyncKHR;
    refuse_to_create_4 => clCreateFromD3D10Texture2DKHR clCreateFromD3D10Texture3DKHR clCreateFromD3D11Texture2DKHR
        clCreateFromD3D11Texture3DKHR;
    refuse_to_create_5 => clCreateFromDX9MediaSurfaceKHR clCreateFromEGLImageKHR;
};

/// Defines functions that fail whatever their arguments, and are generic so as to fit any slot with that many.
macro_rules! refusals {
    ($($refuse:ident($($type:ident),+);)* ; $($refuse_to_create:ident($($other:ident),+);)*) => {
        $(extern "C" fn $refuse<$($type),+>($(_: $type),+) -> cl_int {
            CL_INVALID_OPERATION
        })*
        $(unsafe extern "C" fn $refuse_to_create<$($other),+>($(_: $other,)+ code: *mut cl_int) -> *mut c_void {
            if !code.is_null() {
                // SAFETY: the caller promises room for the status.
                unsafe { code.write(CL_INVALID_OPERATION) }
            }
            std::ptr::null_mut()
        })*
    };
}

refusals! {
    refuse_5(A, B, C, D, E);
    refuse_6(A, B, C, D, E, F);
    refuse_7(A, B, C, D, E, F, G);
    refuse_8(A, B, C, D, E, F, G, H);
    ;
    refuse_to_create_2(A, B);
    refuse_to_create_3(A, B, C);
    refuse_to_create_4(A, B, C, D);
    refuse_to_create_5(A, B, C, D, E);
}
