//! OpenCL's objects on wgpu.
//!
//! A call on a [`Queue`] checks its arguments and builds a [`Plan`]: steps, the memory that they touch, and one
//! [`Event`]. The plan becomes a command, which waits on the host until its dependencies allow it into its device's
//! batch (`gpu`). Everything is checked before that point, since one wgpu validation error would lose the whole batch.

mod argument;
mod buffer;
mod cache;
mod census;
mod command;
mod context;
mod device;
mod event;
mod exit;
mod features;
mod gpu;
mod grid;
mod image;
mod kernel;
mod mapping;
mod memory;
mod plan;
mod platform;
mod profiler;
mod program;
mod queue;
mod rect;
mod transfer;
mod trusted;

pub use argument::{Argument, ArgumentList, IntoArgument, Keep, Local, Null};
pub use buffer::Buffer;
pub use census::{LiveObjects, live_objects};
pub use context::Context;
pub use device::{Device, DeviceKind};
pub use event::{Event, Stage, Status, Times, UserEvent};
pub use grid::Grid;
pub use image::{Color, Image, ImageDescription, Sampler, Window};
pub use kernel::{Kernel, KernelInfo};
pub use mapping::{MapMode, Mapping, Readback};
pub(crate) use memory::Region;
pub(crate) use plan::{Arguments, Plan, Shader};
pub use platform::{DeviceFilter, PLATFORM_NAME};
pub use profiler::{Profiler, Span, Total, Trace};
pub use program::{Program, ProgramBuilder, ProgramKind};
pub use queue::{Queue, QueueOptions};
pub use rect::{Extent, Rect};

/// Implements equality by identity, and a `Debug` that prints the type's name, for a handle around an `Arc` field.
macro_rules! handle {
    ($handle:ident . $field:tt) => {
        impl PartialEq for $handle {
            fn eq(&self, other: &Self) -> bool {
                std::sync::Arc::ptr_eq(&self.$field, &other.$field)
            }
        }

        impl Eq for $handle {}

        impl std::fmt::Debug for $handle {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, "{}({:p})", stringify!($handle), std::sync::Arc::as_ptr(&self.$field))
            }
        }
    };
}
use handle;
