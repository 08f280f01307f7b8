//! Adds nodes to the graph, and checks their kinds. Constants are worked out on the way.

use std::ops::RangeInclusive;
use std::rc::Rc;

use planish_base::{Diagnostic, Source, Span};
use planish_scamp_machine::Size;

use crate::graph::{HostOp, Id, Kind, Node, Offset, Op, Pipeline};

/// It bounds the depth of every walk over the graph too.
const MOST_NODES: usize = 1000;

#[derive(Clone, Debug)]
pub enum Value {
    Constant(f64),
    /// Rows of one length.
    Matrix(Rc<Vec<Vec<f64>>>),
    Node(Id),
}

#[derive(Clone, Debug)]
pub struct Term {
    pub value: Value,
    pub span: Span,
}

pub struct Builder {
    pub pipeline: Pipeline,
}

impl Builder {
    pub fn new(source: &Source, size: Size) -> Self {
        let (nodes, parameters, states, outputs) = Default::default();
        Self {
            pipeline: Pipeline {
                source: source.clone(),
                size,
                nodes,
                parameters,
                states,
                outputs,
                tolerance: None,
            },
        }
    }

    pub fn error(&self, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(message).at(&self.pipeline.source, span)
    }

    /// An equal node is shared.
    pub fn node(
        &mut self,
        op: Op,
        operands: &[Id],
        kind: Kind,
        span: Span,
    ) -> Result<Id, Diagnostic> {
        let nodes = &mut self.pipeline.nodes;
        if let Some(known) =
            nodes.iter().position(|node| node.operands == operands && node.op == op)
        {
            return Ok(known);
        }
        if nodes.len() == MOST_NODES {
            return Err(self
                .error(span, format!("the pipeline has over {MOST_NODES} operations"))
                .remedy("make it shorter"));
        }
        nodes.push(Node { op, operands: operands.to_vec(), kind, span });
        Ok(nodes.len() - 1)
    }

    /// `None` for a matrix.
    pub fn kind(&self, term: &Term) -> Option<Kind> {
        match term.value {
            Value::Constant(_) => Some(Kind::Number),
            Value::Matrix(_) => None,
            Value::Node(node) => Some(self.pipeline.nodes[node].kind),
        }
    }

    /// How many numbers arithmetic on it goes over.
    pub fn cells(&self, term: &Term) -> usize {
        match &term.value {
            Value::Matrix(rows) => rows.len() * rows[0].len(),
            Value::Node(node)
                if let Op::Host(HostOp::Dense(dense)) = &self.pipeline.nodes[*node].op =>
            {
                dense.bias.len() * dense.weights[0].len()
            }
            _ => 1,
        }
    }

    pub fn mismatch(&self, term: &Term, wanted: &str) -> Diagnostic {
        let remedy = match self.kind(term) {
            Some(Kind::Mask) => "make an image of a mask with `select(mask, 100, 0)`",
            Some(Kind::Image) => {
                "make a mask with a comparison such as `image > 20`, or read an image out with `mean` or `sample`"
            }
            Some(Kind::Vector(_)) => "give a vector to `dense`, `relu`, `argmax` or `concat`",
            Some(Kind::Number) => {
                "check the order of the arguments; weights and sizes cannot be parameters"
            }
            None => "apply a kernel with `conv(image, kernel)`",
        };
        let found = self.kind(term).map_or("a matrix", Kind::name);
        self.error(term.span, format!("expected {wanted}, found {found}")).remedy(remedy)
    }

    /// A number will do for an image.
    pub fn expect(&mut self, term: &Term, kind: Kind) -> Result<Id, Diagnostic> {
        let fits = self
            .kind(term)
            .is_some_and(|found| found == kind || (found, kind) == (Kind::Number, Kind::Image));
        match term.value {
            Value::Constant(value) if fits => {
                self.node(Op::Literal(value), &[], Kind::Number, term.span)
            }
            Value::Node(node) if fits => Ok(node),
            _ => Err(self.mismatch(term, kind.name())),
        }
    }

    pub fn constant(&self, term: &Term) -> Result<f64, Diagnostic> {
        if let Value::Constant(value) = term.value {
            Ok(value)
        } else {
            Err(self.mismatch(term, "a constant"))
        }
    }

    pub fn matrix(&self, term: &Term) -> Result<Rc<Vec<Vec<f64>>>, Diagnostic> {
        match &term.value {
            Value::Matrix(rows) => Ok(rows.clone()),
            _ => Err(self.mismatch(term, "a matrix").remedy("write one as [1 2 1; 2 4 2; 1 2 1]")),
        }
    }

    pub fn whole(&self, term: &Term, range: RangeInclusive<i64>) -> Result<i64, Diagnostic> {
        match self.constant(term)? {
            value if value.fract() == 0.0 && range.contains(&(value as i64)) => Ok(value as i64),
            value => Err(self
                .error(
                    term.span,
                    format!(
                        "{value} is not a whole number from {} to {}",
                        range.start(),
                        range.end()
                    ),
                )
                .remedy("give one in that range")),
        }
    }

    /// A node of `kind` on operands that are all of the kind `taken`.
    pub fn apply(
        &mut self,
        op: Op,
        terms: &[&Term],
        (taken, kind): (Kind, Kind),
        span: Span,
    ) -> Result<Term, Diagnostic> {
        let operands =
            terms.iter().map(|term| self.expect(term, taken)).collect::<Result<Vec<_>, _>>()?;
        Ok(Term { value: Value::Node(self.node(op, &operands, kind, span)?), span })
    }

    pub fn logic(&mut self, op: Op, terms: &[&Term], span: Span) -> Result<Term, Diagnostic> {
        self.apply(op, terms, (Kind::Mask, Kind::Mask), span)
    }

    /// It is a number if all its operands are.
    fn linear(&mut self, op: Op, terms: &[&Term], span: Span) -> Result<Term, Diagnostic> {
        let is_number = terms.iter().all(|term| self.kind(term) == Some(Kind::Number));
        self.apply(
            op,
            terms,
            (Kind::Image, if is_number { Kind::Number } else { Kind::Image }),
            span,
        )
    }

    pub fn weigh(
        &mut self,
        term: &Term,
        mut taps: Vec<(Offset, f64)>,
        span: Span,
    ) -> Result<Term, Diagnostic> {
        taps.retain(|(_, weight)| *weight != 0.0);
        self.linear(Op::Weigh(taps), &[term], span)
    }

    pub fn finite(&self, value: Value, span: Span) -> Result<Term, Diagnostic> {
        let is_usable = |number: &f64| (*number as f32).is_finite();
        match &value {
            Value::Constant(number) if is_usable(number) => Ok(Term { value, span }),
            Value::Matrix(rows) if rows.iter().flatten().all(is_usable) => Ok(Term { value, span }),
            _ => Err(self
                .error(span, "this is too large, or divides by zero")
                .remedy("check its numbers")),
        }
    }

    pub fn add(&mut self, a: &Term, b: &Term, span: Span) -> Result<Term, Diagnostic> {
        match (&a.value, &b.value) {
            (Value::Constant(a), Value::Constant(b)) => self.finite(Value::Constant(a + b), span),
            (Value::Matrix(a), Value::Matrix(b))
                if a[0].len() == b[0].len() && [1, a.len()].contains(&b.len()) =>
            {
                let row =
                    |(a, b): (&Vec<f64>, &Vec<f64>)| a.iter().zip(b).map(|(a, b)| a + b).collect();
                self.finite(
                    Value::Matrix(Rc::new(a.iter().zip(b.iter().cycle()).map(row).collect())),
                    span,
                )
            }
            (Value::Matrix(_), Value::Matrix(_)) => Err(self
                .error(span, "these matrices differ in size")
                .remedy("pad the smaller one with zeros")),
            _ => self.linear(Op::Add, &[a, b], span),
        }
    }

    pub fn subtract(&mut self, a: &Term, b: &Term, span: Span) -> Result<Term, Diagnostic> {
        if self.kind(b) == Some(Kind::Mask) {
            return Err(self.mismatch(b, Kind::Image.name()));
        }
        let negated = self.scale(b, -1.0, b.span)?;
        self.add(a, &negated, span)
    }

    pub fn scale(&mut self, term: &Term, factor: f64, span: Span) -> Result<Term, Diagnostic> {
        let constant = self.finite(Value::Constant(factor), span)?;
        match &term.value {
            Value::Constant(value) => self.finite(Value::Constant(value * factor), span),
            Value::Matrix(rows) => {
                let rows = rows.iter().map(|row| row.iter().map(|cell| cell * factor).collect());
                self.finite(Value::Matrix(Rc::new(rows.collect())), span)
            }
            Value::Node(node) => match self.pipeline.nodes[*node].clone() {
                Node { op: Op::Host(HostOp::Dense(mut dense)), operands, kind, .. } => {
                    dense
                        .weights
                        .iter_mut()
                        .flatten()
                        .chain(&mut dense.bias)
                        .for_each(|w| *w *= factor as f32);
                    Ok(Term {
                        value: Value::Node(self.node(
                            Op::Host(HostOp::Dense(dense)),
                            &operands,
                            kind,
                            span,
                        )?),
                        span,
                    })
                }
                Node { kind: Kind::Mask, .. } => self.multiply_by_mask(term, &constant, span),
                _ => self.weigh(term, vec![((0, 0), factor)], span),
            },
        }
    }

    fn multiply_by_mask(
        &mut self,
        mask: &Term,
        image: &Term,
        span: Span,
    ) -> Result<Term, Diagnostic> {
        self.select([mask, image, &Term { value: Value::Constant(0.0), span }], span)
    }

    pub fn multiply(&mut self, a: &Term, b: &Term, span: Span) -> Result<Term, Diagnostic> {
        match (&a.value, &b.value) {
            (Value::Constant(factor), _) => self.scale(b, *factor, span),
            (_, Value::Constant(factor)) => self.scale(a, *factor, span),
            _ if self.kind(a) == Some(Kind::Mask) => self.multiply_by_mask(a, b, span),
            _ if self.kind(b) == Some(Kind::Mask) => self.multiply_by_mask(b, a, span),
            _ => Err(self
                .error(span, "the array multiplies only by a constant or a mask")
                .remedy("make one side a constant; for a kernel, write `conv(image, kernel)`")),
        }
    }

    pub fn select(&mut self, [mask, yes, no]: [&Term; 3], span: Span) -> Result<Term, Diagnostic> {
        if self.kind(yes) == Some(Kind::Mask) {
            let elsewhere = self.logic(Op::Not, &[mask], span)?;
            let [yes, no] = [
                self.logic(Op::And, &[mask, yes], span)?,
                self.logic(Op::And, &[&elsewhere, no], span)?,
            ];
            return self.logic(Op::Or, &[&yes, &no], span);
        }
        let operands = [
            self.expect(mask, Kind::Mask)?,
            self.expect(yes, Kind::Image)?,
            self.expect(no, Kind::Image)?,
        ];
        Ok(Term { value: Value::Node(self.node(Op::Select, &operands, Kind::Image, span)?), span })
    }

    pub fn exceeds(&mut self, a: &Term, b: &Term, span: Span) -> Result<Term, Diagnostic> {
        let difference = self.subtract(a, b, span)?;
        self.apply(Op::Positive, &[&difference], (Kind::Image, Kind::Mask), span)
    }

    pub fn xor(&mut self, a: &Term, b: &Term, span: Span) -> Result<Term, Diagnostic> {
        let [either, both] =
            [self.logic(Op::Or, &[a, b], span)?, self.logic(Op::And, &[a, b], span)?];
        let not_both = self.logic(Op::Not, &[&both], span)?;
        self.logic(Op::And, &[&either, &not_both], span)
    }
}
