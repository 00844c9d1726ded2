//! Prints lowered functions as a WGSL module. Only the spelling of things is decided here.
//!
//! Every name is the source's with a number after it, such as `sum_2`. No word that WGSL or the prelude uses has that
//! form, so any name in the source is safe.

mod action;
mod expression;
mod nesting;
mod parts;
mod shape;
mod statement;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use rustc_hash::FxHashMap;

use self::nesting::{MAX_DEPTH, Nesting};
pub(super) use self::parts::has_parts;
use self::statement::{Printed, print_function};
use super::memory::{Array, REPORT, Space};
use super::report::FAULT_WORD;
use crate::diagnostics::Diagnostic;
use crate::ir::{ArrayId, Function, Symbol, Type};
use crate::layout::{Binding, Word};
use crate::{Capabilities, Layout, Signature, prelude};

/// The functions of one variant, with no pointers or narrow types left.
pub(super) struct Shader {
    pub entry: Function,
    pub helpers: Vec<(Symbol, Function)>,
    pub workgroup: [u32; 3],
    /// Work-items end by checking that the driver has not cut their loops short.
    pub probes_loop_cap: bool,
}

/// The text of a shader, and its interface.
pub(super) fn print(
    shader: Shader,
    arrays: &[Array],
    signature: &Signature,
    capabilities: &Capabilities,
) -> Result<(String, Layout), Diagnostic> {
    let mut scope = Scope {
        arrays,
        signature,
        capabilities,
        layout: Layout::new(capabilities),
        counts: FxHashMap::default(),
        words: FxHashMap::default(),
        array_names: BTreeMap::new(),
        function_names: FxHashMap::default(),
        nestings: FxHashMap::default(),
        slots: BTreeMap::new(),
        private: String::new(),
        built_ins: BTreeMap::new(),
        shares_built_ins: false,
        directives: BTreeSet::new(),
    };
    let (span, entry_name) = (shader.entry.span, scope.fresh(&signature.name));
    for (symbol, _) in &shader.helpers {
        scope.function(symbol);
    }

    let epilogue = shader.probes_loop_cap.then_some("report_loop_cap();");
    let entry = print_function(shader.entry, &mut scope, "", epilogue);
    let helpers: String = shader.helpers.into_iter().map(|(symbol, helper)| scope.helper(symbol, helper)).collect();
    let mut code = scope.entry_point(&entry_name, shader.workgroup, &entry) + &helpers;
    if entry.nesting.settle(&mut scope.nestings) > MAX_DEPTH {
        let message = format!("the control flow of `{}` nests more than {MAX_DEPTH} deep", signature.name);
        return Err(Diagnostic::error(span, message));
    }
    if shader.probes_loop_cap {
        code += &scope.loop_cap_probe();
    }

    let mut variables = std::mem::take(&mut scope.private);
    for (ty, count) in &scope.slots {
        let _ = writeln!(variables, "var<private> carried_{ty}: array<{ty}, {count}>;");
    }
    for (id, name) in std::mem::take(&mut scope.array_names) {
        let element = scope.element(id);
        match arrays[id.0].space {
            Space::Storage { source, writable } => scope.layout.bind(Binding { name, element, source, writable }),
            Space::Workgroup(length) => variables += &format!("var<workgroup> {name}: array<{element}, {length}>;\n"),
            Space::Function(_) => {}
        }
    }
    let (needed, most) = (scope.layout.bindings().len(), capabilities.max_bindings);
    if needed > most as usize {
        let message = format!("`{}` needs {needed} buffer bindings, but the device has {most}", signature.name);
        return Err(Diagnostic::error(span, message));
    }
    let mut wgsl: String = scope.directives.iter().flat_map(|extension| ["enable ", extension, ";\n"]).collect();
    wgsl.extend([scope.layout.declarations(), variables, code]);
    wgsl += &prelude::definitions_for(&wgsl);
    Ok((wgsl, scope.layout))
}

/// What the functions of a module share. Things are declared if they were asked for.
struct Scope<'a> {
    arrays: &'a [Array],
    signature: &'a Signature,
    capabilities: &'a Capabilities,
    layout: Layout,
    /// How many names have each stem.
    counts: FxHashMap<String, u32>,
    words: FxHashMap<Word, String>,
    array_names: BTreeMap<ArrayId, String>,
    /// Those of helpers and routines.
    function_names: FxHashMap<Symbol, String>,
    nestings: FxHashMap<Symbol, Nesting>,
    /// How many values of each type are carried between the parts of functions, and what else the parts share.
    slots: BTreeMap<&'static str, usize>,
    private: String,
    /// The entry point's parameters and their types, and whether it copies them to where other functions see them.
    built_ins: BTreeMap<&'static str, &'static str>,
    shares_built_ins: bool,
    /// The extensions to enable.
    directives: BTreeSet<&'static str>,
}

impl Scope<'_> {
    /// A new name like `wish`.
    fn fresh(&mut self, wish: &str) -> String {
        let stem = wish
            .trim_start_matches(|c: char| !c.is_ascii_alphabetic())
            .replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let stem = if stem.is_empty() { "v".to_owned() } else { stem };
        let count = self.counts.entry(stem.clone()).or_default();
        *count += 1;
        format!("{stem}_{}", *count - 1)
    }

    fn word(&mut self, word: Word) -> String {
        let Word::Argument { index, .. } = word else { return self.layout.grid_word(word) };
        if !self.words.contains_key(&word) {
            let name = self.fresh(&self.signature.parameters[index as usize].name);
            self.words.insert(word, self.layout.word(word, &name));
        }
        self.words[&word].clone()
    }

    fn built_in(&mut self, name: &'static str, ty: &'static str) -> &'static str {
        self.built_ins.insert(name, ty);
        name
    }

    /// A condition that always holds, though no driver can tell. Older lavapipes may decide one on arguments alone.
    fn hidden_truth(&mut self) -> String {
        self.shares_built_ins = true;
        format!("{}.x != ~{}", self.built_in("workgroup_id", "vec3<u32>"), self.word(Word::Zero))
    }

    fn array(&mut self, id: ArrayId) -> String {
        if !self.array_names.contains_key(&id) {
            let name = self.fresh(&self.arrays[id.0].name);
            self.array_names.insert(id, name);
        }
        self.array_names[&id].clone()
    }

    fn function(&mut self, symbol: &Symbol) -> String {
        if !self.function_names.contains_key(symbol) {
            let name = self.fresh(&symbol.name);
            self.function_names.insert(symbol.clone(), name);
        }
        self.function_names[symbol].clone()
    }

    /// A new place for a value that every function can reach.
    fn slot(&mut self, ty: Type) -> String {
        let ty = self.ty(ty);
        let count = self.slots.entry(ty).or_default();
        *count += 1;
        format!("carried_{ty}[{}]", *count - 1)
    }

    /// Whether values of a type are structs of the prelude.
    fn is_emulated(&self, ty: Type) -> bool {
        (ty == Type::I64 && !self.capabilities.i64) || (ty == Type::F64 && !self.capabilities.f64)
    }

    fn ty(&mut self, ty: Type) -> &'static str {
        self.directives.extend(match ty {
            Type::F16 => Some("f16"),
            Type::I16 => Some("wgpu_int16"),
            Type::F64 if self.capabilities.f64 => Some("wgpu_f64"),
            _ => None,
        });
        match (ty, self.is_emulated(ty)) {
            (Type::Bool, _) => "bool",
            (Type::I16, _) => "u16",
            (Type::I32, _) => "u32",
            (Type::F16, _) => "f16",
            (Type::F32, _) => "f32",
            (Type::I64, false) => "u64",
            (Type::I64, true) => "U64",
            (Type::F64, false) => "f64",
            (Type::F64, true) => "F64",
            _ => unreachable!("{ty:?} is lowered before printing"),
        }
    }

    /// The type of one lane of an array.
    fn lane(&mut self, id: ArrayId) -> &'static str {
        match self.arrays[id.0] {
            Array { signed: true, atomic: true, lane, .. } => expression::signed_name(lane),
            Array { lane, .. } => self.ty(lane),
        }
    }

    fn element(&mut self, id: ArrayId) -> String {
        match (self.lane(id), &self.arrays[id.0]) {
            (lane, Array { atomic: true, .. }) => format!("atomic<{lane}>"),
            (lane, Array { lanes: 1, .. }) => lane.to_owned(),
            (lane, Array { lanes, .. }) => format!("vec{lanes}<{lane}>"),
        }
    }

    fn entry_point(&mut self, name: &str, [x, y, z]: [u32; 3], Printed { text, parts, .. }: &Printed) -> String {
        let (mut inputs, mut copies) = (Vec::new(), String::new());
        for (input, ty) in &self.built_ins {
            if self.shares_built_ins {
                inputs.push(format!("@builtin({input}) own_{input}: {ty}"));
                let _ = writeln!(copies, "    {input} = own_{input};");
                let _ = writeln!(self.private, "var<private> {input}: {ty};");
            } else {
                inputs.push(format!("@builtin({input}) {input}: {ty}"));
            }
        }
        let inputs = inputs.join(", ");
        format!("\n@compute @workgroup_size({x}, {y}, {z})\nfn {name}({inputs}) {{\n{copies}{text}}}\n{parts}")
    }

    /// A function other than the entry point. Several results travel in a struct.
    fn helper(&mut self, symbol: Symbol, function: Function) -> String {
        let name = self.function(&symbol);
        let types: Vec<&str> = function.results.iter().map(|&ty| self.ty(ty)).collect();
        let (declaration, result) = match types[..] {
            [ty] => (String::new(), ty.to_owned()),
            _ => {
                let fields: Vec<String> =
                    types.iter().enumerate().map(|(position, ty)| format!("r{position}: {ty}")).collect();
                (format!("\nstruct {name}_results {{ {} }}\n", fields.join(", ")), format!("{name}_results"))
            }
        };
        let Printed { parameters, text, parts, nesting } = print_function(function, self, &result, None);
        self.nestings.insert(symbol, nesting);
        format!("{declaration}\nfn {name}({}) -> {result} {{\n{text}}}\n{parts}", parameters.join(", "))
    }

    /// Once a work-item has reached the cap, each of its loops ends after one iteration, this one included.
    fn loop_cap_probe(&mut self) -> String {
        let (zero, report) = (self.word(Word::Zero), self.array(REPORT));
        format!(
            "
fn report_loop_cap() {{
    var trail = 1u;
    for (var step = 0u; step < {zero} + 4u; step++) {{
        trail = trail * 3u + step;
    }}
    if trail != 99u {{
        atomicStore(&{report}[{FAULT_WORD}], 1u);
    }}
}}
"
        )
    }
}
