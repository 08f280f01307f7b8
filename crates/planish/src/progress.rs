//! What the user sees and can do during a search: a live line on a terminal, and Ctrl-C.

use std::sync::Mutex;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use planish_base::Cancellation;

use crate::terminal;

/// What a shell reports for a command that Ctrl-C ended.
const INTERRUPTED: i32 = 130;
const REFRESH: Duration = Duration::from_millis(100);

/// The search that Ctrl-C stops. With none, or with one that is stopping, it ends the process.
static RUNNING: Mutex<Option<Cancellation>> = Mutex::new(None);

/// Shown from its creation until it is dropped.
pub struct SearchProgress(ProgressBar);

impl SearchProgress {
    pub fn start(cancellation: &Cancellation) -> Self {
        if terminal::is_captured() {
            return Self(ProgressBar::hidden());
        }
        set_running(Some(cancellation.clone()));
        // It fails only if an earlier search has set the handler.
        let _ = ctrlc::set_handler(|| match RUNNING.lock().ok().as_deref() {
            Some(Some(search)) if !search.is_cancelled() => search.cancel(),
            _ => std::process::exit(INTERRUPTED),
        });
        let style = ProgressStyle::with_template("{spinner} {elapsed} {msg}; Ctrl-C stops here");
        let bar = ProgressBar::new_spinner().with_style(style.expect("the template is valid"));
        bar.set_message("searching");
        if !bar.is_hidden() {
            bar.enable_steady_tick(REFRESH);
        }
        Self(bar)
    }

    pub fn show(&self, message: String) {
        self.0.set_message(message);
    }
}

impl Drop for SearchProgress {
    fn drop(&mut self) {
        self.0.finish_and_clear();
        set_running(None);
    }
}

fn set_running(search: Option<Cancellation>) {
    if let Ok(mut running) = RUNNING.lock() {
        *running = search;
    }
}
