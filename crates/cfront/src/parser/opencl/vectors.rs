//! The type rules of vectors: literals, components and operators.

use crate::ast::{BinaryOp, Expr, ExprKind, UnaryOp, Update};
use crate::parser::folding::converted;
use crate::parser::initializers::Init;
use crate::parser::operators::Infix;
use crate::parser::{Parsed, Parser};
use crate::source::Span;
use crate::types::{Type, VECTOR_LENGTHS};

/// The components that `name` picks from a vector of `length`.
fn components(name: &str, length: u8) -> Option<Vec<u8>> {
    let padded = length.next_power_of_two();
    let picked: Vec<u8> = match name {
        "lo" => return Some((0..padded / 2).collect()),
        "hi" => return Some((padded / 2..padded).collect()),
        "even" => return Some((0..padded).step_by(2).collect()),
        "odd" => return Some((1..padded).step_by(2).collect()),
        _ => match name.strip_prefix(['s', 'S']) {
            Some(digits) => digits.chars().map(|it| Some(it.to_digit(16)? as u8)).collect(),
            None => name.chars().map(|it| Some("xyzw".find(it)? as u8)).collect::<Option<_>>(),
        }?,
    };
    let is_type = picked.len() == 1 || VECTOR_LENGTHS.iter().any(|&it| picked.len() == it.into());
    (is_type && picked.iter().all(|&it| it < length)).then_some(picked)
}

/// A scalar in every component of `ty`.
fn splat(scalar: Expr, ty: &Type) -> Expr {
    let span = scalar.span;
    Expr { kind: ExprKind::Vector(vec![converted(scalar, ty.component())]), ty: ty.clone(), span }
}

impl Parser {
    /// `value` as the vector `to`, if it may become one.
    pub(in crate::parser) fn widened(&self, value: &Expr, to: &Type) -> Option<Expr> {
        match &value.ty {
            from if from == to => Some(value.clone()),
            from if from.is_arithmetic() => Some(splat(value.clone(), to)),
            _ => None,
        }
    }

    /// `(int4)(a, b)`, or the same in braces, where missing components are zero.
    pub(in crate::parser) fn vector_literal(&mut self, init: Init, ty: &Type) -> Parsed<Expr> {
        let (span, is_list) = (init.span(), matches!(init, Init::List(..)));
        let mut parts = Vec::new();
        for argument in init.into_arguments() {
            let part = match argument {
                Init::Value(part)
                    if part.ty.is_vector() && part.ty.component() == ty.component() =>
                {
                    part
                }
                argument => self.make_value(argument, ty.component())?,
            };
            parts.push(part);
        }
        let (mut given, wanted) =
            (parts.iter().map(|it| usize::from(it.ty.length())).sum::<usize>(), ty.length().into());
        while is_list && given < wanted {
            parts.push(converted(crate::parser::integer(0, Type::INT, span), ty.component()));
            given += 1;
        }
        if given != 1 && given != wanted {
            let message = format!("`{}` has {wanted} components, not {given}", self.describe(ty));
            return self.fail(span, message, "give one value, or one for each component");
        }
        Ok(Expr { kind: ExprKind::Vector(parts), ty: ty.clone(), span })
    }

    /// `vector.name`.
    pub(in crate::parser) fn swizzle(&self, vector: Expr, name: &str, span: Span) -> Parsed<Expr> {
        let Some(mut picked) = components(name, vector.ty.length()) else {
            let message = format!("`{}` has no components `{name}`", self.describe(&vector.ty));
            return self.fail(
                span,
                message,
                "use `xyzw`, `s0` to `sF`, `lo`, `hi`, `even` or `odd`",
            );
        };
        let ty = vector.ty.component().with_length(picked.len() as u8);
        let vector = match vector.kind {
            ExprKind::Swizzle { vector, components } => {
                for component in &mut picked {
                    *component =
                        components.get(usize::from(*component)).copied().unwrap_or(u8::MAX);
                }
                vector
            }
            _ => Box::new(vector),
        };
        let kind = match picked[..] {
            [only] if only < vector.ty.length() => {
                let offset = u64::from(only) * self.program.size_of(&ty).unwrap_or(0);
                ExprKind::Member { record: vector, offset }
            }
            _ => ExprKind::Swizzle { vector, components: picked },
        };
        Ok(Expr { kind, ty, span })
    }

    /// A pointer to the first component, so that a vector can be indexed.
    pub(in crate::parser) fn component_pointer(&mut self, vector: Expr) -> Parsed<Expr> {
        let pointer = vector.ty.component().pointer_to();
        let place = self.as_place(vector)?;
        Ok(converted(self.address_of(place)?, &pointer))
    }

    /// `value` itself if it is a place, or else a temporary that holds it.
    pub(in crate::parser) fn as_place(&mut self, value: Expr) -> Parsed<Expr> {
        if value.is_place() && !matches!(value.kind, ExprKind::Swizzle { .. }) {
            return Ok(value);
        }
        let ty = value.ty.clone();
        self.new_place(Init::Value(value), &ty)
    }

    /// Both operands as the vector type that one of them has.
    fn as_vectors(&self, left: &Expr, right: &Expr) -> Parsed<(Expr, Expr)> {
        let ty = if left.ty.is_vector() { &left.ty } else { &right.ty };
        let loses_fraction =
            |it: &Expr| matches!(it.ty, Type::Float(_)) && ty.component().is_integer();
        match self.widened(left, ty).zip(self.widened(right, ty)) {
            Some(pair) if !loses_fraction(left) && !loses_fraction(right) => Ok(pair),
            _ => self.wrong_operands(&[left, right]),
        }
    }

    fn vector_operands(&self, op: BinaryOp, left: &Expr, right: &Expr) -> Parsed<(Expr, Expr)> {
        use BinaryOp::{Add, Div, Mul, Shl, Shr, Sub};
        let are_integers = [left, right].iter().all(|it| it.ty.component().is_integer());
        match op {
            Shl | Shr if are_integers && left.ty.length() == right.ty.length() => {
                Ok((left.clone(), right.clone()))
            }
            _ if are_integers || matches!(op, Add | Sub | Mul | Div) => {
                self.as_vectors(left, right)
            }
            _ => self.wrong_operands(&[left, right]),
        }
    }

    pub(in crate::parser) fn vector_infix(
        &self,
        operator: Infix,
        left: &Expr,
        right: &Expr,
    ) -> Parsed<Expr> {
        let span = left.span.to(right.span);
        let (left, right) = match operator {
            Infix::Binary(op) => self.vector_operands(op, left, right)?,
            _ => self.as_vectors(left, right)?,
        };
        let (truth, ty) = (left.ty.vector_truth(), left.ty.clone());
        let (left, right) = (Box::new(left), Box::new(right));
        let (kind, ty) = match operator {
            Infix::Binary(op) => (ExprKind::Binary(op, left, right), ty),
            Infix::Compare(op) => (ExprKind::Compare(op, left, right), truth),
            Infix::Logical(op) => (ExprKind::Logical(op, left, right), truth),
        };
        Ok(Expr { kind, ty, span })
    }

    pub(in crate::parser) fn vector_unary(
        &self,
        op: UnaryOp,
        operand: Expr,
        span: Span,
    ) -> Parsed<Expr> {
        if op == UnaryOp::Complement && !operand.ty.component().is_integer() {
            return self.wrong_operands(&[&operand]);
        }
        let ty = if op == UnaryOp::Not { operand.ty.vector_truth() } else { operand.ty.clone() };
        Ok(Expr { kind: ExprKind::Unary(op, Box::new(operand)), ty, span })
    }

    pub(in crate::parser) fn vector_update(
        &self,
        op: BinaryOp,
        target: Expr,
        value: &Expr,
        yields_old: bool,
    ) -> Parsed<Expr> {
        let (ty, span) = (target.ty.clone(), target.span.to(value.span));
        let value = self.vector_operands(op, &target, value)?.1;
        let update = Update { target, op, value, operation_type: ty.clone(), yields_old };
        Ok(Expr { kind: ExprKind::Update(Box::new(update)), ty, span })
    }

    /// `?:` where any of the three is a vector.
    pub(in crate::parser) fn vector_choice(&mut self, operands: [Expr; 3]) -> Parsed<Expr> {
        let [condition, mut then, otherwise] = operands;
        let span = condition.span.to(otherwise.span);
        if !then.ty.is_vector() && !otherwise.ty.is_vector() && then.ty.is_arithmetic() {
            let is_float = [&then, &otherwise].into_iter().find(|it| !it.ty.is_integer());
            let element = is_float.map_or(condition.ty.component(), |it| &it.ty).clone();
            then = splat(then, &element.with_length(condition.ty.length()));
        }
        if !then.ty.is_vector() && !otherwise.ty.is_vector() {
            return self.wrong_operands(&[&then, &otherwise]);
        }
        let (then, otherwise) = self.as_vectors(&then, &otherwise)?;
        let condition = match &condition.ty {
            Type::Vector(element, length)
                if element.is_integer() && *length == then.ty.length() =>
            {
                condition
            }
            _ => self.scalar(condition)?,
        };
        let ty = then.ty.clone();
        let [condition, then, otherwise] = [condition, then, otherwise].map(Box::new);
        Ok(Expr { kind: ExprKind::Conditional { condition, then, otherwise }, ty, span })
    }
}
