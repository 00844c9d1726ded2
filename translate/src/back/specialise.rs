//! Builds a variant into a kernel: its local size, null arguments, image formats and samplers become constants, and
//! queries about the grid become arithmetic on what WGSL and the runtime provide.

use super::flow::Flow;
use super::provenance::{Object, Origins};
use super::rewrite::{Pass, Rewriter, rewrite};
use crate::Variant;
use crate::image::{Addressing, ChannelOrder, ChannelType, Filter, Sampler};
use crate::ir::{Builder, Function, ImageProperty, Input, Op, Query, Root, Type, Value};
use crate::layout::Word;
use crate::variant::{ArgumentShape, ImageWord};

/// `kernel` for one variant. `workgroup` is the size that its WGSL declares: the local size, or all of it along x.
pub(super) fn specialise(
    kernel: &Function,
    origins: &Flow<Origins>,
    variant: &Variant,
    workgroup: [u32; 3],
) -> Function {
    rewrite(kernel, &mut Specialiser { origins, variant, workgroup })
}

/// The work-item's position among all those of its group.
pub(super) fn invocation_index(builder: &mut Builder, workgroup: [u32; 3]) -> Value {
    (0..3).rev().fold(builder.word(0), |outer, axis| {
        let size = workgroup[usize::from(axis)];
        let id = builder.op(Op::Input(Input::InvocationId { axis, size }), &[]);
        let scaled = builder.op_with(Op::Mul, outer, size.into());
        builder.op(Op::Add, &[scaled, id])
    })
}

/// A word from the runtime.
pub(super) fn word(builder: &mut Builder, word: Word) -> Value {
    builder.op(Op::Input(Input::Word(word)), &[])
}

struct Specialiser<'a> {
    origins: &'a Flow<Origins>,
    variant: &'a Variant,
    workgroup: [u32; 3],
}

impl Specialiser<'_> {
    fn query(&self, builder: &mut Builder, query: Query) -> Value {
        let sizes = self.variant.local_size;
        match query {
            Query::Dimensions => word(builder, Word::Dimensions),
            Query::GlobalSize(axis) => word(builder, Word::GlobalSize(axis)),
            Query::GroupCount(axis) => word(builder, Word::GroupCount(axis)),
            Query::GlobalOffset(axis) if self.variant.offset => word(builder, Word::GlobalOffset(axis)),
            Query::GlobalOffset(_) => builder.word(0),
            Query::LocalSize(axis) => builder.word(sizes[usize::from(axis)]),
            Query::LocalId(axis) if self.workgroup == sizes => {
                builder.op(Op::Input(Input::InvocationId { axis, size: sizes[usize::from(axis)] }), &[])
            }
            Query::LocalId(axis) => {
                let (index, axis) = (invocation_index(builder, self.workgroup), usize::from(axis));
                let outer = builder.op_with(Op::UnsignedDiv, index, sizes[..axis].iter().product::<u32>().into());
                builder.op_with(Op::UnsignedRem, outer, sizes[axis].into())
            }
            Query::GroupId(axis) => {
                let parts =
                    [word(builder, Word::GroupBase(axis)), builder.op(Op::Input(Input::WorkgroupId(axis)), &[])];
                builder.op(Op::Add, &parts)
            }
            Query::GlobalId(axis) => {
                let parts = [self.position(builder, axis), self.query(builder, Query::GlobalOffset(axis))];
                builder.op(Op::Add, &parts)
            }
            Query::SubgroupId | Query::SubgroupLocalId | Query::SubgroupSize => builder.op(Op::Query(query), &[]),
        }
    }

    /// The global id less the global offset.
    fn position(&self, builder: &mut Builder, axis: u8) -> Value {
        let group = self.query(builder, Query::GroupId(axis));
        let first = builder.op_with(Op::Mul, group, self.variant.local_size[usize::from(axis)].into());
        let local = self.query(builder, Query::LocalId(axis));
        builder.op(Op::Add, &[first, local])
    }

    fn image_property(&self, builder: &mut Builder, image: Value, property: ImageProperty) -> Value {
        let &[Object::Buffer(index)] = &self.origins[image].objects[..] else { return builder.word(0) };
        let ArgumentShape::Image(_, format) = self.variant.arguments[index as usize] else { return builder.word(0) };
        let image_word = match property {
            ImageProperty::Width => ImageWord::Width,
            ImageProperty::Height => ImageWord::Height,
            ImageProperty::Depth => ImageWord::Depth,
            ImageProperty::RowPitch => ImageWord::RowPitch,
            ImageProperty::SlicePitch => ImageWord::SlicePitch,
            ImageProperty::ChannelOrder => return builder.word(channel_order_code(format.order)),
            ImageProperty::ChannelType => return builder.word(channel_type_code(format.channel)),
        };
        word(builder, Word::Argument { index, word: image_word as u32 })
    }
}

impl Pass for Specialiser<'_> {
    fn prologue(&mut self, rewriter: &mut Rewriter) {
        let old = rewriter.old;
        for (address, root) in old.addresses() {
            if let &Root::Argument(index) = old.root(root)
                && self.variant.arguments[index as usize] == ArgumentShape::Null
            {
                let null = rewriter.new.constant(Type::Pointer, 0);
                rewriter.set(address, null);
            }
        }
        // Groups of one along an axis cannot overhang it.
        for axis in (0..3).filter(|&axis| self.variant.ragged && self.variant.local_size[usize::from(axis)] > 1) {
            let bounds = [word(rewriter.new, Word::GlobalSize(axis)), self.position(rewriter.new, axis)];
            let outside = rewriter.new.op(Op::UnsignedLessEqual, &bounds);
            rewriter.new.break_if(outside, crate::ir::Label::BODY, &[]);
        }
    }

    fn operation(&mut self, rewriter: &mut Rewriter, value: Value) {
        let copy = match rewriter.old.op(value) {
            Some((Op::Query(query), _)) => self.query(rewriter.new, query),
            Some((Op::Image(property), &[image])) => self.image_property(rewriter.new, image, property),
            Some((Op::Input(Input::Word(Word::Argument { index, .. })), _)) => {
                match self.variant.arguments[index as usize] {
                    ArgumentShape::Sampler(sampler) => rewriter.new.word(sampler_flags(sampler)),
                    _ => return rewriter.copy_operation(value),
                }
            }
            _ => return rewriter.copy_operation(value),
        };
        rewriter.set(value, copy);
    }
}

/// The sampler's `CLK_` flags.
fn sampler_flags(Sampler { normalized, addressing, filter }: Sampler) -> u32 {
    let addressing = match addressing {
        Addressing::None => 0,
        Addressing::ClampToEdge => 2,
        Addressing::Clamp => 4,
        Addressing::Repeat => 6,
        Addressing::MirroredRepeat => 8,
    };
    u32::from(normalized) | addressing | if filter == Filter::Nearest { 0x10 } else { 0x20 }
}

/// The value of `CLK_R` and its kin.
fn channel_order_code(order: ChannelOrder) -> u32 {
    match order {
        ChannelOrder::R => 0x10B0,
        ChannelOrder::A => 0x10B1,
        ChannelOrder::Rg => 0x10B2,
        ChannelOrder::Rgba => 0x10B5,
        ChannelOrder::Bgra => 0x10B6,
    }
}

/// The value of `CLK_SNORM_INT8` and its kin.
fn channel_type_code(channel: ChannelType) -> u32 {
    match channel {
        ChannelType::Snorm8 => 0x10D0,
        ChannelType::Snorm16 => 0x10D1,
        ChannelType::Unorm8 => 0x10D2,
        ChannelType::Unorm16 => 0x10D3,
        ChannelType::I8 => 0x10D7,
        ChannelType::I16 => 0x10D8,
        ChannelType::I32 => 0x10D9,
        ChannelType::U8 => 0x10DA,
        ChannelType::U16 => 0x10DB,
        ChannelType::U32 => 0x10DC,
        ChannelType::F16 => 0x10DD,
        ChannelType::F32 => 0x10DE,
    }
}
