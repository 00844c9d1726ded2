//! The OpenCL driver as its clients see it. The C programs in `c/` check themselves, and each runs both through the
//! ICD loader and linked directly.

#![cfg(target_os = "linux")]

mod clients;
mod process;
#[path = "../support/mod.rs"]
mod support;

use support::{Linkage, Scratch};

macro_rules! c_programs {
    ($($name:ident)*) => {$(
        mod $name {
            use super::*;

            #[test]
            fn through_the_loader() {
                Scratch::new().run_c(concat!("opencl/c/", stringify!($name), ".c"), Linkage::Loader);
            }

            #[test]
            fn linked_directly() {
                Scratch::new().run_c(concat!("opencl/c/", stringify!($name), ".c"), Linkage::Direct);
            }
        }
    )*};
}

c_programs!(absent buffers devices events handles images info kernels programs properties);
