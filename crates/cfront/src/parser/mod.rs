//! Parses tokens and checks types in one pass, as C's grammar needs.
//!
//! C++ is lowered as it is read. The bodies of methods and templates are skipped, and read again
//! from their tokens once something uses them.

mod calls;
mod classes;
mod conversions;
mod cursor;
mod declarations;
mod declarators;
mod enums;
mod expressions;
mod folding;
mod functions;
mod initializers;
mod lambdas;
mod loops;
mod objects;
mod opencl;
mod operators;
mod primaries;
mod scopes;
mod specifiers;
mod statements;
mod templates;

use std::rc::Rc;

use planish_base::Diagnostic;
use rustc_hash::FxHashMap;

use crate::ast::{Expr, ExprKind, Function, FunctionId, Program, Stmt, Storage, VarId, Variable};
use crate::opencl::{AddressSpace, OpenClFacts, Resolver};
use crate::options::{Dialect, Options};
use crate::preprocess::Unit;
use crate::preprocess::lexer::{Token, TokenKind};
use crate::source::Span;
use crate::types::{Signature, Type};
use classes::Class;
pub(crate) use folding::int_type;
use functions::{Body, FunctionFacts};
use opencl::Marks;
pub(crate) use operators::Infix;
use scopes::{Scope, ScopeId};
use templates::Template;

/// How deeply anything may nest. Every pass recurses, so this bounds the stack.
pub(crate) const MOST_NESTING: usize = 200;
const STARTUP: FunctionId = FunctionId(0);

type Name = Rc<str>;
type Parsed<T> = Result<T, Diagnostic>;

pub(crate) fn parse(unit: Unit, options: &Options) -> Parsed<Program> {
    let prelude_length = unit.prelude_length;
    let mut parser = Parser::new(unit, options);
    parser.reject_invalid_tokens()?;
    if parser.is_opencl {
        parser.declare_opencl_types();
    }
    while parser.position < prelude_length {
        parser.top_level_item()?;
    }
    // The library is one scope out, so that a program may reuse its names.
    parser.scope = parser.new_scope(parser.scope, true);
    parser.global_scope = parser.scope;
    while parser.peek().kind != TokenKind::End {
        parser.top_level_item()?;
    }
    parser.check_labels()?;
    parser.read_needed_bodies()?;
    parser.check_definitions()?;
    parser.program.functions[STARTUP.0].body = Some(parser.startup);
    Ok(parser.program)
}

struct Parser {
    tokens: Vec<Token>,
    position: usize,
    is_cpp: bool,
    is_opencl: bool,
    resolver: Option<Resolver>,
    /// What the qualifiers that are being read have said.
    marks: Marks,
    /// The address space that each type name brings with it.
    named_spaces: FxHashMap<Name, AddressSpace>,
    allow_fragments: bool,
    program: Program,
    startup: Vec<Stmt>,
    scopes: Vec<Scope>,
    scope: ScopeId,
    global_scope: ScopeId,
    body: Body,
    variable_facts: Vec<VariableFacts>,
    function_facts: Vec<FunctionFacts>,
    classes: Vec<Class>,
    templates: Vec<Template>,
    /// The meaning and end of each `name<...>` read so far, so that looking ahead stays cheap.
    template_ids: FxHashMap<(usize, ScopeId), (Type, usize)>,
    /// Used functions whose bodies are still to be read.
    needed_bodies: Vec<FunctionId>,
    /// Declarations of the lengths of variable-length arrays, due before the next statement.
    array_lengths: Vec<Stmt>,
    depth: usize,
    chained_operators: usize,
    loop_count: usize,
    label_count: usize,
}

/// What the parser knows of a variable beyond the tree.
#[derive(Clone, Default)]
struct VariableFacts {
    is_const: bool,
    /// The literal that a `const` variable holds.
    constant: Option<Expr>,
    is_initialized: bool,
    is_only_declared: bool,
    first_use: Option<Span>,
}

impl Parser {
    fn new(unit: Unit, options: &Options) -> Self {
        let startup = Function {
            name: String::new(),
            signature: Signature { result: Type::Void, parameters: Vec::new(), variadic: false },
            parameters: Vec::new(),
            captures: Vec::new(),
            body: None,
            span: unit.tokens.last().map(|end| end.span).unwrap_or_default(),
        };
        Self {
            tokens: cursor::split_shifts(unit.tokens),
            position: 0,
            is_cpp: options.dialect == Dialect::Cpp,
            is_opencl: options.dialect == Dialect::OpenCl,
            resolver: options.resolver,
            marks: Marks::default(),
            named_spaces: FxHashMap::default(),
            allow_fragments: options.allow_fragments,
            program: Program {
                sources: unit.sources,
                records: Vec::new(),
                variables: Vec::new(),
                functions: vec![startup],
                strings: Vec::new(),
                startup: STARTUP,
                opencl: OpenClFacts::default(),
            },
            startup: Vec::new(),
            scopes: vec![Scope::outermost()],
            scope: ScopeId::default(),
            global_scope: ScopeId::default(),
            body: Body::of(STARTUP),
            variable_facts: Vec::new(),
            function_facts: vec![FunctionFacts::default()],
            classes: Vec::new(),
            templates: Vec::new(),
            template_ids: FxHashMap::default(),
            needed_bodies: Vec::new(),
            array_lengths: Vec::new(),
            depth: 0,
            chained_operators: 0,
            loop_count: 0,
            label_count: 0,
        }
    }

    fn new_variable(&mut self, name: &str, ty: Type, storage: Storage, span: Span) -> VarId {
        let variable = Variable { name: name.to_owned(), ty, storage, address_taken: false, span };
        self.program.variables.push(variable);
        self.variable_facts.push(VariableFacts::default());
        VarId(self.program.variables.len() - 1)
    }

    /// Outside functions it is static, because a default argument or a pointer may outlive it.
    fn new_temporary(&mut self, ty: Type, span: Span) -> VarId {
        let function = self.body.function;
        let storage = if function == STARTUP { Storage::Static } else { Storage::Local(function) };
        self.new_variable("", ty, storage, span)
    }

    /// The variable as a place, through its reference if it is one.
    fn place_of(&self, id: VarId, span: Span) -> Expr {
        typed(ExprKind::Var(id), &self.program.variable(id).ty, span)
    }

    fn describe(&self, ty: &Type) -> String {
        ty.describe(&self.program.records)
    }

    fn check_definitions(&self) -> Parsed<()> {
        for (variable, facts) in self.program.variables.iter().zip(&self.variable_facts) {
            if let (true, Some(span)) = (facts.is_only_declared, facts.first_use) {
                let message = format!("`{}` is declared but never defined", variable.name);
                return self.fail(
                    span,
                    message,
                    "define it in this file, or include the one that does",
                );
            }
        }
        Ok(())
    }
}

/// An expression of a declared type. A reference becomes the object that it refers to.
fn typed(kind: ExprKind, declared: &Type, span: Span) -> Expr {
    match declared {
        Type::Reference(target) => pointee(Expr { kind, ty: target.pointer_to(), span }),
        ty => Expr { kind, ty: ty.clone(), span },
    }
}

/// `*pointer`.
fn pointee(pointer: Expr) -> Expr {
    let (ty, span) = (pointer.ty.element().cloned().unwrap_or(Type::Void), pointer.span);
    let index = Box::new(integer(0, Type::INT, span));
    Expr { kind: ExprKind::Index { base: Box::new(pointer), index }, ty, span }
}

fn integer(value: i64, ty: Type, span: Span) -> Expr {
    Expr { kind: ExprKind::Int(value), ty, span }
}

fn sequence(statements: Vec<Stmt>, value: Expr) -> Expr {
    let (ty, span) = (value.ty.clone(), value.span);
    Expr { kind: ExprKind::Sequence(statements, Box::new(value)), ty, span }
}

fn effect(expr: Expr) -> Stmt {
    Stmt { span: expr.span, kind: crate::ast::StmtKind::Expr(expr) }
}
