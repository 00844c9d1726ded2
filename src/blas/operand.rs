//! The host's half of `shaders/blas/operand.wgsl`: passes a view or a scalar to a shader.
//!
//! Passing one returns its form, which goes into the shader's key and decides which words and bindings it has. All
//! else about it (offset, strides, triangle, diagonal, conjugation) is a run-time word, so that variants stay few.

use serde::Serialize;

use super::machine::has_long_words;
use super::structure::{Diagonal, Mirror};
use super::view::{Factor, View};
use super::{Element, ElementType};
use crate::runtime::{Arguments, Region};
use crate::translate::Capabilities;

/// The names of one operand's bindings and words, made by [`port!`].
pub(crate) struct Port {
    pub name: &'static str,
    pub packs: &'static str,
    pub origin: &'static str,
    pub row_stride: &'static str,
    pub column_stride: &'static str,
    pub batch_stride: &'static str,
    pub first_diagonal: &'static str,
    pub last_diagonal: &'static str,
    pub main_diagonal: &'static str,
    pub flags: &'static str,
}

/// The [`Port`] for the operand that a shader calls `$name`.
macro_rules! port {
    ($name:literal) => {
        $crate::blas::operand::Port {
            name: $name,
            packs: concat!($name, "_packs"),
            origin: concat!($name, "_origin"),
            row_stride: concat!($name, "_row_stride"),
            column_stride: concat!($name, "_column_stride"),
            batch_stride: concat!($name, "_batch_stride"),
            first_diagonal: concat!($name, "_first_diagonal"),
            last_diagonal: concat!($name, "_last_diagonal"),
            main_diagonal: concat!($name, "_main_diagonal"),
            flags: concat!($name, "_flags"),
        }
    };
}
pub(crate) use port;

pub(crate) const A: Port = port!("a");
pub(crate) const X: Port = port!("x");
pub(crate) const Y: Port = port!("y");
pub(crate) const ALPHA: Port = port!("alpha");
pub(crate) const BETA: Port = port!("beta");

/// How a shader uses an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct Access {
    /// It stores to it.
    pub written: bool,
    /// It also moves whole packs of 16 bytes, through a second binding.
    pub packs: bool,
    /// It sees one column only, so no column stride is passed.
    pub vector: bool,
}

impl Access {
    pub const READ: Self = Self { written: false, packs: false, vector: false };
    pub const WRITE: Self = Self { written: true, ..Self::READ };

    pub const fn packs(self, packs: bool) -> Self {
        Self { packs, ..self }
    }

    pub const fn vector(self) -> Self {
        Self { vector: true, ..self }
    }
}

/// What a shader must know about an operand when it is generated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct Form {
    pub element: ElementType,
    #[serde(flatten)]
    pub access: Access,
    /// Only some diagonals are stored, or the main one is special.
    pub structured: bool,
    /// Elements that are not stored may be mirror images of ones that are.
    pub mirrored: bool,
    /// An axis bends, as in packed storage.
    pub bent: bool,
}

/// Where a scalar comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct ScalarForm {
    /// The type in which it arrives.
    pub element: ElementType,
    pub on_device: bool,
}

// The bits of an operand's `flags` word, as operand.wgsl names them.
const CONJUGATED: u32 = 1;
const CONJUGATED_MIRROR: u32 = 2;
const UNIT_DIAGONAL: u32 = 4;
const REAL_DIAGONAL: u32 = 8;
const ROW_BEND_SHIFT: u32 = 4;
const COLUMN_BEND_SHIFT: u32 = 6;

impl Port {
    /// Passes a view that [fits](View::fits) one binding.
    pub fn pass(&self, args: &mut Arguments, view: &View, access: Access, capabilities: &Capabilities) -> Form {
        let (element, structure) = (view.element, view.structure);
        let form = Form {
            element,
            access,
            structured: !view.is_general(),
            mirrored: structure.mirror != Mirror::None,
            bent: view.is_packed(),
        };
        let (window, origin) = window(view, capabilities);
        let mut bind = |name, stored| match access.written {
            true => args.write(name, stored, &window),
            false => args.read(name, stored, &window),
        };
        bind(self.name, stored_type(element, access.written, capabilities));
        if access.packs {
            bind(self.packs, pack_type(capabilities));
        }
        // The shader's arithmetic wraps, so the low 32 bits of each number give the right place within the window.
        args.word(self.origin, origin as u32);
        args.word(self.row_stride, view.rows.stride as u32);
        if !access.vector {
            args.word(self.column_stride, view.columns.stride as u32);
        }
        args.word(self.batch_stride, if view.batch.len > 1 { view.batch.stride as u32 } else { 0 });
        if form.structured {
            let diagonal = |diagonal: i64| diagonal.clamp(-i64::from(i32::MAX), i32::MAX.into()) as u32;
            args.word(self.first_diagonal, diagonal(structure.first));
            args.word(self.last_diagonal, diagonal(structure.last));
            args.word(self.main_diagonal, diagonal(structure.main));
        }
        if form.structured || form.bent || element.is_complex() {
            let flag = |is_set: bool, flag: u32| if is_set { flag } else { 0 };
            let flags = flag(view.conjugated, CONJUGATED)
                | flag(structure.mirror == Mirror::Hermitian, CONJUGATED_MIRROR)
                | flag(structure.diagonal == Diagonal::Unit, UNIT_DIAGONAL)
                | flag(structure.diagonal == Diagonal::Real, REAL_DIAGONAL)
                | (view.rows.bend as u32 & 3) << ROW_BEND_SHIFT
                | (view.columns.bend as u32 & 3) << COLUMN_BEND_SHIFT;
            args.word(self.flags, flags);
        }
        form
    }

    /// Passes a scalar to a shader that computes with `element`.
    pub fn pass_scalar(
        &self,
        args: &mut Arguments,
        factor: &Factor,
        element: ElementType,
        capabilities: &Capabilities,
    ) -> ScalarForm {
        match *factor {
            Factor::Device(view) => {
                self.pass(args, &view, Access::READ.vector(), capabilities);
                ScalarForm { element: view.element, on_device: true }
            }
            Factor::Host(value) => {
                let single = num_complex::Complex::<f32>::narrow(value);
                let bytes = match element.real() {
                    ElementType::F64 => bytemuck::bytes_of(&value),
                    _ => bytemuck::bytes_of(&single),
                };
                args.bytes(self.name, &bytes[..element.working().bytes() as usize]);
                ScalarForm { element: element.working(), on_device: false }
            }
        }
    }
}

/// The bytes to bind for a view, and its origin counted from their start.
fn window(view: &View, capabilities: &Capabilities) -> (Region, i64) {
    // Binding the whole region lets every view of a buffer reuse one bind group.
    if view.region.len() <= capabilities.window_bytes() && view.region.len() > 0 {
        return (view.region.clone(), view.origin);
    }
    let bytes = u64::from(view.element.bytes());
    let span = view.span().unwrap_or(0..bytes.min(view.region.len()));
    let origin = view.origin - (span.start / bytes) as i64;
    (view.region.slice(span), origin)
}

/// The WGSL type of one element in memory. Elements travel as bits, so that no driver's arithmetic touches a copy.
fn stored_type(element: ElementType, written: bool, capabilities: &Capabilities) -> &'static str {
    match element {
        ElementType::F16 if capabilities.f16 => "f16",
        ElementType::F16 if written => "atomic<u32>",
        ElementType::F16 | ElementType::F32 => "u32",
        ElementType::F64 | ElementType::C32 if has_long_words(capabilities) => "u64",
        ElementType::F64 | ElementType::C32 => "vec2<u32>",
        ElementType::C64 => pack_type(capabilities),
    }
}

fn pack_type(capabilities: &Capabilities) -> &'static str {
    if has_long_words(capabilities) { "vec2<u64>" } else { "vec4<u32>" }
}
