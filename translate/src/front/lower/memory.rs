//! Places, and the loads and stores that move values of any type.

use super::{Lowering, is_indirect};
use crate::front::records::lane_type;
use crate::front::typed::{Initializer, Location, Part, Place, Variable};
use crate::ir::{self, Access, Op, Value, Values};
use crate::types::Type;

/// A pointer, and what is known of it.
#[derive(Clone, Copy)]
pub struct Address {
    pub pointer: Value,
    access: Access,
}

impl Address {
    /// The greatest power of two that the address is known to be a multiple of.
    fn align(self) -> u32 {
        (self.access.align | self.access.phase).isolate_lowest_one()
    }
}

impl Lowering<'_> {
    /// The address of an object with its type's own alignment.
    pub(super) fn aligned(&self, pointer: Value, ty: &Type) -> Address {
        Address { pointer, access: Access::aligned(self.records.align(ty)) }
    }

    /// Evaluates a place. For lanes of a vector, that gives the vector.
    pub(super) fn address(&mut self, place: &Place) -> Address {
        let mut address = match &place.kind {
            Location::Variable(variable) => self.variable(variable),
            Location::Literal(variable, initializer) => self.initialize(variable, initializer),
            Location::Pointee(pointer) => {
                let access = Access::aligned(self.records.object_align(&place.object));
                Address { pointer: self.expression(pointer)[0], access }
            }
            Location::Member(whole, offset) => {
                let whole = self.address(whole);
                self.after(whole, *offset)
            }
            Location::Element(whole, index) => {
                let (whole, index) = (self.address(whole), self.expression(index)[0]);
                self.element(whole, index, &place.object.ty)
            }
            Location::Lanes(whole, _) => self.address(whole),
        };
        address.access.volatile = place.object.is_volatile;
        address
    }

    fn after(&mut self, address: Address, bytes: u32) -> Address {
        Address {
            pointer: self.builder.offset_bytes(address.pointer, bytes as i32),
            access: address.access.after(bytes),
        }
    }

    fn element(&mut self, array: Address, index: Value, element: &Type) -> Address {
        let stride = self.records.stride(element);
        let access = match self.builder.function().constant(index) {
            Some(index) => array.access.after(stride.wrapping_mul(index as u32)),
            None => Access { align: (array.access.align | stride).isolate_lowest_one(), ..array.access }.after(0),
        };
        Address { pointer: self.builder.offset(array.pointer, index, stride), access }
    }

    /// Loads from a place that [`address`](Self::address) has evaluated.
    pub(super) fn read(&mut self, place: &Place, address: Address) -> Values {
        self.builder.set_span(place.span);
        let Location::Lanes(_, lanes) = &place.kind else { return self.load(address, &place.object.ty) };
        let ty = lane_type(&place.object.ty);
        lanes
            .iter()
            .map(|&lane| self.builder.load(ty, address.pointer, u32::from(lane) * ty.bytes(), address.access))
            .collect()
    }

    /// Stores to a place that [`address`](Self::address) has evaluated.
    pub(super) fn write(&mut self, place: &Place, address: Address, values: &[Value]) {
        self.builder.set_span(place.span);
        if let Location::Variable(variable) = &place.kind {
            self.name(values, variable);
        }
        let Location::Lanes(_, lanes) = &place.kind else { return self.store(address, &place.object.ty, values) };
        let bytes = lane_type(&place.object.ty).bytes();
        for (&lane, &value) in lanes.iter().zip(values) {
            self.builder.store(value, address.pointer, u32::from(lane) * bytes, address.access);
        }
    }

    fn name(&mut self, values: &[Value], variable: &Variable) {
        values.iter().for_each(|&value| self.builder.name(value, &variable.name));
    }

    pub(super) fn load(&mut self, address: Address, ty: &Type) -> Values {
        let Some(leaves) = self.records.leaves(ty) else {
            let is_plain = address.align() >= self.records.align(ty) && !address.access.volatile;
            return [if is_plain { address.pointer } else { self.duplicate(address, ty) }].into_iter().collect();
        };
        let mut values: Values = leaves
            .iter()
            .map(|leaf| self.builder.load(leaf.ty, address.pointer, leaf.offset, address.access))
            .collect();
        if *ty == Type::Bool {
            values[0] = self.builder.op_with(Op::NotEqual, values[0], 0);
        }
        values
    }

    pub(super) fn store(&mut self, address: Address, ty: &Type, values: &[Value]) {
        let Some(leaves) = self.records.leaves(ty) else {
            return self.fill(address, Some(self.aligned(values[0], ty)), ty);
        };
        for (leaf, &value) in leaves.iter().zip(values) {
            let value = if *ty == Type::Bool { self.builder.resize(value, leaf.ty, false) } else { value };
            self.builder.store(value, address.pointer, leaf.offset, address.access);
        }
    }

    /// The same value, in memory that nothing else can change if it is passed by address.
    pub(super) fn own(&mut self, ty: &Type, mut values: Values) -> Values {
        if is_indirect(self.records, ty) {
            values[0] = self.duplicate(self.aligned(values[0], ty), ty);
        }
        values
    }

    fn duplicate(&mut self, source: Address, ty: &Type) -> Value {
        let copy = self.builder.variable("copy", self.records.stride(ty));
        self.fill(self.aligned(copy, ty), Some(source), ty);
        copy
    }

    /// Copies an object, or clears it if there is no source. Its scalars keep their types as far as that is cheap.
    fn fill(&mut self, target: Address, source: Option<Address>, ty: &Type) {
        let records = self.records;
        if let Some(leaves) = records.leaves(ty) {
            let read = |builder: &mut ir::Builder, ty, offset| match source {
                Some(source) => builder.load(ty, source.pointer, offset, source.access),
                None => builder.constant(ty, 0),
            };
            let values: Values = leaves.iter().map(|leaf| read(&mut self.builder, leaf.ty, leaf.offset)).collect();
            for (leaf, value) in leaves.iter().zip(values) {
                self.builder.store(value, target.pointer, leaf.offset, target.access);
            }
        } else if let Type::Array(element, Some(length)) = ty {
            let [first, end] = [0, *length].map(|bound| self.builder.word(bound));
            // So many scalars would not stay in registers, and drivers are slow to compile long runs of stores.
            let (label, index) = self.builder.begin_loop(&[first], ir::Unroll::Unwanted);
            let is_done = self.builder.op(Op::UnsignedLessEqual, &[end, index[0]]);
            self.builder.break_if(is_done, label, &[]);
            let target = self.element(target, index[0], element);
            let source = source.map(|source| self.element(source, index[0], element));
            self.fill(target, source, element);
            let next = self.builder.op_with(Op::Add, index[0], 1);
            self.builder.continue_to(label, &[next]);
            self.builder.end();
        } else if let Some(members) = records.separable_members(ty) {
            for member in members {
                let target = self.after(target, member.offset);
                let source = source.map(|source| self.after(source, member.offset));
                self.fill(target, source, &member.object.ty);
            }
        } else {
            let align = target.align().min(source.map_or(u32::MAX, Address::align));
            self.builder.copy(target.pointer, source.map(|source| source.pointer), records.stride(ty), align);
        }
    }

    pub(super) fn initialize(&mut self, variable: &Variable, initializer: &Initializer) -> Address {
        let whole = self.variable(variable);
        if initializer.clears {
            self.fill(whole, None, &variable.object.ty);
        }
        for (offset, part) in &initializer.parts {
            let address = self.after(whole, *offset);
            match part {
                Part::Zeros(ty) => self.fill(address, None, ty),
                Part::Copy(ty, from) => {
                    let source = self.after(whole, *from);
                    self.fill(address, Some(source), ty);
                }
                Part::Value(value) => {
                    let values = self.expression(value);
                    self.name(&values, variable);
                    self.store(address, &value.ty, &values);
                }
            }
        }
        whole
    }
}
