//! Statements, and the marks that tie jumps to their labels.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::conversion::convert;
use super::{Checker, constant};
use crate::diagnostics::Span;
use crate::front::ast::{self, StatementKind};
use crate::front::names::Symbol;
use crate::front::typed::{Block, Case, Expression, Loop, Operation, Statement, Switch};
use crate::front::{Outcome, Reported};
use crate::types::Type;

/// What is known of the function being checked.
pub struct Body {
    pub name: Symbol,
    pub is_kernel: bool,
    /// How many private variables it has so far.
    pub variables: usize,
    result: Type,
    /// For each mark so far, those that jump to it.
    sources: Vec<Option<RangeInclusive<usize>>>,
    labels: FxHashMap<Symbol, Jump>,
    gotos: Vec<(Symbol, Jump, Rc<Cell<usize>>)>,
    context: Context,
    /// The innermost `switch`, unless a statement expression lies within it.
    switch: Option<OpenSwitch>,
}

/// One end of a `goto`.
#[derive(Clone, Copy)]
struct Jump {
    mark: usize,
    span: Span,
    expression: usize,
}

#[derive(Clone, Copy, Default)]
struct Context {
    may_break: bool,
    may_continue: bool,
    /// The mark of the innermost statement expression; 0 outside them all.
    expression: usize,
}

struct OpenSwitch {
    mark: usize,
    selector: Type,
    cases: Vec<Case>,
    /// The greatest value and the place of each case, by its least value.
    ranges: BTreeMap<i128, (i128, Span)>,
    default: Option<usize>,
}

impl Body {
    pub fn new(name: Symbol, result: Type, is_kernel: bool) -> Self {
        Self {
            name,
            is_kernel,
            variables: 0,
            result,
            sources: vec![None],
            labels: FxHashMap::default(),
            gotos: Vec::new(),
            context: Context::default(),
            switch: None,
        }
    }

    /// A new mark, to which `source` jumps.
    fn mark(&mut self, source: Option<usize>) -> usize {
        self.sources.push(source.map(|source| source..=source));
        self.sources.len() - 1
    }

    fn jump(&mut self, span: Span) -> Jump {
        Jump { mark: self.mark(None), span, expression: self.context.expression }
    }
}

impl Checker<'_, '_> {
    fn body(&mut self) -> &mut Body {
        self.body.as_mut().expect("statements lie in a function")
    }

    /// Ties each `goto` to its label, and returns the sources of all marks.
    pub(super) fn finish_body(&mut self) -> Vec<Option<RangeInclusive<usize>>> {
        let Some(Body { labels, gotos, mut sources, .. }) = self.body.take() else { return Vec::new() };
        for (name, goto, target) in gotos {
            match labels.get(&name) {
                None => _ = self.session.error(goto.span, format!("there is no label `{}`", self.text(name))),
                Some(label) if label.expression != goto.expression => {
                    self.session.error(goto.span, "a `goto` into or out of a statement expression is not supported");
                }
                Some(label) => {
                    let first = sources[label.mark].as_ref().map_or(goto.mark, |earlier| *earlier.start());
                    sources[label.mark] = Some(first..=goto.mark);
                    target.set(label.mark);
                }
            }
        }
        sources
    }

    /// Checks statements in the current scope.
    pub(super) fn statements(&mut self, syntax: &[ast::Statement]) -> Block {
        let (first, mut statements) = (self.body().sources.len(), Vec::new());
        for statement in syntax {
            if self.session.log.is_full() {
                break;
            }
            let checked = self.statement(statement, &mut statements);
            statements.extend(checked.ok().flatten());
        }
        Block { statements, marks: first..self.body().sources.len() }
    }

    /// Checks a statement in a scope of its own.
    fn block(&mut self, syntax: &ast::Statement) -> Block {
        self.scoped(|checker| match &syntax.kind {
            StatementKind::Block(statements) => checker.statements(statements),
            _ => checker.statements(std::slice::from_ref(syntax)),
        })
    }

    /// A declaration adds its own statements to `before`.
    fn statement(&mut self, syntax: &ast::Statement, before: &mut Vec<Statement>) -> Outcome<Option<Statement>> {
        let (span, context) = (syntax.span, self.body().context);
        Ok(Some(match &syntax.kind {
            StatementKind::Declaration(declaration) => {
                self.declaration(declaration, before);
                return Ok(None);
            }
            StatementKind::Expression(expression) => Statement::Evaluate(self.value(expression)?),
            StatementKind::Block(_) => Statement::Block(self.block(syntax)),
            StatementKind::If(arms, otherwise) => {
                let arm = |(condition, body): &(_, _)| (self.condition(condition), self.block(body));
                let arms: Vec<_> = arms.iter().map(arm).collect();
                let otherwise = match otherwise {
                    Some(otherwise) => self.block(otherwise),
                    None => self.statements(&[]),
                };
                let arms = arms.into_iter().map(|(condition, body)| Ok((condition?, body)));
                Statement::If(arms.collect::<Outcome<_>>()?, otherwise)
            }
            StatementKind::Loop(syntax) => self.scoped(|checker| checker.loop_statement(syntax))?,
            StatementKind::Switch(selector, body) => self.switch(selector, body)?,
            StatementKind::Case(first, last) => self.case(Some([first, last.as_ref().unwrap_or(first)]), span)?,
            StatementKind::Default => self.case(None, span)?,
            &StatementKind::Label(name) => {
                let label = self.body().jump(span);
                if let Some(earlier) = self.body().labels.insert(name, label) {
                    return self.fail_again(
                        span,
                        format!("the label `{}` is defined twice", self.text(name)),
                        earlier.span,
                    );
                }
                Statement::Label(label.mark)
            }
            &StatementKind::Goto(name) => {
                let (goto, target) = (self.body().jump(span), Rc::new(Cell::new(0)));
                self.body().gotos.push((name, goto, target.clone()));
                Statement::Goto(target)
            }
            StatementKind::Break if context.may_break => Statement::Break,
            StatementKind::Break => return self.fail(span, "`break` must be inside a loop or a `switch`"),
            StatementKind::Continue if context.may_continue => Statement::Continue,
            StatementKind::Continue => return self.fail(span, "`continue` must be inside a loop"),
            StatementKind::Return(value) => self.return_statement(value.as_ref(), span)?,
        }))
    }

    fn with_context<T>(&mut self, context: Context, inner: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.body().context, context);
        let result = inner(self);
        self.body().context = outer;
        result
    }

    /// A loop, in a block with what starts it.
    fn loop_statement(&mut self, syntax: &ast::Loop) -> Outcome<Statement> {
        let mut whole = self.statements(syntax.start.as_slice());
        let outer = self.body().context;
        // Compilers disagree on what a `break` in a loop's own expressions would leave.
        let (condition, step) =
            self.with_context(Context { may_break: false, may_continue: false, ..outer }, |checker| {
                let condition = syntax.condition.as_ref().map(|condition| checker.condition(condition));
                (condition, syntax.step.as_ref().map(|step| checker.value(step)))
            });
        let inside = Context { may_break: true, may_continue: true, ..outer };
        let body = self.with_context(inside, |checker| checker.block(&syntax.body));
        whole.marks.end = body.marks.end;
        let (condition, step) = (condition.transpose()?, step.transpose()?);
        let ast::Loop { tests_first, unroll, .. } = *syntax;
        whole.statements.push(Statement::Loop(Box::new(Loop { condition, step, body, tests_first, unroll })));
        Ok(Statement::Block(whole))
    }

    fn switch(&mut self, selector: &ast::Expression, syntax: &ast::Statement) -> Outcome<Statement> {
        let selector = self.value(selector).and_then(|selector| match selector.ty.promoted() {
            ty if ty.is_integer() => Ok(convert(selector, &ty)),
            ty => self.fail(selector.span, format!("a `switch` needs an integer, not `{}`", self.spell(&ty))),
        });
        let ty = selector.as_ref().map_or(Type::PTRDIFF, |selector| selector.ty.clone());
        let (mark, context) = (self.body().mark(None), self.body().context);
        let open = OpenSwitch { mark, selector: ty, cases: Vec::new(), ranges: BTreeMap::new(), default: None };
        let outer = self.body().switch.replace(open);
        let body = self.with_context(Context { may_break: true, ..context }, |checker| checker.block(syntax));
        let open = std::mem::replace(&mut self.body().switch, outer);
        let (cases, default) = open.map(|open| (open.cases, open.default)).unwrap_or_default();
        Ok(Statement::Switch(Box::new(Switch { selector: selector?, cases, default, body })))
    }

    /// A `case` with its least and greatest value, or a `default`.
    fn case(&mut self, values: Option<[&ast::Expression; 2]>, span: Span) -> Outcome<Statement> {
        let Some(mut switch) = self.body().switch.take() else {
            return self.fail(span, "`case` and `default` must be inside a `switch`");
        };
        let mark = self.body().mark(Some(switch.mark));
        let outcome = match values {
            Some(values) => self.add_case(&mut switch, values, mark),
            None if switch.default.replace(mark).is_some() => self.fail(span, "this `switch` already has a `default`"),
            None => Ok(()),
        };
        self.body().switch = Some(switch);
        outcome.map(|()| Statement::Label(mark))
    }

    fn add_case(&mut self, switch: &mut OpenSwitch, [first, last]: [&ast::Expression; 2], mark: usize) -> Outcome<()> {
        let mut value = |syntax: &ast::Expression| {
            let value = self.integer_constant(syntax, "a `case`")?;
            Ok(self.integer_value(&constant(switch.selector.clone(), value as u64, syntax.span)).unwrap_or(value))
        };
        let least = value(first)?;
        let greatest = if std::ptr::eq(first, last) { least } else { value(last)? };
        if let Some((_, &(end, earlier))) = switch.ranges.range(..=greatest).next_back()
            && end >= least
        {
            return self.fail_again(
                first.span,
                format!("this `switch` already has a case for {}", end.min(greatest)),
                earlier,
            );
        }
        if least <= greatest {
            switch.ranges.insert(least, (greatest, first.span));
            switch.cases.push(Case { values: [least as u64, greatest as u64], mark });
        }
        Ok(())
    }

    fn return_statement(&mut self, syntax: Option<&ast::Expression>, span: Span) -> Outcome<Statement> {
        let result = self.body().result.clone();
        Ok(Statement::Return(match syntax.map(|syntax| self.value(syntax)).transpose()? {
            None if result == Type::Void => None,
            None => return self.fail(span, format!("this function must return `{}`", self.spell(&result))),
            Some(value) if result == Type::Void && value.ty != Type::Void => {
                return self.fail(value.span, "a `void` function cannot return a value");
            }
            Some(value) => Some(self.assignable(value, &result)?),
        }))
    }

    /// `({ ... })`, whose value is that of its last statement if that is an expression.
    pub(super) fn statement_expression(&mut self, syntax: &[ast::Statement], span: Span) -> Outcome<Expression> {
        let Some(body) = &mut self.body else {
            return self.fail(span, "a statement expression must be inside a function");
        };
        let (context, switch) = (Context { expression: body.mark(None), ..body.context }, body.switch.take());
        let errors = self.session.log.errors();
        let mut block = self.with_context(context, |checker| checker.scoped(|checker| checker.statements(syntax)));
        self.body().switch = switch;
        if self.session.log.errors() > errors {
            return Err(Reported);
        }
        let has_value = matches!(syntax.last(), Some(ast::Statement { kind: StatementKind::Expression(_), .. }));
        let value = match block.statements.last_mut() {
            // The value passes through a variable, since a jump within the block may come back over it.
            Some(Statement::Evaluate(last)) if has_value && last.ty != Type::Void => {
                let place = self.temporary_place(last.ty.clone(), span);
                let value = std::mem::replace(last, constant(Type::INT, 0, span));
                let (ty, target) = (value.ty.clone(), Box::new((place(), value)));
                *last = Expression { kind: Operation::Assign(target), ty: ty.clone(), span };
                Expression { kind: Operation::Load(Box::new(place())), ty, span }
            }
            _ => convert(constant(Type::INT, 0, span), &Type::Void),
        };
        Ok(Expression { ty: value.ty.clone(), kind: Operation::Statements(Box::new((block, value))), span })
    }
}
