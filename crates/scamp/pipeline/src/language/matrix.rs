//! Matrices, as MATLAB and NumPy write them. A line end ends a row too.

use std::rc::Rc;

use planish_base::{Diagnostic, Span};

use super::Parser;
use super::builder::{Term, Value};

impl Parser<'_> {
    pub(super) fn matrix(&mut self) -> Result<Term, Diagnostic> {
        let start = self.cursor.expect("[")?;
        let mut rows: Vec<(Vec<f64>, Span)> = Vec::new();
        while !self.cursor.eat("]") {
            let (first, is_bracketed) = (self.cursor.peek().span, self.cursor.eat("["));
            rows.push((self.row(is_bracketed)?, first.to(self.cursor.previous())));
            if is_bracketed {
                self.cursor.expect("]")?;
            }
            let _ = self.cursor.eat(";") || self.cursor.eat(",");
        }
        let span = start.to(self.cursor.previous());
        let Some(width) = rows.first().map(|(row, _)| row.len()) else {
            return Err(self
                .cursor
                .error(span, "the matrix is empty")
                .remedy("write its rows, such as [1 0; 0 -1]"));
        };
        if let Some((row, span)) = rows.iter().find(|(row, _)| row.len() != width) {
            let message = format!("this row has {} numbers, but the first has {width}", row.len());
            return Err(self.cursor.error(*span, message).remedy("give every row the same length"));
        }
        self.builder
            .finite(Value::Matrix(Rc::new(rows.into_iter().map(|(row, _)| row).collect())), span)
    }

    /// The text between the last token and the next.
    fn gap(&self) -> &str {
        self.builder
            .pipeline
            .source
            .text()
            .get(self.cursor.previous().end..self.cursor.peek().span.start)
            .unwrap_or("")
    }

    fn row(&mut self, is_bracketed: bool) -> Result<Vec<f64>, Diagnostic> {
        let mut row = vec![self.cell(false)?];
        loop {
            let has_comma = self.cursor.eat(",");
            if self.cursor.sees("]")
                || self.cursor.sees(";")
                || !is_bracketed && self.gap().contains('\n')
            {
                return Ok(row);
            }
            row.push(self.cell(!has_comma)?);
        }
    }

    /// A sign, a number or a constant's name, and perhaps a divisor.
    fn cell(&mut self, follows_cell: bool) -> Result<f64, Diagnostic> {
        let is_joined = self.gap().is_empty();
        let is_negative = self.cursor.eat("-");
        let has_sign = is_negative || self.cursor.eat("+");
        if follows_cell && (is_joined || has_sign && !self.gap().is_empty()) {
            let error = self
                .cursor
                .error(self.cursor.previous(), "this could be arithmetic, or the next number");
            return Err(
                error.remedy("put commas between the numbers, and work sums out beforehand")
            );
        }
        let mut value = self.magnitude()?;
        if self.cursor.eat("/") {
            value /= self.magnitude()?;
        }
        Ok(if is_negative { -value } else { value })
    }

    fn magnitude(&mut self) -> Result<f64, Diagnostic> {
        if let Some(number) = self.number() {
            return Ok(number);
        }
        let (name, span) = self.cursor.word("a number")?;
        self.builder.constant(&self.named(name, span)?)
    }
}
