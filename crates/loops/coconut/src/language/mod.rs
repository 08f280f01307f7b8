//! The kernel language. Checking a kernel runs it symbolically: functions are inlined, inner loops
//! unrolled and constants folded, and every operation checks the types that it meets.

mod arithmetic;
mod arrays;
mod builtin;
mod call;
mod expression;
mod modules;
mod parse;
mod parse_expression;
mod patterns;
mod statement;
mod syntax;
mod value;

use std::rc::Rc;
use std::sync::Arc;

use planish_base::{Diagnostic, Source, Span, closest};
use rustc_hash::FxHashMap;

pub use modules::Modules;
use syntax::{Definition, Item, Name, UnitTerms};
use value::{Unit, Value, ValueType};

use crate::kernel::{Element, Fit, Interval, Kernel, Node, Obligation, Op, RangeClaim, Term};
use crate::{Options, Target};

/// Limits that make every check end soon: steps of evaluation, nodes, and depth with calls.
const MOST_STEPS: usize = 30_000_000;
const MOST_NODES: usize = 40_000;
const MOST_DEPTH: usize = 160;

type Checked<T> = Result<T, Diagnostic>;

/// Where a `join` is: its module, and its place there.
pub type Site = (String, usize);

/// What lasts from one check of a kernel to the next.
#[derive(Default)]
pub struct Choices {
    /// For each join, the alternative taken, and those that the target can use.
    pub joins: Vec<(Site, usize, Vec<usize>)>,
    fits: Vec<Arc<Fit>>,
}

#[derive(Clone)]
enum Binding<'a> {
    Value(Value),
    Array(usize),
    Function(&'a Definition, &'a Source),
}

struct Checker<'a> {
    options: &'a Options,
    choices: &'a mut Choices,
    /// Whether to work the inputs' examples out, which comparing joins has no need of.
    with_examples: bool,
    /// Whether `1/2` is a half, as it is in a formula on its own, which has no indices to work out.
    real_quotients: bool,
    source: &'a Source,
    globals: FxHashMap<&'a str, Binding<'a>>,
    locals: Vec<(&'a str, Binding<'a>)>,
    units: Vec<(&'a str, Unit)>,
    kernel: Kernel,
    arrays: arrays::Arrays,
    /// Set when assembly for another target was used, with the fault to report if no join avoids it.
    foreign: Option<Diagnostic>,
    steps: usize,
    depth: usize,
}

/// Checks the one kernel of the modules.
pub fn check(
    modules: &Modules,
    options: &Options,
    choices: &mut Choices,
    with_examples: bool,
) -> Checked<Kernel> {
    let (main, _) = modules.main();
    let mut checker = Checker::new(modules, options, choices, with_examples)?;
    let is_constant = |name: &str| matches!(checker.globals.get(name), Some(Binding::Value(_)));
    if let Some((name, _)) = options.constants.iter().find(|(name, _)| !is_constant(name)) {
        return Err(Diagnostic::error(format!("there is no constant `{name}` to set"))
            .in_file(main.name())
            .remedy("name one that the file declares with `const`"));
    }
    let (name, body) = modules.kernel()?;
    checker.kernel_body(name, body)?;
    checker.foreign.map_or(Ok(checker.kernel), Err)
}

/// A formula in `x`, as the nodes to fit.
pub fn formula(text: &Source, options: &Options) -> Checked<Vec<Node>> {
    let (modules, expression, mut choices) =
        (Modules::standard()?, parse::expression(text)?, Choices::default());
    let mut checker = Checker::new(&modules, options, &mut choices, false)?;
    let x = checker.apply(Op::Variable, &[]);
    checker.source = text;
    checker.real_quotients = true;
    checker.locals.push(("x", Binding::Value(Value::scalar(Element::Real, x))));
    let value = checker.expression(&expression)?;
    let value = checker.convert(&value, &ValueType::scalar(Element::Real), expression.span)?;
    Fit::extract(&checker.kernel.flow, value.terms[0])
        .map_err(|fault| fault.at(text, expression.span))
}

impl<'a> Checker<'a> {
    fn new(
        modules: &'a Modules,
        options: &'a Options,
        choices: &'a mut Choices,
        with_examples: bool,
    ) -> Checked<Self> {
        let (globals, locals, units, arrays) = Default::default();
        let (source, kernel) =
            (modules.main().0, Kernel { accuracy: options.accuracy, ..Kernel::default() });
        let mut checker = Self {
            options,
            choices,
            with_examples,
            real_quotients: false,
            source,
            globals,
            locals,
            units,
            kernel,
            arrays,
            foreign: None,
            steps: 0,
            depth: 0,
        };
        for (source, items) in modules.in_order() {
            checker.source = source;
            items.iter().try_for_each(|item| checker.item(item))?;
        }
        Ok(checker)
    }

    fn item(&mut self, item: &'a Item) -> Checked<()> {
        let (name, binding) = match item {
            Item::Use(_) | Item::Kernel(..) => return Ok(()),
            Item::Unit(name, terms) => {
                let unit =
                    terms.as_ref().map_or(Ok(Unit::base(&name.text)), |terms| self.unit(terms))?;
                self.units.push((&name.text, unit));
                return Ok(());
            }
            Item::Function(definition) => {
                (&definition.name, Binding::Function(definition, self.source))
            }
            Item::Const(name, declared, expression) => {
                let value = self.annotated(declared.as_ref(), expression)?;
                (name, Binding::Value(self.overridden(name, value)?))
            }
        };
        let earlier = self.globals.insert(&name.text, binding);
        if earlier.is_some() && !Modules::is_standard_name(&name.text) {
            return Err(self.fault(
                name.span,
                format!("`{}` is defined twice", name.text),
                "rename one of them",
            ));
        }
        Ok(())
    }

    fn overridden(&self, name: &Name, value: Value) -> Checked<Value> {
        let Some(&(_, given)) = self.options.constants.iter().rfind(|(set, _)| *set == name.text)
        else {
            return Ok(value);
        };
        let term = match (value.of.element, &value.terms[..]) {
            (Element::Real, [_]) => Term::Real(given),
            (Element::Int, [_]) if given == f64::from(given as i32) => Term::Int(given as i32),
            _ => {
                return Err(self.fault(
                    name.span,
                    format!("a constant of type {} cannot be {given}", value.of),
                    "set a value of its type",
                ));
            }
        };
        Ok(Value { terms: Rc::new([term]), ..value })
    }

    fn fault(
        &self,
        span: Span,
        message: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Diagnostic {
        Diagnostic::error(message).at(self.source, span).remedy(remedy)
    }

    fn unknown<'n>(
        &self,
        what: &str,
        name: &Name,
        known: impl Iterator<Item = &'n str>,
        remedy: &str,
    ) -> Diagnostic {
        let remedy = closest(&name.text, known)
            .map_or(remedy.to_owned(), |near| format!("did you mean `{near}`? If not, {remedy}"));
        self.fault(name.span, format!("there is no {what} `{}`", name.text), remedy)
    }

    fn lookup(&self, name: &str) -> Option<&Binding<'a>> {
        self.locals
            .iter()
            .rfind(|(known, _)| *known == name)
            .map(|(_, binding)| binding)
            .or(self.globals.get(name))
    }

    fn unit(&self, terms: &UnitTerms) -> Checked<Unit> {
        terms.iter().try_fold(Unit::default(), |product, (name, power)| {
            let found = self.units.iter().rfind(|(known, _)| *known == name.text);
            let unknown = || {
                self.unknown(
                    "unit",
                    name,
                    self.units.iter().map(|unit| unit.0),
                    "declare it with `unit`",
                )
            };
            Ok(product.times(&found.ok_or_else(unknown)?.1, *power))
        })
    }

    fn apply(&mut self, op: Op, operands: &[Term]) -> Term {
        self.steps += 1;
        self.kernel.flow.apply(op, operands)
    }

    fn spend(&mut self, steps: usize, span: Span) -> Checked<()> {
        self.steps += steps;
        if self.steps > MOST_STEPS || self.kernel.flow.nodes.len() > MOST_NODES {
            let message = format!(
                "unrolled, this takes over {MOST_NODES} operations, or {MOST_STEPS} steps to work out"
            );
            return Err(self.fault(
                span,
                message,
                "shorten the inner loops, and give long inputs in files",
            ));
        }
        if self.depth > MOST_DEPTH {
            return Err(self.fault(
                span,
                format!("calls nest more than {MOST_DEPTH} deep here"),
                "remove the recursion",
            ));
        }
        Ok(())
    }

    fn oblige(&mut self, obligation: Obligation, span: Span) {
        let place = Some(format!("{}:{}", self.source.name(), self.source.line_of(span.start)));
        let same = |known: &&mut Obligation| {
            known.place == place && known.statement == obligation.statement
        };
        match self.kernel.obligations.iter_mut().find(same) {
            Some(known) => known
                .claim
                .iter_mut()
                .zip(obligation.claim)
                .for_each(|(to, from)| to.terms.extend(from.terms)),
            None => self.kernel.obligations.push(Obligation { place, ..obligation }),
        }
    }

    /// Records that `terms`, written at `span`, must lie in `interval`.
    fn claim(&mut self, terms: &[Term], interval: Interval, span: Span, assumed: bool) {
        let text = self.source.text()[span.start..span.end]
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        let claim = Some(RangeClaim {
            terms: terms.to_vec(),
            interval: interval.with_stored_ends(),
            assumed,
        });
        self.oblige(
            Obligation {
                claim,
                ..Obligation::open("range", format!("`{text:.60}` is within {interval}"))
            },
            span,
        );
    }

    fn target(&self) -> Target {
        self.options.target
    }
}
