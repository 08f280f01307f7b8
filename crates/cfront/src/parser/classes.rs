//! Structures, unions and classes: their layout and members.

use super::declarators::{Declarator, Derivation};
use super::functions::Receiver;
use super::initializers::Init;
use super::opencl::Marks;
use super::scopes::{Entity, Overload, ScopeId};
use super::specifiers::{Specifiers, StorageClass};
use super::templates::{TemplateArgument, TemplateId};
use super::{MOST_NESTING, Name, Parsed, Parser};
use crate::ast::FunctionId;
use crate::preprocess::lexer::TokenKind;
use crate::source::Span;
use crate::types::{Field, Length, Record, RecordId, Type};

/// Constructors are overloads of this name, which no program can spell.
pub(super) const CONSTRUCTOR: &str = "constructor of a class";
const MOST_RECORD_BYTES: u64 = 1 << 30;

/// What the parser knows of a record beyond its layout.
#[derive(Default)]
pub(super) struct Class {
    pub scope: ScopeId,
    /// Default values of fields, by the field's index.
    pub defaults: Vec<(usize, Init)>,
    /// Whether a new object is more than zero bytes.
    pub needs_setup: bool,
    /// Whether a field has a copy constructor, so that copying bytes would be wrong.
    pub has_owning_field: bool,
    /// How many records deep its fields go.
    depth: usize,
    pub instance_of: Option<(TemplateId, Vec<TemplateArgument>)>,
}

impl Parser {
    pub(super) fn new_record(&mut self, name: &str, is_union: bool) -> RecordId {
        let name = name.to_owned();
        let record = Record { name, is_union, fields: Vec::new(), size: None, alignment: 1 };
        self.program.records.push(record);
        let scope = self.new_scope(self.scope, false);
        self.classes.push(Class { scope, ..Class::default() });
        RecordId(self.classes.len() - 1)
    }

    /// Reads from `struct`, `union` or `class` on. A template's instance brings its `record`.
    pub(super) fn record_specifier(&mut self, record: Option<RecordId>) -> Parsed<Type> {
        let is_union = self.advance().is("union");
        let (_, marks) = self.marked(Self::qualifiers)?;
        let span = self.here();
        let name = if self.peek().kind == TokenKind::Word { Some(self.word()?) } else { None };
        if self.is_cpp && self.at(":") {
            return self.unsupported(self.here(), "base classes");
        }
        let known = name.as_ref().and_then(|name| self.lookup_tag(name, self.at("{")));
        let id = match (record, known) {
            (Some(id), _) | (_, Some(Type::Record(id))) => id,
            _ => self.new_record(name.as_deref().unwrap_or_default(), is_union),
        };
        if let Some(name) = name {
            self.bind_tag(name.clone(), Type::Record(id));
            if self.is_cpp {
                self.bind(name, Entity::Type(Type::Record(id)));
            }
        }
        if self.eat("{") {
            self.program.records[id.0].is_union = is_union;
            self.members(id, span)?;
            if self.is_opencl {
                self.lay_out(id, marks)?;
            }
        }
        Ok(Type::Record(id))
    }

    fn members(&mut self, id: RecordId, span: Span) -> Parsed<()> {
        let record = self.program.record(id);
        if record.size.is_some() || !record.fields.is_empty() {
            return self.fail(span, format!("`{}` is defined twice", record.name), "remove one");
        }
        // In C, tags and enumerators that are declared inside belong to the scope outside.
        let scope = if self.is_cpp { self.classes[id.0].scope } else { self.scope };
        while !self.eat("}") {
            self.within(scope, |parser| parser.branch(|parser| parser.member(id)))?;
        }
        let end = self.end_of_fields(id).max(u64::from(self.is_cpp));
        self.classes[id.0].needs_setup |= !self.constructors(id).is_empty();
        let record = &mut self.program.records[id.0];
        record.size = Some(end.next_multiple_of(record.alignment));
        Ok(())
    }

    fn member(&mut self, id: RecordId) -> Parsed<()> {
        if self.eat(";")
            || self.special_declaration()?
            || (self.is_cpp && self.special_member(id)?)
        {
            return Ok(());
        }
        let specifiers = self.specifiers()?;
        if let (true, Type::Record(inner)) = (self.at(";"), &specifiers.ty)
            && self.program.record(*inner).name.is_empty()
        {
            self.add_field(id, "".into(), specifiers.ty.clone(), &specifiers.marks, self.here())?;
        }
        while !self.at(";") {
            let (name, declarator) = self.named_declarator()?;
            if self.member_declarator(id, &specifiers, name, &declarator)? {
                return Ok(());
            }
            if !self.eat(",") {
                break;
            }
        }
        self.expect(";")
    }

    /// Reads a member that does not start with a type, if one comes next.
    fn special_member(&mut self, id: RecordId) -> Parsed<bool> {
        if self.eat("public") || self.eat("private") || self.eat("protected") {
            return self.expect(":").map(|()| true);
        }
        let start = self.position;
        self.qualifiers()?;
        let span = self.here();
        match &*self.peek().text {
            "~" => self.unsupported(span, "destructors"),
            word @ ("virtual" | "friend") => self.unsupported(span, &format!("`{word}` members")),
            word if word == self.program.record(id).name && self.ahead(1).is("(") => {
                self.advance();
                self.constructor(id, span).map(|()| true)
            }
            _ => {
                self.position = start;
                Ok(false)
            }
        }
    }

    /// Reads a constructor from its parameters on.
    pub(super) fn constructor(&mut self, id: RecordId, span: Span) -> Parsed<()> {
        let parameters = self.within(self.classes[id.0].scope, Self::parameters)?;
        let is_copy = self.signature(Type::Void, &parameters).parameters == [reference_to(id)];
        if is_copy && self.eat("=") {
            return self.word().and_then(|_| self.expect(";"));
        }
        let derivations = vec![Derivation::Function(parameters)];
        let declarator = Declarator { span, derivations, ..Declarator::default() };
        let specifiers = Specifiers {
            ty: Type::Void,
            is_auto: false,
            is_const: false,
            storage: StorageClass::Plain,
            marks: Marks::default(),
        };
        if !self.function(&specifiers, CONSTRUCTOR.into(), &declarator, Receiver::Object(id))? {
            self.expect(";")?;
        }
        Ok(())
    }

    /// Returns whether a function's body ended the member.
    fn member_declarator(
        &mut self,
        id: RecordId,
        specifiers: &Specifiers,
        name: Name,
        declarator: &Declarator,
    ) -> Parsed<bool> {
        let is_static = specifiers.storage == StorageClass::Static;
        if self.is_cpp && declarator.parameters().is_some() {
            let receiver = if is_static { Receiver::Class(id) } else { Receiver::Object(id) };
            return self.function(specifiers, name, declarator, receiver);
        }
        if specifiers.storage != StorageClass::Plain {
            let mut statements =
                self.replay_here(|parser| parser.declare(specifiers, name, declarator))?;
            self.startup.append(&mut statements);
            return Ok(false);
        }
        if self.at(":") {
            return self.unsupported(self.here(), "bit-fields");
        }
        let ty = self.declared_type(specifiers.ty.clone(), declarator)?;
        let is_marked = declarator.marks.is_packed || declarator.marks.alignment > 0;
        let marks = if is_marked { &declarator.marks } else { &specifiers.marks };
        self.add_field(id, name, ty, marks, declarator.span)?;
        if self.is_cpp && (self.eat("=") || self.at("{")) {
            let default = (self.program.record(id).fields.len() - 1, self.shared_init()?);
            self.classes[id.0].defaults.push(default);
            self.classes[id.0].needs_setup = true;
        }
        Ok(false)
    }

    fn end_of_fields(&self, id: RecordId) -> u64 {
        let end = |field: &Field| field.offset + self.program.size_of(&field.ty).unwrap_or(0);
        self.program.record(id).fields.iter().map(end).max().unwrap_or(0)
    }

    fn add_field(
        &mut self,
        id: RecordId,
        name: Name,
        ty: Type,
        marks: &Marks,
        span: Span,
    ) -> Parsed<()> {
        let is_flexible = matches!(ty, Type::Array(_, Length::Unknown));
        let size = self.program.size_of(&ty).or(is_flexible.then_some(0));
        let end = self.end_of_fields(id);
        let fits = size.is_some_and(|size| size.saturating_add(end) <= MOST_RECORD_BYTES);
        if !fits || matches!(ty, Type::Void | Type::Function(_)) {
            let message = format!("the field `{name}` has no fixed size of at most 1 GiB");
            return self.fail(span, message, "define its type first, or make it a pointer");
        }
        if let Some(inner) = innermost_record(&ty) {
            self.inherit_from_field(id, inner, span)?;
        }
        let natural = if marks.is_packed { 1 } else { ty.alignment(&self.program.records) };
        let alignment = natural.max(marks.alignment);
        let record = &mut self.program.records[id.0];
        let offset = if record.is_union { 0 } else { end.next_multiple_of(alignment) };
        record.alignment = record.alignment.max(alignment);
        record.fields.push(Field { name: name.to_string(), ty, offset });
        if name.is_empty() {
            return Ok(());
        }
        self.within(self.classes[id.0].scope, |parser| parser.bind_new(name, Entity::Field, span))
    }

    fn inherit_from_field(&mut self, id: RecordId, field: RecordId, span: Span) -> Parsed<()> {
        let Class { needs_setup, has_owning_field, depth, .. } = self.classes[field.0];
        if depth >= MOST_NESTING {
            let message = format!("structures are nested more than {MOST_NESTING} deep");
            return self.fail(span, message, "use fewer levels");
        }
        let owns = has_owning_field || self.copy_constructor(field).is_some();
        let class = &mut self.classes[id.0];
        class.needs_setup |= needs_setup;
        class.has_owning_field |= owns;
        class.depth = class.depth.max(depth + 1);
        Ok(())
    }

    /// The indices that lead to the field `name`, through any anonymous members.
    pub(super) fn field_path(&self, id: RecordId, name: &str) -> Option<Vec<usize>> {
        self.program.record(id).fields.iter().enumerate().find_map(|(index, field)| {
            match field.ty {
                _ if field.name == name => Some(vec![index]),
                Type::Record(inner) if field.name.is_empty() => {
                    Some([vec![index], self.field_path(inner, name)?].concat())
                }
                _ => None,
            }
        })
    }

    pub(super) fn methods(&self, id: RecordId, name: &str) -> Vec<Overload> {
        self.overloads_in(self.classes[id.0].scope, name)
    }

    pub(super) fn constructors(&self, id: RecordId) -> Vec<Overload> {
        self.methods(id, CONSTRUCTOR)
    }

    pub(super) fn copy_constructor(&self, id: RecordId) -> Option<FunctionId> {
        self.constructors(id).into_iter().find_map(|overload| match overload {
            Overload::Function(function) => {
                (self.written_parameters(function) == [reference_to(id)]).then_some(function)
            }
            Overload::Template(_) => None,
        })
    }
}

fn reference_to(id: RecordId) -> Type {
    Type::Reference(Type::Record(id).into())
}

/// The record that `ty` is, or is an array of.
pub(super) fn innermost_record(ty: &Type) -> Option<RecordId> {
    match ty {
        Type::Record(id) => Some(*id),
        Type::Array(element, _) => innermost_record(element),
        _ => None,
    }
}
