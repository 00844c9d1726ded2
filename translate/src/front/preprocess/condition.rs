//! The conditions of `#if`: integer expressions in which every type has 64 bits (C99 6.10.1).

use super::Preprocessor;
use crate::front::ast::{Binary, Expression, ExpressionKind, Unary};
use crate::front::lexer::{Kind, Token};
use crate::front::literal::Number;
use crate::front::names::sym;
use crate::front::{Outcome, lower, parse};
use crate::ir;
use crate::signature::Scalar;

#[derive(Clone, Copy)]
struct Integer {
    bits: u64,
    is_unsigned: bool,
}

impl From<bool> for Integer {
    fn from(truth: bool) -> Self {
        Self { bits: truth.into(), is_unsigned: false }
    }
}

impl Preprocessor<'_, '_> {
    pub(super) fn condition(&mut self, directive: Token, line: &[Token]) -> Outcome<bool> {
        let mut tokens = self.read_all(line, directive.span, Self::next_in_condition)?;
        tokens.push(Token::end(line.last().unwrap_or(&directive).span.after()));
        let expression = parse::condition(self.session, &tokens)?;
        Ok(self.evaluate(&expression, true)?.bits != 0)
    }

    /// The next token, with a number in place of `defined X`, `__has_include(X)` and any name that is not a macro.
    fn next_in_condition(&mut self) -> Outcome<Token> {
        let token = self.next_expanded()?;
        let truth = match token.text {
            _ if token.kind == Kind::Number => return Ok(self.as_long(token)),
            _ if token.kind != Kind::Word => return Ok(token),
            sym::DEFINED => {
                let operand = self.operand(token)?;
                let name = self.macro_name(token, &operand)?;
                self.is_defined(name.text)
            }
            sym::HAS_INCLUDE => {
                let operand = self.operand(token)?;
                let name = self.header_name(token, &operand)?;
                self.find(&name).is_some()
            }
            word => self.session.names.text(word) == "true",
        };
        Ok(Token::new(Kind::Number, if truth { sym::ONE } else { sym::ZERO }, token.span))
    }

    fn as_long(&mut self, number: Token) -> Token {
        let text = self.session.names.text(number.text);
        let text = if text.contains(['l', 'L']) { text.to_owned() } else { format!("{text}L") };
        Token { text: self.session.names.intern(&text), ..number }
    }

    /// One token, or those between parentheses, not replaced.
    fn operand(&mut self, operator: Token) -> Outcome<Vec<Token>> {
        let first = self.next_raw()?;
        if first.text != sym::OPEN_PAREN {
            return Ok(vec![first]);
        }
        Ok(self.arguments(operator, 1, false)?.remove(0))
    }

    /// `is_live` is false in an operand that C does not evaluate, whose type still counts.
    fn evaluate(&mut self, expression: &Expression, is_live: bool) -> Outcome<Integer> {
        Ok(match &expression.kind {
            &ExpressionKind::Number(Number::Integer(bits, scalar)) => {
                Integer { bits, is_unsigned: scalar == Scalar::U64 }
            }
            ExpressionKind::Unary(
                operator @ (Unary::Plus | Unary::Negate | Unary::Complement | Unary::Not),
                operand,
            ) => {
                let value = self.evaluate(operand, is_live)?;
                match operator {
                    Unary::Negate => Integer { bits: value.bits.wrapping_neg(), ..value },
                    Unary::Complement => Integer { bits: !value.bits, ..value },
                    Unary::Not => (value.bits == 0).into(),
                    _ => value,
                }
            }
            ExpressionKind::Binary(operator @ (Binary::And | Binary::Or), operands) => {
                let left = self.evaluate(&operands[0], is_live)?.bits != 0;
                let decides = left == (*operator == Binary::Or);
                let right = self.evaluate(&operands[1], is_live && !decides)?.bits != 0;
                if decides { left.into() } else { right.into() }
            }
            ExpressionKind::Binary(operator, operands) => {
                let (left, right) = (self.evaluate(&operands[0], is_live)?, self.evaluate(&operands[1], is_live)?);
                match arithmetic(*operator, left, right) {
                    (None, _) if is_live => return Err(self.session.error(expression.span, "division by zero")),
                    (bits, is_unsigned) => Integer { bits: bits.unwrap_or(0), is_unsigned },
                }
            }
            ExpressionKind::Conditional(operands) => {
                let holds = self.evaluate(&operands[0], is_live)?.bits != 0;
                let chosen = self.evaluate(&operands[1], is_live && holds)?;
                let otherwise = self.evaluate(&operands[2], is_live && !holds)?;
                let is_unsigned = chosen.is_unsigned || otherwise.is_unsigned;
                Integer { bits: if holds { chosen.bits } else { otherwise.bits }, is_unsigned }
            }
            ExpressionKind::Comma(operands) => {
                operands.iter().try_fold(false.into(), |_: Integer, operand| self.evaluate(operand, is_live))?
            }
            ExpressionKind::Call(..) => return Err(self.session.error(expression.span, "this macro is not defined")),
            _ => {
                return Err(self
                    .session
                    .error(expression.span, "a condition of `#if` can hold only integer arithmetic"));
            }
        })
    }
}

/// The bits of the result, unless it divides by zero, and whether it is unsigned.
fn arithmetic(operator: Binary, left: Integer, right: Integer) -> (Option<u64>, bool) {
    let is_unsigned = left.is_unsigned || (right.is_unsigned && !operator.is_shift());
    let (op, swaps) = lower::binary_op(operator, if is_unsigned { Scalar::U64 } else { Scalar::I64 });
    let operands = if swaps { [right.bits, left.bits] } else { [left.bits, right.bits] };
    (ir::evaluate(op, ir::Type::I64, &operands), is_unsigned && !operator.is_comparison())
}
