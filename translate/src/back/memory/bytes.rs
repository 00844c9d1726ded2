//! Stores of a few bytes into an array of atomic words, which other work-items may be storing bytes into too.
//!
//! Atomics are slow, so whole words are stored wherever the addresses allow at run time: by one work-item that has four
//! aligned bytes, or by neighbours in a subgroup that pool theirs, as they can in nearly every image filter.

use std::ops::RangeInclusive;

use crate::ir::{ArrayId, Atomic, Builder, Effect, Op, Query, Type, Value};

/// Up to four bytes to store at an offset that need not be aligned.
#[derive(Clone, Copy)]
pub(super) struct Bytes {
    pub array: ArrayId,
    /// In bytes; a multiple of `align`.
    pub offset: Value,
    pub align: u32,
    /// An `I32` with zeros above its `count` bytes.
    pub bits: Value,
    pub count: u32,
    /// The work-item may access these bytes at another time too.
    pub revisited: bool,
}

impl Bytes {
    /// `subgroups` holds the sizes that a subgroup may have, if neighbours may pool their bytes.
    pub fn store(self, builder: &mut Builder, subgroups: Option<&RangeInclusive<u32>>) {
        let whole = match subgroups {
            _ if self.count == 4 => {
                let phase = builder.op_with(Op::And, self.offset, 3);
                builder.op_with(Op::Equal, phase, 0)
            }
            Some(sizes) if *sizes.start() >= 4 => self.neighbours_fill_words(builder, *sizes.end()),
            _ => return self.merge(builder),
        };
        // A neighbour's store must keep the place of the work-item's own among its other accesses.
        let fence = |builder: &mut Builder| {
            if self.count < 4 && self.revisited {
                builder.effect(Effect::SubgroupFence(self.array), &[], &[]);
            }
        };
        builder.begin_if(whole);
        fence(builder);
        self.store_words(builder);
        fence(builder);
        builder.begin_else();
        self.merge(builder);
        builder.end();
    }

    /// The offset that a neighbour has if the two or four work-items around this one fill whole words.
    fn expected_offset(self, builder: &mut Builder, mask: u32) -> Value {
        if self.count < 3 {
            return builder.op_with(Op::Xor, self.offset, (mask * self.count).into());
        }
        // The offset shows the place among the four, since 3 is its own inverse modulo 4.
        let place = builder.op_with(Op::Mul, self.offset, 3);
        let place = builder.op_with(Op::And, place, 3);
        let theirs = builder.op_with(Op::Xor, place, mask.into());
        let distance = builder.op(Op::Sub, &[theirs, place]);
        let distance = builder.op_with(Op::Mul, distance, 3);
        builder.op(Op::Add, &[self.offset, distance])
    }

    /// The neighbours that a work-item takes bytes from, as masks for its number in the subgroup.
    fn neighbours(self) -> &'static [u32] {
        [&[1, 2][..], &[1], &[1, 3], &[]][self.count as usize - 1]
    }

    /// Whether the whole subgroup is here, and the offsets of each work-item's neighbours fit its own.
    fn neighbours_fill_words(self, builder: &mut Builder, largest_subgroup: u32) -> Value {
        let oddness = builder.op_with(Op::And, self.offset, (self.count == 2).into());
        let mut fits = builder.op_with(Op::Equal, oddness, 0);
        for &mask in self.neighbours() {
            let offsets = [self.expected_offset(builder, mask), from_neighbour(builder, self.offset, mask)];
            let agrees = builder.op(Op::Equal, &offsets);
            fits = builder.op(Op::And, &[fits, agrees]);
        }
        let ballot = builder.effect(Effect::Subgroup("subgroupBallot"), &[fits], &[Type::I32; 4]);
        let votes = ballot.iter().take(largest_subgroup.div_ceil(32) as usize).fold(builder.word(0), |votes, &word| {
            let more = builder.op(Op::CountOnes, &[word]);
            builder.op(Op::Add, &[votes, more])
        });
        let everyone = builder.op(Op::Query(Query::SubgroupSize), &[]);
        builder.op(Op::Equal, &[votes, everyone])
    }

    /// Each word is stored by the work-item that has its first byte.
    fn store_words(self, builder: &mut Builder) {
        let lacking = builder.op_with(Op::Mul, self.offset, u32::MAX.into());
        let skipped = builder.op_with(Op::And, lacking, 3);
        let mut word = self.bits;
        if self.count == 3 {
            let [odd, even] = [3, 1].map(|mask| from_neighbour(builder, self.bits, mask));
            let is_second = builder.op_with(Op::Equal, skipped, 1);
            let next = builder.select(is_second, odd, even);
            let (all, dropped) = (builder.word(24), builder.op_with(Op::Mul, skipped, 8));
            let kept = builder.op(Op::Sub, &[all, dropped]);
            let parts =
                [builder.op(Op::UnsignedShiftRight, &[word, dropped]), builder.op(Op::ShiftLeft, &[next, kept])];
            word = builder.op(Op::Or, &parts);
        } else {
            for &mask in self.neighbours() {
                let next = from_neighbour(builder, word, mask);
                let next = builder.op_with(Op::ShiftLeft, next, (8 * self.count * mask).into());
                word = builder.op(Op::Or, &[word, next]);
            }
        }
        let starts_word = builder.op_with(Op::UnsignedLess, skipped, self.count.into());
        builder.begin_if(starts_word);
        let start = builder.op_with(Op::Add, self.offset, 3);
        let index = builder.op_with(Op::UnsignedShiftRight, start, 2);
        builder.effect(Effect::Write(self.array), &[index, word], &[]);
        builder.end();
    }

    /// Stores the bytes with atomics, into one word or two.
    fn merge(self, builder: &mut Builder) {
        let index = builder.op_with(Op::UnsignedShiftRight, self.offset, 2);
        let phase = builder.op_with(Op::And, self.offset, 3);
        let (shift, mask) = (builder.op_with(Op::Mul, phase, 8), builder.word(u32::MAX >> (32 - 8 * self.count)));
        let [low_mask, low] = [mask, self.bits].map(|bits| builder.op(Op::ShiftLeft, &[bits, shift]));
        replace_bits(builder, self.array, index, low_mask, low);
        if self.count > self.align {
            let fits = builder.op_with(Op::UnsignedLessEqual, phase, (4 - self.count).into());
            let spills = builder.op(Op::Not, &[fits]);
            builder.begin_if(spills);
            let (back, index) = (builder.op_with(Op::Mul, shift, u32::MAX.into()), builder.op_with(Op::Add, index, 1));
            let [high_mask, high] = [mask, self.bits].map(|bits| builder.op(Op::UnsignedShiftRight, &[bits, back]));
            replace_bits(builder, self.array, index, high_mask, high);
            builder.end();
        }
    }
}

fn from_neighbour(builder: &mut Builder, value: Value, mask: u32) -> Value {
    let mask = builder.word(mask);
    builder.effect(Effect::Subgroup("subgroupShuffleXor"), &[value, mask], &[Type::I32])[0]
}

/// Replaces the bits of an atomic element that `mask` has.
///
/// Work-items that race to store one value all leave that value, which they would not with a single exclusive or.
pub(super) fn replace_bits(builder: &mut Builder, array: ArrayId, index: Value, mask: Value, bits: Value) {
    let (ty, others) = (builder.ty(bits), builder.op(Op::Not, &[mask]));
    let kept = builder.op(Op::Or, &[others, bits]);
    builder.effect(Effect::Update(array, Atomic::And), &[index, kept], &[ty]);
    builder.effect(Effect::Update(array, Atomic::Or), &[index, bits], &[ty]);
}
