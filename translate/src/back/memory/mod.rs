//! Lowers pointers and their accesses to indices into WGSL arrays.
//!
//! A pointer becomes an object's tag and an offset, so casts cost nothing. Each object becomes an array whose element
//! type follows from the accesses that remain, never from the declarations.

mod access;
mod arrays;
mod bytes;
mod merge;
mod pointers;
mod sweeps;
mod tables;

pub(super) use self::arrays::{Array, REPORT, Space};
use self::pointers::Lowering;
use self::tables::Tables;
use super::provenance::{Object, provenance};
use super::report::Print;
use super::rewrite::rewrite;
use super::{Kernel, own_object};
use crate::Variant;
use crate::diagnostics::Diagnostic;
use crate::ir::{Function, Root, RootId};
use crate::variant::{ArgumentShape, Offset, Placement};

/// The widest element, in bytes. Every object starts at a multiple of it.
const WIDEST: u32 = 16;

/// The memory of one variant, as its functions are lowered.
pub(super) struct Memory<'a> {
    kernel: &'a Kernel,
    variant: &'a Variant,
    pub arrays: Vec<Array>,
    pub tables: Tables,
    /// Each `printf`, by the number that its records carry, less one.
    pub prints: Vec<Print>,
}

impl<'a> Memory<'a> {
    pub fn new(kernel: &'a Kernel, variant: &'a Variant) -> Self {
        Self { kernel, variant, arrays: arrays::standing(), tables: Tables::default(), prints: Vec::new() }
    }

    /// `function` without pointers.
    pub fn lower(&mut self, function: &Function) -> Result<Function, Diagnostic> {
        let origins = provenance(function, |root| self.object_of(function, root))?;
        let steps = pointers::steps(function, self);
        let mut function = function.clone();
        merge::merge_stores(&mut function, &origins, &steps, self);
        let views = arrays::choose(&function, &origins, self)?;
        Ok(rewrite(&function, &mut Lowering::new(&function, &origins, &steps, &views, self)))
    }

    fn placement(&self, root: &Root) -> Option<Placement> {
        let &Root::Argument(index) = root else { return None };
        match self.variant.arguments[index as usize] {
            ArgumentShape::Buffer(placement) | ArgumentShape::Image(placement, _) => Some(placement),
            _ => None,
        }
    }

    fn object_of(&self, function: &Function, root: RootId) -> Object {
        let buffer = self.placement(function.root(root)).map(|placement| Object::Buffer(placement.root));
        buffer.unwrap_or_else(|| own_object(&self.kernel.module, function, root))
    }

    /// The power of two that a root's offset in its object is a multiple of.
    fn alignment_of(&self, root: &Root) -> u32 {
        match self.placement(root).map(|placement| placement.offset) {
            Some(Offset::MultipleOf(bytes)) => bytes.into(),
            _ => WIDEST,
        }
    }
}
