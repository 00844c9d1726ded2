//! Expressions.

use super::Parser;
use crate::diagnostics::Span;
use crate::front::Outcome;
use crate::front::ast::{ExpressionKind as Node, *};
use crate::front::lexer::Kind;
use crate::front::literal::{self, Number};
use crate::front::names::{Symbol, sym};
use crate::signature::Scalar;

impl Parser<'_, '_> {
    /// expression: assignment (`,` assignment)*
    pub(super) fn expression(&mut self) -> Outcome<Expression> {
        let first = self.assignment()?;
        if !self.at(sym::COMMA) {
            return Ok(first);
        }
        let (span, mut operands) = (self.peek().span, vec![first]);
        while self.eat(sym::COMMA) {
            operands.push(self.assignment()?);
        }
        Ok(Expression { kind: Node::Comma(operands), span })
    }

    /// expression?, where `end` comes next if there is none
    pub(super) fn expression_before(&mut self, end: Symbol) -> Outcome<Option<Expression>> {
        (!self.at(end)).then(|| self.expression()).transpose()
    }

    /// range: conditional (`...` conditional)?
    pub(super) fn range(&mut self) -> Outcome<(Expression, Option<Expression>)> {
        Ok((self.assignment()?, self.eat(sym::ELLIPSIS).then(|| self.assignment()).transpose()?))
    }

    /// assignment: conditional (assignment-operator assignment)?
    pub(super) fn assignment(&mut self) -> Outcome<Expression> {
        self.nested(|parser| {
            let target = parser.conditional()?;
            let Some(operator) = assignment_operator(parser.peek().text) else { return Ok(target) };
            let span = parser.advance().span;
            Ok(Expression { kind: Node::Assign(operator, Box::new([target, parser.assignment()?])), span })
        })
    }

    /// conditional: binary (`?` expression? `:` conditional)?
    fn conditional(&mut self) -> Outcome<Expression> {
        let condition = self.binary(0)?;
        if !self.at(sym::QUESTION) {
            return Ok(condition);
        }
        let span = self.advance().span;
        let chosen = self.expression_before(sym::COLON)?;
        self.expect(sym::COLON)?;
        let otherwise = self.nested(Self::conditional)?;
        let kind = match chosen {
            Some(chosen) => Node::Conditional(Box::new([condition, chosen, otherwise])),
            None => Node::Fallback(Box::new([condition, otherwise])),
        };
        Ok(Expression { kind, span })
    }

    /// binary: unary (operator binary)*, taking only operators that bind tighter than `outer`
    fn binary(&mut self, outer: u8) -> Outcome<Expression> {
        let mut left = self.unary()?;
        while let Some((operator, precedence)) = binary_operator(self.peek().text)
            && precedence > outer
        {
            let span = self.advance().span;
            self.lengthen_chain(span)?;
            left = Expression { kind: Node::Binary(operator, Box::new([left, self.binary(precedence)?])), span };
        }
        Ok(left)
    }

    /// unary: (unary-operator | `++` | `--`) unary | query | cast | primary postfix
    fn unary(&mut self) -> Outcome<Expression> {
        let (text, span) = (self.peek().text, self.peek().span);
        let operator = match text {
            sym::PLUS => Unary::Plus,
            sym::MINUS => Unary::Negate,
            sym::TILDE => Unary::Complement,
            sym::BANG => Unary::Not,
            sym::STAR => Unary::Dereference,
            sym::AMPERSAND => Unary::Address,
            sym::INCREMENT | sym::DECREMENT => {
                self.advance();
                return Ok(Expression { kind: step(text, false, self.nested(Self::unary)?), span });
            }
            sym::SIZEOF => return self.query(Query::Size),
            sym::ALIGNOF => return self.query(Query::Alignment),
            sym::VEC_STEP => return self.query(Query::VecStep),
            _ if self.at_parenthesized_type() => {
                let ty = self.parenthesized(Self::type_name)?;
                return self.nested(|parser| parser.cast(ty, span));
            }
            _ => {
                let primary = self.primary()?;
                return self.postfix(primary);
            }
        };
        self.advance();
        Ok(Expression { kind: Node::Unary(operator, Box::new(self.nested(Self::unary)?)), span })
    }

    fn at_parenthesized_type(&self) -> bool {
        self.at(sym::OPEN_PAREN) && self.starts_type(self.peek_at(1))
    }

    /// query: (`sizeof` | `_Alignof` | `vec_step`) (`(` type-name `)` | unary)
    fn query(&mut self, query: Query) -> Outcome<Expression> {
        let span = self.advance().span;
        let operand = if self.at_parenthesized_type() {
            let ty = self.parenthesized(Self::type_name)?;
            if self.at(sym::OPEN_BRACE) || self.at_vector_literal(&ty) {
                TypeOrExpression::Expression(self.nested(|parser| parser.cast(ty, span))?)
            } else {
                TypeOrExpression::Type(ty)
            }
        } else {
            TypeOrExpression::Expression(self.nested(Self::unary)?)
        };
        Ok(Expression { kind: Node::Query(query, Box::new(operand)), span })
    }

    fn at_vector_literal(&self, ty: &TypeName) -> bool {
        self.at(sym::OPEN_PAREN)
            && !self.at_parenthesized_type()
            && self.peek_at(1).text != sym::OPEN_BRACE
            && self.is_vector(&ty.specifiers, &ty.declarator)
    }

    /// What follows `(` type-name `)`: (initializer-list | `(` arguments `)`) postfix | unary
    fn cast(&mut self, ty: TypeName, span: Span) -> Outcome<Expression> {
        let ty = Box::new(ty);
        let literal = if self.at(sym::OPEN_BRACE) {
            Node::CompoundLiteral(ty, Box::new(self.initializer()?))
        } else if self.at_vector_literal(&ty) {
            self.advance();
            Node::VectorLiteral(ty, self.list(sym::CLOSE_PAREN, Self::assignment)?)
        } else {
            let kind = match self.unary()? {
                // With `typeof`, only the checker can tell whether the type is a vector.
                Expression { kind: Node::Comma(operands), .. } => Node::VectorLiteral(ty, operands),
                operand => Node::Cast(ty, Box::new(operand)),
            };
            return Ok(Expression { kind, span });
        };
        self.postfix(Expression { kind: literal, span })
    }

    /// postfix: (`[` expression `]` | `(` arguments `)` | `.` name | `->` name | `++` | `--`)*
    fn postfix(&mut self, mut operand: Expression) -> Outcome<Expression> {
        while let text @ (sym::OPEN_BRACKET
        | sym::OPEN_PAREN
        | sym::DOT
        | sym::ARROW
        | sym::INCREMENT
        | sym::DECREMENT) = self.peek().text
        {
            let mut span = self.advance().span;
            self.lengthen_chain(span)?;
            let kind = match text {
                sym::OPEN_BRACKET => {
                    let index = self.expression()?;
                    self.expect(sym::CLOSE_BRACKET)?;
                    Node::Index(Box::new([operand, index]))
                }
                sym::OPEN_PAREN => {
                    span = operand.span;
                    Node::Call(Box::new(operand), self.list(sym::CLOSE_PAREN, Self::assignment)?)
                }
                sym::DOT | sym::ARROW => {
                    if text == sym::ARROW {
                        self.lengthen_chain(span)?;
                        operand = Expression { kind: Node::Unary(Unary::Dereference, Box::new(operand)), span };
                    }
                    let member = self.name()?;
                    span = member.span;
                    Node::Member(Box::new(operand), member.symbol)
                }
                _ => step(text, true, operand),
            };
            operand = Expression { kind, span };
        }
        Ok(operand)
    }

    /// primary: name | number | character | string+ | `(` expression `)` | `(` block `)` | offsetof | selection
    fn primary(&mut self) -> Outcome<Expression> {
        let token = self.peek();
        let kind = match (token.kind, token.text) {
            (Kind::Number | Kind::Character, _) => Node::Number(self.number()?),
            (Kind::String, _) => Node::String(self.string()?),
            (_, sym::OPEN_PAREN) if self.peek_at(1).text == sym::OPEN_BRACE => {
                Node::Statements(self.parenthesized(Self::block)?)
            }
            (_, sym::OPEN_PAREN) => return self.parenthesized(Self::expression),
            (_, sym::CARET) => return Err(self.refuse("blocks are not supported")),
            (Kind::Word, _) if !token.text.is_keyword() && !self.starts_type(token) => Node::Name(self.advance().text),
            _ if self.eat(sym::OFFSETOF) => self.parenthesized(Self::offset_of)?,
            _ if self.eat(sym::SELECTION) => self.selection()?,
            _ => return Err(self.expected("an expression")),
        };
        Ok(Expression { kind, span: token.span })
    }

    /// offsetof: `__builtin_offsetof` `(` type-name `,` name designator* `)`
    fn offset_of(&mut self) -> Outcome<Node> {
        let ty = self.type_name()?;
        self.expect(sym::COMMA)?;
        let mut path = vec![Designator::Member(self.name()?)];
        path.extend(self.designators()?);
        Ok(Node::OffsetOf(Box::new(ty), path))
    }

    /// selection: `_Generic` `(` assignment (`,` (type-name | `default`) `:` assignment)+ `)`
    fn selection(&mut self) -> Outcome<Node> {
        self.expect(sym::OPEN_PAREN)?;
        let subject = self.assignment()?;
        self.expect(sym::COMMA)?;
        let choices = self.list(sym::CLOSE_PAREN, |parser| {
            let ty = (!parser.eat(sym::DEFAULT)).then(|| parser.type_name()).transpose()?;
            parser.expect(sym::COLON)?;
            Ok((ty, parser.assignment()?))
        })?;
        Ok(Node::Selection(Box::new(subject), choices))
    }

    fn number(&mut self) -> Outcome<Number> {
        let token = self.advance();
        let text = self.session.names.text(token.text);
        let number = match token.kind {
            Kind::Character => {
                literal::character(text).map(|value| Number::Integer(i64::from(value) as u64, Scalar::I32))
            }
            _ => literal::number(text, self.session.options.single_precision_constants),
        };
        number.map_err(|reason| self.session.error(token.span, reason))
    }

    /// The bytes of adjacent string literals.
    pub(super) fn string(&mut self) -> Outcome<Vec<u8>> {
        if self.peek().kind != Kind::String {
            return Err(self.expected("a string"));
        }
        let mut bytes = Vec::new();
        while self.peek().kind == Kind::String {
            let token = self.advance();
            let part = literal::string(self.session.names.text(token.text));
            let part = part.map_err(|reason| self.session.error(token.span, reason))?;
            self.session.spend_constant_bytes(part.len(), token.span)?;
            bytes.extend(part);
        }
        Ok(bytes)
    }
}

fn step(operator: Symbol, is_postfix: bool, operand: Expression) -> Node {
    let operator = if operator == sym::INCREMENT { Binary::Add } else { Binary::Subtract };
    Node::Step { operator, is_postfix, operand: Box::new(operand) }
}

fn binary_operator(text: Symbol) -> Option<(Binary, u8)> {
    Some(match text {
        sym::STAR => (Binary::Multiply, 10),
        sym::SLASH => (Binary::Divide, 10),
        sym::PERCENT => (Binary::Remainder, 10),
        sym::PLUS => (Binary::Add, 9),
        sym::MINUS => (Binary::Subtract, 9),
        sym::SHIFT_LEFT => (Binary::ShiftLeft, 8),
        sym::SHIFT_RIGHT => (Binary::ShiftRight, 8),
        sym::LESS => (Binary::Less, 7),
        sym::GREATER => (Binary::Greater, 7),
        sym::LESS_EQUAL => (Binary::LessEqual, 7),
        sym::GREATER_EQUAL => (Binary::GreaterEqual, 7),
        sym::EQUAL => (Binary::Equal, 6),
        sym::NOT_EQUAL => (Binary::NotEqual, 6),
        sym::AMPERSAND => (Binary::BitAnd, 5),
        sym::CARET => (Binary::BitXor, 4),
        sym::BAR => (Binary::BitOr, 3),
        sym::AND => (Binary::And, 2),
        sym::OR => (Binary::Or, 1),
        _ => return None,
    })
}

fn assignment_operator(text: Symbol) -> Option<Option<Binary>> {
    Some(Some(match text {
        sym::ASSIGN => return Some(None),
        sym::STAR_ASSIGN => Binary::Multiply,
        sym::SLASH_ASSIGN => Binary::Divide,
        sym::PERCENT_ASSIGN => Binary::Remainder,
        sym::PLUS_ASSIGN => Binary::Add,
        sym::MINUS_ASSIGN => Binary::Subtract,
        sym::SHIFT_LEFT_ASSIGN => Binary::ShiftLeft,
        sym::SHIFT_RIGHT_ASSIGN => Binary::ShiftRight,
        sym::AMPERSAND_ASSIGN => Binary::BitAnd,
        sym::CARET_ASSIGN => Binary::BitXor,
        sym::BAR_ASSIGN => Binary::BitOr,
        _ => return None,
    }))
}
