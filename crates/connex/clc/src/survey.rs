//! Follows a kernel's calls, to find what it needs and to refuse what the array cannot do.

use planish_base::Diagnostic;
use planish_cfront::{AddressSpace, Callee, Expr, ExprKind, Node, Span, Storage, VarId};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::builtins;
use crate::units::{Routine, Units};

/// How deep calls may go. Every one is inlined.
const MOST_CALL_DEPTH: usize = 64;

/// What a kernel asks of a launch.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Needs {
    /// Whether it can tell its work-groups apart.
    pub groups: bool,
    /// Whether it calls `reduce`, which needs the array for one group.
    pub sums: bool,
    /// The bytes of its `__local` variables.
    pub local_bytes: u64,
}

struct Survey<'a> {
    units: &'a Units,
    needs: Needs,
    /// Whether each function that was reached is done.
    reached: FxHashMap<Routine, bool>,
    locals: FxHashSet<(usize, VarId)>,
}

pub(crate) fn survey(units: &Units, kernel: Routine) -> Result<Needs, Diagnostic> {
    let (needs, reached, locals) = Default::default();
    let mut survey = Survey { units, needs, reached, locals };
    survey.function(kernel, 0)?;
    Ok(survey.needs)
}

impl Survey<'_> {
    fn function(&mut self, routine: Routine, depth: usize) -> Result<(), Diagnostic> {
        self.reached.insert(routine, false);
        let mut nodes = Vec::new();
        for statement in self.units.function(routine).body.iter().flatten() {
            statement.walk(&mut |node| nodes.push(node));
        }
        for node in nodes {
            if let Node::Expr(expr) = node {
                self.expression(routine, expr, depth)?;
            }
        }
        self.reached.insert(routine, true);
        Ok(())
    }

    fn expression(&mut self, within: Routine, expr: &Expr, depth: usize) -> Result<(), Diagnostic> {
        let (program, span) = (self.units.program(within.unit), expr.span);
        let space = |id| program.opencl.qualifiers.get(id).map(|it| it.space);
        match &expr.kind {
            ExprKind::Var(id) if space(id) == Some(AddressSpace::Local) => {
                let variable = program.variable(*id);
                self.needs.groups = true;
                if variable.storage == Storage::Static && self.locals.insert((within.unit, *id)) {
                    let size = program.size_of(&variable.ty).unwrap_or(0);
                    self.needs.local_bytes = self.needs.local_bytes.saturating_add(size);
                }
                Ok(())
            }
            ExprKind::Closure(..) | ExprKind::Call(Callee::Indirect(_), _) => self.refuse(
                within,
                span,
                "OpenCL C has no pointers to functions",
                "call it by name",
            ),
            &ExprKind::Call(Callee::Direct(function), _) => {
                self.call(within, Routine { function, ..within }, span, depth)
            }
            _ => Ok(()),
        }
    }

    fn call(
        &mut self,
        within: Routine,
        called: Routine,
        span: Span,
        depth: usize,
    ) -> Result<(), Diagnostic> {
        let declared = self.units.function(called);
        let name = &declared.name;
        let Some(defined) = self.units.definition(called) else {
            let Some(builtin) = builtins::find(name, &declared.signature.parameters) else {
                return self.refuse(
                    within,
                    span,
                    &format!("`{name}` is never defined"),
                    "give it a body",
                );
            };
            self.needs.groups |= builtin.sees_groups;
            self.needs.sums |= name == "reduce";
            return Ok(());
        };
        match self.reached.get(&defined) {
            Some(true) => Ok(()),
            Some(false) => {
                self.refuse(within, span, &format!("`{name}` is recursive"), "write a loop")
            }
            None if depth == MOST_CALL_DEPTH => {
                let message = format!("calls go more than {MOST_CALL_DEPTH} deep");
                self.refuse(within, span, &message, "merge some of the functions")
            }
            None => self.function(defined, depth + 1),
        }
    }

    fn refuse(
        &self,
        within: Routine,
        span: Span,
        message: &str,
        remedy: &str,
    ) -> Result<(), Diagnostic> {
        Err(self.units.error((within.unit, span), message).remedy(remedy))
    }
}
