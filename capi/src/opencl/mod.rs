//! The OpenCL 3.0 host API, a file for each kind of object.
//!
//! `entry_points` has the C signatures. The functions behind them make the specification's checks that the runtime has
//! no reason to make, in `ensure!`s that state each rule, and a call that fails one has changed nothing.

mod absent;
pub(crate) mod buffer;
mod build;
mod context;
mod device;
mod dispatch;
mod entry_points;
mod event;
mod host;
mod image;
mod kernel;
mod launch;
mod map;
mod memory;
mod platform;
mod program;
mod queue;
mod sampler;
pub(crate) mod transfer;

use std::ffi::c_void;

pub(crate) use context::Context;
pub(crate) use dispatch::DISPATCH;
pub(crate) use entry_points::construct;
pub(crate) use host::{HostMemory, Placement};
pub(crate) use memory::Memory;
pub(crate) use queue::{Order, Queue};

use crate::ffi::{Callback, Handle, Object};

/// A callback that is told which object it is about.
type ObjectCallback = unsafe extern "C" fn(*mut c_void, *mut c_void);

impl Callback<ObjectCallback> {
    /// The call of this callback about `object`, to be made later. It does not keep the object alive.
    fn about<T: Object>(self, object: &Handle<T>) -> impl FnOnce() + Send + use<T> {
        let address = object.raw().expose_provenance();
        move || {
            let (function, data) = self.parts();
            // SAFETY: the application gave us this function to be called so.
            unsafe { function(std::ptr::with_exposed_provenance_mut(address), data) }
        }
    }
}

/// Translates between OpenCL's constants and the runtime's enums, by one table for both directions.
struct Constants<T: 'static>(&'static [(u32, T)]);

impl<T: Copy + PartialEq> Constants<T> {
    fn meaning(&self, constant: impl Into<u64>) -> Option<T> {
        let constant = constant.into();
        self.0.iter().find(|(known, _)| u64::from(*known) == constant).map(|&(_, meaning)| meaning)
    }

    fn constant(&self, meaning: T) -> u32 {
        let entry = self.0.iter().find(|(_, known)| *known == meaning);
        entry.expect("C holds only what was made from a constant").0
    }
}
