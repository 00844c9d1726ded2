//! The optional parts of OpenCL C that the compiler offers on a device. Each name is also a predefined macro.

use crate::Capabilities;

/// The OpenCL extensions of the language, such as `cl_khr_fp64`.
pub fn extensions(capabilities: &Capabilities) -> Vec<&'static str> {
    let mut names = vec![
        "cl_khr_3d_image_writes",
        "cl_khr_byte_addressable_store",
        "cl_khr_fp16",
        "cl_khr_fp64",
        "cl_khr_global_int32_base_atomics",
        "cl_khr_global_int32_extended_atomics",
        "cl_khr_local_int32_base_atomics",
        "cl_khr_local_int32_extended_atomics",
    ];
    if capabilities.i64_atomics {
        names.extend(["cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics"]);
    }
    names
}

/// The optional features of OpenCL C 3.0, such as `__opencl_c_fp64`.
pub fn features(_capabilities: &Capabilities) -> Vec<&'static str> {
    vec!["__opencl_c_3d_image_writes", "__opencl_c_fp64", "__opencl_c_images", "__opencl_c_int64"]
}
