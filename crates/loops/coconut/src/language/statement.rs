//! Checks a kernel's declarations, its loop and the statements in that.

use planish_base::Span;

use super::syntax::{Counter, Declaration, Name, Statement};
use super::value::Value;
use super::{Binding, Checked, Checker};
use crate::kernel::{Array, Element, Op, Role, Term};

const MOST_ARRAYS: usize = 64;
const MOST_ITERATIONS: i64 = 1 << 22;

impl<'a> Checker<'a> {
    pub fn kernel_body(&mut self, name: &Name, body: &'a [Statement]) -> Checked<()> {
        self.kernel.name.clone_from(&name.text);
        let Some((Statement::For(counter, inner), before)) = body.split_last() else {
            return Err(self.fault(
                name.span,
                "this kernel does not end in a loop",
                "end it with one `for n in 0..N { ... }`",
            ));
        };
        for statement in before {
            match statement {
                Statement::Declare(declaration) => self.declare(declaration)?,
                other => self.statement(other)?,
            }
        }
        self.main_loop(counter, inner)?;
        self.finish_arrays()?;
        if self.kernel.arrays.iter().all(|array| array.role != Role::Output) {
            return Err(self.fault(
                name.span,
                "this kernel has no output",
                "declare one with `out`",
            ));
        }
        self.kernel.discharge();
        Ok(())
    }

    fn main_loop(&mut self, counter: &'a Counter, body: &'a [Statement]) -> Checked<()> {
        let start = self.integer(&counter.start)?;
        let iterations = i64::from(self.integer(&counter.end)?) - i64::from(start);
        if !(1..=MOST_ITERATIONS).contains(&iterations) {
            let remedy = format!("give it 1 to {MOST_ITERATIONS}");
            return Err(self.fault(
                counter.end.span,
                format!("the loop has {iterations} iterations"),
                remedy,
            ));
        }
        self.kernel.iterations = iterations as usize;
        let index = self.apply(Op::Index, &[]);
        let index = self.apply(Op::IntAdd, &[index, Term::Int(start)]);
        self.locals.push((&counter.name.text, Binding::Value(Value::scalar(Element::Int, index))));
        self.statements(body)
    }

    fn declare(
        &mut self,
        Declaration { role, name, declared, bounds, contents }: &'a Declaration,
    ) -> Checked<()> {
        let of = self.value_type(declared)?;
        let repeated = self.kernel.arrays.iter().any(|array| array.name == name.text);
        if repeated || self.kernel.arrays.len() == MOST_ARRAYS || of.element == Element::Bool {
            let remedy = format!(
                "declare up to {MOST_ARRAYS} arrays of f32, c32 or i32, each with its own name"
            );
            return Err(self.fault(
                name.span,
                format!("`{}` cannot be declared", name.text),
                remedy,
            ));
        }
        let mut array = Array::new(&name.text, *role, of.element, of.shape.clone());
        if let Some(bounds) = bounds {
            if *role != Role::Input {
                return Err(self.fault(
                    bounds.0.span,
                    "only an input has a range",
                    "write `assume` in the loop instead",
                ));
            }
            array.range = Some(self.interval(bounds)?);
        }
        if let Some(contents) =
            contents.as_ref().filter(|_| self.with_examples || *role != Role::Input)
        {
            let value = self.expression(contents)?;
            let known: Option<_> = self
                .convert(&value, &of, contents.span)?
                .terms
                .iter()
                .map(|term| term.known())
                .collect();
            array.contents = Some(known.ok_or_else(|| {
                self.fault(
                    contents.span,
                    "this must be known when compiling",
                    "use numbers and constants",
                )
            })?);
        }
        self.locals.push((&name.text, Binding::Array(self.kernel.arrays.len())));
        self.kernel.arrays.push(array);
        self.arrays.declare(of, name.span);
        Ok(())
    }

    pub fn statements(&mut self, statements: &'a [Statement]) -> Checked<()> {
        self.depth += 1;
        statements.iter().try_for_each(|statement| self.statement(statement))?;
        self.depth -= 1;
        Ok(())
    }

    fn statement(&mut self, statement: &'a Statement) -> Checked<()> {
        match statement {
            Statement::Let(name, declared, expression) => {
                let value = self.annotated(declared.as_ref(), expression)?;
                self.locals.push((&name.text, Binding::Value(value)));
                Ok(())
            }
            Statement::Assume(subject, bounds) => {
                let (value, interval) = (self.expression(subject)?, self.interval(bounds)?);
                self.claim(&value.terms, interval, subject.span, true);
                Ok(())
            }
            Statement::For(counter, body) => {
                self.count(counter, |checker| checker.statements(body))
            }
            Statement::Assign { target, indices, operator, value } => {
                let (given, span) = (self.expression(value)?, target.span.to(value.span));
                match self.lookup(&target.text).cloned() {
                    Some(Binding::Array(array)) => {
                        self.write(array, indices, operator, &given, span)
                    }
                    _ => self.rebind(target, indices.is_empty(), operator, &given, span),
                }
            }
            Statement::Declare(Declaration { name, .. })
            | Statement::Instruction { result: name, .. } => Err(self.fault(
                name.span,
                "an array cannot be declared here",
                "declare it in the kernel, before the loop",
            )),
        }
    }

    /// Gives a `let` of this iteration, or of this function, a new value.
    fn rebind(
        &mut self,
        name: &Name,
        whole: bool,
        operator: &str,
        given: &Value,
        span: Span,
    ) -> Checked<()> {
        let old = self.named(name, &[], name.span)?;
        let counter = self
            .locals
            .iter()
            .position(|(_, bound)| matches!(bound, Binding::Value(v) if self.is_counter(v)));
        let local = self.locals.iter().rposition(|(known, _)| *known == name.text);
        let Some(local) = local.filter(|&at| {
            whole && counter.is_none_or(|counter| at > counter || self.in_function())
        }) else {
            let remedy = "only a whole `let` from inside the loop can; declare a value that lasts with `state`";
            return Err(self.fault(
                span,
                format!("`{}` cannot be changed here", name.text),
                remedy,
            ));
        };
        let new = if operator == "=" {
            given.clone()
        } else {
            self.binary(&operator[..1], &old, given, span)?
        };
        let of = Self::common_type(&[old, new.clone()]).unwrap_or(new.of.clone());
        self.locals[local].1 = Binding::Value(self.convert(&new, &of, span)?);
        Ok(())
    }

    /// A function sees none of the kernel's arrays.
    fn in_function(&self) -> bool {
        !self.locals.iter().any(|(_, bound)| matches!(bound, Binding::Array(_)))
    }

    fn is_counter(&self, value: &Value) -> bool {
        self.kernel.flow.affine(value.terms[0]).is_some_and(|(stride, _)| stride == 1)
    }
}
