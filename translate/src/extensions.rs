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
    // `cl_khr_subgroups` itself promises that subgroups progress independently, which wgpu does not.
    if capabilities.subgroup_size().is_some() {
        names.extend(["cl_khr_subgroup_shuffle", "cl_khr_subgroup_shuffle_relative"]);
    }
    names
}

/// The optional features of OpenCL C 3.0, such as `__opencl_c_fp64`.
pub fn opencl_c_features(capabilities: &Capabilities) -> Vec<&'static str> {
    let mut names = vec!["__opencl_c_3d_image_writes", "__opencl_c_fp64", "__opencl_c_images", "__opencl_c_int64"];
    // The host must be able to tell a kernel's subgroup size. The functions also exist where it varies.
    names.extend(capabilities.subgroup_size().map(|_| "__opencl_c_subgroups"));
    names
}
