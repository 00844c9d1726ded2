//! Pointers as integers: a tag that names the object, and an offset in it.
//!
//! The offset counts *units*, the largest power of two that all of the pointer's steps are multiples of, so `x[i]`
//! needs no arithmetic at all. It is exact modulo 2^32, whatever it passes through on the way to an address in range.
//! As 64 bits, a pointer is `tag * 2^32 + bytes`, where `bytes` may be a little below zero.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::arrays::View;
use super::{Memory, WIDEST};
use crate::back::flow::{Flow, Lattice, Solver};
use crate::back::provenance::{Object, Origins};
use crate::back::rewrite::{Pass, Rewriter};
use crate::back::specialise::word;
use crate::ir::{
    Action, ArrayId, Builder, Construct, Definition, Function, Jump, Label, Op, Root, Statement, Type, Value, Values,
};
use crate::layout::Word;
use crate::variant::Offset;

/// Powers of two that a pointer's offset in bytes is a multiple of.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Step {
    /// Going by the strides alone.
    unit: u32,
    /// Going by what is known of the indices too.
    pub align: u32,
}

impl Default for Step {
    fn default() -> Self {
        Self { unit: WIDEST, align: WIDEST }
    }
}

impl Lattice for Step {
    fn join(&mut self, other: &Self) {
        *self = Self { unit: self.unit.min(other.unit), align: self.align.min(other.align) };
    }
}

/// The largest power of two, up to [`WIDEST`], that divides `bytes`.
fn power_in(bytes: i64) -> u32 {
    1 << (bytes | i64::from(WIDEST)).trailing_zeros()
}

/// The step of each pointer.
pub(super) fn steps(function: &Function, memory: &Memory) -> Flow<Step> {
    let exactly = |bytes: u32| Step { unit: bytes, align: bytes };
    let mut flow = Solver::<Step>::new(function);
    for (address, root) in function.addresses() {
        flow.raise(address, &exactly(memory.alignment_of(function.root(root))));
    }
    flow.solve(|flow, statement| match statement {
        Statement::Let(value) if function.ty(*value) == Type::Pointer => match function.op(*value) {
            Some((Op::Offset(stride), &[pointer, index])) => {
                let align = power_in(i64::from(stride) << function.facts(index).trailing_zeros().min(WIDEST));
                let unit = if function.constant(index).is_some() { align } else { power_in(stride.into()) };
                flow.raise(*value, &Step { unit, align });
                flow.pass(pointer, *value);
            }
            Some((Op::Select, operands)) => operands[1..].iter().for_each(|&operand| flow.pass(operand, *value)),
            _ => flow.raise(*value, &exactly(1)),
        },
        Statement::Action(action) => {
            let pointers = action.results.iter().filter(|&&result| function.ty(result) == Type::Pointer);
            pointers.for_each(|&pointer| flow.raise(pointer, &exactly(1)));
        }
        _ => {}
    });
    flow.finish()
}

/// A pointer in the copy. Its offset in bytes is `units * unit + bytes`.
#[derive(Clone, Copy)]
pub(super) struct Pointer {
    pub tag: Value,
    units: Value,
    unit: u32,
    bytes: i64,
}

impl Pointer {
    pub fn after(self, bytes: i64) -> Self {
        Self { bytes: self.bytes + bytes, ..self }
    }

    /// The largest unit that its whole offset can be counted in.
    fn finest(self) -> u32 {
        self.unit.min(power_in(self.bytes))
    }

    /// Its offset in a unit no larger than [`finest`](Self::finest).
    fn in_units(self, builder: &mut Builder, unit: u32) -> Value {
        let scaled = builder.op_with(Op::Mul, self.units, (self.unit / unit).into());
        builder.op_with(Op::Add, scaled, (self.bytes / i64::from(unit)) as u64)
    }

    /// Its offset in bytes.
    pub fn offset(self, builder: &mut Builder) -> Value {
        self.in_units(builder, 1)
    }

    /// The index of the element of `width` bytes that it points into.
    pub fn index(self, builder: &mut Builder, width: u32) -> Value {
        let unit = self.finest().min(width);
        let shift = (width / unit).ilog2().into();
        // Neighbours share the shift if the constant stays outside it. Counted in words, the rest cannot overflow.
        if unit < width && unit >= 4 && self.bytes % i64::from(width) == 0 && (1..1 << 20).contains(&self.bytes.abs()) {
            let units = Self { bytes: 0, ..self }.in_units(builder, unit);
            let index = builder.op_with(Op::SignedShiftRight, units, shift);
            return builder.op_with(Op::Add, index, (self.bytes / i64::from(width)) as u64);
        }
        let units = self.in_units(builder, unit);
        builder.op_with(Op::UnsignedShiftRight, units, shift)
    }
}

/// The pass that removes pointers. [`access`](super::access) has its other half.
pub(super) struct Lowering<'a, 'm> {
    pub(super) origins: &'a Flow<Origins>,
    steps: &'a Flow<Step>,
    pub(super) views: &'a BTreeMap<Object, View>,
    pub(super) memory: &'a mut Memory<'m>,
    pointers: Vec<Option<Pointer>>,
    /// For each construct, the units of its results and of its parameters.
    units: FxHashMap<Label, [Vec<u32>; 2]>,
    /// The elements that were read in this region and have not changed since, by array and index.
    pub(super) elements: FxHashMap<ArrayId, FxHashMap<Value, Values>>,
    /// How far below zero an offset in bytes may be.
    bias: u64,
}

impl<'a, 'm> Lowering<'a, 'm> {
    pub fn new(
        function: &Function,
        origins: &'a Flow<Origins>,
        steps: &'a Flow<Step>,
        views: &'a BTreeMap<Object, View>,
        memory: &'a mut Memory<'m>,
    ) -> Self {
        let bias =
            (1u64 << 32).saturating_sub(memory.kernel.capabilities.max_binding_bytes).clamp(1 << 16, 1 << 30) & !0xFFFF;
        let pointers = vec![None; function.values.len()];
        Self {
            origins,
            steps,
            views,
            memory,
            pointers,
            units: FxHashMap::default(),
            elements: FxHashMap::default(),
            bias,
        }
    }

    pub(super) fn pointer(&mut self, rewriter: &mut Rewriter, value: Value) -> Pointer {
        let (old, builder) = (rewriter.old, &mut *rewriter.new);
        let zero = builder.word(0);
        let mut pointer =
            self.pointers[value.index()].unwrap_or(Pointer { tag: zero, units: zero, unit: WIDEST, bytes: 0 });
        if let Origins { objects, stray: false, .. } = &self.origins[value]
            && let [object] = objects[..]
        {
            pointer.tag = builder.word(object.tag());
        }
        if let Definition::Address(id) = old.definition(value) {
            let root = old.root(*id);
            match (root, self.memory.placement(root).map(|placement| placement.offset)) {
                (&Root::Argument(index), Some(Offset::MultipleOf(unit))) => {
                    let bytes = word(builder, Word::Argument { index, word: 0 });
                    pointer.units = builder.op_with(Op::UnsignedShiftRight, bytes, unit.ilog2().into());
                    pointer.unit = unit.into();
                }
                (Root::Global(symbol), _) if self.memory.object_of(old, *id) == Object::Constants => {
                    pointer.bytes = self.memory.tables.offset(&self.memory.kernel.module, symbol).into();
                }
                _ => {}
            }
        }
        pointer
    }

    /// The new value for an old one; for a pointer, its 64 bits.
    pub(super) fn bits(&mut self, rewriter: &mut Rewriter, value: Value) -> Value {
        if rewriter.old.ty(value) != Type::Pointer {
            return rewriter.get(value);
        }
        let pointer = self.pointer(rewriter, value);
        let builder = &mut *rewriter.new;
        let biased = pointer.after(self.bias as i64).offset(builder);
        let bits = builder.reinterpret(&[biased, pointer.tag], Type::I64)[0];
        builder.op_with(Op::Sub, bits, self.bias)
    }

    /// The reverse of [`bits`](Self::bits).
    pub(super) fn set_bits(&mut self, rewriter: &mut Rewriter, value: Value, bits: Value) {
        if rewriter.old.ty(value) != Type::Pointer {
            return rewriter.set(value, bits);
        }
        let biased = rewriter.new.op_with(Op::Add, bits, self.bias);
        let tag = rewriter.new.reinterpret(&[biased], Type::I32)[1];
        let units = rewriter.new.resize(bits, Type::I32, false);
        self.pointers[value.index()] = Some(Pointer { tag, units, unit: 1, bytes: 0 });
    }

    fn offset(&mut self, rewriter: &mut Rewriter, base: Value, index: Value, stride: u32) -> Pointer {
        let base = self.pointer(rewriter, base);
        if let Some(index) = rewriter.old.constant(index) {
            return base.after(i64::from(index as i32) * i64::from(stride));
        }
        let (index, unit) = (rewriter.get(index), base.unit.min(power_in(stride.into())));
        let builder = &mut *rewriter.new;
        let parts = [
            Pointer { bytes: 0, ..base }.in_units(builder, unit),
            builder.op_with(Op::Mul, index, (stride / unit).into()),
        ];
        Pointer { units: builder.op(Op::Add, &parts), unit, ..base }
    }

    fn compare(&mut self, rewriter: &mut Rewriter, op: Op, operands: [Value; 2]) -> Value {
        let [a, b] = operands.map(|operand| self.pointer(rewriter, operand));
        let (builder, unit) = (&mut *rewriter.new, a.finest().min(b.finest()));
        let is_equality = matches!(op, Op::Equal | Op::NotEqual);
        let bias = if is_equality { 0 } else { self.bias as i64 };
        let offsets = [a, b].map(|pointer| pointer.after(bias).in_units(builder, unit));
        let (same_object, by_offset) = (builder.op(Op::Equal, &[a.tag, b.tag]), builder.op(op, &offsets));
        let by_object = builder.op(op, &[a.tag, b.tag]);
        builder.select(same_object, by_offset, by_object)
    }
}

impl Pass for Lowering<'_, '_> {
    fn operation(&mut self, rewriter: &mut Rewriter, value: Value) {
        let old = rewriter.old;
        let is_pointer = |value: Value| old.ty(value) == Type::Pointer;
        match old.op(value) {
            Some((Op::Offset(stride), &[base, index])) => {
                self.pointers[value.index()] = Some(self.offset(rewriter, base, index, stride));
            }
            Some((Op::Select, &[condition, a, b])) if is_pointer(value) => {
                let (condition, unit) = (rewriter.get(condition), self.steps[value].unit);
                let [a, b] = [a, b].map(|operand| self.pointer(rewriter, operand));
                let builder = &mut *rewriter.new;
                let [a_units, b_units] = [a, b].map(|pointer| pointer.in_units(builder, unit));
                let (tag, units) =
                    (builder.select(condition, a.tag, b.tag), builder.select(condition, a_units, b_units));
                self.pointers[value.index()] = Some(Pointer { tag, units, unit, bytes: 0 });
            }
            Some((Op::Bitcast(ty), &[operand])) if is_pointer(value) || is_pointer(operand) => {
                let bits = self.bits(rewriter, operand);
                let bits = rewriter.new.op(Op::Bitcast(if is_pointer(value) { Type::I64 } else { ty }), &[bits]);
                self.set_bits(rewriter, value, bits);
            }
            Some((op, &[a, b])) if is_pointer(a) => {
                let answer = self.compare(rewriter, op, [a, b]);
                rewriter.set(value, answer);
            }
            _ => rewriter.copy_operation(value),
        }
    }

    fn action(&mut self, rewriter: &mut Rewriter, action: &Action) {
        self.lower_action(rewriter, action);
    }

    fn construct(&mut self, rewriter: &mut Rewriter, construct: &Construct) {
        let units = |values: &[Value]| values.iter().map(|&value| self.steps[value].unit).collect();
        self.units.insert(construct.label, [units(&construct.results), units(construct.parameters())]);
        rewriter.copy_construct(self, construct);
        self.elements.clear();
    }

    fn enter(&mut self, _: &Construct, _: usize) {
        self.elements.clear();
    }

    fn send(&mut self, rewriter: &mut Rewriter, jump: &Jump) -> Values {
        let mut values = Values::new();
        for (position, &value) in jump.values.iter().enumerate() {
            if rewriter.old.ty(value) == Type::Pointer {
                let (pointer, unit) =
                    (self.pointer(rewriter, value), self.units[&jump.target][usize::from(jump.repeats)][position]);
                values.extend([pointer.tag, pointer.in_units(rewriter.new, unit)]);
            } else {
                values.push(rewriter.get(value));
            }
        }
        values
    }

    fn receive(&mut self, rewriter: &mut Rewriter, _: Label, old: &[Value], mut new: &[Value]) {
        for &value in old {
            if rewriter.old.ty(value) == Type::Pointer {
                rewriter.set(value, new[1]);
                self.pointers[value.index()] =
                    Some(Pointer { tag: new[0], units: new[1], unit: self.steps[value].unit, bytes: 0 });
                new = &new[2..];
            } else {
                rewriter.set(value, new[0]);
                new = &new[1..];
            }
        }
    }
}
