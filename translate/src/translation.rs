//! One variant of one kernel, translated.

use crate::{Diagnostics, Layout, Program, Variant};

/// A kernel as WGSL.
#[derive(Clone, Debug)]
pub struct Translation {
    /// A module with one entry point.
    pub wgsl: String,
    /// Its bindings and scalars.
    pub layout: Layout,
    /// The contents of its constant tables.
    pub constants: Vec<u8>,
    /// How to read its report buffer.
    pub report: ReportFormat,
}

/// How to read a kernel's report buffer.
#[derive(Clone, Debug)]
pub struct ReportFormat;

/// What a launch reported.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// The output of `printf`.
    pub printed: Vec<u8>,
    /// Why the launch's results cannot be trusted.
    pub fault: Option<String>,
}

impl ReportFormat {
    /// The size of the report buffer that the kernel needs.
    pub fn bytes(&self) -> u32 {
        crate::layout::REPORT_BYTES
    }

    /// Reads a report buffer.
    pub fn decode(&self, _: &[u8]) -> Report {
        Report::default()
    }
}

impl Program {
    /// Translates the kernel at this index of [`signatures`](Self::signatures).
    pub fn translate(&self, _kernel: usize, _: &Variant) -> Result<Translation, Diagnostics> {
        Err(Diagnostics::new("error: OpenCL C is not supported yet".into()))
    }
}
