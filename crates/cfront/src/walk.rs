//! Visits every statement and expression of a tree, parents first.

use crate::ast::{Callee, Expr, ExprKind, Initializer, Stmt, StmtKind};

/// A statement or an expression.
#[derive(Clone, Copy, Debug)]
pub enum Node<'a> {
    /// A statement.
    Stmt(&'a Stmt),
    /// An expression.
    Expr(&'a Expr),
}

impl Stmt {
    /// Calls `visit` on this statement and on everything in it.
    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(Node<'a>)) {
        visit(Node::Stmt(self));
        match &self.kind {
            StmtKind::Expr(value)
            | StmtKind::Return(Some(value))
            | StmtKind::Declare(_, Some(Initializer::Value(value))) => value.walk(visit),
            StmtKind::Declare(_, Some(Initializer::Parts(parts))) => {
                parts.iter().for_each(|(_, part)| part.walk(visit));
            }
            StmtKind::Block(statements) => statements.iter().for_each(|s| s.walk(visit)),
            StmtKind::If { condition, then, otherwise } => {
                condition.walk(visit);
                then.walk(visit);
                otherwise.iter().for_each(|s| s.walk(visit));
            }
            StmtKind::Loop(repeated) => {
                repeated.init.iter().for_each(|s| s.walk(visit));
                repeated.condition.iter().chain(&repeated.step).for_each(|e| e.walk(visit));
                repeated.body.walk(visit);
            }
            StmtKind::Switch { value, body, .. } => {
                value.walk(visit);
                body.walk(visit);
            }
            StmtKind::Declare(_, None)
            | StmtKind::Return(None)
            | StmtKind::Label(_)
            | StmtKind::Goto(_)
            | StmtKind::Break
            | StmtKind::Continue => {}
        }
    }
}

impl Expr {
    /// Calls `visit` on this expression and on everything in it.
    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(Node<'a>)) {
        visit(Node::Expr(self));
        match &self.kind {
            ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::String(_) | ExprKind::Var(_) => {}
            ExprKind::Member { record: operand, .. }
            | ExprKind::Swizzle { vector: operand, .. }
            | ExprKind::AddressOf(operand)
            | ExprKind::Convert(operand)
            | ExprKind::Unary(_, operand) => operand.walk(visit),
            ExprKind::Index { base: left, index: right }
            | ExprKind::Offset { pointer: left, index: right }
            | ExprKind::Assign { target: left, value: right }
            | ExprKind::Binary(_, left, right)
            | ExprKind::Compare(_, left, right)
            | ExprKind::Logical(_, left, right)
            | ExprKind::Distance(left, right) => {
                left.walk(visit);
                right.walk(visit);
            }
            ExprKind::Conditional { condition, then, otherwise } => {
                [condition, then, otherwise].into_iter().for_each(|e| e.walk(visit));
            }
            ExprKind::Update(update) => {
                update.target.walk(visit);
                update.value.walk(visit);
            }
            ExprKind::Call(callee, arguments) => {
                if let Callee::Indirect(pointer) = callee {
                    pointer.walk(visit);
                }
                arguments.iter().for_each(|e| e.walk(visit));
            }
            ExprKind::Closure(_, parts) | ExprKind::Vector(parts) => {
                parts.iter().for_each(|e| e.walk(visit))
            }
            ExprKind::Sequence(statements, value) => {
                statements.iter().for_each(|s| s.walk(visit));
                value.walk(visit);
            }
        }
    }
}
