//! What buffers and images share: flags, queries, destructor callbacks and migration.

use std::ffi::c_void;

use opencl_sys::*;
use parking_lot::Mutex;

use super::ObjectCallback;
use super::context::Context;
use super::host::HostMemory;
use super::map::Maps;
use super::queue::{Order, Queue};
use crate::ffi::{Callback, Handle, Info, Object, Properties, Result, ensure, failure};

const KERNEL_ACCESS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
const HOST_ACCESS: cl_mem_flags = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
const HOST_POINTER: cl_mem_flags = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

/// A buffer or an image.
pub(crate) struct Memory {
    /// First, so that they run before the destructors of the buffer that is viewed.
    pub(super) view_destructors: Destructors,
    pub context: Handle<Context>,
    pub(super) flags: Flags,
    pub(super) bytes: wgcl::Buffer<u8>,
    pub(super) image: Option<wgcl::Image>,
    /// The buffer of which this is a view, and where in it the view starts.
    pub(super) parent: Option<(Handle<Memory>, usize)>,
    /// The memory that `CL_MEM_USE_HOST_PTR` gave, and an image's row and slice pitches in it.
    pub(super) host: Option<(HostMemory, (usize, usize))>,
    pub(super) properties: Properties<cl_mem_properties>,
    pub(super) maps: Maps,
}

/// Callbacks that run when they are dropped, the latest first.
#[derive(Default)]
pub(super) struct Destructors(Mutex<Vec<Box<dyn FnOnce() + Send>>>);

impl Drop for Destructors {
    fn drop(&mut self) {
        self.0.get_mut().drain(..).rev().for_each(|callback| callback());
    }
}

impl Object for Memory {
    const INVALID: cl_int = CL_INVALID_MEM_OBJECT;
    const NAME: &str = "memory object";
}

impl Memory {
    /// A buffer of its own, with no host memory and no properties.
    pub(super) fn new(context: Handle<Context>, flags: Flags, bytes: wgcl::Buffer<u8>) -> Self {
        let (properties, maps, view_destructors) = Default::default();
        Self { context, flags, bytes, image: None, parent: None, host: None, properties, maps, view_destructors }
    }

    /// The `bytes` of `parent` that start at `offset`.
    pub(super) fn view(parent: Handle<Self>, offset: usize, flags: Flags, bytes: wgcl::Buffer<u8>) -> Self {
        let host = parent.host.as_ref().map(|(host, _)| (host.part(offset..offset + bytes.len()), (0, 0)));
        let context = parent.context.clone();
        Self { parent: Some((parent, offset)), host, ..Self::new(context, flags, bytes) }
    }

    /// The runtime's buffer, unless this is an image.
    pub(crate) fn buffer(&self) -> Result<&wgcl::Buffer<u8>> {
        ensure!(self.image.is_none(), CL_INVALID_MEM_OBJECT, "an image was given for a buffer");
        Ok(&self.bytes)
    }

    pub(super) fn image(&self) -> Result<&wgcl::Image> {
        self.image.as_ref().ok_or_else(|| failure!(CL_INVALID_MEM_OBJECT, "a buffer was given for an image"))
    }

    /// The runtime checks this too, but not for a command that turns out to touch nothing.
    pub(super) fn check_context(&self, queue: &Queue) -> Result<()> {
        ensure!(self.context == queue.context, CL_INVALID_CONTEXT, "the memory object belongs to another context");
        Ok(())
    }
}

/// A valid set of `cl_mem_flags`.
#[derive(Clone, Copy)]
pub(super) struct Flags(cl_mem_flags);

impl Flags {
    pub fn new(flags: cl_mem_flags) -> Result<Self> {
        let known = KERNEL_ACCESS | HOST_ACCESS | HOST_POINTER;
        ensure!(flags & !known == 0, CL_INVALID_VALUE, "{flags:#x} is not a set of memory flags");
        let at_most_one = |group: cl_mem_flags| (flags & group).count_ones() <= 1;
        let consistent = at_most_one(KERNEL_ACCESS)
            && at_most_one(HOST_ACCESS)
            && (flags & CL_MEM_USE_HOST_PTR == 0 || at_most_one(HOST_POINTER));
        ensure!(consistent, CL_INVALID_VALUE, "some of the memory flags {flags:#x} exclude each other");
        Ok(Self(flags))
    }

    /// The flags of a view of `parent`, which inherits what it does not give, and may only narrow its access.
    pub fn inheriting(self, parent: Self) -> Result<Self> {
        ensure!(!self.has(HOST_POINTER), CL_INVALID_VALUE, "a view takes its host pointer flags from its buffer");
        let mut flags = parent.0 & HOST_POINTER;
        for (group, widest) in [(KERNEL_ACCESS, CL_MEM_READ_WRITE), (HOST_ACCESS, 0)] {
            let (own, inherited) = (self.0 & group, parent.0 & group);
            let narrows = [0, inherited, CL_MEM_HOST_NO_ACCESS].contains(&own) || [0, widest].contains(&inherited);
            ensure!(narrows, CL_INVALID_VALUE, "a view cannot allow access that its buffer does not");
            flags |= if own == 0 { inherited } else { own };
        }
        Ok(Self(flags))
    }

    /// Whether any of `flags` is set.
    pub fn has(self, flags: cl_mem_flags) -> bool {
        self.0 & flags != 0
    }

    pub fn check_host_pointer(self, host: *mut c_void) -> Result<()> {
        let expected = self.has(CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR);
        ensure!(expected != host.is_null(), CL_INVALID_HOST_PTR, "a host pointer goes with a flag to use or copy it");
        Ok(())
    }

    pub fn check_host_reads(self) -> Result<()> {
        let refused = self.has(CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS);
        ensure!(!refused, CL_INVALID_OPERATION, "the memory object's flags forbid the host to read it");
        Ok(())
    }

    pub fn check_host_writes(self) -> Result<()> {
        let refused = self.has(CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS);
        ensure!(!refused, CL_INVALID_OPERATION, "the memory object's flags forbid the host to write it");
        Ok(())
    }
}

pub(super) fn on_destruction(memory: Handle<Memory>, callback: Callback<ObjectCallback>) -> Result<()> {
    match memory.parent {
        // Commands hold the memory rather than the view, and the memory may outlive the view by far.
        Some(_) => memory.view_destructors.0.lock().push(Box::new(callback.about(&memory))),
        None => memory.bytes.on_drop(callback.about(&memory)),
    }
    Ok(())
}

pub(super) fn migrate(
    queue: Handle<Queue>,
    objects: Vec<Handle<Memory>>,
    flags: cl_mem_migration_flags,
    order: Order,
) -> Result<()> {
    ensure!(!objects.is_empty(), CL_INVALID_VALUE, "there is no memory object to migrate");
    let known = CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    ensure!(flags & !known == 0, CL_INVALID_VALUE, "{flags:#x} is not a set of migration flags");
    objects.iter().try_for_each(|memory| memory.check_context(&queue))?;
    // Memory never lives on the host, and a migration is only a hint.
    let to_device = flags & CL_MIGRATE_MEM_OBJECT_HOST == 0;
    let buffers: Vec<_> = objects.iter().filter(|_| to_device).map(|memory| &memory.bytes).collect();
    queue.enqueue(CL_COMMAND_MIGRATE_MEM_OBJECTS, order, |queue| queue.migrate(&buffers))
}

pub(super) fn info(memory: Handle<Memory>, name: cl_mem_info) -> Result<Info> {
    let parent = memory.parent.as_ref();
    Ok(match name {
        CL_MEM_TYPE => {
            Info::of::<cl_mem_object_type>(memory.image.as_ref().map_or(CL_MEM_OBJECT_BUFFER, super::image::type_of))
        }
        CL_MEM_FLAGS => Info::of::<cl_mem_flags>(memory.flags.0),
        CL_MEM_SIZE => Info::of::<usize>(memory.bytes.len()),
        CL_MEM_HOST_PTR => Info::of::<usize>(memory.host.as_ref().map_or(0, |(host, _)| host.start() as usize)),
        CL_MEM_MAP_COUNT => Info::of::<cl_uint>(memory.maps.count() as cl_uint),
        CL_MEM_REFERENCE_COUNT => Info::of::<cl_uint>(memory.references()),
        CL_MEM_CONTEXT => Info::handle(&memory.context),
        CL_MEM_ASSOCIATED_MEMOBJECT => Info::handle(parent.map(|(buffer, _)| buffer)),
        CL_MEM_OFFSET => Info::of::<usize>(parent.map_or(0, |&(_, offset)| offset)),
        CL_MEM_USES_SVM_POINTER => Info::flag(false),
        CL_MEM_PROPERTIES => memory.properties.info(),
        _ => return Err(Info::unknown(name)),
    })
}
