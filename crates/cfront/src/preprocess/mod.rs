//! The preprocessor: files and directives in, one list of tokens out.

mod condition;
mod includes;
pub(crate) mod lexer;
pub(crate) mod literals;
mod macros;

use std::path::{Path, PathBuf};
use std::rc::Rc;

use planish_base::{Diagnostic, Source};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::library::PRELUDE;
use crate::options::{Dialect, Options};
use crate::source::{Origin, Sources, Span};
use lexer::{Token, TokenKind, tokenize};
use macros::{Macro, spell};

/// Tokens that may be read or made in all. It stops a macro that grows without end.
const MOST_TOKENS: usize = 8_000_000;

/// A preprocessed translation unit.
pub(crate) struct Unit {
    pub sources: Sources,
    /// Ends with one `End` token.
    pub tokens: Vec<Token>,
    /// How many tokens at the start declare the C library.
    pub prelude_length: usize,
}

pub(crate) fn preprocess(source: Source, options: &Options) -> Result<Unit, Diagnostic> {
    let mut preprocessor = Preprocessor {
        options,
        sources: Sources::default(),
        macros: FxHashMap::default(),
        active: Vec::new(),
        read_once: FxHashSet::default(),
        output: Vec::new(),
        tokens_spent: 0,
        include_depth: 0,
        counter: 0,
    };
    if options.dialect == Dialect::Cpp {
        preprocessor
            .read(Source::new("<dialect>", "#define __cplusplus 201703L"), Origin::Library)?;
    }
    let prelude = if options.dialect == Dialect::OpenCl { "" } else { PRELUDE };
    preprocessor.read(Source::new("<prelude>", prelude), Origin::Library)?;
    let prelude_length = preprocessor.output.len();
    for name in &options.implied_includes {
        preprocessor.include_supplied(name, Span::default())?;
    }
    for (name, value) in &options.defines {
        let line = format!("#define {name} {value}").replace(['\n', '\r'], " ");
        preprocessor.read(Source::new("<command line>", &line), Origin::User)?;
    }
    preprocessor.read(source, Origin::User)?;
    let Preprocessor { sources, mut output, .. } = preprocessor;
    let last = output.last().map(|token| token.span).unwrap_or_default();
    output.push(Token { starts_line: true, ..Token::new(TokenKind::End, "", last) });
    Ok(Unit { sources, tokens: output, prelude_length })
}

struct Preprocessor<'a> {
    options: &'a Options,
    sources: Sources,
    macros: FxHashMap<Rc<str>, Rc<Macro>>,
    /// The macros that are being expanded, innermost last.
    active: Vec<Rc<str>>,
    read_once: FxHashSet<PathBuf>,
    output: Vec<Token>,
    tokens_spent: usize,
    include_depth: usize,
    counter: usize,
}

/// An `#if` that is not closed yet.
struct Conditional {
    span: Span,
    /// Whether the lines of the present branch count.
    live: bool,
    /// Whether no later branch may count.
    settled: bool,
}

impl Preprocessor<'_> {
    fn read(&mut self, source: Source, origin: Origin) -> Result<(), Diagnostic> {
        let file = self.sources.add(source, origin);
        let text = self.sources.resolve(Span { file, ..Span::default() }).0.text();
        let tokens = tokenize(text, file);
        self.spend(tokens.len() / 2, Span { file, ..Span::default() })?;
        let starts_directive = |token: &Token| token.starts_line && token.is("#");
        let mut open: Vec<Conditional> = Vec::new();
        let mut rest = &tokens[..];
        while let Some(first) = rest.first() {
            let is_directive = starts_directive(first);
            let ends = |token: &Token| token.starts_line && (is_directive || token.is("#"));
            let length = rest[1..].iter().position(ends).map_or(rest.len(), |at| at + 1);
            let run;
            (run, rest) = rest.split_at(length);
            if is_directive {
                self.directive(&run[1..], &mut open)?;
            } else if open.last().is_none_or(|conditional| conditional.live) {
                let mut expanded = self.expand(run, 0)?;
                self.output.append(&mut expanded);
            }
        }
        match open.last() {
            Some(unclosed) => Err(self
                .sources
                .error(unclosed.span, "this `#if` is never closed")
                .remedy("add `#endif`")),
            None => Ok(()),
        }
    }

    fn directive(&mut self, line: &[Token], open: &mut Vec<Conditional>) -> Result<(), Diagnostic> {
        let [name, rest @ ..] = line else { return Ok(()) };
        let span = name.span;
        let live = open.last().is_none_or(|conditional| conditional.live);
        match &*name.text {
            "if" | "ifdef" | "ifndef" => {
                let taken = live && self.test(name, rest)?;
                open.push(Conditional { span, live: taken, settled: taken || !live });
            }
            "elif" | "elifdef" | "elifndef" | "else" | "endif" => {
                let Some(mut conditional) = open.pop() else {
                    let message = format!("`#{}` has no `#if`", name.text);
                    return Err(self
                        .sources
                        .error(span, message)
                        .remedy("remove it, or add the `#if`"));
                };
                if !name.is("endif") {
                    conditional.live = !conditional.settled && self.test(name, rest)?;
                    conditional.settled |= conditional.live;
                    open.push(conditional);
                }
            }
            _ if !live => {}
            "define" => self.define(rest, span)?,
            "undef" => drop(rest.first().and_then(|name| self.macros.remove(&name.text))),
            "include" => self.include_directive(rest, span)?,
            "pragma" => self.pragma(rest, span)?,
            "warning" | "line" => {}
            "error" => return Err(self.sources.error(span, format!("#error {}", spell(rest)))),
            other => {
                let error = self.sources.error(span, format!("unknown directive `#{other}`"));
                return Err(error.remedy("a comment starts with `//`"));
            }
        }
        Ok(())
    }

    /// Hints for optimisers change no result, and are ignored.
    fn pragma(&mut self, line: &[Token], span: Span) -> Result<(), Diagnostic> {
        match line.first().map(|word| &*word.text) {
            Some("once") => {
                self.read_once.insert(includes::identity(Path::new(self.sources.file_name(span))));
            }
            Some("pack") => {
                let error = self.sources.error(span, "packed structures are not supported");
                return Err(error.remedy("remove the pragma"));
            }
            _ => {}
        }
        Ok(())
    }

    /// Whether the branch that `directive` starts is taken.
    fn test(&mut self, directive: &Token, line: &[Token]) -> Result<bool, Diagnostic> {
        let is_defined = line.first().map(|name| self.is_defined(&name.text));
        let result = match &*directive.text {
            "else" => Some(true),
            "ifdef" | "elifdef" => is_defined,
            "ifndef" | "elifndef" => is_defined.map(|defined| !defined),
            _ => condition::holds(&self.expand(&self.resolve_defined(line), 0)?),
        };
        result.ok_or_else(|| {
            let error = self.sources.error(directive.span, "this condition cannot be evaluated");
            error.remedy("use integers, macros and `defined(NAME)`, and do not divide by zero")
        })
    }

    fn is_defined(&self, name: &str) -> bool {
        self.macros.contains_key(name) || matches!(name, "__FILE__" | "__LINE__" | "__COUNTER__")
    }

    /// Replaces each `defined NAME` and `defined(NAME)` with 0 or 1.
    fn resolve_defined(&self, mut line: &[Token]) -> Vec<Token> {
        let mut resolved = Vec::new();
        while let Some(token) = line.split_off_first() {
            let (name, rest) = match line {
                [open, name, close, rest @ ..] if open.is("(") && close.is(")") => {
                    (Some(name), rest)
                }
                [name, rest @ ..] => (Some(name), rest),
                [] => (None, line),
            };
            if let Some(name) = name.filter(|_| token.is("defined")) {
                let value = if self.is_defined(&name.text) { "1" } else { "0" };
                resolved.push(Token::new(TokenKind::Number, value, token.span));
                line = rest;
            } else {
                resolved.push(token.clone());
            }
        }
        resolved
    }

    fn spend(&mut self, tokens: usize, span: Span) -> Result<(), Diagnostic> {
        self.tokens_spent += tokens;
        if self.tokens_spent <= MOST_TOKENS {
            return Ok(());
        }
        let message = format!("preprocessing takes more than {MOST_TOKENS} tokens");
        Err(self
            .sources
            .error(span, message)
            .remedy("look for a macro or include that keeps doubling"))
    }
}
