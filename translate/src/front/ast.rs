//! The syntax tree: what the source says, before any name or type means anything.

use std::rc::Rc;

use super::literal::Number;
use super::names::Symbol;
use crate::diagnostics::Span;
use crate::ir::Unroll;
use crate::signature::Access;
use crate::types::{Space, Type};

pub struct Unit {
    pub items: Vec<Item>,
    /// Names in text that a syntax error made the parser skip, where they may have been declared.
    pub skipped_names: Vec<Symbol>,
}

pub enum Item {
    Declaration(Declaration),
    Function(Specifiers, Declarator, Vec<Statement>),
}

#[derive(Clone, Copy)]
pub struct Name {
    pub symbol: Symbol,
    pub span: Span,
}

pub enum Declaration {
    Names(Specifiers, Vec<(Declarator, Option<Initializer>)>),
    StaticAssert(Expression, String),
}

pub struct Specifiers {
    pub span: Span,
    pub base: BaseType,
    pub qualifiers: Qualifiers,
    pub storage: Option<Storage>,
    pub is_kernel: bool,
    pub is_inline: bool,
    pub attributes: Vec<Attribute>,
}

#[derive(Clone, Copy, Default)]
pub struct Qualifiers {
    pub is_const: bool,
    pub is_volatile: bool,
    pub is_restrict: bool,
    pub space: Option<Space>,
    pub access: Option<Access>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    Typedef,
    Extern,
    Static,
    /// `auto` or `register`.
    Automatic,
}

pub enum BaseType {
    /// One spelled in keywords, such as `unsigned short`.
    Basic(Type),
    Named(Symbol),
    Record(Record),
    Enum(Enum),
    Of(Box<TypeOrExpression>),
}

pub struct Record {
    pub is_union: bool,
    pub tag: Option<Name>,
    /// `None` where the specifier only refers to the type.
    pub members: Option<Vec<Declaration>>,
    pub attributes: Vec<Attribute>,
    /// The limit that `#pragma pack` puts on the alignment of members.
    pub packing: Option<u32>,
}

pub struct Enum {
    pub tag: Option<Name>,
    pub enumerators: Option<Vec<(Name, Option<Expression>)>>,
    pub attributes: Vec<Attribute>,
}

pub struct Attribute {
    /// Without the underscores that may surround it.
    pub name: String,
    pub span: Span,
    pub arguments: Vec<TypeOrExpression>,
}

pub struct Declarator {
    /// `None` in an abstract declarator.
    pub name: Option<Symbol>,
    pub span: Span,
    /// The steps from the base type to the declared one: `*a[3]` is a pointer, then an array.
    pub derivations: Vec<Derivation>,
    pub attributes: Vec<Attribute>,
}

pub enum Derivation {
    Pointer(Qualifiers),
    Array(Option<Expression>),
    Function { parameters: Vec<TypeName>, is_variadic: bool },
}

/// A type name or a parameter.
pub struct TypeName {
    /// The parameters of a K&R definition can share theirs.
    pub specifiers: Rc<Specifiers>,
    pub declarator: Declarator,
}

pub enum TypeOrExpression {
    Type(TypeName),
    Expression(Expression),
}

pub enum Initializer {
    Expression(Expression),
    List(Vec<Element>, Span),
}

/// One entry between the braces of an initializer.
pub struct Element {
    pub designators: Vec<Designator>,
    pub value: Initializer,
}

pub enum Designator {
    Member(Name),
    /// An index, or the two ends of a GNU range.
    Index(Expression, Option<Expression>),
}

pub struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

/// A label is a statement of its own, which comes just before the one that it labels.
pub enum StatementKind {
    Declaration(Box<Declaration>),
    Expression(Expression),
    Block(Vec<Statement>),
    /// The conditions and bodies of `if` and each `else if`, then the last `else`.
    If(Vec<(Expression, Statement)>, Option<Box<Statement>>),
    Switch(Expression, Box<Statement>),
    Loop(Box<Loop>),
    Label(Symbol),
    /// A value, or the two ends of a GNU range.
    Case(Expression, Option<Expression>),
    Default,
    Goto(Symbol),
    Continue,
    Break,
    Return(Option<Expression>),
}

/// `for`, `while` or `do`.
pub struct Loop {
    pub start: Option<Statement>,
    pub condition: Option<Expression>,
    pub step: Option<Expression>,
    pub body: Statement,
    pub tests_first: bool,
    pub unroll: Unroll,
}

pub struct Expression {
    pub kind: ExpressionKind,
    /// The token that stands for it: its operator, or its only token.
    pub span: Span,
}

pub enum ExpressionKind {
    Name(Symbol),
    Number(Number),
    /// Without its terminator.
    String(Vec<u8>),
    Unary(Unary, Box<Expression>),
    Binary(Binary, Box<[Expression; 2]>),
    /// `=`, or an operator and `=`.
    Assign(Option<Binary>, Box<[Expression; 2]>),
    /// `++` is `Add` and `--` is `Subtract`.
    Step {
        operator: Binary,
        is_postfix: bool,
        operand: Box<Expression>,
    },
    Conditional(Box<[Expression; 3]>),
    /// GNU C's `a ?: b`.
    Fallback(Box<[Expression; 2]>),
    /// Two or more operands of the comma operator.
    Comma(Vec<Expression>),
    Cast(Box<TypeName>, Box<Expression>),
    /// `(type)(a, b)`: a vector literal if the type is a vector, else a cast of a comma expression.
    VectorLiteral(Box<TypeName>, Vec<Expression>),
    CompoundLiteral(Box<TypeName>, Box<Initializer>),
    Call(Box<Expression>, Vec<Expression>),
    Index(Box<[Expression; 2]>),
    /// `.`; the parser writes `p->m` as `(*p).m`.
    Member(Box<Expression>, Symbol),
    Query(Query, Box<TypeOrExpression>),
    OffsetOf(Box<TypeName>, Vec<Designator>),
    /// `_Generic`; the default has no type.
    Selection(Box<Expression>, Vec<(Option<TypeName>, Expression)>),
    /// GNU C's `({ ... })`.
    Statements(Vec<Statement>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Plus,
    Negate,
    Complement,
    Not,
    Dereference,
    Address,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Multiply,
    Divide,
    Remainder,
    Add,
    Subtract,
    ShiftLeft,
    ShiftRight,
    Less,
    Greater,
    LessEqual,
    GreaterEqual,
    Equal,
    NotEqual,
    BitAnd,
    BitXor,
    BitOr,
    And,
    Or,
}

impl Binary {
    pub fn is_comparison(self) -> bool {
        use Binary::*;
        matches!(self, Less | Greater | LessEqual | GreaterEqual | Equal | NotEqual)
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Self::ShiftLeft | Self::ShiftRight)
    }

    pub fn needs_integers(self) -> bool {
        self.is_shift() || matches!(self, Self::Remainder | Self::BitAnd | Self::BitXor | Self::BitOr)
    }
}

/// A question about a type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Query {
    Size,
    Alignment,
    VecStep,
}
