//! Expressions. Where C leaves the order of evaluation open, it is Clang's: left to right, except that an assignment
//! evaluates its value first.

use super::{Lowering, arithmetic, is_indirect, scalar_types};
use crate::diagnostics::Span;
use crate::front::ast::Binary;
use crate::front::records::lane_type;
use crate::front::typed::{Expression, Operation, Update};
use crate::ir::{self, Effect, Op, Value, Values};
use crate::types::Type;

impl Lowering<'_> {
    pub(super) fn expression(&mut self, expression: &Expression) -> Values {
        let Expression { kind, ty, span } = expression;
        match kind {
            Operation::Constant(lanes) => {
                lanes.iter().map(|&bits| self.builder.constant(lane_type(ty), bits)).collect()
            }
            Operation::Load(place) => {
                let address = self.address(place);
                self.read(place, address)
            }
            Operation::Address(place) => Values::from([self.address(place).pointer]),
            Operation::Convert(operand) => self.convert(operand, ty),
            Operation::Negate(operand) => self.each_lane(operand, arithmetic::negate),
            Operation::Complement(operand) => self.each_lane(operand, |builder, lane| builder.op(Op::Not, &[lane])),
            Operation::Binary(Binary::And, operands) => Values::from([self.short_circuit(operands, false)]),
            Operation::Binary(Binary::Or, operands) => Values::from([self.short_circuit(operands, true)]),
            Operation::Binary(operator, operands) => {
                let results = self.binary(*operator, operands, ty);
                self.note_doubles(&operands[0].ty, results, *span)
            }
            Operation::Offset(operands) => {
                let (pointer, index) = (self.expression(&operands[0])[0], self.expression(&operands[1])[0]);
                let stride = ty.pointee().map_or(1, |pointee| self.records.stride(&pointee.ty));
                Values::from([self.builder.offset(pointer, index, stride)])
            }
            Operation::Conditional(operands) if operands[0].ty == Type::Bool => self.conditional(operands),
            Operation::Conditional(operands) => self.select(operands),
            Operation::Assign(assignment) => {
                let (values, address) = (self.expression(&assignment.1), self.address(&assignment.0));
                self.write(&assignment.0, address, &values);
                values
            }
            Operation::Update(update) => self.update(update),
            Operation::Old => self.update[0].clone(),
            Operation::Operand => self.update[1].clone(),
            Operation::Sequence(operands) => operands.iter().fold(Values::new(), |_, operand| self.expression(operand)),
            Operation::Concatenate(parts) => self.arguments(parts, *span),
            Operation::Swizzle(vector, selection) => {
                let lanes = self.expression(vector);
                selection.iter().map(|&lane| lanes[usize::from(lane) % lanes.len()]).collect()
            }
            Operation::Call(symbol, arguments) => self.call(symbol, arguments, ty, *span),
            Operation::Builtin(overload, arguments) => {
                let operands = self.arguments(arguments, *span);
                let results = overload.lower(&mut self.builder, &operands, self.options);
                self.note_doubles(ty, results.into(), *span)
            }
            Operation::Print(format, arguments) => {
                let operands = self.arguments(arguments, *span);
                self.builder.effect(Effect::Print(format.clone()), &operands, &[ir::Type::I32])
            }
            Operation::Statements(parts) => {
                self.block(&parts.0);
                self.expression(&parts.1)
            }
        }
    }

    /// Passes on the results of an operation on `ty`, and notes its place if that is run-time work on `double`.
    fn note_doubles(&mut self, ty: &Type, results: Values, span: Span) -> Values {
        if lane_type(ty) == ir::Type::F64
            && results.iter().any(|&lane| self.builder.function().constant(lane).is_none())
        {
            self.doubles.push(span);
        }
        results
    }

    fn each_lane(&mut self, operand: &Expression, each: fn(&mut ir::Builder, Value) -> Value) -> Values {
        self.expression(operand).into_iter().map(|lane| each(&mut self.builder, lane)).collect()
    }

    fn convert(&mut self, operand: &Expression, to: &Type) -> Values {
        let values = self.expression(operand);
        match *to {
            Type::Void => Values::new(),
            Type::Vector(_, lanes) => std::iter::repeat_n(values[0], lanes.into()).collect(),
            _ => Values::from([arithmetic::convert(&mut self.builder, values[0], &operand.ty, to)]),
        }
    }

    fn binary(&mut self, operator: Binary, [left, right]: &[Expression; 2], ty: &Type) -> Values {
        let lanes = self.expression(left).into_iter().zip(self.expression(right));
        let lanes = lanes.map(|(a, b)| {
            let result = arithmetic::binary(&mut self.builder, operator, &left.ty, a, b);
            if operator.is_comparison() { self.builder.resize(result, lane_type(ty), true) } else { result }
        });
        lanes.collect()
    }

    /// `||` if `decisive` is true, else `&&`: the right operand is evaluated unless the left has that value.
    fn short_circuit(&mut self, [left, right]: &[Expression; 2], decisive: bool) -> Value {
        let left = self.expression(left)[0];
        let decided = |this: &mut Self| Values::from([this.builder.constant(ir::Type::Bool, decisive.into())]);
        let undecided = |this: &mut Self| this.expression(right);
        if decisive { self.branch(left, decided, undecided)[0] } else { self.branch(left, undecided, decided)[0] }
    }

    /// The values of `then` if `condition` holds, else those of `otherwise`.
    pub(super) fn branch(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Self) -> Values,
        otherwise: impl FnOnce(&mut Self) -> Values,
    ) -> Values {
        match self.builder.function().constant(condition) {
            Some(0) => otherwise(self),
            Some(_) => then(self),
            None => {
                let label = self.builder.begin_if(condition);
                let values = then(self);
                self.builder.break_to(label, &values);
                self.builder.begin_else();
                let values = otherwise(self);
                self.builder.break_to(label, &values);
                self.builder.end()
            }
        }
    }

    fn conditional(&mut self, [condition, chosen, otherwise]: &[Expression; 3]) -> Values {
        let condition = self.expression(condition)[0];
        self.branch(condition, |this| this.expression(chosen), |this| this.expression(otherwise))
    }

    /// `?:` with a vector as its condition.
    fn select(&mut self, operands: &[Expression; 3]) -> Values {
        let [tests, chosen, otherwise] = operands.each_ref().map(|operand| self.expression(operand));
        let lane = |lane: usize| {
            let has_top_bit = self.builder.op_with(Op::SignedLess, tests[lane], 0);
            self.builder.select(has_top_bit, chosen[lane], otherwise[lane])
        };
        (0..tests.len()).map(lane).collect()
    }

    fn update(&mut self, update: &Update) -> Values {
        let (operand, address) = (self.expression(&update.operand), self.address(&update.place));
        let old = self.read(&update.place, address);
        self.update = [old.clone(), operand];
        let new = self.expression(&update.formula);
        self.write(&update.place, address, &new);
        if update.gives_old { old } else { new }
    }

    /// The values of all `arguments` in order, for the operation at `span`.
    fn arguments(&mut self, arguments: &[Expression], span: Span) -> Values {
        let mut operands = Values::new();
        for argument in arguments {
            let values = self.expression(argument);
            let is_fresh = matches!(argument.kind, Operation::Call(..));
            operands.extend(if is_fresh { values } else { self.own(&argument.ty, values) });
        }
        self.builder.set_span(span);
        operands
    }

    fn call(&mut self, symbol: &ir::Symbol, arguments: &[Expression], result: &Type, span: Span) -> Values {
        let (mut operands, call) = (self.arguments(arguments, span), Effect::Call(symbol.clone()));
        if !is_indirect(self.records, result) {
            return self.builder.effect(call, &operands, &scalar_types(self.records, result));
        }
        operands.insert(0, self.builder.variable("result", self.records.stride(result)));
        self.builder.effect(call, &operands, &[]);
        Values::from([operands[0]])
    }
}
