//! Whether the value that a loop leaves in a variable can be read afterwards. C programs often
//! declare their counters and temporaries at the top, and those should cost the array nothing.

use planish_cfront::{
    Expr, ExprKind, FunctionId, LoopId, Node, Program, Stmt, StmtKind, Storage, VarId,
};

/// Follows the code forward from the loop, until the variable is surely assigned.
struct Search {
    root: LoopId,
    variable: VarId,
    /// Whether the variable may still hold what the loop left.
    exposed: bool,
    /// Whether it was exposed at a `break` or `continue` of the loop being searched.
    escaped: bool,
    found: bool,
}

pub(super) fn is_read_after(
    program: &Program,
    function: FunctionId,
    root: LoopId,
    variable: VarId,
) -> bool {
    let mut search = Search { root, variable, exposed: false, escaped: false, found: false };
    program.function(function).body.iter().flatten().for_each(|it| search.statement(it));
    search.found || program.variable(variable).storage == Storage::Static
}

impl Search {
    fn statement(&mut self, statement: &Stmt) {
        match &statement.kind {
            StmtKind::Expr(expression) => self.expression(expression),
            StmtKind::Block(statements) => statements.iter().for_each(|it| self.statement(it)),
            StmtKind::If { condition, then, otherwise } => {
                self.expression(condition);
                let before = self.exposed;
                self.statement(then);
                let after = std::mem::replace(&mut self.exposed, before);
                otherwise.iter().for_each(|it| self.statement(it));
                self.exposed |= after;
            }
            StmtKind::Loop(inner) => self.repeated(statement, inner),
            StmtKind::Break | StmtKind::Continue => self.escaped |= self.exposed,
            StmtKind::Label(_) => self.exposed = true,
            other => {
                self.escaped |= self.exposed;
                statement.walk(&mut |node| self.visit(node));
                self.escaped |= self.exposed;
                self.exposed &= !matches!(other, StmtKind::Declare(id, _) if *id == self.variable);
            }
        }
    }

    fn repeated(&mut self, statement: &Stmt, inner: &planish_cfront::Loop) {
        inner.init.iter().for_each(|it| self.statement(it));
        let mut holds_root = false;
        statement.walk(&mut |node| holds_root |= self.is_root(node));
        // A second pass finds the reads that come before the root in the text.
        let passes = if holds_root && inner.id != self.root && !self.exposed { 2 } else { 1 };
        let outer = std::mem::take(&mut self.escaped);
        for _ in 0..passes {
            let before = self.exposed;
            inner.condition.iter().for_each(|it| self.expression(it));
            self.statement(&inner.body);
            self.exposed |= self.escaped;
            inner.step.iter().chain(&inner.condition).for_each(|it| self.expression(it));
            self.exposed |= before || self.escaped;
        }
        self.escaped = outer;
        self.exposed |= inner.id == self.root;
    }

    fn expression(&mut self, expression: &Expr) {
        match &expression.kind {
            ExprKind::Assign { target, value } if target.kind == ExprKind::Var(self.variable) => {
                self.expression(value);
                self.exposed = false;
            }
            ExprKind::Sequence(statements, last) => {
                statements.iter().for_each(|it| self.statement(it));
                self.expression(last);
            }
            _ => expression.walk(&mut |node| self.visit(node)),
        }
    }

    /// For code whose flow is not followed: any mention is a read, and nothing assigns.
    fn visit(&mut self, node: Node) {
        let reads = matches!(node, Node::Expr(it) if it.kind == ExprKind::Var(self.variable));
        self.found |= reads && self.exposed;
        self.exposed |= self.is_root(node);
    }

    fn is_root(&self, node: Node) -> bool {
        matches!(node, Node::Stmt(Stmt { kind: StmtKind::Loop(it), .. }) if it.id == self.root)
    }
}
