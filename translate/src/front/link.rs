//! Linking: joins the symbols of units, and gathers what one kernel needs from them and from the built-in library.
//!
//! Only what a kernel can reach must be defined, and must be free of recursion.

use std::collections::hash_map::Entry;
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashMap;

use super::{Function, Unit, limits};
use crate::builtins::{self, Member};
use crate::diagnostics::{Diagnostic, Diagnostics, Log, SourceMap, Span};
use crate::ir::{self, Effect, Module, Symbol};
use crate::{Capabilities, Options, Source};

/// Units whose references have all been resolved.
#[derive(Debug)]
pub(crate) struct Linked {
    pub units: Vec<Arc<Unit>>,
    /// The position of each symbol's unit, and its position in that unit.
    functions: FxHashMap<Symbol, (usize, usize)>,
    globals: FxHashMap<Symbol, (usize, usize)>,
}

impl Linked {
    pub fn new(units: Vec<Arc<Unit>>) -> Result<Self, Diagnostics> {
        let mut linked = Self { units, functions: FxHashMap::default(), globals: FxHashMap::default() };
        let mut log = Log::default();
        linked.collect_symbols(&mut log);
        let mut heights = FxHashMap::default();
        for kernel in linked.units.iter().flat_map(|unit| &unit.kernels) {
            linked.check(&kernel.entry, 0, &mut heights, &mut log);
        }
        log.finish(&linked.maps())?;
        Ok(linked)
    }

    pub fn maps(&self) -> Vec<&SourceMap> {
        self.units.iter().map(|unit| &unit.map).collect()
    }

    fn collect_symbols(&mut self, log: &mut Log) {
        let mut twice = |symbol: &Symbol, span: Span, earlier: Span| {
            log.push(
                Diagnostic::error(span, format!("`{}` is defined twice", symbol.name))
                    .with_related(earlier, "the other one is here"),
            );
        };
        for (number, unit) in self.units.iter().enumerate() {
            for (position, function) in unit.functions.iter().enumerate() {
                match self.functions.entry(function.symbol.clone()) {
                    Entry::Vacant(entry) => _ = entry.insert((number, position)),
                    Entry::Occupied(_) if function.is_inline => {}
                    Entry::Occupied(mut entry) => {
                        let (unit, position) = entry.insert((number, position));
                        let earlier = &self.units[unit].functions[position];
                        if !earlier.is_inline {
                            twice(&function.symbol, function.code.span, earlier.code.span);
                        }
                    }
                }
            }
            for (position, (symbol, span, contents)) in unit.globals.iter().enumerate() {
                if let Some((unit, position)) = self.globals.insert(symbol.clone(), (number, position)) {
                    // A table in a header that two units include is the same table.
                    let (_, earlier_span, earlier) = &self.units[unit].globals[position];
                    if !are_equal_numbers(contents, earlier) {
                        twice(symbol, *span, *earlier_span);
                    }
                }
            }
        }
    }

    fn function(&self, symbol: &Symbol) -> Option<&Function> {
        self.functions.get(symbol).map(|&(unit, position)| &self.units[unit].functions[position])
    }

    fn global(&self, symbol: &Symbol) -> Option<&Arc<ir::Global>> {
        self.globals.get(symbol).map(|&(unit, position)| &self.units[unit].globals[position].2)
    }

    /// Checks all that `function` reaches, and returns the length of the longest chain of calls from it. `heights` has
    /// that of each function seen, or `None` while it is being checked.
    fn check(
        &self,
        function: &ir::Function,
        depth: usize,
        heights: &mut FxHashMap<Symbol, Option<usize>>,
        log: &mut Log,
    ) -> usize {
        let mut height = 0;
        for (symbol, span) in &function.callees {
            let mut fail = |message: String| log.push(Diagnostic::error(*span, message));
            match (self.function(symbol), heights.get(symbol).copied()) {
                (None, _) if builtins::library_member(&symbol.name).is_some() => {}
                (None, _) => fail(format!("`{}` is declared, but not defined", symbol.name)),
                (_, Some(None)) => fail(format!("`{}` calls itself: OpenCL C has no recursion", symbol.name)),
                (_, known) if depth + known.flatten().unwrap_or(0) >= limits::NESTING => {
                    fail(format!("calls are nested deeper than the limit of {}", limits::NESTING));
                    log.close();
                }
                (_, Some(Some(known))) => height = height.max(known + 1),
                (Some(callee), None) => {
                    heights.insert(symbol.clone(), None);
                    let found = self.check(&callee.code, depth + 1, heights, log);
                    heights.insert(symbol.clone(), Some(found));
                    height = height.max(found + 1);
                }
            }
        }
        for symbol in function.globals().filter(|symbol| self.global(symbol).is_none()) {
            log.push(Diagnostic::error(
                function.span,
                format!("this uses `{}`, which is declared but not defined", symbol.name),
            ));
        }
        if self.units.len() > 1 {
            self.check_call_types(function, log);
        }
        height
    }

    /// One unit's prototype can differ from another's definition.
    fn check_call_types(&self, function: &ir::Function, log: &mut Log) {
        function.body.walk_actions(|action| {
            let Effect::Call(symbol) = &action.effect else { return };
            let Some(Function { code: callee, .. }) = self.function(symbol) else { return };
            let passed = action.operands.iter().map(|&value| function.ty(value));
            let expected = action.results.iter().map(|&value| function.ty(value));
            if !passed.eq(callee.parameters.iter().map(|&value| callee.ty(value)))
                || !expected.eq(callee.results.iter().copied())
            {
                let message = format!("`{}` is declared with one type and defined with another", symbol.name);
                log.push(Diagnostic::error(action.span, message).with_related(callee.span, "it is defined here"));
            }
        });
    }

    /// The numbers of the kernels that are, or may call, a function that `is_wanted`.
    pub fn kernels_reaching(&self, is_wanted: impl Fn(&ir::Function) -> bool) -> Vec<usize> {
        let mut known = FxHashMap::default();
        let kernels = self.units.iter().flat_map(|unit| &unit.kernels).enumerate();
        kernels.filter(|(_, kernel)| self.reaches(&kernel.entry, &is_wanted, &mut known)).map(|(at, _)| at).collect()
    }

    fn reaches(
        &self,
        function: &ir::Function,
        is_wanted: &impl Fn(&ir::Function) -> bool,
        known: &mut FxHashMap<Symbol, bool>,
    ) -> bool {
        is_wanted(function)
            || function.callees.iter().any(|(symbol, _)| {
                let search = |known| self.function(symbol).is_some_and(|it| self.reaches(&it.code, is_wanted, known));
                let found = known.get(symbol).copied().unwrap_or_else(|| search(&mut *known));
                known.insert(symbol.clone(), found);
                found
            })
    }

    /// Everything that `entry` reaches, with the library's routines, which are compiled now if they never were.
    pub fn module(&self, entry: &ir::Function, capabilities: &Capabilities) -> Result<Module, Diagnostics> {
        let mut module = Module {
            unsafe_math: self.units.iter().all(|unit| unit.unsafe_math),
            no_contraction: self.units.iter().any(|unit| unit.no_contraction),
            emulates_f64: !capabilities.f64,
            ..Module::default()
        };
        // Each symbol goes with the member of the library that named it, if one did.
        let mut wanted: Vec<(Symbol, Option<Arc<Self>>)> = references(entry).map(|symbol| (symbol, None)).collect();
        while let Some((symbol, mut member)) = wanted.pop() {
            if module.functions.contains_key(&symbol) || module.globals.contains_key(&symbol) {
                continue;
            }
            let home = member.as_deref().unwrap_or(self);
            if home.function(&symbol).is_none() && home.global(&symbol).is_none() {
                member = builtins::library_member(&symbol.name)
                    .map(|member| compile_member(member, capabilities))
                    .transpose()?;
            }
            let home = member.as_deref().unwrap_or(self);
            if let Some(function) = home.function(&symbol) {
                wanted.extend(references(&function.code).map(|symbol| (symbol, member.clone())));
                module.functions.insert(symbol, function.code.clone());
            } else if let Some(global) = home.global(&symbol) {
                if let ir::Global::Constant { pointers, .. } = &**global {
                    wanted.extend(pointers.iter().map(|pointer| (pointer.target.clone(), member.clone())));
                }
                module.globals.insert(symbol, global.clone());
            } else {
                return Err(Diagnostics::new(format!("error: `{}` is declared, but not defined\n", symbol.name)));
            }
        }
        Ok(module)
    }
}

fn references(function: &ir::Function) -> impl Iterator<Item = Symbol> {
    function.callees.iter().map(|callee| &callee.0).chain(function.globals()).cloned()
}

fn are_equal_numbers(a: &ir::Global, b: &ir::Global) -> bool {
    use ir::Global::Constant;
    matches!((a, b), (Constant { bytes: a, pointers: p }, Constant { bytes: b, pointers: q }) if a == b && p.len() + q.len() == 0)
}

/// A member of the library, compiled once in a process for each kind of device.
fn compile_member(member: Member, capabilities: &Capabilities) -> Result<Arc<Linked>, Diagnostics> {
    type Slot = Arc<OnceLock<Result<Arc<Linked>, Diagnostics>>>;
    static MEMBERS: LazyLock<Mutex<FxHashMap<(Member, Capabilities), Slot>>> = LazyLock::new(Mutex::default);

    let key = (member.clone(), capabilities.clone());
    let slot = MEMBERS.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone();
    let compile = || {
        let mut options = Options::for_library();
        member.defines.iter().for_each(|(name, body)| options.define(name, body));
        let unit = super::compile(&Source::new(member.name, member.text), &[], &options, capabilities)?;
        Linked::new(vec![Arc::new(unit)]).map(Arc::new)
    };
    slot.get_or_init(compile).clone()
}
