//! The builder's simplifications and facts, against evaluating each operation as it was asked for.

use super::{Builder, Definition, Function, Op, Type, Value, evaluate, verify};

const INTEGERS: [Type; 6] = [Type::I8, Type::I16, Type::I32, Type::I32, Type::I64, Type::I64];
const TRIALS: usize = 12;

/// A value, and what it should be in each trial.
type Sample = (Value, [u64; TRIALS]);

fn interesting(rng: &mut fastrand::Rng, ty: Type) -> u64 {
    let power = 1u64 << rng.u32(..ty.bits());
    let choices = [rng.u64(..5), rng.u64(..70), power, power - 1, power.wrapping_neg(), u64::MAX, rng.u64(..)];
    choices[rng.usize(..choices.len())] & ty.mask()
}

/// An operand of type `ty`: usually a recent value, so that operations nest.
fn operand(rng: &mut fastrand::Rng, builder: &mut Builder, samples: &[Sample], ty: Type, constants: u8) -> Sample {
    let recent: Vec<&Sample> = samples.iter().rev().filter(|sample| builder.ty(sample.0) == ty).take(2).collect();
    let bits = interesting(rng, ty);
    match rng.choice(recent) {
        Some(&sample) if rng.u8(..4) >= constants => sample,
        _ => (builder.constant(ty, bits), [bits; TRIALS]),
    }
}

/// A random operation, and the types of its operands.
fn operation(rng: &mut fastrand::Rng, ty: Type) -> (Op, Vec<Type>) {
    use Op::*;
    let other = INTEGERS[rng.usize(..INTEGERS.len())];
    let mut any = |ops: &[Op]| ops[rng.usize(..ops.len())];
    let choices = [
        (any(&[Add, Sub, Mul]), vec![ty, ty]),
        (any(&[Add, Mul, And, Or, Xor]), vec![ty, ty]),
        (any(&[And, Or, SignedMin, SignedMax, UnsignedMin, UnsignedMax]), vec![ty, ty]),
        (any(&[SignedDiv, SignedRem, UnsignedDiv, UnsignedRem]), vec![ty, ty]),
        (any(&[ShiftLeft, SignedShiftRight, UnsignedShiftRight, UnsignedShiftRight]), vec![ty, Type::I32]),
        (any(&[Equal, NotEqual, SignedLess, SignedLessEqual, UnsignedLess, UnsignedLessEqual]), vec![ty, ty]),
        (any(&[And, Or, Xor, Equal]), vec![Type::Bool; 2]),
        (any(&[ZeroExtend(ty), SignExtend(ty), Not]), vec![Type::Bool]),
        (Select, vec![Type::Bool, ty, ty]),
        match other.bits().cmp(&ty.bits()) {
            std::cmp::Ordering::Less => (Truncate(other), vec![ty]),
            std::cmp::Ordering::Equal => (Not, vec![ty]),
            std::cmp::Ordering::Greater => (any(&[ZeroExtend(other), SignExtend(other)]), vec![ty]),
        },
    ];
    choices[rng.usize(..choices.len() + 2).min(choices.len() - 1)].clone()
}

/// Every value of a function without control flow, given its parameters.
fn run(function: &Function, arguments: impl Iterator<Item = u64>) -> Vec<u64> {
    let mut values: Vec<u64> = arguments.collect();
    for data in &function.values[values.len()..] {
        let bits = match &data.definition {
            Definition::Op(op, operands) => {
                let known: Vec<u64> = operands.iter().map(|operand| values[operand.index()]).collect();
                evaluate(*op, function.ty(operands[0]), &known).unwrap()
            }
            Definition::Constant(bits) => *bits,
            other => panic!("{other:?}"),
        };
        assert!(bits <= data.facts.max && bits & !data.facts.bits == 0, "{bits:#x} is outside {data:?}");
        values.push(bits);
    }
    values
}

#[test]
fn simplified_operations_give_the_same_values() {
    let effort: u64 = std::env::var("WGCL_TEST_EFFORT").map_or(1, |text| text.parse().unwrap());
    for seed in 0..1500 * effort {
        let (mut rng, mut builder) = (fastrand::Rng::with_seed(seed), Builder::new("f", Default::default(), &[]));
        let mut samples: Vec<Sample> = INTEGERS
            .iter()
            .map(|&ty| (builder.parameter(ty), [(); TRIALS].map(|()| interesting(&mut rng, ty))))
            .collect();
        while samples.len() < 40 {
            let last = builder.ty(samples[samples.len() - 1].0);
            let ty = if last.is_integer() && rng.u8(..4) > 0 { last } else { INTEGERS[rng.usize(..INTEGERS.len())] };
            let (op, types) = operation(&mut rng, ty);
            let operands: Vec<Sample> = types
                .iter()
                .zip([0, 2, 2])
                .map(|(&ty, constants)| operand(&mut rng, &mut builder, &samples, ty, constants))
                .collect();
            let expected = |trial: usize| {
                evaluate(op, types[0], &operands.iter().map(|sample| sample.1[trial]).collect::<Vec<_>>())
            };
            if let Some(expected) = (0..TRIALS).map(expected).collect::<Option<Vec<u64>>>() {
                let values: Vec<Value> = operands.iter().map(|sample| sample.0).collect();
                samples.push((builder.op(op, &values), expected.try_into().unwrap()));
            }
        }
        let function = builder.finish();
        assert_eq!(verify(&function), Ok(()), "seed {seed}");
        for trial in 0..TRIALS {
            let values = run(&function, samples[..INTEGERS.len()].iter().map(|sample| sample.1[trial]));
            for (step, (value, expected)) in samples.iter().enumerate() {
                assert_eq!(
                    values[value.index()],
                    expected[trial],
                    "seed {seed}, step {step}: {:?}",
                    function.definition(*value)
                );
            }
        }
    }
}

#[test]
fn doubles_round_once_to_halves() {
    let half = |value: f64| super::float_bits(Type::F16, value);
    // Just above a tie, by less than a float can hold.
    assert_eq!(half(2049.0 + 1e-9), half(2050.0));
    assert_eq!([2049.0, 65519.9999999, 65520.0, 1e-300].map(half), [0x6800, 0x7BFF, 0x7C00, 0]);
}
