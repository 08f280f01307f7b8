//! Reads and writes of the kernel's arrays, sorted by their indices into streams, states and windows.

use std::collections::BTreeMap;

use planish_base::{Diagnostic, Span};

use super::syntax::Expression;
use super::value::{Value, ValueType};
use super::{Checked, Checker};
use crate::kernel::{
    Element, Interval, Obligation, Op, RangeClaim, Role, State, Store, Term, Update, Window,
};

const MOST_STATES: usize = 256;

/// How the loop uses an array that it writes.
#[derive(Default)]
enum Usage {
    #[default]
    Unused,
    /// With constant indices: for each word, its state.
    Cells(BTreeMap<usize, usize>),
    /// With the loop's counter: the stride, and the words written so far, by their offset.
    Stream(usize, BTreeMap<usize, Term>),
    /// With indices from the data.
    Scatter(Vec<Update>, Span),
}

#[derive(Default)]
pub struct Arrays(Vec<(ValueType, Span, Usage)>);

impl Arrays {
    pub fn declare(&mut self, of: ValueType, span: Span) {
        self.0.push((of, span, Usage::Unused));
    }
}

/// Some cells of an array, as a statement names them.
struct Access {
    array: usize,
    indices: Vec<Term>,
    of: ValueType,
    /// The first word, and the same as a stride and an offset if it is one.
    word: Term,
    affine: Option<(usize, usize)>,
    span: Span,
}

impl<'a> Checker<'a> {
    fn access(&mut self, array: usize, indices: &'a [Expression], span: Span) -> Checked<Access> {
        let whole = self.arrays.0[array].0.clone();
        let (mut terms, mut word) = (Vec::new(), Term::Int(0));
        for (axis, index) in indices.iter().enumerate() {
            let &size =
                whole.shape.get(axis).ok_or_else(|| self.too_many_indices(&whole, index.span))?;
            let term = self.index_term(index)?;
            if let Some((stride, offset)) = self.kernel.flow.affine(term) {
                for end in [offset, offset + stride * (self.kernel.iterations as i64 - 1)] {
                    self.bounded(Term::Real(end as f64), size, index.span)?;
                }
            }
            let step =
                self.apply(Op::IntMul, &[term, Term::Int(whole.indexed(axis + 1).words() as i32)]);
            word = self.apply(Op::IntAdd, &[word, step]);
            terms.push(term);
        }
        let of = whole.indexed(indices.len());
        self.spend(of.words(), span)?;
        let forward = |(stride, offset): (i64, i64)| {
            usize::try_from(stride).ok().zip(usize::try_from(offset).ok())
        };
        Ok(Access {
            array,
            indices: terms,
            of,
            word,
            affine: self.kernel.flow.affine(word).and_then(forward),
            span,
        })
    }

    pub fn read(&mut self, array: usize, indices: &'a [Expression], span: Span) -> Checked<Value> {
        let access = self.access(array, indices, span)?;
        if access.affine.is_none() {
            for (axis, (&term, index)) in access.indices.iter().zip(indices).enumerate() {
                self.bounded(term, self.arrays.0[array].0.shape[axis], index.span)?;
            }
        }
        self.fetch(&access)
    }

    fn fetch(&mut self, access: &Access) -> Checked<Value> {
        let terms = (0..access.of.words()).map(|word| self.word(access, word));
        Ok(Value::new(access.of.clone(), terms.collect::<Checked<Vec<_>>>()?))
    }

    fn word(&mut self, access: &Access, word: usize) -> Checked<Term> {
        let Access { array, affine, span, .. } = *access;
        self.spend(1, span)?;
        if self.kernel.arrays[array].role == Role::Input {
            // An array streams with one stride. Any other use reads it whole.
            let streamed = |&(stride, _): &(usize, usize)| {
                stride == 0 || [0, stride].contains(&self.kernel.stride(array))
            };
            let Some((stride, offset)) = affine.filter(streamed) else {
                let index = self.apply(Op::IntAdd, &[access.word, Term::Int(word as i32)]);
                return Ok(self.apply(Op::Gather { array }, &[index]));
            };
            return Ok(self.apply(Op::Load { array, stride, offset: offset + word }, &[]));
        }
        if self.kernel.iterations == 0 {
            return Err(self.fault(
                span,
                "outputs and states can only be used in the loop",
                "give a first value in the declaration",
            ));
        }
        match (affine, &self.arrays.0[array].2) {
            (Some((0, offset)), Usage::Unused | Usage::Cells(_)) => {
                self.state(access, offset + word).map(|at| self.kernel.states[at].next)
            }
            (Some((stride, offset)), Usage::Stream(own, written))
                if stride == *own && written.contains_key(&(offset + word)) =>
            {
                Ok(written[&(offset + word)])
            }
            _ => Err(self.fault(
                span,
                "this iteration has not written that yet",
                "write it first, or keep earlier values in a `state`",
            )),
        }
    }

    /// The state of a word. Its `next` is the word's value so far in the iteration.
    fn state(&mut self, access: &Access, word: usize) -> Checked<usize> {
        let (array, count) = (access.array, self.kernel.states.len());
        let mut cells = if let Usage::Cells(cells) = std::mem::take(&mut self.arrays.0[array].2) {
            cells
        } else {
            BTreeMap::new()
        };
        let state = *cells.entry(word).or_insert(count);
        self.arrays.0[array].2 = Usage::Cells(cells);
        if state == MOST_STATES {
            return Err(self.fault(
                access.span,
                format!("a loop carries at most {MOST_STATES} words"),
                "use smaller states",
            ));
        }
        if state == count {
            let first =
                self.kernel.arrays[array].contents.as_ref().map_or(0.0, |contents| contents[word]);
            let initial = if access.of.element == Element::Int {
                Term::Int(first as i32)
            } else {
                Term::Real(first)
            };
            let next = self.apply(Op::State(state), &[]);
            self.kernel.states.push(State { initial, next, cell: Some((array, word)) });
        }
        Ok(state)
    }

    pub fn write(
        &mut self,
        array: usize,
        indices: &'a [Expression],
        operator: &str,
        given: &Value,
        span: Span,
    ) -> Checked<()> {
        if self.kernel.arrays[array].role == Role::Input || self.kernel.iterations == 0 {
            return Err(self.fault(
                span,
                "only outputs and states are written, and only in the loop",
                "declare it with `out`, or use `let`",
            ));
        }
        let access = self.access(array, indices, span)?;
        let fresh = matches!(self.arrays.0[array].2, Usage::Unused | Usage::Scatter(..));
        let Some((stride, offset)) =
            access.affine.filter(|&(stride, _)| stride == 0 || operator == "=" || !fresh)
        else {
            return self.scatter(&access, operator, given);
        };
        let value = match operator {
            "=" => given.clone(),
            "-=" => {
                self.unary("-", given, span).and_then(|less| self.updated(&access, "+", &less))?
            }
            _ => self.updated(&access, &operator[..1], given)?,
        };
        for (word, &term) in (offset..).zip(self.convert(&value, &access.of, span)?.terms.iter()) {
            match &mut self.arrays.0[array].2 {
                Usage::Unused | Usage::Cells(_) if stride == 0 => {
                    let state = self.state(&access, word)?;
                    self.kernel.states[state].next = term;
                }
                usage @ Usage::Unused => {
                    *usage = Usage::Stream(stride, BTreeMap::from([(word, term)]))
                }
                Usage::Stream(own, written) if *own == stride => _ = written.insert(word, term),
                _ => return Err(self.mixed(span)),
            }
        }
        Ok(())
    }

    fn updated(&mut self, access: &Access, operator: &str, given: &Value) -> Checked<Value> {
        let old = self.fetch(access)?;
        self.binary(operator, &old, given, access.span)
    }

    fn mixed(&self, span: Span) -> Diagnostic {
        self.fault(
            span,
            "this array is written in two different ways",
            "index it with constants, with the counter, or with data, throughout",
        )
    }

    fn scatter(&mut self, access: &Access, operator: &str, given: &Value) -> Checked<()> {
        let (array, span) = (&self.kernel.arrays[access.array], access.span);
        let plain =
            array.role == Role::Output && array.contents.is_none() && array.element.is_float();
        if !plain || !access.of.shape.is_empty() || !["+=", "-="].contains(&operator) {
            let remedy = "use `+=` on one cell of an f32 or c32 output that has no first value";
            return Err(self.fault(
                span,
                "an array cannot be written like this at a computed index",
                remedy,
            ));
        }
        let added = if operator == "-=" { self.unary("-", given, span)? } else { given.clone() };
        let update = Update {
            indices: access.indices.clone(),
            terms: self.convert(&added, &access.of, span)?.terms.to_vec(),
        };
        match &mut self.arrays.0[access.array].2 {
            usage @ Usage::Unused => *usage = Usage::Scatter(vec![update], span),
            Usage::Scatter(updates, _) => updates.push(update),
            _ => return Err(self.mixed(span)),
        }
        Ok(())
    }

    /// Turns what the loop did to each array into the kernel's stores and window.
    pub fn finish_arrays(&mut self) -> Checked<()> {
        for (array, (_, declared, usage)) in
            std::mem::take(&mut self.arrays.0).into_iter().enumerate()
        {
            let (name, role) = (&self.kernel.arrays[array].name, self.kernel.arrays[array].role);
            match usage {
                Usage::Unused if role == Role::Output => {
                    return Err(self.fault(
                        declared,
                        format!("the loop never writes `{name}`"),
                        "write it, or remove it",
                    ));
                }
                Usage::Stream(stride, written) => {
                    let offset = written.keys().next().copied().unwrap_or(0);
                    if !written.keys().copied().eq(offset..offset + stride) || role != Role::Output
                    {
                        let message = format!(
                            "the iterations do not write adjoining rows of `{name}`, as an output"
                        );
                        return Err(self.fault(
                            declared,
                            message,
                            "make it an `out`, and write one whole row in each iteration",
                        ));
                    }
                    self.kernel.stores.push(Store {
                        array,
                        offset,
                        terms: written.into_values().collect(),
                    });
                }
                Usage::Scatter(updates, span) => self.window(array, &updates, span)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn window(&mut self, array: usize, updates: &[Update], span: Span) -> Checked<()> {
        let grid = self.kernel.arrays[array].clone();
        let only = if self.kernel.window.is_none() {
            Ok(())
        } else {
            Err("the kernel has another such grid".to_owned())
        };
        let window = only
            .and_then(|()| Window::new(&mut self.kernel.flow, array, &grid, updates))
            .map_err(|cause| {
                self.fault(
                    span,
                    format!("cannot add to `{}`: {cause}", grid.name),
                    "add to one small box of one grid, as in `g[b + i]`",
                )
            })?;
        for (axis, (&corner, extent)) in window.corner.iter().zip(&window.extents).enumerate() {
            let interval = Interval(0.0, (grid.shape[axis] - extent) as f64);
            let claim = Some(RangeClaim { terms: vec![corner], interval, assumed: false });
            let statement =
                format!("the least index into `{}` on axis {axis} is within {interval}", grid.name);
            self.oblige(Obligation { claim, ..Obligation::open("range", statement) }, span);
        }
        self.kernel.window = Some(window);
        Ok(())
    }
}
