//! Random kernels. Every loop is bounded, every variable is initialised, and each work-item writes only its own memory,
//! so each kernel has exactly one right result. A running checksum `sum` makes intermediate values count.

use std::fmt::Write;

use crate::expressions::{Array, Generator, Scope, Type, UINT, ULONG, Variable};

/// The bytes that each work-item has of each buffer: eight elements of any type.
pub const ITEM_BYTES: usize = 64;

pub const PREAMBLE: &str = "
#define DIVISOR(T, x) ((T)(x) == 0 || (T)(x) == (T)-1 ? (T)5 : (T)(x))
#define NOTE(x) sum = sum * 31 + (uint)(x) + (uint)((ulong)(x) >> 32)
#define ALIGNED __attribute__((aligned(64)))
";

/// The kernel `k{seed}` and the functions that it calls. It needs the macros `KERNEL`, `GLOBAL_ID`, `LOCAL_ID` and
/// `IDS`, which may add parameters.
pub fn kernel(seed: u64) -> String {
    let values = Generator { rng: fastrand::Rng::with_seed(seed), scope: Scope::default() };
    let mut writer = Writer {
        values,
        text: String::new(),
        seed,
        names: 0,
        jumps: Vec::new(),
        procedures: Vec::new(),
        records: Vec::new(),
    };
    writer.module();
    writer.text
}

struct Writer {
    values: Generator,
    text: String,
    seed: u64,
    names: u32,
    /// The statements that may jump from here.
    jumps: Vec<String>,
    /// Functions of a pointer to four elements, and a number.
    procedures: Vec<(String, Array)>,
    /// Struct and union types, and their members.
    records: Vec<(String, Vec<Variable>)>,
}

macro_rules! emit {
    ($writer:expr, $($format:tt)*) => {{
        let text = format!($($format)*);
        let _ = writeln!($writer.text, "{text}");
    }};
}

impl Writer {
    fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}_{}", self.seed, self.names)
    }

    fn add_variable(&mut self, text: &str, ty: Type, writable: bool) {
        self.values.scope.variables.push(Variable { text: text.into(), ty, writable });
    }

    fn module(&mut self) {
        let (table, element) = (self.name("table"), self.values.scalar_type());
        let entries: Vec<String> = (0..8).map(|_| format!("({element}){}UL", self.values.rng.u64(..))).collect();
        emit!(self, "constant {element} {table}[8] ALIGNED = {{{}}};", entries.join(", "));
        self.values.scope.arrays.push(Array {
            text: table,
            space: "constant",
            element,
            length: 8,
            writable: false,
            whole: true,
        });
        self.record();

        // Most memory has one element type, so that pointers can choose among it.
        let common = self.values.scalar_type();
        for _ in 0..self.values.rng.u8(..3) {
            self.function(common);
        }
        let seed = self.seed;
        emit!(self, "KERNEL void k{seed}(global const uchar *input, global uchar *first, global uchar *second,");
        emit!(self, "                    global uchar *sums, local uchar *shared, ulong given IDS) {{");
        emit!(self, "size_t id = GLOBAL_ID;\nuint sum = 0;");
        self.add_variable("given", ULONG, true);
        self.add_variable("(ulong)id", ULONG, false);
        let has_local = self.values.rng.u8(..3) == 0;
        for (buffer, space) in [("input", "global"), ("first", "global"), ("second", "global"), ("shared", "local")] {
            let element = if self.values.rng.u8(..4) == 0 { self.values.scalar_type() } else { common };
            let (text, writable) = (format!("own_{buffer}"), buffer != "input");
            let item = if space == "local" { "LOCAL_ID" } else { "id" };
            emit!(self, "{space} {element} *{text} = ({space} {element} *)({buffer} + {item} * {ITEM_BYTES});");
            if space == "global" || has_local {
                self.values.scope.arrays.push(Array { text, space, element, length: 8, writable, whole: true });
            }
        }
        if has_local {
            emit!(self, "for (int i = 0; i < 8; i++) own_shared[i] = own_input[i];");
        }
        let done = self.name("done");
        self.body(common, format!("goto {done};"), 9, &format!("{done}:;"));
        if has_local {
            emit!(self, "for (int i = 0; i < 8; i++) NOTE(own_shared[i]);");
        }
        emit!(self, "((global uint *)sums)[id] = sum;\n}}");
    }

    fn record(&mut self) {
        let name = self.name("Record");
        let [a, b, c] = [self.values.scalar_type(), self.values.any_type(), self.values.scalar_type()];
        emit!(self, "typedef struct {{ {a} a; {b} b; struct {{ {c} c[2]; }} inner;");
        emit!(self, "    union {{ ulong whole; uint halves[2]; short4 quarters; uchar bytes[8]; }} u; }} {name};");
        let members = [
            ("a", a),
            ("b", b),
            ("inner.c[0]", c),
            ("inner.c[1]", c),
            ("u.whole", ULONG),
            ("u.halves[1]", UINT),
            ("u.quarters", Type { bytes: 2, signed: true, lanes: 4 }),
            ("u.bytes[5]", Type { bytes: 1, ..UINT }),
        ];
        self.records.push((name, members.map(|(text, ty)| Variable { text: text.into(), ty, writable: true }).into()));
    }

    /// A function of numbers, or one that works through a pointer.
    fn function(&mut self, element: Type) {
        let (name, outer) = (self.name("f"), self.values.scope.clone());
        let [x, y, result] = [(); 3].map(|()| self.values.any_type());
        if self.values.rng.bool() {
            emit!(self, "{result} {name}({x} x, {y} y) {{\nuint sum = 1;");
            self.add_variable("x", x, true);
            self.add_variable("y", y, true);
            let early = format!("return {};", self.values.expression(result, 1));
            self.body(element, early, 2, "");
            emit!(self, "return ({result})(({})sum);\n}}", result.with_lanes(1));
            self.values.scope = outer;
            self.values.scope.functions.push((name, [x, y], result));
        } else {
            let space = self.values.pick(&["global", "private"]);
            emit!(self, "uint {name}({space} {element} *p, uint sum) {{");
            let pointer = Array { text: "p".into(), space, element, length: 4, writable: true, whole: false };
            self.values.scope.arrays.push(pointer.clone());
            self.add_variable("sum", UINT, true);
            self.body(element, "return sum;".into(), 2, "");
            emit!(self, "return sum + 1;\n}}");
            self.values.scope = outer;
            self.procedures.push((name, pointer));
        }
    }

    /// Declarations, statements that may `leave`, and after `label` a checksum of what was declared.
    fn body(&mut self, element: Type, leave: String, statements: u32, label: &str) {
        let outer = self.values.scope.clone();
        for _ in 0..statements / 2 + 1 {
            self.declaration(element);
        }
        self.jumps = vec![leave];
        (0..statements).for_each(|_| self.statement(3));
        emit!(self, "{label}");
        self.note_since(&outer);
    }

    fn note_since(&mut self, outer: &Scope) {
        let Scope { variables, arrays, .. } = self.values.scope.clone();
        for Variable { text, ty, .. } in &variables[outer.variables.len()..] {
            match ty.lanes {
                1 => emit!(self, "NOTE({text});"),
                lanes => emit!(self, "NOTE({text}.s0 ^ {text}.s{});", self.values.rng.usize(1..lanes)),
            }
        }
        for Array { text, length, .. } in &arrays[outer.arrays.len()..] {
            emit!(self, "for (int i = 0; i < {length}; i++) NOTE({text}[i]);");
        }
    }

    /// A pointer to four elements like those of `kin`, which may depend on a condition.
    fn pointer_like(&mut self, kin: &Array) -> String {
        let fits =
            |array: &Array| (array.space, array.element) == (kin.space, kin.element) && array.writable >= kin.writable;
        let [a, b] = [(); 2].map(|()| match self.values.array(fits).unwrap_or(kin.clone()) {
            array if array.length == 8 => format!("{} + {}", array.text, self.values.index(4, 1)),
            array => array.text,
        });
        match self.values.rng.u8(..8) {
            0..3 => format!("({} ? {a} : {b})", self.values.condition(1)),
            3 => format!("({} {} *)((ulong)({a}) + 8 - sizeof(long))", kin.space, kin.element),
            _ => a,
        }
    }

    fn declaration(&mut self, element: Type) {
        let name = self.name("v");
        match (self.values.rng.u8(..10), self.values.array(|_| true)) {
            (0 | 1, _) => {
                let count = self.values.rng.usize(1..=8);
                let values: Vec<String> = (0..count).map(|_| self.values.expression(element, 0)).collect();
                emit!(self, "{element} {name}[8] ALIGNED = {{{}}};", values.join(", "));
                self.values.scope.arrays.push(Array {
                    text: name,
                    space: "private",
                    element,
                    length: 8,
                    writable: true,
                    whole: true,
                });
            }
            (2..5, Some(kin)) => {
                let (target, ty) = (self.pointer_like(&kin), format!("{} {} *", kin.space, kin.element));
                let text = match self.values.rng.u8(..5) {
                    0 => {
                        emit!(self, "struct {{ char pad; {ty}p; }} {name} = {{1, {target}}};");
                        format!("{name}.p")
                    }
                    1 => {
                        emit!(self, "{ty}{name}[2] = {{{target}, {}}};", self.pointer_like(&kin));
                        format!("{name}[sum & 1]")
                    }
                    _ => {
                        emit!(self, "{ty}{name} = {target};");
                        name
                    }
                };
                self.values.scope.arrays.push(Array { text, length: 4, whole: false, ..kin });
            }
            (5, _) => {
                let (record, members) = self.values.pick(&self.records.clone());
                let [a, b, whole] = [members[0].ty, members[1].ty, ULONG].map(|ty| self.values.expression(ty, 1));
                emit!(self, "{record} {name}[2] = {{{{{a}, {b}, .u = {{{whole}}}}}}};");
                let (source, target) = self.values.pick(&[("0", "1"), ("sum & 1", "1"), ("0", "sum >> 1 & 1")]);
                emit!(self, "{name}[{target}] = {name}[{source}];");
                for member in self.values.rng.choose_multiple(members, 4) {
                    self.add_variable(&format!("{name}[1].{}", member.text), member.ty, true);
                }
            }
            _ => {
                let ty = self.values.any_type();
                emit!(self, "{ty} {name} = {};", self.values.expression(ty, 2));
                self.add_variable(&name, ty, true);
            }
        }
    }

    /// A few statements in braces, from which `jumps` are possible too.
    fn block(&mut self, depth: u32, jumps: &[&str]) {
        let (outer, outer_jumps) = (self.values.scope.clone(), self.jumps.clone());
        self.jumps.extend(jumps.iter().map(|&jump| jump.to_owned()));
        emit!(self, "{{");
        if self.values.rng.u8(..4) == 0 {
            let element = self.values.scalar_type();
            self.declaration(element);
        }
        (0..self.values.rng.u8(1..3)).for_each(|_| self.statement(depth - 1));
        self.note_since(&outer);
        emit!(self, "}}");
        (self.values.scope, self.jumps) = (outer, outer_jumps);
    }

    fn statement(&mut self, depth: u32) {
        match self.values.rng.u8(..if depth == 0 { 12 } else { 21 }) {
            0..5 => self.assignment(),
            5 | 6 => {
                let ty = self.values.scalar_type();
                emit!(self, "{{ {ty} noted = {}; NOTE(noted); }}", self.values.expression(ty, 3));
            }
            7 | 8 if depth < 3 => {
                let jump = self.values.pick(&self.jumps[self.jumps.len().saturating_sub(3)..]);
                emit!(self, "if ({}) {jump}", self.values.condition(1));
            }
            7..12 => self.pointer_statement(),
            12..15 => {
                emit!(self, "if ({})", self.values.condition(2));
                self.block(depth, &[]);
                if self.values.rng.bool() {
                    emit!(self, "else");
                    self.block(depth, &[]);
                }
            }
            15..19 => self.repetition(depth),
            19 => self.switch(depth),
            _ => {
                let label = self.name("skip");
                self.block(depth, &[&format!("goto {label};")]);
                emit!(self, "sum += 7;\n{label}:;");
            }
        }
    }

    fn assignment(&mut self) {
        let Variable { text, ty, .. } = self.values.place(true, 2);
        let wraps = !ty.signed && (ty.bytes != 2 || ty.lanes > 1);
        let operators = ["=", "=", "=", "^=", "|=", ">>=", "+=", "-=", "*="];
        let operator = self.values.pick(&operators[..if wraps { 9 } else { 6 }]);
        emit!(self, "{text} {operator} {};", self.values.expression(ty, 3));
    }

    fn pointer_statement(&mut self) {
        let Some(array) = self.values.array(|array| array.writable) else { return self.assignment() };
        let Array { text, element, .. } = &array;
        let fits = |(_, kin): &&(String, Array)| (kin.space, kin.element) == (array.space, *element);
        match (self.values.rng.u8(..5), self.procedures.iter().rfind(fits).cloned()) {
            (0 | 1, Some((name, _))) => emit!(self, "sum = {name}({}, sum);", self.pointer_like(&array)),
            (0..3, _) if !array.whole => emit!(self, "{text} = {};", self.pointer_like(&array)),
            (0 | 3, _) => {
                let lanes = self.values.pick(&[2, 3, 4]);
                let (value, target) = (self.values.expression(element.with_lanes(lanes), 2), self.pointer_like(&array));
                emit!(self, "vstore{lanes}({value}, 0, {target});");
            }
            _ => {
                for position in 0..4 {
                    emit!(self, "{text}[{}] = {};", position ^ (self.names & 3), self.values.expression(*element, 1));
                }
            }
        }
    }

    fn repetition(&mut self, depth: u32) {
        let (name, ty, outer) = (self.name("i"), self.values.scalar_type(), self.values.scope.clone());
        let bound = self.values.index(4, 2);
        let mut tail = "}".to_owned();
        match (self.values.rng.u8(..8), self.values.array(|_| true)) {
            (0, Some(Array { text, space, element, writable, .. })) => {
                emit!(self, "{{ {space} {element} *{name}_start = {text};");
                match self.values.rng.bool() {
                    true => emit!(
                        self,
                        "for ({space} {element} *{name} = {name}_start; {name} < {name}_start + 3; {name}++)"
                    ),
                    false => emit!(
                        self,
                        "for ({space} {element} *{name} = {name}_start + 3; {name} > {name}_start; {name}--)"
                    ),
                }
                self.add_variable(&format!("(*{name})"), element, writable);
                self.add_variable(&format!("(ulong)({name} - {name}_start)"), ULONG, false);
                self.block(depth, &["break;", "continue;"]);
                emit!(self, "}}");
                return self.values.scope = outer;
            }
            (1, _) => {
                emit!(self, "{{ {ty} {name} = {bound}; do");
                tail = format!("while ({name}-- > 0); }}");
            }
            (2, _) => emit!(self, "{{ {ty} {name} = {bound}; while ({name}--)"),
            (3, _) => emit!(self, "{{ for ({ty} {name} = {bound} + 2; {name} > 0; {name} >>= 1)"),
            (5, _) => {
                let (first, end, step) = (self.values.index(4, 1), self.values.index(16, 1), self.values.index(2, 1));
                emit!(self, "{{ {ty} {name}_end = {end}, {name}_step = 1 + {step};");
                emit!(self, "for ({ty} {name} = {first}; {name} < {name}_end; {name} += {name}_step)");
            }
            (4, _) => emit!(self, "{{ for ({ty} {name} = 0; {name} < 4 && {}; {name}++)", self.values.condition(1)),
            _ => {
                let hint = self.values.pick(&["", "\n#pragma unroll\n"]);
                emit!(
                    self,
                    "{{{hint} for ({ty} {name} = 0; {name} <= {bound}; {name} += {})",
                    self.values.rng.u8(1..3)
                );
            }
        }
        (0..3).for_each(|_| self.add_variable(&name, ty, false));
        self.block(depth, &["break;", "continue;"]);
        emit!(self, "{tail}");
        self.values.scope = outer;
    }

    fn switch(&mut self, depth: u32) {
        emit!(self, "switch ({}) {{", self.values.index(4, 2));
        let mut cases = ["case 0:", "case 1:", "case 2: case 5:", "default:"];
        self.values.rng.shuffle(&mut cases);
        for case in &cases[..self.values.rng.usize(2..=4)] {
            emit!(self, "{case}");
            self.block(depth.min(2), &["break;"]);
            emit!(self, "{}", self.values.pick(&["break;", "break;", ""]));
        }
        emit!(self, "}}");
    }
}
