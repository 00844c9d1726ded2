//! Statements. Jumps to labels are in [`jump`](super::jump).

use super::{Context, Folded, Lowering, fold};
use crate::front::typed::{Block, Expression, Loop, Statement, Switch};
use crate::ir::{self, Label, Op, Value, Values};

/// A longer chain of `else if` is laid out flat, since WGSL limits how deep braces nest.
const MAX_NESTED_ARMS: usize = 4;

/// A longer `switch` is tested a row at a time. That is faster, and lavapipe silently goes wrong on a row of 80.
const MAX_ARMS_IN_A_ROW: usize = 16;

impl Lowering<'_> {
    pub(super) fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Evaluate(expression) => drop(self.expression(expression)),
            Statement::Initialize(variable, initializer) => _ = self.initialize(variable, initializer),
            Statement::Block(block) => self.block(block),
            Statement::If(arms, otherwise) => {
                let is_entered = self.is_entry(statement);
                if arms.len() > MAX_NESTED_ARMS {
                    self.flat_arms(arms, otherwise, is_entered);
                } else {
                    self.nested_arms(arms, otherwise, is_entered);
                }
            }
            Statement::Loop(statement) => self.loop_statement(statement),
            Statement::Switch(switch) => self.switch(switch, self.is_entry(statement)),
            Statement::Label(_) if self.is_entry(statement) => self.seek_nothing(),
            Statement::Label(_) => {}
            Statement::Goto(label) => self.goto(label.get()),
            Statement::Break => self.builder.break_to(self.break_label, &[]),
            Statement::Continue => self.builder.break_to(self.continue_label, &[]),
            Statement::Return(value) => self.return_statement(value.as_ref()),
        }
    }

    fn return_statement(&mut self, value: Option<&Expression>) {
        let mut values = value.map(|value| self.expression(value)).unwrap_or_default();
        if let (Some(result), Some(value)) = (self.result, value) {
            self.store(self.aligned(result, &value.ty), &value.ty, &std::mem::take(&mut values));
        }
        self.builder.break_to(Label::BODY, &values);
    }

    /// Whether control goes into `body`: by its condition, or, if the statement `is_entered` by jumps, to reach a label.
    fn admits(&mut self, condition: &Expression, body: &Block, is_entered: bool) -> Value {
        if !is_entered {
            return self.expression(condition)[0];
        }
        let is_idle = self.seeks(0..1);
        self.branch(
            is_idle,
            |this| this.expression(condition),
            |this| [this.seeks(body.marks.clone())].into_iter().collect(),
        )[0]
    }

    fn nested_arms(&mut self, arms: &[(Expression, Block)], otherwise: &Block, is_entered: bool) {
        let Some(((condition, body), rest)) = arms.split_first() else { return self.block(otherwise) };
        let condition = self.admits(condition, body, is_entered);
        let then = |this: &mut Self| {
            this.block(body);
            Values::new()
        };
        self.branch(condition, then, |this| {
            this.nested_arms(rest, otherwise, is_entered);
            Values::new()
        });
    }

    fn flat_arms(&mut self, arms: &[(Expression, Block)], otherwise: &Block, is_entered: bool) {
        let whole = self.builder.begin_block();
        for (condition, body) in arms {
            let condition = self.admits(condition, body, is_entered);
            self.when(condition, |this| {
                this.block(body);
                this.builder.break_to(whole, &[]);
            });
        }
        self.block(otherwise);
        self.builder.end();
    }

    fn when(&mut self, condition: Value, then: impl FnOnce(&mut Self)) {
        let then = |this: &mut Self| {
            then(this);
            Values::new()
        };
        self.branch(condition, then, |_| Values::new());
    }

    fn loop_statement(&mut self, statement: &Loop) {
        let Loop { condition, step, body, tests_first, unroll } = statement;
        // `do { ... } while (0)` wraps a great many macros, and is no loop.
        let runs_once =
            !tests_first && condition.as_ref().is_some_and(|test| test.may_be_constant() && self.is_false(test));
        let label = if runs_once { self.builder.begin_block() } else { self.builder.begin_loop(&[], *unroll).0 };
        let test = |this: &mut Self, is_entered| {
            let Some(condition) = condition else { return };
            let holds = this.admits(condition, body, is_entered);
            let fails = this.builder.op(Op::Not, &[holds]);
            this.when(fails, |this| this.builder.break_to(label, &[]));
        };
        if *tests_first {
            test(self, self.is_entered(body));
        }
        let outer = (self.break_label, self.continue_label);
        (self.break_label, self.continue_label) = (label, self.builder.begin_block());
        self.block(body);
        self.builder.end();
        (self.break_label, self.continue_label) = outer;
        if let Some(step) = step {
            self.expression(step);
        }
        if !tests_first {
            test(self, false);
        }
        self.builder.end();
    }

    fn is_false(&self, condition: &Expression) -> bool {
        let context = Context { options: self.options, records: self.records };
        matches!(fold(context, condition).as_deref(), Some([Folded::Bits(0)]))
    }

    fn switch(&mut self, switch: &Switch, is_entered: bool) {
        let whole = self.builder.begin_block();
        let outer = std::mem::replace(&mut self.break_label, whole);
        if self.has_plain_cases(switch) {
            self.plain_switch(switch);
        } else {
            let is_idle = if is_entered { self.seeks(0..1) } else { self.builder.constant(ir::Type::Bool, 1) };
            self.when(is_idle, |this| this.seek_case(switch));
            self.block(&switch.body);
        }
        self.break_label = outer;
        self.builder.end();
    }

    /// A `switch` whose cases lie directly in its body, and that no `goto` concerns: a row of `if`s, each of which also
    /// runs if the one before it can fall through.
    fn plain_switch(&mut self, switch: &Switch) {
        let selector = self.expression(&switch.selector)[0];
        let matches: Vec<Value> = switch.cases.iter().map(|case| self.is_between(selector, case.values)).collect();
        let never = self.builder.constant(ir::Type::Bool, 0);
        let mut next_match = switch.cases.iter().zip(&matches).peekable();
        let mut pieces = switch.body.statements.chunk_by(|_, next| !matches!(next, Statement::Label(_))).peekable();
        let mut arms = Vec::new();
        while let Some(piece) = pieces.next() {
            let [Statement::Label(mark), statements @ ..] = piece else { continue };
            let starts_here = match pieces.peek() {
                _ if switch.default != Some(*mark) => {
                    next_match.next_if(|next| next.0.mark == *mark).map_or(never, |next| *next.1)
                }
                // Whatever gets to the last arm has matched no earlier case, or fell through from one.
                None => self.builder.constant(ir::Type::Bool, 1),
                Some(_) => {
                    let any = self.any(&matches);
                    self.builder.op(Op::Not, &[any])
                }
            };
            arms.push((starts_here, statements));
        }
        let mut falling = never;
        for row in arms.chunks(MAX_ARMS_IN_A_ROW) {
            let starts: Vec<Value> = row.iter().map(|arm| arm.0).chain([falling]).collect();
            let is_entered =
                if arms.len() > row.len() { self.any(&starts) } else { self.builder.constant(ir::Type::Bool, 1) };
            // The conditions under which the next arm runs.
            let mut reasons = vec![falling];
            self.when(is_entered, |this| {
                for &(starts_here, statements) in row {
                    reasons.push(starts_here);
                    if !statements.is_empty() {
                        let runs = this.any(&reasons);
                        this.when(runs, |this| {
                            statements.iter().for_each(|statement| this.statement(statement));
                            if !this.builder.is_reachable() {
                                reasons.clear();
                            }
                        });
                    }
                }
            });
            falling = self.any(&reasons);
        }
    }

    fn any(&mut self, conditions: &[Value]) -> Value {
        let never = self.builder.constant(ir::Type::Bool, 0);
        conditions.iter().fold(never, |any, &next| self.builder.op(Op::Or, &[any, next]))
    }

    /// Starts to seek the case that the selector picks, or leaves the `switch` if there is none.
    fn seek_case(&mut self, switch: &Switch) {
        let selector = self.expression(&switch.selector)[0];
        let mut sought = self.builder.word(switch.default.unwrap_or(0) as u32);
        for case in &switch.cases {
            let (matches, mark) = (self.is_between(selector, case.values), self.builder.word(case.mark as u32));
            sought = self.builder.select(matches, mark, sought);
        }
        self.seek(sought);
        let is_unmatched = self.builder.op_with(Op::Equal, sought, 0);
        self.builder.break_if(is_unmatched, self.break_label, &[]);
    }
}
