//! Structs and unions, and with them the size, alignment and scalars of every type.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::names::Symbol;
use crate::ir;
use crate::types::{Qualified, RecordId, Type};

/// A value with more scalars than this is moved through memory rather than scalar by scalar.
const MAX_LEAVES: usize = 128;

/// The structs and unions of one translation unit.
#[derive(Default)]
pub struct Records(Vec<Record>);

pub struct Record {
    /// As a message should call it, such as `struct point`.
    pub name: String,
    pub is_union: bool,
    /// `None` until its members have been seen.
    pub body: Option<Body>,
}

pub struct Body {
    pub members: Vec<Member>,
    /// For each name, the member that has it, or the anonymous member inside which it lies.
    pub positions: FxHashMap<Symbol, usize>,
    pub bytes: u32,
    pub align: u32,
    leaves: Option<Vec<Leaf>>,
    pieces: usize,
}

pub struct Member {
    pub name: Option<Symbol>,
    pub object: Qualified,
    pub offset: u32,
}

/// One scalar of an object, as it lies in memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Leaf {
    pub offset: u32,
    pub ty: ir::Type,
}

impl Records {
    pub fn declare(&mut self, name: String, is_union: bool) -> RecordId {
        self.0.push(Record { name, is_union, body: None });
        RecordId(self.0.len() as u32 - 1)
    }

    pub fn get(&self, id: RecordId) -> &Record {
        &self.0[id.0 as usize]
    }

    pub fn rename(&mut self, id: RecordId, name: String) {
        self.0[id.0 as usize].name = name;
    }

    pub fn define(
        &mut self,
        id: RecordId,
        members: Vec<Member>,
        positions: FxHashMap<Symbol, usize>,
        bytes: u32,
        align: u32,
    ) {
        let leaves = self.member_leaves(&members, bytes, align);
        let pieces = members.iter().map(|member| self.pieces(&member.object.ty)).fold(1, usize::saturating_add);
        self.0[id.0 as usize].body = Some(Body { members, positions, bytes, align, leaves, pieces });
    }

    /// The members of a complete struct or union.
    pub fn body(&self, ty: &Type) -> Option<&Body> {
        match ty {
            Type::Record(id) => self.get(*id).body.as_ref(),
            _ => None,
        }
    }

    /// The size of a type; `None` if it is incomplete.
    pub fn bytes(&self, ty: &Type) -> Option<u32> {
        match ty {
            Type::Void => None,
            Type::Array(element, length) => Some(self.bytes(element)? * (*length)?),
            Type::Record(_) => Some(self.body(ty)?.bytes),
            Type::Vector(scalar, lanes) => Some(scalar.bytes() * u32::from(lanes.next_power_of_two())),
            _ => Some(lane_type(ty).bytes()),
        }
    }

    /// The bytes from one element to the next. As in GNU C, `void` has 1.
    pub fn stride(&self, element: &Type) -> u32 {
        self.bytes(element).unwrap_or(1)
    }

    pub fn align(&self, ty: &Type) -> u32 {
        match ty {
            Type::Array(element, _) => self.align(element),
            Type::Record(_) => self.body(ty).map_or(1, |body| body.align),
            _ => self.stride(ty),
        }
    }

    /// The alignment of an object, which a typedef may have changed.
    pub fn object_align(&self, object: &Qualified) -> u32 {
        object.align.unwrap_or_else(|| self.align(&object.ty))
    }

    /// The scalars that make up a value of the type; `None` if there are too many.
    pub fn leaves(&self, ty: &Type) -> Option<Cow<'_, [Leaf]>> {
        let (element, count) = match ty {
            Type::Void => return Some(Cow::Borrowed(&[])),
            Type::Record(_) => return self.body(ty)?.leaves.as_deref().map(Cow::Borrowed),
            Type::Array(element, length) => (&**element, length.unwrap_or(0)),
            Type::Vector(scalar, lanes) => (&Type::Scalar(*scalar), u32::from(*lanes)),
            Type::Bool => return Some(Cow::Borrowed(&[Leaf { offset: 0, ty: ir::Type::I8 }])),
            _ => return Some(vec![Leaf { offset: 0, ty: lane_type(ty) }].into()),
        };
        let (each, stride) = (self.leaves(element)?, self.stride(element));
        let total = each.len().checked_mul(count as usize).filter(|&total| total <= MAX_LEAVES)?;
        Some((0..total).map(|index| each[index % each.len()].after((index / each.len()) as u32 * stride)).collect())
    }

    /// The members of a struct, if copying them one by one takes a bounded amount of code.
    pub fn separable_members(&self, ty: &Type) -> Option<&[Member]> {
        let is_struct = matches!(ty, Type::Record(id) if !self.get(*id).is_union);
        self.body(ty).filter(|body| is_struct && body.pieces <= MAX_LEAVES).map(|body| &body.members[..])
    }

    /// How many members a type has at any depth, counting an array's element once.
    fn pieces(&self, ty: &Type) -> usize {
        match ty {
            Type::Array(element, _) => self.pieces(element),
            _ => self.body(ty).map_or(1, |body| body.pieces),
        }
    }

    fn member_leaves(&self, members: &[Member], bytes: u32, align: u32) -> Option<Vec<Leaf>> {
        let mut leaves = Vec::new();
        for member in members {
            leaves.extend(self.leaves(&member.object.ty)?.iter().map(|leaf| leaf.after(member.offset)));
        }
        leaves.sort_by_key(|leaf| leaf.offset);
        leaves.dedup();
        // Where the members of a union disagree about what lies where, it is just bits.
        if leaves.array_windows().any(|[leaf, next]| leaf.offset + leaf.ty.bytes() > next.offset) {
            let word = align.min(4);
            let offsets = (0..bytes).step_by(word as usize).take(MAX_LEAVES + 1);
            leaves = offsets.map(|offset| Leaf { offset, ty: ir::Type::integer(word) }).collect();
        }
        (leaves.len() <= MAX_LEAVES).then_some(leaves)
    }
}

impl Leaf {
    fn after(self, bytes: u32) -> Self {
        Self { offset: self.offset + bytes, ..self }
    }
}

/// The IR type of a scalar, a pointer or a handle, or of one lane of a vector.
pub fn lane_type(ty: &Type) -> ir::Type {
    match ty {
        Type::Bool => ir::Type::Bool,
        Type::Scalar(scalar) | Type::Vector(scalar, _) => (*scalar).into(),
        Type::Sampler | Type::Event => ir::Type::I32,
        // An aggregate that is not passed as its leaves is passed by address.
        Type::Pointer(_) | Type::Image(..) | Type::Array(..) | Type::Record(_) | Type::Void => ir::Type::Pointer,
    }
}
