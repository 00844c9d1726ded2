//! Checks the IR's rules on types, scopes and jumps. Debug builds run it after every pass.

use super::{
    Action, Construct, ConstructKind, Definition, Effect, Function, Jump, Label, Op, Region, Statement, Type, Value,
};

/// The first rule that `function` breaks.
pub(crate) fn verify(function: &Function) -> Result<(), String> {
    let is_leaf = |definition: &Definition| matches!(definition, Definition::Constant(_) | Definition::Address(_));
    let mut verifier = Verifier {
        function,
        visible: function.values.iter().map(|value| is_leaf(&value.definition)).collect(),
        defined: Vec::new(),
        open: vec![(Label::BODY, function.results.clone(), None)],
    };
    verifier.region(&function.body, &function.parameters).map_err(|fault| format!("in {}: {fault}", function.name))
}

struct Verifier<'a> {
    function: &'a Function,
    visible: Vec<bool>,
    defined: Vec<Value>,
    /// Each open construct, with the types of its results and, for a loop, of its parameters.
    open: Vec<(Label, Vec<Type>, Option<Vec<Type>>)>,
}

impl Verifier<'_> {
    fn region(&mut self, region: &Region, parameters: &[Value]) -> Result<(), String> {
        let outer = self.defined.len();
        self.define(parameters);
        for statement in &region.statements {
            match statement {
                Statement::Let(value) => self.operation(*value)?,
                Statement::Action(action) => self.action(action)?,
                Statement::Construct(construct) => self.construct(construct)?,
            }
        }
        match &region.exit {
            Some(jump) => self.jump(jump)?,
            None if matches!(region.statements.last(), Some(Statement::Construct(_))) => {}
            None => return Err("a region has no exit".into()),
        }
        self.defined.drain(outer..).for_each(|value| self.visible[value.index()] = false);
        Ok(())
    }

    fn operation(&mut self, value: Value) -> Result<(), String> {
        let (op, operands) = self.function.op(value).ok_or("a let names no operation")?;
        let types = self.used(operands)?;
        self.define(&[value]);
        is_well_typed(op, &types).ok_or_else(|| format!("{op:?} of {types:?}"))
    }

    fn action(&mut self, action: &Action) -> Result<(), String> {
        use Type::{Bool, I32, I64, Pointer};
        let (operands, results) = (self.used(&action.operands)?, self.function.types(&action.results));
        self.define(&action.results);
        let fits = match (&action.effect, &operands[..], &results[..]) {
            (Effect::Load(access), [Pointer], [ty]) | (Effect::Store(access), [Pointer, ty, ..], []) => {
                *ty != Bool && access.align.is_power_of_two() && access.phase < access.align
            }
            (Effect::Atomic(_), [Pointer, values @ ..], [ty @ (I32 | I64)]) => values.iter().all(|value| value == ty),
            (Effect::Load(_) | Effect::Store(_) | Effect::Atomic(_), ..) => false,
            _ => true,
        };
        fits.ok_or_else(|| format!("{:?} of {operands:?} giving {results:?}", action.effect))
    }

    fn construct(&mut self, construct: &Construct) -> Result<(), String> {
        let parameters = match &construct.kind {
            ConstructKind::If(condition) if self.used(&[*condition])? != [Type::Bool] => {
                return Err("a condition is not a Bool".into());
            }
            ConstructKind::Loop { parameters, initial, .. }
                if self.used(initial)? != self.function.types(parameters) =>
            {
                return Err("a loop starts with the wrong types".into());
            }
            ConstructKind::Loop { parameters, .. } => Some(&parameters[..]),
            _ => None,
        };
        self.open.push((
            construct.label,
            self.function.types(&construct.results),
            parameters.map(|values| self.function.types(values)),
        ));
        construct.regions.iter().try_for_each(|region| self.region(region, parameters.unwrap_or_default()))?;
        self.open.pop();
        self.define(&construct.results);
        Ok(())
    }

    fn jump(&self, jump: &Jump) -> Result<(), String> {
        let (_, results, parameters) = self.open.iter().rfind(|open| open.0 == jump.target).ok_or("a stray jump")?;
        let (given, expected) =
            (self.used(&jump.values)?, if jump.repeats { parameters.as_ref() } else { Some(results) });
        (Some(&given) == expected).ok_or_else(|| format!("a jump gives {given:?} for {expected:?}"))
    }

    fn define(&mut self, values: &[Value]) {
        values.iter().for_each(|value| self.visible[value.index()] = true);
        self.defined.extend(values);
    }

    fn used(&self, values: &[Value]) -> Result<Vec<Type>, String> {
        match values.iter().find(|value| !self.visible[value.index()]) {
            Some(&value) => Err(format!("{value:?} = {:?} is used out of its scope", self.function.definition(value))),
            None => Ok(self.function.types(values)),
        }
    }
}

fn is_well_typed(op: Op, operands: &[Type]) -> bool {
    use Op::*;
    use Type::{Bool, F32, I32, Pointer};
    let is_bits = |ty: Type| ty.is_integer() || ty == Bool;
    match (op, operands) {
        (Add | Sub | Mul | SignedDiv | UnsignedDiv | SignedRem | UnsignedRem, &[a, b])
        | (SignedMin | UnsignedMin | SignedMax | UnsignedMax | SignedLess | SignedLessEqual, &[a, b]) => {
            a == b && a.is_integer()
        }
        (And | Or | Xor, &[a, b]) => a == b && is_bits(a),
        (Not, &[a]) => is_bits(a),
        (ShiftLeft | SignedShiftRight | UnsignedShiftRight, &[a, I32]) => a.is_integer(),
        (Equal | NotEqual | UnsignedLess | UnsignedLessEqual, &[a, b]) => a == b && !a.is_float(),
        (FloatAdd | FloatSub | FloatMul | FloatDiv | FloatMin | FloatMax, &[a, b])
        | (FloatEqual | FloatLess | FloatLessEqual, &[a, b]) => a == b && a.is_float(),
        (Sqrt | FloatNegate | FloatAbs | Floor | Ceil | RoundToZero | RoundToEven | Opaque, &[a]) => a.is_float(),
        (MultiplyAdd | FusedMultiplyAdd, &[a, b, c]) => a == b && b == c && a.is_float(),
        (ZeroExtend(to) | SignExtend(to), &[a]) => is_bits(a) && to.is_integer() && a.bits() < to.bits(),
        (Truncate(to), &[a]) => a.is_integer() && to.is_integer() && a.bits() > to.bits(),
        (SignedToFloat(to) | UnsignedToFloat(to), &[a]) => a.is_integer() && to.is_float(),
        (FloatToFloat(to), &[a]) => a.is_float() && to.is_float(),
        (FloatToSigned(to) | FloatToUnsigned(to), &[a]) => a.is_float() && to.is_integer(),
        (Bitcast(to), &[a]) => a.bits() == to.bits(),
        (Select, &[Bool, a, b]) => a == b,
        (Native(_), _) => operands.iter().all(|&ty| ty == F32),
        (HalfToBits, [Type::F16]) => true,
        (CountOnes | LeadingZeros | HalfFromBits, [I32]) | (Offset(_), [Pointer, I32]) | (Image(_), [Pointer]) => true,
        (Query(_) | Input(_), []) | (Prelude(..), _) => true,
        _ => false,
    }
}
