//! Enumerations. Each is its integer type, and its members are constants.

use super::scopes::Entity;
use super::{Parsed, Parser};
use crate::preprocess::lexer::TokenKind;
use crate::types::Type;

impl Parser {
    /// Reads what follows `enum`.
    pub(super) fn enum_specifier(&mut self) -> Parsed<Type> {
        let is_scoped = self.is_cpp && (self.eat("class") || self.eat("struct"));
        self.qualifiers()?;
        let name = if self.peek().kind == TokenKind::Word { Some(self.word()?) } else { None };
        let stated = if self.eat(":") { Some(self.specifiers()?.ty) } else { None };
        if !self.eat("{") {
            let known = name.and_then(|name| self.lookup_tag(&name, false));
            return Ok(known.or(stated).unwrap_or(Type::INT));
        }
        let scope = if self.is_cpp { self.new_scope(self.scope, false) } else { self.scope };
        let values = self.within(scope, |parser| parser.enumerators(stated.as_ref()))?;
        // gcc's C makes an enumeration unsigned unless a member is negative.
        let signed = self.is_cpp || values.iter().any(|value| *value < 0);
        let is_wide = values.iter().any(|value| u32::try_from(value.unsigned_abs()).is_err());
        let ty = stated.unwrap_or(Type::int(if is_wide { 64 } else { 32 }, signed));
        if self.is_cpp && !is_scoped {
            self.share_names(scope);
        }
        if let Some(name) = name {
            self.bind_tag(name.clone(), ty.clone());
            if self.is_cpp {
                self.bind(name, Entity::Enumeration(ty.clone(), scope));
            }
        }
        Ok(ty)
    }

    fn enumerators(&mut self, stated: Option<&Type>) -> Parsed<Vec<i64>> {
        let mut next = 0;
        self.list("}", |parser| {
            let (span, name) = (parser.here(), parser.word()?);
            let value = if parser.eat("=") { parser.branch(Self::constant)? } else { next };
            let ty = match stated {
                Some(ty) if ty.is_integer() => ty.clone(),
                _ if i32::try_from(value).is_ok() => Type::INT,
                _ if u32::try_from(value).is_ok() => Type::UNSIGNED,
                _ => Type::LONG,
            };
            parser.bind_new(name, Entity::Constant(value, ty), span)?;
            next = value.wrapping_add(1);
            Ok(value)
        })
    }
}
