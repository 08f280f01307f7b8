//! Finds and parses a file and all that it uses. `use name` reads `name.loop` beside the file.

use std::path::Path;

use planish_base::{Diagnostic, Source};

use super::parse;
use super::syntax::{Item, Name, Statement};
use crate::MOST_SOURCE_BYTES;

const STANDARD: &str = include_str!("standard.loop");
const MOST_MODULES: usize = 64;

/// Each module comes after those that it uses, so the main file is last.
pub struct Modules(Vec<(Source, Vec<Item>)>);

impl Modules {
    pub fn standard() -> Result<Self, Diagnostic> {
        let source = Source::new("standard.loop", STANDARD);
        let items = parse::items(&source)?;
        Ok(Self(vec![(source, items)]))
    }

    pub fn load(main: &Source) -> Result<Self, Diagnostic> {
        let mut modules = Self::standard()?;
        modules.add(main.clone(), &mut Vec::new())?;
        Ok(modules)
    }

    fn add(&mut self, source: Source, open: &mut Vec<String>) -> Result<(), Diagnostic> {
        let items = parse::items(&source)?;
        open.push(source.name().to_owned());
        for item in &items {
            let Item::Use(name) = item else { continue };
            let path = Path::new(source.name()).with_file_name(format!("{}.loop", name.text));
            let file = path.display().to_string();
            let fault = |message: String, remedy: &str| {
                Diagnostic::error(message).at(&source, name.span).remedy(remedy)
            };
            if open.contains(&file) || open.len() + self.0.len() > MOST_MODULES {
                let message = format!(
                    "`{}` uses itself, or there are over {MOST_MODULES} modules",
                    name.text
                );
                return Err(fault(message, "move what they share into a module of its own"));
            }
            if !path.is_file() {
                return Err(fault(format!("there is no module {file}"), "put it beside this file"));
            }
            if self.0[1..].iter().all(|(known, _)| known.name() != file) {
                self.add(Source::read(&path, MOST_SOURCE_BYTES)?, open)?;
            }
        }
        open.pop();
        self.0.push((source, items));
        Ok(())
    }

    pub(super) fn in_order(&self) -> impl Iterator<Item = (&Source, &[Item])> {
        self.0.iter().map(|(source, items)| (source, &items[..]))
    }

    pub(super) fn main(&self) -> (&Source, &[Item]) {
        self.in_order().last().expect("the standard module is always there")
    }

    pub(super) fn is_standard_name(name: &str) -> bool {
        STANDARD.contains(&format!("\nfn {name}("))
            || STANDARD.contains(&format!("\nconst {name} "))
    }

    pub(super) fn kernel(&self) -> Result<(&Name, &[Statement]), Diagnostic> {
        let (source, items) = self.main();
        let mut kernels = items.iter().filter_map(|item| match item {
            Item::Kernel(name, body) => Some((name, &body[..])),
            _ => None,
        });
        match (kernels.next(), kernels.next()) {
            (Some(kernel), None) => Ok(kernel),
            (_, Some((second, _))) => Err(Diagnostic::error("a file holds one kernel")
                .at(source, second.span)
                .remedy("move this one to its own file, and share the rest with `use`")),
            _ => Err(Diagnostic::error("the file has no kernel")
                .in_file(source.name())
                .remedy("add `kernel NAME { ... }`")),
        }
    }
}
