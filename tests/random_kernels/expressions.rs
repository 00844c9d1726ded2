//! Random expressions with no side effects and no undefined behaviour: signed arithmetic is done unsigned, divisors are
//! made safe, and indices are masked.

use std::fmt;

/// An integer type, or a vector of one.
#[derive(Clone, Copy, PartialEq)]
pub struct Type {
    pub bytes: usize,
    pub signed: bool,
    pub lanes: usize,
}

pub const UINT: Type = Type { bytes: 4, signed: false, lanes: 1 };
pub const ULONG: Type = Type { bytes: 8, ..UINT };

impl Type {
    pub fn with_lanes(self, lanes: usize) -> Self {
        Self { lanes, ..self }
    }

    /// The type in which its arithmetic cannot overflow.
    fn wrapping(self) -> Self {
        Self { bytes: if self.lanes == 1 { self.bytes.max(4) } else { self.bytes }, signed: false, ..self }
    }

    /// `text`, of any type with as many lanes, as this type.
    pub fn cast(self, text: &str) -> String {
        if self.lanes == 1 { format!("(({self}){text})") } else { format!("convert_{self}({text})") }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = ["char", "short", "int", "long"][self.bytes.ilog2() as usize];
        write!(f, "{}{name}", if self.signed { "" } else { "u" })?;
        if self.lanes > 1 { write!(f, "{}", self.lanes) } else { Ok(()) }
    }
}

/// Something that holds a value.
#[derive(Clone)]
pub struct Variable {
    pub text: String,
    pub ty: Type,
    pub writable: bool,
}

/// A pointer to `length` scalars.
#[derive(Clone)]
pub struct Array {
    pub text: String,
    pub space: &'static str,
    pub element: Type,
    pub length: usize,
    pub writable: bool,
    /// It is a whole object, aligned for any vector; else it is a pointer variable.
    pub whole: bool,
}

/// What the code at some point can name.
#[derive(Clone, Default)]
pub struct Scope {
    pub variables: Vec<Variable>,
    pub arrays: Vec<Array>,
    /// Functions without effects: their names, parameters and results.
    pub functions: Vec<(String, [Type; 2], Type)>,
}

pub struct Generator {
    pub rng: fastrand::Rng,
    pub scope: Scope,
}

impl Generator {
    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    pub fn scalar_type(&mut self) -> Type {
        Type { bytes: self.pick(&[1, 2, 4, 4, 4, 8]), signed: self.rng.bool(), lanes: 1 }
    }

    pub fn any_type(&mut self) -> Type {
        Type { lanes: self.pick(&[1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 3, 4, 4, 8]), ..self.scalar_type() }
    }

    pub fn array(&mut self, wanted: impl Fn(&Array) -> bool) -> Option<Array> {
        let choices: Vec<Array> = self.scope.arrays.iter().filter(|array| wanted(array)).cloned().collect();
        self.rng.choice(choices)
    }

    /// An index below a power of two.
    pub fn index(&mut self, bound: usize, depth: u32) -> String {
        let ty = self.scalar_type();
        match self.rng.u8(..8) {
            _ if depth == 0 => self.rng.usize(..bound).to_string(),
            0..3 => self.rng.usize(..bound).to_string(),
            3 => format!("((uint){} % {bound})", self.expression(ty, depth - 1)),
            _ => format!("({} & {})", self.expression(ty, depth - 1), bound - 1),
        }
    }

    /// A variable, a lane or a piece of memory.
    pub fn place(&mut self, to_write: bool, depth: u32) -> Variable {
        let array = self.array(|array| array.writable || !to_write).filter(|_| self.rng.u8(..5) < 2);
        if let Some(Array { text, space, element, length, writable, whole }) = array {
            let other = self.any_type();
            let ty = match self.rng.u8(..8) {
                0 => Type { bytes: 1, ..element },
                1 if whole
                    && other.bytes * other.lanes.next_power_of_two() <= element.bytes * length
                    && other.lanes != 3 =>
                {
                    other
                }
                _ => return Variable { text: format!("{text}[{}]", self.index(length, depth)), ty: element, writable },
            };
            let index = self.index(element.bytes * length / (ty.bytes * ty.lanes), depth);
            return Variable { text: format!("(({space} {ty} *){text})[{index}]"), ty, writable };
        }
        let choices: Vec<Variable> = self.scope.variables.iter().filter(|v| v.writable || !to_write).cloned().collect();
        let variable = self.pick(&choices);
        if variable.ty.lanes > 1 && self.rng.bool() {
            let text = format!("{}.s{}", variable.text, self.rng.usize(..variable.ty.lanes));
            return Variable { text, ty: variable.ty.with_lanes(1), ..variable };
        }
        variable
    }

    fn constant(&mut self, ty: Type) -> String {
        let power = 1u64 << self.rng.usize(..8 * ty.bytes);
        let bits = match self.rng.u8(..8) {
            0..3 => self.rng.u64(..10),
            3 => self.rng.u64(1..5).wrapping_neg(),
            4 | 5 => power,
            6 => power - 1,
            _ => self.rng.u64(..),
        };
        format!("(({ty})({}){bits:#x}UL)", ty.with_lanes(1))
    }

    fn leaf(&mut self, ty: Type, depth: u32) -> String {
        if self.rng.u8(..4) == 0 {
            return self.constant(ty);
        }
        let Variable { text, ty: own, .. } = self.place(false, depth);
        match own.lanes {
            _ if own == ty => text,
            lanes if lanes == ty.lanes => ty.cast(&text),
            1 => format!("(({ty}){})", ty.with_lanes(1).cast(&text)),
            lanes => {
                let swizzle: String = (0..ty.lanes).map(|_| self.rng.usize(..lanes).to_string()).collect();
                ty.cast(&format!("{text}.s{swizzle}"))
            }
        }
    }

    pub fn condition(&mut self, depth: u32) -> String {
        let (ty, other, inner) = (self.scalar_type(), self.scalar_type(), depth.saturating_sub(1));
        match (self.rng.u8(..10), self.array(|array| !array.whole)) {
            (0 | 1, _) if depth > 0 => {
                format!("({} {} {})", self.condition(inner), self.pick(&["&&", "||"]), self.condition(inner))
            }
            (2, _) => format!("({}({} & {}))", self.pick(&["", "!"]), self.expression(ty, inner), self.rng.u8(1..8)),
            (3, Some(pointer)) => {
                let kin = self
                    .array(|kin| (kin.space, kin.element) == (pointer.space, pointer.element))
                    .unwrap_or(pointer.clone());
                format!("({} {} {} + {})", pointer.text, self.pick(&["==", "!="]), kin.text, self.index(4, inner))
            }
            _ => format!("({} {} {})", self.expression(ty, inner), self.comparison(), self.expression(other, inner)),
        }
    }

    fn comparison(&mut self) -> &'static str {
        self.pick(&["<", "<=", ">", ">=", "==", "!="])
    }

    /// An expression whose type is exactly `ty`.
    pub fn expression(&mut self, ty: Type, depth: u32) -> String {
        let Some(inner) = depth.checked_sub(1).filter(|_| self.rng.u8(..6) > 0) else { return self.leaf(ty, depth) };
        let (wrapping, other) = (ty.wrapping(), self.scalar_type().with_lanes(ty.lanes));
        let [a, b] = [ty; 2].map(|ty| self.expression(ty, inner));
        let text = match self.rng.u8(..24) {
            0..7 => format!("({} {} {})", wrapping.cast(&a), self.pick(&["+", "+", "-", "*"]), wrapping.cast(&b)),
            7..10 => format!("({a} {} {b})", self.pick(&["&", "|", "^"])),
            10 => format!("({} << {b})", wrapping.cast(&a)),
            11 | 12 => format!("({a} >> {b})"),
            13 | 14 if ty.lanes == 1 => {
                let divisor = if self.rng.bool() {
                    format!("DIVISOR({ty}, {b})")
                } else {
                    self.pick(&[2, 3, 4, 7, 16, 100]).to_string()
                };
                format!("({a} {} {divisor})", self.pick(&["/", "%"]))
            }
            15 if ty.lanes == 1 => self.condition(inner),
            16 | 17 if ty.lanes == 1 => format!("({} ? {a} : {b})", self.condition(inner)),
            13 | 14 => return self.gathered(ty, inner),
            15 => format!("({a} {} {b})", self.comparison()),
            16 | 17 => format!("({a} {} {b} ? {} : {b})", self.comparison(), self.expression(ty, inner)),
            18 => format!("(~{a})"),
            19 => format!("{}({a}, {b})", self.pick(&["min", "max", "rotate", "mul_hi", "hadd", "add_sat", "sub_sat"])),
            20 => match self.rng.choice(self.scope.functions.clone()) {
                Some((name, [x, y], result)) => {
                    let call = format!("{name}({}, {})", self.expression(x, inner), self.expression(y, inner));
                    let lane =
                        if result.lanes == 1 { call } else { format!("{call}.s{}", self.rng.usize(..result.lanes)) };
                    return format!("(({ty}){})", ty.with_lanes(1).cast(&lane));
                }
                None => format!("{}({a})", self.pick(&["clz", "popcount"])),
            },
            21 if ty.lanes != 3 && [1, 2, 4, 8].contains(&(ty.bytes * ty.lanes / other.bytes)) => {
                format!("as_{ty}({})", self.expression(other.with_lanes(ty.bytes * ty.lanes / other.bytes), inner))
            }
            _ => self.expression(other, depth),
        };
        ty.cast(&text)
    }

    /// A vector from scalars or from memory.
    fn gathered(&mut self, ty: Type, depth: u32) -> String {
        match self.array(|array| array.length >= 2 * ty.lanes) {
            Some(array) if self.rng.bool() => {
                ty.cast(&format!("vload{}(0, {} + {})", ty.lanes, array.text, self.index(2, depth)))
            }
            _ => {
                let lanes: Vec<String> = (0..ty.lanes).map(|_| self.expression(ty.with_lanes(1), depth / 2)).collect();
                format!("(({ty})({}))", lanes.join(", "))
            }
        }
    }
}
