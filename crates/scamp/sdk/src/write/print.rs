//! The text of a source file.

use planish_filter::Dialect;
use planish_scamp_machine::Listing;

use super::code::{Code, Statement};
use super::store::{Piece, Store};
use crate::register_names;

const INDENT: &str = "    ";

struct Printer<'a> {
    store: &'a Store,
    /// Only its names are used.
    listing: Listing,
    text: String,
    depth: usize,
}

pub(super) fn statements(code: &Code, store: &Store) -> String {
    let mut printer = Printer::new(store);
    printer.code(code);
    printer.text
}

pub(super) fn file(heading: &[String], code: &Code, store: &Store) -> String {
    let mut printer = Printer::new(store);
    heading.iter().for_each(|line| printer.comment(line));
    printer.lines("#include <scamp5.hpp>\nusing namespace SCAMP5_PE;");
    for number in (0..store.blocks.len()).filter(|number| store.is_shared(*number)) {
        let instructions = store.blocks[number].instructions.iter().cloned();
        let statements: Vec<_> = instructions.map(Statement::Array).collect();
        printer.lines(&format!("\nstatic void kernel_{number}() {{"));
        printer.indented(|printer| printer.block(number, &statements));
        printer.lines("}");
    }
    printer.code(code);
    printer.text
}

impl<'a> Printer<'a> {
    fn new(store: &'a Store) -> Self {
        let listing = Listing { registers: register_names(), instructions: Vec::new() };
        Self { store, listing, text: String::new(), depth: 0 }
    }

    fn lines(&mut self, text: &str) {
        for line in text.split('\n') {
            let indent = INDENT.repeat(if line.is_empty() { 0 } else { self.depth });
            self.text.extend([&indent, line, "\n"]);
        }
    }

    /// Takes out whatever could end the comment, or carry it on to the next line.
    fn comment(&mut self, text: &str) {
        let inert = text.replace(|c: char| c.is_control() || c == '\\', " ").replace("??", "? ");
        self.lines(format!("// {inert}").trim_end());
    }

    fn indented(&mut self, print: impl FnOnce(&mut Self)) {
        self.depth += 1;
        print(self);
        self.depth -= 1;
    }

    fn code(&mut self, code: &Code) {
        for piece in self.store.pieces(code) {
            match piece {
                Piece::Other(statement) => self.statement(statement),
                Piece::Block(statements) => match self.store.number(statements) {
                    number if self.store.is_shared(number) => {
                        self.lines(&format!("kernel_{number}();"))
                    }
                    number => self.block(number, statements),
                },
            }
        }
    }

    fn block(&mut self, number: usize, statements: &[Statement]) {
        let kind = if self.store.blocks[number].is_recorded { "" } else { "dynamic_" };
        self.lines(&format!("scamp5_{kind}kernel_begin();"));
        self.indented(|printer| statements.iter().for_each(|one| printer.statement(one)));
        self.lines(&format!("scamp5_{kind}kernel_end();"));
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Array(one) => self.lines(&self.listing.statement(one, &Dialect::Scamp5)),
            Statement::Comment(text) => self.comment(text),
            Statement::Host(text, _) => self.lines(text),
            Statement::Scope { head, body, .. } => {
                self.lines(&format!("{head} {{"));
                self.indented(|printer| printer.code(body));
                self.lines("}");
            }
        }
    }
}
