//! The typed tree: a checked program, with every name resolved and every conversion written out.
//!
//! It holds only valid programs, so lowering it cannot fail.

use std::cell::Cell;
use std::ops::{Range, RangeInclusive};
use std::rc::Rc;
use std::sync::Arc;

use smallvec::SmallVec;

use super::ast::Binary;
use super::records::Records;
use crate::builtins::Overload;
use crate::diagnostics::Span;
use crate::types::{Qualified, Type};
use crate::{Signature, ir};

pub struct Unit {
    pub records: Records,
    pub functions: Vec<Function>,
    pub globals: Vec<Global>,
}

/// A variable in constant or local memory.
pub struct Global {
    pub symbol: ir::Symbol,
    pub span: Span,
    pub contents: ir::Global,
}

pub struct Function {
    pub symbol: ir::Symbol,
    pub span: Span,
    pub parameters: Vec<Rc<Variable>>,
    pub result: Type,
    pub body: Block,
    /// For each [mark](Block::marks) that is a label, the first and last of the marks that jump to it.
    pub sources: Vec<Option<RangeInclusive<usize>>>,
    /// Other units may define it too.
    pub is_inline: bool,
    /// What the host sees of it, if it is a kernel.
    pub signature: Option<Signature>,
}

pub struct Variable {
    pub name: Arc<str>,
    pub span: Span,
    pub object: Qualified,
    pub storage: Storage,
    /// Its lanes, if it is a constant whose value is known.
    pub value: Option<Lanes>,
    /// It is assigned to, or its address is taken.
    pub may_change: Cell<bool>,
}

#[derive(Clone)]
pub enum Storage {
    /// Private memory of the function; the number tells it from the function's other variables.
    Private(usize),
    Global(ir::Symbol),
}

/// The bits of each lane of a constant.
pub type Lanes = SmallVec<u64, 2>;

/// What is stored into a new object, in order.
#[derive(Default)]
pub struct Initializer {
    /// The parts leave gaps, so the object is cleared first.
    pub clears: bool,
    /// Byte offsets, and what is stored there.
    pub parts: Vec<(u32, Part)>,
}

pub enum Part {
    Value(Expression),
    Zeros(Type),
    /// What earlier parts have stored at this offset of the same object.
    Copy(Type, u32),
}

#[derive(Default)]
pub struct Block {
    pub statements: Vec<Statement>,
    /// A function's labels, cases, `goto`s and `switch`es are its *marks*, numbered from 1 in the order of the source.
    /// These lie in the block.
    pub marks: Range<usize>,
}

pub enum Statement {
    Evaluate(Expression),
    Initialize(Rc<Variable>, Initializer),
    Block(Block),
    /// The first arm whose `bool` condition holds runs, or else the last block.
    If(Vec<(Expression, Block)>, Block),
    Loop(Box<Loop>),
    Switch(Box<Switch>),
    /// A label or a case, and its mark.
    Label(usize),
    /// The mark of the label, which is set when the label has been seen.
    Goto(Rc<Cell<usize>>),
    Break,
    Continue,
    Return(Option<Expression>),
}

pub struct Loop {
    pub condition: Option<Expression>,
    pub step: Option<Expression>,
    pub body: Block,
    pub tests_first: bool,
    pub unroll: ir::Unroll,
}

pub struct Switch {
    pub selector: Expression,
    pub cases: Vec<Case>,
    /// The mark of `default`.
    pub default: Option<usize>,
    /// Its own mark comes just before those of the body.
    pub body: Block,
}

pub struct Case {
    /// The bits of the least and the greatest value that it matches.
    pub values: [u64; 2],
    pub mark: usize,
}

pub struct Expression {
    pub kind: Operation,
    pub ty: Type,
    pub span: Span,
}

pub enum Operation {
    Constant(Lanes),
    Load(Box<Place>),
    Address(Box<Place>),
    /// Between `bool`, numbers and pointers; from a scalar to a vector of its type; or to `void`.
    Convert(Box<Expression>),
    Negate(Box<Expression>),
    /// Of integers or a `bool`.
    Complement(Box<Expression>),
    /// The operands have one type, but for a shift's count. A comparison gives a `bool`, or a vector of 0 and -1.
    /// `&&` and `||` take and give `bool`.
    Binary(Binary, Box<[Expression; 2]>),
    /// A pointer moved by an `int` number of elements.
    Offset(Box<[Expression; 2]>),
    /// `?:` with a `bool` condition, which evaluates one side; or with a vector, whose top bits choose lanes.
    Conditional(Box<[Expression; 3]>),
    Assign(Box<(Place, Expression)>),
    Update(Box<Update>),
    /// In an [`Update`]'s formula, what the place held.
    Old,
    /// In an [`Update`]'s formula, its operand.
    Operand,
    /// Evaluates all, and gives the last.
    Sequence(Vec<Expression>),
    /// The lanes of all, in order.
    Concatenate(Vec<Expression>),
    Swizzle(Box<Expression>, Selection),
    Call(ir::Symbol, Vec<Expression>),
    Builtin(Box<Overload>, Vec<Expression>),
    Print(Arc<[u8]>, Vec<Expression>),
    /// Runs the block, and then gives the expression.
    Statements(Box<(Block, Expression)>),
}

/// A compound assignment, `++` or `--`.
pub struct Update {
    pub place: Place,
    pub operand: Expression,
    /// The new value, in terms of [`Operation::Old`] and [`Operation::Operand`].
    pub formula: Expression,
    pub gives_old: bool,
}

/// Positions of lanes in a vector. One of three lanes has a fourth, whose value is undefined.
pub type Selection = SmallVec<u8, 16>;

/// An lvalue.
pub struct Place {
    pub kind: Location,
    pub object: Qualified,
    pub span: Span,
}

pub enum Location {
    Variable(Rc<Variable>),
    /// A variable with no name, initialized each time that this is evaluated.
    Literal(Rc<Variable>, Initializer),
    Pointee(Expression),
    /// At this many bytes into a struct, a union or a vector.
    Member(Box<Place>, u32),
    /// At an `int` index in an array or a vector.
    Element(Box<Place>, Expression),
    /// Several lanes of a vector.
    Lanes(Box<Place>, Selection),
}

impl Expression {
    /// Whether it reads no memory and runs no statement, so that it can be folded outside its function.
    pub fn may_be_constant(&self) -> bool {
        use Operation::*;
        let operands: &[Self] = match &self.kind {
            Constant(_) => &[],
            Address(place) => return place.may_have_constant_address(),
            Convert(operand) | Negate(operand) | Complement(operand) | Swizzle(operand, _) => {
                std::slice::from_ref(operand)
            }
            Binary(_, operands) | Offset(operands) => &operands[..],
            Conditional(operands) => &operands[..],
            Sequence(operands) | Concatenate(operands) | Builtin(_, operands) => operands,
            Load(_) | Assign(_) | Update(_) | Old | Operand | Call(..) | Print(..) | Statements(_) => return false,
        };
        operands.iter().all(Self::may_be_constant)
    }
}

impl Place {
    fn may_have_constant_address(&self) -> bool {
        match &self.kind {
            Location::Variable(variable) => matches!(variable.storage, Storage::Global(_)),
            Location::Pointee(pointer) => pointer.may_be_constant(),
            Location::Member(whole, _) => whole.may_have_constant_address(),
            Location::Element(whole, index) => whole.may_have_constant_address() && index.may_be_constant(),
            Location::Literal(..) | Location::Lanes(..) => false,
        }
    }

    /// The named variable that it is part of.
    pub fn variable(&self) -> Option<&Variable> {
        match &self.kind {
            Location::Variable(variable) => Some(variable),
            Location::Member(whole, _) | Location::Element(whole, _) | Location::Lanes(whole, _) => whole.variable(),
            Location::Literal(..) | Location::Pointee(_) => None,
        }
    }
}
