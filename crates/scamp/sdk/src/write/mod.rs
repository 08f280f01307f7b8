//! Writes complete source files for the SDK.
//!
//! A compiler fills a [`Code`] with typed array instructions and host calls. Each run of
//! instructions becomes kernel blocks, which together never pass the 1,024-word store.

mod code;
mod host;
mod print;
mod store;

pub use code::{AsOperand, Code, Pattern, quoted};
pub use host::{Dense, HostWork, Reach, Vector, table};

use store::Store;

/// A whole program.
#[derive(Clone, Debug, Default)]
pub struct SourceFile {
    /// Comments, tables and functions before `main`.
    pub globals: Code,
    /// Runs once, after `vs_init()`.
    pub setup: Code,
    /// Runs for each frame, after `vs_frame_loop_control()`.
    pub frame: Code,
    /// The comment that heads the file, a line each.
    pub heading: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Written {
    pub text: String,
    /// The words that recorded blocks take in the store.
    pub recorded_words: usize,
    /// The words of the blocks that are recorded anew each time they run.
    pub dynamic_words: usize,
}

impl Code {
    /// Its text alone, with no heading or `main`.
    pub fn text(&self) -> String {
        print::statements(self, &Store::plan(self))
    }
}

impl SourceFile {
    pub fn write(&self) -> Written {
        let mut main = Code::default();
        main.call("vs_init", &[]);
        main.append(self.setup.clone());
        let mut frame = Code::default();
        frame.call("vs_frame_loop_control", &[]);
        frame.append(self.frame.clone());
        main.blank_line();
        main.repeat_while("true", frame);
        let mut whole = self.globals.clone();
        whole.blank_line();
        whole.scope("int main()", main);
        let store = Store::plan(&whole);
        Written {
            text: print::file(&self.heading, &whole, &store),
            recorded_words: store.words(true),
            dynamic_words: store.words(false),
        }
    }
}
