//! The words that start a declaration: storage class, qualifiers and the base type.

use super::opencl::Marks;
use super::scopes::Entity;
use super::{Parsed, Parser};
use crate::preprocess::lexer::TokenKind;
use crate::source::Span;
use crate::types::Type;

const TYPE_WORDS: [&str; 13] = [
    "void",
    "_Bool",
    "char",
    "short",
    "int",
    "long",
    "signed",
    "unsigned",
    "float",
    "double",
    "_Float16",
    "__fp16",
    "__signed__",
];
/// Words that change nothing that the interpreter computes.
const IGNORED_WORDS: [&str; 11] = [
    "volatile",
    "__volatile__",
    "restrict",
    "__restrict",
    "__restrict__",
    "register",
    "inline",
    "__inline",
    "__inline__",
    "_Noreturn",
    "__extension__",
];
const IGNORED_CPP_WORDS: [&str; 5] =
    ["explicit", "mutable", "typename", "noexcept", "thread_local"];
const ATTRIBUTE_WORDS: [&str; 4] = ["__attribute__", "__attribute", "_Alignas", "alignas"];
const OTHER_WORDS: [&str; 10] = [
    "const",
    "typedef",
    "static",
    "extern",
    "auto",
    "struct",
    "union",
    "enum",
    "typeof",
    "__typeof__",
];
const OTHER_CPP_WORDS: [&str; 4] = ["bool", "class", "constexpr", "decltype"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum StorageClass {
    #[default]
    Plain,
    Typedef,
    Static,
    Extern,
}

#[derive(Clone, Debug)]
pub(super) struct Specifiers {
    /// `void` stands in for `auto`.
    pub ty: Type,
    pub is_auto: bool,
    pub is_const: bool,
    pub storage: StorageClass,
    pub marks: Marks,
}

impl Parser {
    fn is_ignored(&self, word: &str) -> bool {
        IGNORED_WORDS.contains(&word) || (self.is_cpp && IGNORED_CPP_WORDS.contains(&word))
    }

    /// Whether a type or declaration starts `distance` tokens ahead.
    pub(super) fn type_starts_at(&mut self, distance: usize) -> Parsed<bool> {
        let word = &*self.ahead(distance).text;
        let is_keyword = TYPE_WORDS.contains(&word)
            || OTHER_WORDS.contains(&word)
            || ATTRIBUTE_WORDS.contains(&word)
            || self.mark_starts_at(distance)
            || (self.is_ignored(word) && word != "__extension__")
            || (self.is_cpp && OTHER_CPP_WORDS.contains(&word));
        if is_keyword {
            return Ok(true);
        }
        let start = self.position;
        self.position = (start + distance).min(self.tokens.len() - 1);
        let named = self.named_type();
        self.position = start;
        Ok(named?.is_some())
    }

    /// Reads the name of a type, if one comes next.
    fn named_type(&mut self) -> Parsed<Option<Type>> {
        let start = self.position;
        if self.at_name()
            && let (_, Some(Entity::Type(ty) | Entity::Enumeration(ty, _))) =
                self.qualified_name()?
        {
            return Ok(Some(ty));
        }
        self.position = start;
        Ok(None)
    }

    /// Skips qualifiers and attributes. Returns whether `const` was among them.
    pub(super) fn qualifiers(&mut self) -> Parsed<bool> {
        let mut is_const = false;
        loop {
            if self.eat("const") || (self.is_cpp && self.eat("constexpr")) {
                is_const = true;
            } else if self.is_opencl && self.mark()? {
                continue;
            } else if self.is_ignored(&self.peek().text) {
                self.advance();
            } else if ATTRIBUTE_WORDS.contains(&&*self.peek().text) {
                self.advance();
                self.attribute()?;
            } else if self.at("[") && self.ahead(1).is("[") {
                self.attribute()?;
            } else {
                return Ok(is_const);
            }
        }
    }

    fn attribute(&mut self) -> Parsed<()> {
        let start = self.position;
        self.skip_group()?;
        let changes_meaning = ["packed", "vector_size", "cleanup", "constructor", "mode"];
        let mut words = self.tokens[start..self.position].iter();
        match words.find(|word| changes_meaning.contains(&word.text.trim_matches('_'))) {
            Some(word) => self.unsupported(word.span, &format!("`{}` attributes", word.text)),
            None => Ok(()),
        }
    }

    pub(super) fn specifiers(&mut self) -> Parsed<Specifiers> {
        let (specifiers, marks) = self.marked(Self::unmarked_specifiers)?;
        Ok(Specifiers { marks, ..specifiers })
    }

    fn unmarked_specifiers(&mut self) -> Parsed<Specifiers> {
        let start = self.here();
        let (mut is_const, mut is_auto, mut storage) = (false, false, StorageClass::Plain);
        let (mut words, mut named) = (Vec::new(), None);
        loop {
            is_const |= self.qualifiers()?;
            let has_type = is_auto || named.is_some() || !words.is_empty();
            let word = self.peek().text.clone();
            if !has_type {
                self.refuse_lacking_type()?;
            }
            match &*word {
                "typedef" => storage = StorageClass::Typedef,
                "static" => storage = StorageClass::Static,
                "extern" => storage = StorageClass::Extern,
                "auto" => is_auto = self.is_cpp,
                "bool" if self.is_cpp => words.push("_Bool"),
                _ if TYPE_WORDS.contains(&&*word) => {
                    words.extend(TYPE_WORDS.iter().find(|known| **known == &*word));
                }
                _ if has_type => break,
                _ => {
                    named = Some(self.nested(Self::composite_type)?);
                    continue;
                }
            }
            self.advance();
        }
        let ty = match named {
            Some(ty) => ty,
            None if is_auto => Type::Void,
            None => self.basic_type(&words, self.since(start))?,
        };
        Ok(Specifiers { ty, is_auto, is_const, storage, marks: Marks::default() })
    }

    /// A type that is more than keywords.
    fn composite_type(&mut self) -> Parsed<Type> {
        let (start, word) = (self.here(), self.peek().text.clone());
        if self.at("struct") || self.at("union") || (self.is_cpp && self.at("class")) {
            self.record_specifier(None)
        } else if self.eat("enum") {
            self.enum_specifier()
        } else if self.eat("typeof") || self.eat("__typeof__") || self.eat("decltype") {
            self.expect("(")?;
            let ty =
                if self.type_starts_at(0)? { self.type_name()? } else { self.expression()?.ty };
            self.expect(")")?;
            Ok(ty)
        } else if let Some(ty) = self.named_type()? {
            self.marks.space = self.marks.space.or(self.named_spaces.get(&word).copied());
            self.marks.type_name = Some(word);
            Ok(ty)
        } else if self.peek().kind == TokenKind::Word {
            let (name, _) = self.qualified_name()?;
            let remedy = "check its spelling, and include the header that defines it";
            self.fail(self.since(start), format!("`{name}` is not a known type"), remedy)
        } else {
            self.unexpected("a type")
        }
    }

    fn basic_type(&self, words: &[&str], span: Span) -> Parsed<Type> {
        let has = |word: &str| words.contains(&word);
        let integer_bits =
            [("char", 8), ("short", 16), ("long", 64)].iter().find(|(word, _)| has(word));
        Ok(match words {
            ["void"] => Type::Void,
            ["_Bool"] => Type::Bool,
            ["_Float16" | "__fp16"] => Type::HALF,
            ["float"] => Type::FLOAT,
            ["double"] => Type::DOUBLE,
            ["long", "double"] => return self.unsupported(span, "`long double` values"),
            _ if ["void", "_Bool", "_Float16", "__fp16", "float", "double"]
                .into_iter()
                .any(has) =>
            {
                return self.fail(span, "these words do not make a type", "remove one of them");
            }
            _ => Type::int(integer_bits.map_or(32, |(_, bits)| *bits), !has("unsigned")),
        })
    }

    /// A type without a name, as in a cast.
    pub(super) fn type_name(&mut self) -> Parsed<Type> {
        let base = self.specifiers()?.ty;
        let declarator = self.abstract_declarator()?;
        self.declared_type(base, &declarator)
    }
}
