//! Evaluates the expression of an `#if`, after its macros are expanded.

use super::lexer::{Token, TokenKind};
use super::literals::{self, Number};
use crate::ast::LogicalOp;
use crate::parser::{Infix, MOST_NESTING};
use crate::types::IntType;

#[derive(Clone, Copy)]
struct Integer {
    value: i64,
    signed: bool,
}

impl From<bool> for Integer {
    fn from(truth: bool) -> Self {
        Self { value: i64::from(truth), signed: true }
    }
}

/// `None` if the expression is malformed, nested too deeply or divides by zero.
pub(super) fn holds(tokens: &[Token]) -> Option<bool> {
    let mut condition = Condition { rest: tokens, depth: 0 };
    let result = condition.conditional(true)?;
    condition.rest.is_empty().then_some(result.value != 0)
}

struct Condition<'a> {
    rest: &'a [Token],
    depth: usize,
}

impl Condition<'_> {
    fn eat(&mut self, text: &str) -> bool {
        self.rest.first().is_some_and(|token| token.is(text))
            && self.rest.split_off_first().is_some()
    }

    fn nested(
        &mut self,
        read: fn(&mut Self, bool) -> Option<Integer>,
        live: bool,
    ) -> Option<Integer> {
        self.depth += 1;
        let result = if self.depth < MOST_NESTING { read(self, live) } else { None };
        self.depth -= 1;
        result
    }

    /// `live` is false in an operand that `&&`, `||` or `?:` skips.
    fn conditional(&mut self, live: bool) -> Option<Integer> {
        let test = self.infix(0, live)?;
        if !self.eat("?") {
            return Some(test);
        }
        let then = self.nested(Self::conditional, live && test.value != 0)?;
        self.eat(":").then_some(())?;
        let otherwise = self.nested(Self::conditional, live && test.value == 0)?;
        Some(if test.value != 0 { then } else { otherwise })
    }

    fn infix(&mut self, least: u8, live: bool) -> Option<Integer> {
        let mut left = self.unary(live)?;
        while let Some((operator, precedence)) =
            self.rest.first().and_then(|token| Infix::spelled(&token.text))
            && precedence >= least
        {
            self.rest = &self.rest[1..];
            let decided = matches!(operator, Infix::Logical(op) if (op == LogicalOp::Or) == (left.value != 0));
            let right = self.infix(precedence + 1, live && !decided)?;
            let (a, b, signed) = (left.value, right.value, left.signed && right.signed);
            left = match operator {
                Infix::Logical(_) => Integer::from(if decided { a != 0 } else { b != 0 }),
                Infix::Compare(op) if signed => op.holds(a, b).into(),
                Infix::Compare(op) => op.holds(a as u64, b as u64).into(),
                Infix::Binary(op) => {
                    let value = op.on_ints(IntType { bits: 64, signed }, a, b);
                    Integer { value: value.or((!live).then_some(0))?, signed }
                }
            };
        }
        Some(left)
    }

    fn unary(&mut self, live: bool) -> Option<Integer> {
        let token = self.rest.split_off_first()?;
        match token.kind {
            TokenKind::Word => return Some(token.is("true").into()),
            TokenKind::Character => {
                return Some(Integer { value: literals::character(&token.text)?, signed: true });
            }
            TokenKind::Number => {
                let Number::Int(value, ty) = literals::number(&token.text)? else { return None };
                return Some(Integer { value, signed: ty.signed });
            }
            _ if token.is("(") => {
                let inner = self.nested(Self::conditional, live)?;
                return self.eat(")").then_some(inner);
            }
            _ => {}
        }
        let operand = self.nested(Self::unary, live)?;
        match &*token.text {
            "+" => Some(operand),
            "-" => Some(Integer { value: operand.value.wrapping_neg(), ..operand }),
            "~" => Some(Integer { value: !operand.value, ..operand }),
            "!" => Some((operand.value == 0).into()),
            _ => None,
        }
    }
}
