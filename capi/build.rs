//! Binds the library's references to its own functions at link time.
//!
//! An ELF library otherwise takes the address of `clFinish` from whichever object defines it first, which is the ICD
//! loader. The dispatch table would then point back at the loader, which would call itself without end.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is = |key: &str, value: &str| std::env::var(key).is_ok_and(|actual| actual == value);
    if is("CARGO_CFG_TARGET_VENDOR", "apple") {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-install_name,@rpath/libwgcl_opencl.dylib");
        // The version of Apple's OpenCL framework, so that this library can stand in for it.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-compatibility_version,1.0.0,-current_version,1.0.0");
    } else if is("CARGO_CFG_TARGET_FAMILY", "unix") {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-Bsymbolic-functions,-soname,libwgcl_opencl.so");
        // Each device has a thread that runs this library's code, so `dlclose` must leave it mapped.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    }
}
