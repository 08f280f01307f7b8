//! Why a job was not done, in the command line's words.

use std::fmt;

use planish_base::{Diagnostic, Severity};

/// Its text is the command line's message, with the place and a remedy.
#[derive(Debug)]
pub struct Error(pub(crate) Cause);

#[derive(Debug)]
pub(crate) enum Cause {
    Fault(Diagnostic),
    Usage(clap::Error),
}

impl Error {
    /// 1 for a fault in the input, 2 for wrong flags, and 3 for a fault of Planish's own.
    pub fn exit_code(&self) -> u8 {
        match &self.0 {
            Cause::Fault(fault) if fault.severity() == Severity::Internal => 3,
            Cause::Fault(_) => 1,
            Cause::Usage(_) => 2,
        }
    }
}

impl Cause {
    /// For a command: wrong flags end the process, as they do when they are parsed.
    pub(crate) fn or_exit(self) -> Diagnostic {
        match self {
            Self::Fault(fault) => fault,
            Self::Usage(usage) => usage.exit(),
        }
    }
}

impl From<Diagnostic> for Cause {
    fn from(fault: Diagnostic) -> Self {
        Self::Fault(fault)
    }
}

impl From<clap::Error> for Cause {
    fn from(usage: clap::Error) -> Self {
        Self::Usage(usage)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Cause::Fault(fault) => fault.fmt(f),
            Cause::Usage(usage) => usage.fmt(f),
        }
    }
}

impl std::error::Error for Error {}
