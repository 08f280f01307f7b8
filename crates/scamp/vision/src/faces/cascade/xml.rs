//! XML elements whose faults point into the file.

use planish_base::{Diagnostic, Source, Span};
use roxmltree::{Document, Node};

/// The parser recurses once for each level.
const MOST_DEPTH: usize = 64;
const REMEDY: &str =
    "give a Haar cascade as OpenCV writes it, such as haarcascade_frontalface_default.xml";

pub(super) fn parse(source: &Source) -> Result<Document<'_>, Diagnostic> {
    let fault = |message: String, at: usize| {
        Diagnostic::error(message).at(source, Span::new(at, at + 1)).remedy(REMEDY)
    };
    if let Some(at) = too_deep(source.text()) {
        return Err(fault(format!("elements are nested over {MOST_DEPTH} deep"), at));
    }
    Document::parse(source.text().trim_start()).map_err(|cause| {
        let lines = source.text().trim_start().split_inclusive('\n');
        let before: usize = lines.take(cause.pos().row as usize - 1).map(str::len).sum();
        fault(format!("this is not whole, valid XML: {cause}"), blank_start(source) + before)
    })
}

/// XML allows nothing before its declaration, but a pasted file may have blank lines there.
fn blank_start(source: &Source) -> usize {
    source.text().len() - source.text().trim_start().len()
}

/// The first tag that is too deep. It errs on the deep side where the XML is odd.
fn too_deep(text: &str) -> Option<usize> {
    let (mut depth, mut at) = (0usize, 0);
    while let Some(found) = text[at..].find('<') {
        at += found + 1;
        let rest = &text[at..];
        let inert = [("!--", "-->"), ("![CDATA[", "]]>"), ("?", "?>")];
        if let Some((_, end)) = inert.iter().find(|(start, _)| rest.starts_with(start)) {
            at += rest.find(end)?;
        } else if rest.starts_with('/') {
            depth = depth.saturating_sub(1);
        } else if !rest.split_inclusive(['>', '"', '\'', '<']).next()?.ends_with("/>") {
            depth += 1;
        }
        if depth > MOST_DEPTH {
            return Some(at);
        }
    }
    None
}

#[derive(Clone, Copy)]
pub(super) struct Element<'a> {
    node: Node<'a, 'a>,
    source: &'a Source,
}

impl<'a> Element<'a> {
    pub fn root(document: &'a Document<'a>, source: &'a Source) -> Self {
        Self { node: document.root_element(), source }
    }

    pub fn fault(self, message: impl Into<String>) -> Diagnostic {
        let (range, skipped) = (self.node.range(), blank_start(self.source));
        let span = Span::new(skipped + range.start, skipped + range.end);
        Diagnostic::error(message).at(self.source, span).remedy(REMEDY)
    }

    pub fn items(self) -> impl Iterator<Item = Self> {
        self.node.children().filter(Node::is_element).map(move |node| Self { node, ..self })
    }

    pub fn find(self, name: &str) -> Option<Self> {
        self.items().find(|item| item.node.has_tag_name(name))
    }

    pub fn child(self, name: &str) -> Result<Self, Diagnostic> {
        self.find(name).ok_or_else(|| self.fault(format!("this element has no <{name}>")))
    }

    pub fn words(self) -> impl Iterator<Item = &'a str> {
        let texts = self.node.children().filter(Node::is_text).filter_map(|node| node.text());
        texts.flat_map(str::split_whitespace)
    }

    pub fn numbers(self) -> Result<Vec<f64>, Diagnostic> {
        let number = |word: &str| {
            let finite = word.parse().ok().filter(|number: &f64| (*number as f32).is_finite());
            finite.ok_or_else(|| self.fault("this holds something that is not a finite number"))
        };
        self.words().map(number).collect()
    }

    pub fn exactly<const N: usize>(self) -> Result<[f64; N], Diagnostic> {
        self.numbers()?.try_into().map_err(|found: Vec<_>| {
            self.fault(format!("the count of numbers here is {}, and should be {N}", found.len()))
        })
    }

    /// The one number in the child so named.
    pub fn number(self, name: &str) -> Result<f64, Diagnostic> {
        Ok(self.child(name)?.exactly::<1>()?[0])
    }
}
