//! The C libraries under test, loaded at run time: OpenCL drivers (wgcl's among them), clBLAS, CLBlast and cuBLAS.
//!
//! All of the program's `unsafe` is here. It trusts a library of the expected name to have the published signatures,
//! and its callers to pass operands that lie within their buffers.

#![allow(unsafe_code, reason = "calls into C libraries")]

mod clblas;
mod cuda;
mod frame;
mod opencl;
mod opencl_driver;

use std::ffi::{OsStr, c_void};

use anyhow::{Result, anyhow};

pub use self::clblas::{Dialect, OpenClBlas};
pub use self::cuda::Cuda;
pub use self::opencl::{OpenCl, Wanted};

/// A shared library. It is never unloaded, since drivers keep threads running in their code.
#[derive(Clone, Copy)]
pub struct Module {
    library: &'static libloading::Library,
    name: &'static OsStr,
}

impl Module {
    /// The first of `names` that loads.
    pub fn open(names: &[impl AsRef<OsStr>]) -> Result<Self> {
        let mut failure = anyhow!("it is not made for this platform");
        for name in names {
            // SAFETY: these libraries' initialisers have no preconditions.
            match unsafe { libloading::Library::new(name.as_ref()) } {
                Ok(library) => {
                    return Ok(Self { library: Box::leak(Box::new(library)), name: Box::leak(name.as_ref().into()) });
                }
                Err(error) => failure = error.into(),
            }
        }
        Err(failure)
    }

    pub fn name(self) -> &'static OsStr {
        self.name
    }

    fn address(self, name: &str) -> Option<*const c_void> {
        // SAFETY: any symbol can be taken as an address.
        unsafe { self.library.get(name.as_bytes()) }.ok().map(|symbol| *symbol)
    }
}

/// Declares a struct of C functions, and `load`, which finds them all in a module.
macro_rules! functions {
    (struct $table:ident { $(fn $name:ident($($parameter:ty),*) -> $result:ty;)* }) => {
        #[allow(non_snake_case, reason = "the names are C's")]
        pub(super) struct $table {
            $(pub $name: unsafe extern "system" fn($($parameter),*) -> $result,)*
        }

        impl $table {
            pub fn load(module: Module) -> Result<Self> {
                // SAFETY: each function has the signature that its library's header gives it.
                unsafe { Ok(Self { $($name: *module.library.get(stringify!($name).as_bytes())?,)* }) }
            }
        }
    };
}
use functions;
