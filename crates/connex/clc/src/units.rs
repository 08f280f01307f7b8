//! Translation units: parsing one, and finding functions among several.

use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use planish_base::{Diagnostic, Source};
use planish_cfront::{Dialect, Function, FunctionId, Header, Options, Program, Span, Type};

use crate::builtins;

const PRELUDE: (&str, &str) = ("opencl-c.h", include_str!("builtins/prelude.h"));
/// The number that the built-in library has among the units of every program.
const LIBRARY_UNIT: usize = usize::MAX;

/// The built-ins that are written in OpenCL C. It is parsed when one is first called.
static LIBRARY: LazyLock<Program> = LazyLock::new(|| {
    let text = [
        include_str!("builtins/library/integer.cl"),
        include_str!("builtins/library/exact.cl"),
        include_str!("builtins/library/exponential.cl"),
        include_str!("builtins/library/circular.cl"),
    ];
    let parsed = parse("<built-ins>", &text.concat(), &BuildOptions::default());
    parsed.unwrap_or_else(|error| panic!("the library is valid OpenCL C: {error}"))
});

/// What the preprocessor is given beside the source.
#[derive(Clone, Debug, Default)]
pub struct BuildOptions {
    /// Macros, as pairs of a name and its text.
    pub defines: Vec<(String, String)>,
    /// The folders to search for headers.
    pub include_folders: Vec<PathBuf>,
    /// Headers that are no files, as pairs of a name and its text.
    pub headers: Vec<(String, String)>,
}

/// One source text, parsed and checked.
#[derive(Clone)]
pub struct Unit(Arc<Program>);

fn parse(name: &str, text: &str, options: &BuildOptions) -> Result<Program, Diagnostic> {
    let supplied = options.headers.iter().map(|(name, text)| (name.as_str(), text.as_str()));
    let header = |(path, text): (&str, &str)| Header {
        name: path.rsplit('/').next().unwrap_or(path).into(),
        text: text.into(),
    };
    let options = Options {
        dialect: Dialect::OpenCl,
        defines: options.defines.clone(),
        headers: std::iter::once(PRELUDE).chain(supplied).map(header).collect(),
        implied_includes: vec![PRELUDE.0.into()],
        include_folders: options.include_folders.clone(),
        resolver: Some(builtins::resolve),
        ..Options::default()
    };
    planish_cfront::parse(name, text, &options)
}

impl Unit {
    /// Preprocesses, parses and checks OpenCL C.
    pub fn compile(source: &Source, options: &BuildOptions) -> Result<Self, Diagnostic> {
        let parse = || parse(source.name(), source.text(), options);
        crate::on_deep_stack(parse).map(|program| Self(Arc::new(program)))
    }

    /// The source and each header that was read from a file.
    pub fn files(&self) -> impl Iterator<Item = &Source> {
        self.0.sources.users_files().filter(|source| !source.name().starts_with('<'))
    }
}

/// A function of one unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Routine {
    pub unit: usize,
    pub function: FunctionId,
}

/// The units of a program.
pub(crate) struct Units(pub Vec<Unit>);

impl Units {
    pub fn program(&self, unit: usize) -> &Program {
        self.0.get(unit).map_or_else(|| &*LIBRARY, |it| &*it.0)
    }

    pub fn function(&self, routine: Routine) -> &Function {
        self.program(routine.unit).function(routine.function)
    }

    /// The body that a call of `declared` runs, unless it is a built-in.
    pub fn definition(&self, declared: Routine) -> Option<Routine> {
        let Function { name, body, signature, .. } = self.function(declared);
        if body.is_some() {
            return Some(declared);
        }
        // Each unit numbers its structures, so pointers and structures are taken to agree.
        let agree = |(a, b): (&Type, &Type)| match (a, b) {
            (Type::Pointer(_), Type::Pointer(_)) | (Type::Record(_), Type::Record(_)) => true,
            _ => a == b,
        };
        let found =
            (0..self.0.len()).filter(|&it| it != declared.unit && declared.unit != LIBRARY_UNIT);
        found
            .filter_map(|unit| {
                Some(Routine { unit, function: self.program(unit).find_function(name)? })
            })
            .find(|&it| {
                let other = &self.function(it).signature;
                other.parameters.len() == signature.parameters.len()
                    && other.parameters.iter().zip(&signature.parameters).all(agree)
                    && agree((&other.result, &signature.result))
            })
    }

    /// The library's function for the built-in `name`.
    pub fn library_function(&self, name: &str) -> Option<Routine> {
        Some(Routine { unit: LIBRARY_UNIT, function: LIBRARY.find_function(&format!("_{name}"))? })
    }

    pub fn error(&self, (unit, span): (usize, Span), message: impl Into<String>) -> Diagnostic {
        self.program(unit).sources.error(span, message)
    }
}
