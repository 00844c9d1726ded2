//! Statements and blocks.

use super::Parser;
use crate::front::ast::*;
use crate::front::lexer::Kind;
use crate::front::literal::Number;
use crate::front::names::sym;
use crate::front::{Outcome, Reported};
use crate::ir::Unroll;

impl Parser<'_, '_> {
    /// block: `{` (label | declaration | statement)* `}`
    pub(super) fn block(&mut self) -> Outcome<Vec<Statement>> {
        let open = self.peek().span;
        self.expect(sym::OPEN_BRACE)?;
        self.scoped(|parser| {
            let mut statements = Vec::new();
            while !parser.eat(sym::CLOSE_BRACE) {
                if parser.session.log.is_full() {
                    return Err(Reported);
                }
                if parser.peek().kind == Kind::End {
                    return Err(parser.session.error(open, "this `{` has no `}`"));
                }
                statements.extend(parser.recovering(Self::statement));
            }
            Ok(statements)
        })
    }

    /// The body of an `if`, a loop or a `switch`: label* statement
    fn body(&mut self) -> Outcome<Statement> {
        let mut statements = vec![self.scoped(Self::statement)?];
        while let Some(Statement {
            kind: StatementKind::Label(_) | StatementKind::Case(..) | StatementKind::Default,
            ..
        }) = statements.last()
        {
            statements.push(self.scoped(Self::statement)?);
        }
        Ok(match <[Statement; 1]>::try_from(statements) {
            Ok([only]) => only,
            Err(labelled) => Statement { span: labelled[0].span, kind: StatementKind::Block(labelled) },
        })
    }

    fn statement(&mut self) -> Outcome<Statement> {
        let span = self.peek().span;
        Ok(Statement { kind: self.nested(Self::statement_kind)?, span })
    }

    fn statement_kind(&mut self) -> Outcome<StatementKind> {
        let unroll = self.pragmas.unroll(self.position);
        let unroll = self.statement_attributes()?.or(unroll).unwrap_or_default();
        let token = self.peek();
        let kind = match token.text {
            sym::OPEN_BRACE => return self.block().map(StatementKind::Block),
            sym::IF => return self.if_statement(),
            sym::FOR | sym::WHILE | sym::DO => {
                return self.scoped(|parser| parser.loop_statement(unroll)).map(|l| StatementKind::Loop(Box::new(l)));
            }
            sym::SWITCH => {
                self.advance();
                return Ok(StatementKind::Switch(self.parenthesized(Self::expression)?, Box::new(self.body()?)));
            }
            sym::CASE | sym::DEFAULT => return self.label(),
            _ if Self::is_identifier(token) && self.peek_at(1).text == sym::COLON => return self.label(),
            _ if token.text == sym::ASM || self.is_gnu_keyword(token, sym::GNU_ASM) => {
                return Err(self.refuse("inline assembly is not supported"));
            }
            _ if self.starts_declaration() => return Ok(StatementKind::Declaration(Box::new(self.declaration()?))),
            sym::SEMICOLON => StatementKind::Block(Vec::new()),
            _ if self.eat(sym::GOTO) => StatementKind::Goto(self.name()?.symbol),
            _ if self.eat(sym::CONTINUE) => StatementKind::Continue,
            _ if self.eat(sym::BREAK) => StatementKind::Break,
            _ if self.eat(sym::RETURN) => StatementKind::Return(self.expression_before(sym::SEMICOLON)?),
            _ => StatementKind::Expression(self.expression()?),
        };
        self.expect_semicolon()?;
        Ok(kind)
    }

    /// Reads the attributes before a statement, and returns what they ask of a loop. Those of a declaration stay.
    fn statement_attributes(&mut self) -> Outcome<Option<Unroll>> {
        let (start, mut attributes) = (self.position, Vec::new());
        self.attributes(&mut attributes)?;
        if self.position > start && self.starts_declaration() {
            self.position = start;
        }
        let hint = attributes.iter().find(|attribute| attribute.name == "opencl_unroll_hint");
        Ok(hint.map(|hint| match hint.arguments[..] {
            [
                TypeOrExpression::Expression(Expression {
                    kind: ExpressionKind::Number(Number::Integer(1, _)), ..
                }),
            ] => Unroll::Unwanted,
            _ => Unroll::Wanted,
        }))
    }

    /// label: (name | `case` range | `default`) `:`
    fn label(&mut self) -> Outcome<StatementKind> {
        let label = match self.advance().text {
            sym::CASE => self.range().map(|(first, last)| StatementKind::Case(first, last))?,
            sym::DEFAULT => StatementKind::Default,
            name => StatementKind::Label(name),
        };
        self.expect(sym::COLON)?;
        Ok(label)
    }

    /// if: `if` `(` expression `)` body (`else` if | `else` body)?
    fn if_statement(&mut self) -> Outcome<StatementKind> {
        let mut arms = Vec::new();
        while self.eat(sym::IF) {
            arms.push((self.parenthesized(Self::expression)?, self.body()?));
            if !self.eat(sym::ELSE) {
                return Ok(StatementKind::If(arms, None));
            }
        }
        Ok(StatementKind::If(arms, Some(Box::new(self.body()?))))
    }

    /// loop: `while` `(` expression `)` body
    ///     | `do` body `while` `(` expression `)` `;`
    ///     | `for` `(` statement expression? `;` expression? `)` body
    fn loop_statement(&mut self, unroll: Unroll) -> Outcome<Loop> {
        let keyword = self.advance().text;
        let (mut start, mut step) = (None, None);
        let (condition, body) = match keyword {
            sym::WHILE => (Some(self.parenthesized(Self::expression)?), self.body()?),
            sym::DO => {
                let body = self.body()?;
                self.expect(sym::WHILE)?;
                let condition = self.parenthesized(Self::expression)?;
                self.expect_semicolon()?;
                (Some(condition), body)
            }
            _ => {
                self.expect(sym::OPEN_PAREN)?;
                start = self.for_start()?;
                let condition = self.expression_before(sym::SEMICOLON)?;
                self.expect(sym::SEMICOLON)?;
                step = self.expression_before(sym::CLOSE_PAREN)?;
                self.expect(sym::CLOSE_PAREN)?;
                (condition, self.body()?)
            }
        };
        Ok(Loop { start, condition, step, body, tests_first: keyword != sym::DO, unroll })
    }

    /// for-start: declaration | expression? `;`
    fn for_start(&mut self) -> Outcome<Option<Statement>> {
        let span = self.peek().span;
        if self.starts_declaration() {
            return Ok(Some(Statement { kind: StatementKind::Declaration(Box::new(self.declaration()?)), span }));
        }
        let expression = self.expression_before(sym::SEMICOLON)?;
        self.expect(sym::SEMICOLON)?;
        Ok(expression.map(|expression| Statement { kind: StatementKind::Expression(expression), span }))
    }
}
