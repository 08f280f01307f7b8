//! The syntax tree of a `.loop` file.

use planish_base::Span;

use crate::kernel::Element;

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

/// Names of units, each with its power.
pub type UnitTerms = Vec<(Name, i32)>;

#[derive(Debug)]
pub struct Type {
    pub element: Element,
    pub unit: UnitTerms,
    pub shape: Vec<Expression>,
}

/// `low..=high`.
#[derive(Debug)]
pub struct Bounds(pub Expression, pub Expression);

/// `for name in start..end`.
#[derive(Debug)]
pub struct Counter {
    pub name: Name,
    pub start: Expression,
    pub end: Expression,
}

#[derive(Debug)]
pub struct Expression {
    pub kind: Box<Kind>,
    pub span: Span,
}

#[derive(Debug)]
pub enum Kind {
    Integer(u64),
    Real(f64, UnitTerms),
    Name(Name),
    List(Vec<Expression>),
    Comprehension(Counter, Expression),
    Unary(&'static str, Expression),
    /// Operators of one precedence, applied from the left.
    Chain(Expression, Vec<(&'static str, Expression)>),
    Index(Expression, Vec<Expression>),
    Call(Name, Vec<Expression>),
    If(Expression, Expression, Expression),
    Fit(Name, Bounds, Expression),
}

#[derive(Debug)]
pub enum Statement {
    Let(Name, Option<Type>, Expression),
    Assume(Expression, Bounds),
    For(Counter, Vec<Statement>),
    Assign {
        target: Name,
        indices: Vec<Expression>,
        operator: &'static str,
        value: Expression,
    },
    Declare(Declaration),
    /// `result = mnemonic operands`, in an `asm` function.
    Instruction {
        result: Name,
        mnemonic: Name,
        operands: Vec<Expression>,
    },
}

/// `in`, `out` or `state`.
#[derive(Debug)]
pub struct Declaration {
    pub role: crate::kernel::Role,
    pub name: Name,
    pub declared: Type,
    pub bounds: Option<Bounds>,
    pub contents: Option<Expression>,
}

#[derive(Debug)]
pub struct Definition {
    pub name: Name,
    pub parameters: Vec<(Name, Option<Type>)>,
    pub returns: Option<Type>,
    pub body: Vec<Statement>,
    pub result: Expression,
    /// The target of an `asm` function.
    pub assembly: Option<crate::Target>,
}

#[derive(Debug)]
pub enum Item {
    Use(Name),
    Unit(Name, Option<UnitTerms>),
    Const(Name, Option<Type>, Expression),
    Function(Definition),
    Kernel(Name, Vec<Statement>),
}
