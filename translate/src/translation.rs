//! Translating a program's kernels.

use crate::{Diagnostics, Program, Translation, Variant};

impl Program {
    /// The WGSL for one variant of the kernel at this index of [`signatures`](Self::signatures).
    pub fn translate(&self, _kernel: usize, _variant: &Variant) -> Result<Translation, Diagnostics> {
        Err(Diagnostics::new("error: OpenCL C is not supported yet".into()))
    }
}
