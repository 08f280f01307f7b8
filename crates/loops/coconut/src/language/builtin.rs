//! The functions that the language itself provides.

use planish_base::Span;

use super::value::{Value, ValueType};
use super::{Checked, Checker};
use crate::kernel::{Element, Op, Term};
use crate::special::Function;

/// Each name, with the number of its arguments.
pub const BUILTINS: [(&str, usize); 20] = [
    ("sin", 1),
    ("cos", 1),
    ("exp", 1),
    ("log", 1),
    ("tanh", 1),
    ("sqrt", 1),
    ("abs", 1),
    ("floor", 1),
    ("round", 1),
    ("f32", 1),
    ("i32", 1),
    ("re", 1),
    ("im", 1),
    ("sum", 1),
    ("min", 2),
    ("max", 2),
    ("xor", 2),
    ("complex", 2),
    ("fourier", 2),
    ("spline", 3),
];

impl Checker<'_> {
    /// `span` is the whole call's, and `places` are its arguments'.
    pub fn builtin(
        &mut self,
        name: &str,
        arguments: &[Value],
        span: Span,
        places: &[Span],
    ) -> Checked<Value> {
        let x = &arguments[0];
        let typed = |element| ValueType { element, ..x.of.clone() };
        match (name, x.of.element) {
            ("min" | "max" | "xor", _) => self.binary(name, x, &arguments[1], span),
            ("complex", _) => self.complex(x, &arguments[1], span),
            ("fourier", _) => self.fourier(x, &arguments[1], span),
            ("spline", _) => self.spline(x, &arguments[1], &arguments[2], places[1]),
            ("sum", _) if !x.of.shape.is_empty() => {
                let entries =
                    (0..x.of.shape[0] as i32).map(|at| self.entry(x, Term::Int(at), span));
                let entries = entries.collect::<Checked<Vec<_>>>()?;
                entries[1..]
                    .iter()
                    .try_fold(entries[0].clone(), |sum, entry| self.binary("+", &sum, entry, span))
            }
            ("re" | "im", Element::Complex) => {
                let parts: Vec<_> =
                    x.terms.iter().skip(usize::from(name == "im")).step_by(2).copied().collect();
                Ok(Value::new(typed(Element::Real), parts))
            }
            ("f32", Element::Real) | ("i32", Element::Int) => Ok(x.clone()),
            ("f32", Element::Int) => Ok(self.map(&Op::ToReal, x, typed(Element::Real))),
            ("i32", Element::Real) => Ok(self.map(&Op::ToInt, x, typed(Element::Int))),
            ("abs", Element::Int) => {
                self.unary("-", x, span).and_then(|negated| self.binary("max", x, &negated, span))
            }
            _ => {
                let real =
                    x.promoted(Element::Real).ok_or_else(|| self.undefined(name, &x.of, span))?;
                self.real_function(name, &real, span, places[0])
            }
        }
    }

    fn real_function(
        &mut self,
        name: &str,
        x: &Value,
        span: Span,
        argument: Span,
    ) -> Checked<Value> {
        let of = x.of.clone();
        match (name, Function::named(name)) {
            ("abs", _) => Ok(self.map(&Op::Abs, x, of)),
            ("floor", _) => Ok(self.map(&Op::Floor, x, of)),
            ("round", _) => {
                Ok(Value::new(of, x.terms.iter().map(|&x| self.round(x)).collect::<Vec<_>>()))
            }
            ("sqrt", _) => {
                let odd = || {
                    self.fault(
                        span,
                        format!("the unit {} has no square root", of.unit),
                        "its powers must be even",
                    )
                };
                let unit = of.unit.root().ok_or_else(odd)?;
                Ok(self.map(&Op::Sqrt, x, ValueType { unit, ..of }))
            }
            (_, Some(function)) if of.unit.is_one() => {
                let varying: Vec<_> =
                    x.terms.iter().copied().filter(|term| term.known().is_none()).collect();
                if let Some(domain) = self.target().domain(function).filter(|_| !varying.is_empty())
                {
                    self.claim(&varying, domain, argument, false);
                }
                Ok(self.map(&Op::Special(function), x, of))
            }
            (_, Some(_)) => {
                let remedy = format!("divide it by a quantity with the unit {}", of.unit);
                Err(self.fault(
                    span,
                    format!("`{name}` takes a number without a unit, not {of}"),
                    remedy,
                ))
            }
            _ => Err(self.undefined(name, &of, span)),
        }
    }

    /// The nearest whole number, with halves going up.
    fn round(&mut self, x: Term) -> Term {
        let half = Term::Real(0.5);
        let raised = self.apply(Op::Add, &[x, half]);
        let guess = self.apply(Op::Floor, &[raised]);
        // The sum can round up to the next whole number: just below a half, and from 2^23 on.
        let least = self.apply(Op::Sub, &[guess, half]);
        let (too_high, floor) = (self.apply(Op::Less, &[x, least]), self.apply(Op::Floor, &[x]));
        self.apply(Op::Select, &[too_high, floor, guess])
    }

    fn complex(&mut self, re: &Value, im: &Value, span: Span) -> Checked<Value> {
        let (re, im, of) = self.align("pair", re, im, span)?;
        let parts = re.promoted(Element::Real).zip(im.promoted(Element::Real));
        let (re, im) = parts.ok_or_else(|| self.undefined("complex", &of, span))?;
        let terms: Vec<_> =
            (0..of.cells()).flat_map(|at| [re.cell(at)[0], im.cell(at)[0]]).collect();
        Ok(Value::new(ValueType { element: Element::Complex, ..of }, terms))
    }
}
