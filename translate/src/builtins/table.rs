//! Every built-in name, with its generic signature and its lowering.

use super::convert::{Conversion, Rounding};
use super::overload::Slot::{self, *};
use super::overload::{ANY_LANES, Generic};
use super::{Builtin, Lowering, Typing, group, image, memory, number};
use crate::Capabilities;
use crate::ir::{Atomic, Op, Query};
use crate::signature::Scalar::{self, *};
use crate::types::{SCALARS, Type};

const ALL: &[Scalar] = &SCALARS;
const INTEGERS: &[Scalar] = SCALARS.split_at(8).0;
const REALS: &[Scalar] = &[F32, F64, F16];
const FLOAT: &[Scalar] = &[F32];
const INT: Slot = One(I32);
const UINT: Slot = One(U32);
const SIZE: Slot = One(U64);

/// The built-in called `name`, if the device has it.
pub(crate) fn lookup(name: &str, capabilities: &Capabilities) -> Option<Builtin> {
    let (typing, lowering) = if let Some(result) = name.strip_prefix("as_") {
        let result = match result {
            "size_t" | "uintptr_t" => Type::SIZE,
            "ptrdiff_t" | "intptr_t" => Type::PTRDIFF,
            _ => Type::numeric_named(result)?,
        };
        (Typing::SameSize(result), Lowering::Reinterpret)
    } else if let Some(function) = image::Function::named(name) {
        (Typing::Image(function), Lowering::Image(function))
    } else {
        let (generic, lowering) = numeric(name)
            .or_else(|| conversion(name))
            .or_else(|| vector_access(name))
            .or_else(|| atomic(name, capabilities))
            .or_else(|| work_group(name))
            .or_else(|| capabilities.subgroup_sizes.as_ref().and(subgroup(name)))?;
        (Typing::Generic(generic), lowering)
    };
    Some(Builtin { name: name.to_owned(), typing, lowering })
}

/// A signature over `scalars` and the vectors of them.
fn over(scalars: &'static [Scalar], parameters: &'static [Slot], result: Slot) -> Generic {
    Generic { scalars, lanes: ANY_LANES, parameters, arity: (parameters.len(), parameters.len()), result }
}

/// A signature with no generic type.
fn plain(parameters: &'static [Slot], result: Slot) -> Generic {
    over(&[U32], parameters, result)
}

/// `count` parameters and a result, all of the generic type.
fn uniform(scalars: &'static [Scalar], count: usize) -> Generic {
    over(scalars, &[Gentype; 3][..count], Gentype)
}

impl Generic {
    fn with_lanes(self, lanes: &'static [u8]) -> Self {
        Self { lanes, ..self }
    }

    /// Allows up to `count` more arguments like the last.
    fn with_extra(self, count: usize) -> Self {
        Self { arity: (self.arity.0, self.arity.1 + count), ..self }
    }
}

/// The maths, integer, common, geometric and relational functions, and the shuffles.
fn numeric(name: &str) -> Option<(Generic, Lowering)> {
    use number::Function::*;
    let geometric = |parameters, result| over(REALS, parameters, result).with_lanes(&[1, 2, 3, 4]);
    let shuffle = |parameters| over(ALL, parameters, Shuffled).with_lanes(&[2, 4, 8, 16]);
    let (generic, function) = match name {
        "acos" | "acosh" | "acospi" | "asin" | "asinh" | "asinpi" | "atan" | "atanh" | "atanpi" | "cbrt" | "cos"
        | "cosh" | "cospi" | "degrees" | "erf" | "erfc" | "exp" | "exp10" | "exp2" | "expm1" | "lgamma" | "log"
        | "log10" | "log1p" | "log2" | "logb" | "radians" | "round" | "sign" | "sin" | "sinh" | "sinpi" | "tan"
        | "tanh" | "tanpi" | "tgamma" => (uniform(REALS, 1), Routine),
        "atan2" | "atan2pi" | "fdim" | "fmax" | "fmin" | "fmod" | "hypot" | "maxmag" | "minmag" | "pow" | "powr"
        | "remainder" | "step" => (uniform(REALS, 2), Routine),
        "mix" | "smoothstep" => (uniform(REALS, 3), Routine),
        "ldexp" | "pown" | "rootn" => (over(REALS, &[Gentype, Each(I32)], Gentype), Routine),
        "ilogb" => (over(REALS, &[Gentype], Each(I32)), Routine),
        "modf" | "sincos" => (over(REALS, &[Gentype, Target(&Gentype)], Gentype), Routine),
        "frexp" | "lgamma_r" => (over(REALS, &[Gentype, Target(&Each(I32))], Gentype), Routine),
        "remquo" => (over(REALS, &[Gentype, Gentype, Target(&Each(I32))], Gentype), Routine),
        "fract" => (over(REALS, &[Gentype, Target(&Gentype)], Gentype), FormatRoutine),
        "copysign" | "nextafter" => (uniform(REALS, 2), FormatRoutine),
        "nan" => (over(REALS, &[Unsigned], Gentype), FormatRoutine),
        "ceil" => (uniform(REALS, 1), Operation(Op::Ceil)),
        "fabs" => (uniform(REALS, 1), Operation(Op::FloatAbs)),
        "floor" => (uniform(REALS, 1), Operation(Op::Floor)),
        "rint" => (uniform(REALS, 1), Operation(Op::RoundToEven)),
        "sqrt" => (uniform(REALS, 1), Operation(Op::Sqrt)),
        "trunc" => (uniform(REALS, 1), Operation(Op::RoundToZero)),
        "rsqrt" => (uniform(REALS, 1), InverseSqrt),
        "mad" => (uniform(REALS, 3), Operation(Op::MultiplyAdd)),
        "fma" => (uniform(REALS, 3), FusedMultiplyAdd),

        "native_cos" | "native_exp" | "native_exp10" | "native_exp2" | "native_log" | "native_log10"
        | "native_log2" | "native_recip" | "native_rsqrt" | "native_sin" | "native_sqrt" | "native_tan"
        | "half_cos" | "half_exp" | "half_exp10" | "half_exp2" | "half_log" | "half_log10" | "half_log2"
        | "half_recip" | "half_rsqrt" | "half_sin" | "half_sqrt" | "half_tan" => (uniform(&[F32, F64], 1), Approximate),
        "native_divide" | "native_powr" | "half_divide" | "half_powr" => (uniform(&[F32, F64], 2), Approximate),

        "abs" => (over(INTEGERS, &[Gentype], Unsigned), Routine),
        "abs_diff" => (over(INTEGERS, &[Gentype, Gentype], Unsigned), Routine),
        "add_sat" | "hadd" | "rhadd" | "rotate" | "sub_sat" => (uniform(INTEGERS, 2), Routine),
        "mad_hi" | "mad_sat" => (uniform(INTEGERS, 3), Routine),
        "clz" => (uniform(INTEGERS, 1), LeadingZeros),
        "ctz" => (uniform(INTEGERS, 1), TrailingZeros),
        "popcount" => (uniform(INTEGERS, 1), CountOnes),
        "mul_hi" => (uniform(INTEGERS, 2), MultiplyHigh),
        "mul24" => (uniform(&[I32, U32], 2), Operation(Op::Mul)),
        "mad24" => (uniform(&[I32, U32], 3), IntegerMultiplyAdd),
        "upsample" => (over(&INTEGERS[..6], &[Gentype, Unsigned], Doubled), Upsample),
        "min" => (uniform(ALL, 2), Min),
        "max" => (uniform(ALL, 2), Max),
        "clamp" => (uniform(ALL, 3), Clamp),

        "cross" => (uniform(REALS, 2).with_lanes(&[3, 4]), Geometric),
        "dot" | "distance" | "fast_distance" => (geometric(&[Gentype, Gentype], Element), Geometric),
        "length" | "fast_length" => (geometric(&[Gentype], Element), Geometric),
        "normalize" | "fast_normalize" => (geometric(&[Gentype], Gentype), Geometric),

        "isfinite" | "isinf" | "isnan" | "isnormal" | "signbit" => (over(REALS, &[Gentype], Truth), Predicate),
        "isequal" | "isgreater" | "isgreaterequal" | "isless" | "islessequal" | "islessgreater" | "isnotequal"
        | "isordered" | "isunordered" => (over(REALS, &[Gentype, Gentype], Truth), Predicate),
        "any" => (over(INTEGERS, &[Gentype], INT), FoldSigns(Op::Or)),
        "all" => (over(INTEGERS, &[Gentype], INT), FoldSigns(Op::And)),
        "bitselect" => (uniform(ALL, 3), BitSelect),
        "select" => (over(ALL, &[Gentype, Gentype, Condition], Gentype), Select),
        "shuffle" => (shuffle(&[Gentype, Mask]), Shuffle),
        "shuffle2" => (shuffle(&[Gentype, Gentype, Mask]), Shuffle),

        // For the library.
        "__opaque" => (uniform(REALS, 1), Operation(Op::Opaque)),
        "__polynomial" => (uniform(REALS, 2).with_extra(32), Polynomial),
        _ => return None,
    };
    Some((generic, Lowering::Number(function)))
}

/// `convert_TYPE[_sat][_ROUNDING]`.
fn conversion(name: &str) -> Option<(Generic, Lowering)> {
    let (name, rounding) = Rounding::split(name.strip_prefix("convert_")?);
    let (name, saturate) = name.strip_suffix("_sat").map_or((name, false), |name| (name, true));
    let (to, lanes) = Type::numeric_named(name)?.shape()?;
    let generic = over(ALL, &[Gentype], Each(to)).with_lanes(exactly(lanes)?);
    (!(saturate && to.is_float())).then_some((generic, Lowering::Convert(Conversion { to, saturate, rounding })))
}

/// `vloadN` and `vstoreN`, and their forms for half: `vload[a]_half[N]` and `vstore[a]_half[N][_ROUNDING]`.
fn vector_access(name: &str) -> Option<(Generic, Lowering)> {
    use memory::Function::{Load, Store};
    let (name, rounding) = Rounding::split(name);
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let (_, lanes) = Type::numeric_named(&format!("int{}", &name[stem.len()..]))?.shape()?;
    let aligned = stem.ends_with("a_half");
    let generic = match (stem, rounding) {
        ("vload", None) if lanes > 1 => over(ALL, &[SIZE, Source(&Element)], Gentype),
        ("vstore", None) if lanes > 1 => over(ALL, &[Gentype, SIZE, Target(&Element)], Void),
        ("vload_half" | "vloada_half", None) => over(FLOAT, &[SIZE, Source(&One(F16))], Gentype),
        ("vstore_half" | "vstorea_half", _) => over(&[F32, F64], &[Gentype, SIZE, Target(&One(F16))], Void),
        _ => return None,
    };
    let function = if generic.result == Void { Store { aligned, rounding } } else { Load { aligned } };
    Some((generic.with_lanes(exactly(lanes)?), Lowering::Memory(function)))
}

fn exactly(lanes: u8) -> Option<&'static [u8]> {
    ANY_LANES.chunks(1).find(|only| only[0] == lanes)
}

/// `atomic_` and `atom_` functions, and those of OpenCL C 3.0 that name an order and may name a scope. The order is
/// relaxed: stronger ones are optional, and WGSL has none.
fn atomic(name: &str, capabilities: &Capabilities) -> Option<(Generic, Lowering)> {
    use memory::Function::*;
    let name = name.strip_prefix("atomic_").or_else(|| name.strip_prefix("atom_"))?;
    let integers: &[Scalar] = if capabilities.i64_atomics { &[I32, U32, I64, U64] } else { &[I32, U32] };
    let any: &[Scalar] = if capabilities.i64_atomics { &[I32, U32, I64, U64, F32, F64] } else { &[I32, U32, F32] };
    let update = |name| match name {
        "add" => Some(Update(Atomic::Add, Atomic::Add)),
        "sub" => Some(Update(Atomic::Sub, Atomic::Sub)),
        "and" => Some(Update(Atomic::And, Atomic::And)),
        "or" => Some(Update(Atomic::Or, Atomic::Or)),
        "xor" => Some(Update(Atomic::Xor, Atomic::Xor)),
        "min" => Some(Update(Atomic::SignedMin, Atomic::UnsignedMin)),
        "max" => Some(Update(Atomic::SignedMax, Atomic::UnsignedMax)),
        _ => None,
    };
    const OBJECT: Slot = Shared(&Element);
    const EXCHANGE: memory::Function = Update(Atomic::Exchange, Atomic::Exchange);
    let (generic, function) = match name.strip_suffix("_explicit") {
        None => match name {
            "inc" => (over(integers, &[OBJECT], Element), Step(Atomic::Add)),
            "dec" => (over(integers, &[OBJECT], Element), Step(Atomic::Sub)),
            "xchg" => (over(any, &[OBJECT, Element], Element), EXCHANGE),
            "cmpxchg" => (over(integers, &[OBJECT, Element, Element], Element), CompareExchange),
            "init" => (over(any, &[OBJECT, Element], Void), EXCHANGE),
            _ => (over(integers, &[OBJECT, Element], Element), update(name)?),
        },
        Some(name) => {
            let (generic, function) = match name {
                "load" => (over(any, &[OBJECT, INT], Element), Read),
                "store" => (over(any, &[OBJECT, Element, INT], Void), EXCHANGE),
                "exchange" => (over(any, &[OBJECT, Element, INT], Element), EXCHANGE),
                "compare_exchange_strong" | "compare_exchange_weak" => {
                    (over(any, &[OBJECT, Target(&Element), Element, INT, INT], Bool), CompareAndUpdate)
                }
                "flag_test_and_set" => (over(&[I32, U32], &[OBJECT, INT], Bool), Flag(true)),
                "flag_clear" => (over(&[I32, U32], &[OBJECT, INT], Void), Flag(false)),
                _ => (over(integers, &[OBJECT, Element, INT], Element), update(name.strip_prefix("fetch_")?)?),
            };
            (generic.with_extra(1), function)
        }
    };
    Some((generic, Lowering::Memory(function)))
}

/// The work-item functions, synchronisation and the copies that a group makes together.
fn work_group(name: &str) -> Option<(Generic, Lowering)> {
    use group::Function::*;
    let axis = |query, otherwise| (plain(&[UINT], SIZE), Axis { query, otherwise });
    let (generic, function) = match name {
        "get_work_dim" => (plain(&[], UINT), Fact(Query::Dimensions)),
        "get_global_id" => axis(Query::GlobalId, 0),
        "get_global_offset" => axis(Query::GlobalOffset, 0),
        "get_global_size" => axis(Query::GlobalSize, 1),
        "get_group_id" => axis(Query::GroupId, 0),
        "get_num_groups" => axis(Query::GroupCount, 1),
        "get_local_id" => axis(Query::LocalId, 0),
        "get_local_size" | "get_enqueued_local_size" => axis(Query::LocalSize, 1),
        "get_global_linear_id" => (plain(&[], SIZE), GlobalLinearId),
        "get_local_linear_id" => (plain(&[], SIZE), LocalLinearId),
        "barrier" => (plain(&[UINT], Void), Barrier),
        "work_group_barrier" => (plain(&[UINT], Void).with_extra(1), Barrier),
        "mem_fence" | "read_mem_fence" | "write_mem_fence" => (plain(&[UINT], Void), Fence),
        "atomic_work_item_fence" => (plain(&[UINT, INT, INT], Void), Fence),
        "async_work_group_copy" => (over(ALL, &[Shared(&Gentype), Source(&Gentype), SIZE, Event], Event), Copy),
        "async_work_group_strided_copy" => {
            (over(ALL, &[Shared(&Gentype), Source(&Gentype), SIZE, SIZE, Event], Event), Copy)
        }
        "wait_group_events" => (plain(&[INT, Source(&Event)], Void), WaitForCopies),
        "prefetch" => (over(ALL, &[Source(&Gentype), SIZE], Void), Hint),
        _ => return None,
    };
    Some((generic, Lowering::Group(function)))
}

/// The subgroup functions, with those of `cl_khr_subgroup_shuffle` and `cl_khr_subgroup_shuffle_relative`.
fn subgroup(name: &str) -> Option<(Generic, Lowering)> {
    use group::Function::*;
    let shuffle = |relative| (over(ALL, &[Gentype, UINT], Gentype), Shuffle { relative });
    let (generic, function) = match name {
        "get_sub_group_size" => (plain(&[], UINT), SubgroupSize),
        "get_max_sub_group_size" => (plain(&[], UINT), Fact(Query::SubgroupSize)),
        "get_num_sub_groups" | "get_enqueued_num_sub_groups" => (plain(&[], UINT), SubgroupCount),
        "get_sub_group_id" => (plain(&[], UINT), Fact(Query::SubgroupId)),
        "get_sub_group_local_id" => (plain(&[], UINT), Fact(Query::SubgroupLocalId)),
        "sub_group_barrier" => (plain(&[UINT], Void).with_extra(1), SubgroupBarrier),
        "sub_group_all" => (plain(&[INT], INT), Vote("subgroupAll")),
        "sub_group_any" => (plain(&[INT], INT), Vote("subgroupAny")),
        "sub_group_broadcast" | "sub_group_shuffle" => shuffle(None),
        "sub_group_shuffle_xor" => shuffle(Some(Op::Xor)),
        "sub_group_shuffle_up" => shuffle(Some(Op::Sub)),
        "sub_group_shuffle_down" => shuffle(Some(Op::Add)),
        _ => {
            let native = match name.strip_prefix("sub_group_")?.rsplit_once('_')? {
                ("reduce", "add") => Some("subgroupAdd"),
                ("reduce", "min") => Some("subgroupMin"),
                ("reduce", "max") => Some("subgroupMax"),
                ("scan_inclusive", "add") => Some("subgroupInclusiveAdd"),
                ("scan_exclusive", "add") => Some("subgroupExclusiveAdd"),
                ("scan_inclusive" | "scan_exclusive", "min" | "max") => None,
                _ => return None,
            };
            (uniform(&ALL[4..], 1).with_lanes(&[1]), Collective { native })
        }
    };
    Some((generic, Lowering::Group(function)))
}
