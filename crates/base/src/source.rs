//! Text as people save it, decoded to UTF-8 with `\n` line ends and no byte order mark.

use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::{Diagnostic, read_bytes};

/// A range of bytes in a [`Source`]'s text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start, end }
    }

    /// The smallest span that covers both.
    pub fn to(self, other: Self) -> Self {
        Self::new(self.start.min(other.start), self.end.max(other.end))
    }
}

/// A named text that diagnostics can point into.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    name: String,
    text: String,
}

impl Source {
    pub fn new(name: impl Into<String>, text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}').trim_end_matches('\u{1a}');
        let text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n");
        Self { name: name.into(), text }
    }

    /// Reads a text file of at most `most_bytes`.
    pub fn read(path: &Path, most_bytes: u64) -> Result<Self, Diagnostic> {
        Self::decode(path.display().to_string(), &read_bytes(path, most_bytes)?)
    }

    /// Decodes UTF-8, UTF-16 or Windows-1252.
    pub fn decode(name: impl Into<String>, bytes: &[u8]) -> Result<Self, Diagnostic> {
        let name = name.into();
        let (text, _, damaged) = guess_encoding(bytes).decode(bytes);
        if damaged || text.contains('\0') {
            return Err(Diagnostic::error("this is not a text file, or its encoding is damaged")
                .in_file(name)
                .remedy("save it as plain text in UTF-8"));
        }
        Ok(Self::new(name, &text))
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The line, from 1, that holds the byte at `offset`.
    pub fn line_of(&self, offset: usize) -> usize {
        1 + self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
    }
}

/// The encoding to use if there is no byte order mark.
fn guess_encoding(bytes: &[u8]) -> &'static Encoding {
    match bytes {
        [1..=127, 0, _, 0, ..] => UTF_16LE,
        [0, 1..=127, 0, _, ..] => UTF_16BE,
        _ if str::from_utf8(bytes).is_ok() => UTF_8,
        _ => WINDOWS_1252,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn common_encodings_and_line_ends_give_the_same_text() {
        let little: Vec<u8> = "a é\r\nb".encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = "\u{feff}a é\nb".encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in [&little[..], &big, "\u{feff}a é\rb".as_bytes(), b"a \xe9\nb\x1a"] {
            assert_eq!(Source::decode("f", bytes).unwrap().text(), "a é\nb");
        }
    }

    #[test]
    fn binary_data_is_refused() {
        let error = Source::decode("f", b"\x89PNG\r\n\0\0").unwrap_err();
        assert!(error.message().contains("not a text file"));
    }
}
