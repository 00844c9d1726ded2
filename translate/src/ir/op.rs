//! Types, operations and effects. Their documentation is the IR's semantics.

use std::sync::Arc;

use super::Symbol;
use crate::layout::Word;
use crate::signature::Scalar;

/// The type of a value. Integers have no sign; operations say how they read them. Every type works on every device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    /// A condition. It has no place in memory, where C's `bool` is an `I8`.
    Bool,
    I8,
    I16,
    I32,
    I64,
    F16,
    F32,
    F64,
    /// A place in a [root](super::Root) of any address space, an image, or null. In memory it takes 8 bytes.
    Pointer,
}

impl Type {
    /// The integer type of 1, 2, 4 or 8 bytes.
    pub fn integer(bytes: u32) -> Self {
        match bytes {
            1 => Self::I8,
            2 => Self::I16,
            4 => Self::I32,
            _ => Self::I64,
        }
    }

    pub fn bits(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::I8 => 8,
            Self::I16 | Self::F16 => 16,
            Self::I32 | Self::F32 => 32,
            Self::I64 | Self::F64 | Self::Pointer => 64,
        }
    }

    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// The value with all of its bits set.
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// What `bits` of this type mean as a signed integer.
    pub fn signed(self, bits: u64) -> i64 {
        let spare = 64 - self.bits();
        (bits << spare) as i64 >> spare
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Self {
        match scalar {
            Scalar::F16 => Self::F16,
            Scalar::F32 => Self::F32,
            Scalar::F64 => Self::F64,
            integer => Self::integer(integer.bytes()),
        }
    }
}

/// A pure operation with one result. Operands and result share one type unless it says otherwise.
///
/// Integers wrap. An *unspecified* result is some value of the type: nothing traps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    Add,
    Sub,
    Mul,
    /// Rounds toward zero. Unspecified for a divisor of 0 and on overflow, as are the other divisions and remainders.
    SignedDiv,
    UnsignedDiv,
    SignedRem,
    UnsignedRem,
    SignedMin,
    UnsignedMin,
    SignedMax,
    UnsignedMax,
    /// Also on `Bool`, as are `Or`, `Xor` and `Not`.
    And,
    Or,
    Xor,
    Not,
    /// The count is an `I32` whatever is shifted, and is taken modulo the width, as in the right shifts.
    ShiftLeft,
    SignedShiftRight,
    UnsignedShiftRight,
    /// Of an `I32`.
    CountOnes,
    /// Of an `I32`; 32 for zero.
    LeadingZeros,

    /// Compares integers, conditions or pointers, giving a `Bool`, as does `NotEqual`.
    Equal,
    NotEqual,
    /// Compares integers, as do the other orderings. The unsigned ones also order pointers into one object.
    SignedLess,
    SignedLessEqual,
    UnsignedLess,
    UnsignedLessEqual,

    /// Rounds to nearest. The back end keeps drivers from reordering float arithmetic, but may fuse a product into a
    /// sum; `F32` denormals may be flushed.
    FloatAdd,
    FloatSub,
    FloatMul,
    /// Correctly rounded, except that `F32` has WGSL's accuracy; likewise `Sqrt`.
    FloatDiv,
    Sqrt,
    FloatNegate,
    FloatAbs,
    /// Unspecified if an operand is NaN, and either of two zeros; likewise `FloatMax`.
    FloatMin,
    FloatMax,
    Floor,
    Ceil,
    RoundToZero,
    RoundToEven,
    /// `a * b + c`, rounded once or twice, whichever is faster.
    MultiplyAdd,
    /// `a * b + c`, rounded once, in software where the device does not.
    FusedMultiplyAdd,
    /// False if an operand is NaN, as are `FloatLess` and `FloatLessEqual`. C's `!=` is its `Not`.
    FloatEqual,
    FloatLess,
    FloatLessEqual,

    /// From a `Bool` or a narrower integer.
    ZeroExtend(Type),
    /// From a narrower integer, or from a `Bool`, whose true becomes -1.
    SignExtend(Type),
    /// From a wider integer.
    Truncate(Type),
    /// Rounds to nearest, as do `UnsignedToFloat` and `FloatToFloat`.
    SignedToFloat(Type),
    UnsignedToFloat(Type),
    FloatToFloat(Type),
    /// Rounds toward zero; unspecified out of range and for NaN. Likewise `FloatToUnsigned`.
    FloatToSigned(Type),
    FloatToUnsigned(Type),
    /// The same bits as another type of the same size. This also turns a `Pointer` into an `I64` and back.
    Bitcast(Type),

    /// `condition, if_true, if_false`, of any type.
    Select,
    /// `pointer, index`: the pointer moved by an `I32` index, of either sign, times this many bytes.
    Offset(u32),
    /// Its float operand, of which no optimiser may assume anything: it is neither folded nor fused.
    Opaque,
    /// An `I32` that describes the launch or the work-item. It has no operands.
    Query(Query),
    /// An `I32` that describes the image that is its operand.
    Image(ImageProperty),
    /// A WGSL built-in on `F32` operands, such as `exp2`, with WGSL's accuracy.
    Native(&'static str),
    /// A function of the prelude, and its result. `I32`, `I64` and `F64` stand for `u32`, `U64` and `F64` there.
    Prelude(&'static str, Type),
    /// The `F16` whose bits are the low half of an `I32`, and the reverse, which clears the high half. The back end
    /// uses these once `I16` is gone.
    HalfFromBits,
    HalfToBits,
    /// An `I32` that WGSL provides. The back end turns queries into these.
    Input(Input),
}

impl Op {
    /// The type of its result.
    pub fn result(self, operand: impl Fn(usize) -> Type) -> Type {
        use Op::*;
        match self {
            Equal | NotEqual | SignedLess | SignedLessEqual | UnsignedLess | UnsignedLessEqual => Type::Bool,
            FloatEqual | FloatLess | FloatLessEqual => Type::Bool,
            ZeroExtend(ty) | SignExtend(ty) | Truncate(ty) | Bitcast(ty) | Prelude(_, ty) => ty,
            SignedToFloat(ty) | UnsignedToFloat(ty) | FloatToFloat(ty) | FloatToSigned(ty) | FloatToUnsigned(ty) => ty,
            Query(_) | Image(_) | Input(_) | HalfToBits => Type::I32,
            HalfFromBits => Type::F16,
            Select => operand(1),
            _ => operand(0),
        }
    }

    /// Whether its two operands may be swapped.
    pub fn commutes(self) -> bool {
        use Op::*;
        matches!(self, Add | Mul | And | Or | Xor | Equal | NotEqual | FloatAdd | FloatMul | FloatEqual)
            || matches!(self, SignedMin | UnsignedMin | SignedMax | UnsignedMax)
    }
}

/// A fact about the launch or the work-item. Axes count from 0 to 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Query {
    Dimensions,
    GlobalId(u8),
    GlobalSize(u8),
    GlobalOffset(u8),
    GroupId(u8),
    GroupCount(u8),
    LocalId(u8),
    LocalSize(u8),
    SubgroupId,
    SubgroupLocalId,
    /// The size of a full subgroup.
    SubgroupSize,
}

/// A word from the runtime, or a built-in value of WGSL.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Input {
    Word(Word),
    /// The group's id in this dispatch, which may be one of several.
    WorkgroupId(u8),
    /// The work-item's id along an axis of `size` work-items.
    InvocationId {
        axis: u8,
        size: u32,
    },
}

/// A fact about an image. An image is a `Pointer` to its first pixel, which loads and stores may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ImageProperty {
    /// As in [`ImageWord`](crate::variant::ImageWord), like the next four.
    Width,
    Height,
    Depth,
    RowPitch,
    SlicePitch,
    /// Its `CLK_` channel order. This and `ChannelType` are constants by the time that WGSL is printed.
    ChannelOrder,
    /// Its `CLK_` channel data type.
    ChannelType,
}

/// What is promised about a load or a store.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Access {
    /// The address is `phase` more than a multiple of `align`, which is a power of two. So the third lane of a `float4`
    /// has 16 and 8. An address that is not a multiple of the value's size, in a packed struct say, is slow but works.
    pub align: u32,
    pub phase: u32,
    pub volatile: bool,
}

impl Access {
    /// An ordinary access at a multiple of `align`.
    pub fn aligned(align: u32) -> Self {
        Self { align, phase: 0, volatile: false }
    }

    /// The promise for an address `bytes` further on.
    pub fn after(self, bytes: u32) -> Self {
        Self { phase: self.phase.wrapping_add(bytes) & (self.align - 1), ..self }
    }
}

/// A step whose order matters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    /// `pointer`, giving a value.
    Load(Access),
    /// `pointer, value`. The back end merges neighbours into one store of several values.
    Store(Access),
    /// `pointer, value`, giving the old value: an `I32` or, where the device has such atomics, an `I64`.
    Atomic(Atomic),
    /// Waits for the group, and makes its earlier stores to local memory, and if asked to global memory, visible to it.
    Barrier { global: bool },
    /// The work-item's earlier accesses to shared memory take effect before its later ones.
    Fence,
    /// The subgroup's earlier accesses to an atomic array take effect before its later ones. All of it must be here.
    SubgroupFence(ArrayId),
    /// A WGSL subgroup built-in, such as `subgroupAdd`, whose result has the type of its first operand: `Bool`, `F32`
    /// or `I32`, which it reads as unsigned. A ballot gives four `I32`s.
    Subgroup(&'static str),
    /// `printf` with this format, giving an `I32`. Each lane of a vector is an operand, and `%s` takes a pointer to a
    /// constant. Operands need no promotion.
    Print(Arc<[u8]>),
    /// Calls a function of the module.
    Call(Symbol),
    /// Runs a [routine](super::ConstructKind::Routine) of this function, which may have any effect.
    Run(Symbol),
    /// `index`, giving the lanes of that element of a WGSL array. Loads become this, as stores become `Write`.
    Read { array: ArrayId, volatile: bool },
    /// `index`, and the element's lanes.
    Write(ArrayId),
    /// As `Atomic`, with an index for the pointer. `CompareExchange` may fail spuriously, and also gives its success.
    Update(ArrayId, Atomic),
}

impl Effect {
    /// Whether it matters even if its results are not used. Once calls are inlined, those that remain are pure.
    pub fn is_observable(&self) -> bool {
        match self {
            Self::Load(Access { volatile, .. }) | Self::Read { volatile, .. } => *volatile,
            Self::Subgroup(name) => *name == "subgroupBarrier",
            Self::Call(_) => false,
            _ => true,
        }
    }
}

/// One of the WGSL arrays that memory is lowered to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct ArrayId(pub usize);

/// What an atomic operation stores.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Atomic {
    Add,
    Sub,
    And,
    Or,
    Xor,
    SignedMin,
    UnsignedMin,
    SignedMax,
    UnsignedMax,
    Exchange,
    /// Its operands are `pointer, expected, value`. It never fails spuriously.
    CompareExchange,
}
