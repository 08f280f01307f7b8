//! The flag of every command that writes a SCAMP-5 listing.

use clap::error::ErrorKind;
use planish_convolve::Options;
use planish_filter::{Dialect, MacroSet, Settings};

use super::SearchFlags;

#[derive(clap::Args, Clone, Debug)]
pub struct DialectFlag {
    /// The listing's dialect [default: the file's outputFormat, or scamp5]
    #[arg(long)]
    format: Option<Format>,
}

#[derive(clap::ValueEnum, Clone, Copy, Debug)]
enum Format {
    /// For the vendor's SDK
    Scamp5,
    /// For the JSS simulator
    Jss,
    /// AUKE's script for the APRON simulator; compile only, and implies --ops basic
    Apron,
    /// AUKE's C for cpa-sim; compile only, and implies --ops basic
    Csim,
}

impl DialectFlag {
    /// The flag, laid over what a file states, for a listing that may hold any instruction.
    pub fn over(&self, stated: &Dialect) -> Dialect {
        let dialect = self.chosen(stated);
        if dialect.is_basic() {
            conflict("only `planish compile` writes them; use --format scamp5 or jss");
        }
        dialect
    }

    /// The dialect, and a search that keeps to the instructions that it has.
    pub fn with_search(
        &self,
        search: &SearchFlags,
        stated: &Settings,
    ) -> (Options<'static>, Dialect) {
        let dialect = self.chosen(&stated.dialect);
        let macros = if dialect.is_basic() { MacroSet::Basic } else { stated.macros };
        let options = search.options(&Settings { macros, ..stated.clone() });
        if dialect.is_basic() && options.macros != MacroSet::Basic {
            conflict("they need --ops basic, or no --ops");
        }
        (options, dialect)
    }

    fn chosen(&self, stated: &Dialect) -> Dialect {
        match (self.format, stated) {
            (Some(Format::Scamp5), _) => Dialect::Scamp5,
            (Some(Format::Jss), Dialect::Scamp5) => Dialect::jss(),
            (Some(Format::Apron), _) => Dialect::Apron,
            (Some(Format::Csim), _) => Dialect::Csim,
            _ => stated.clone(),
        }
    }
}

fn conflict(consequence: &str) -> ! {
    let message = format!("apron and csim have only the basic instructions, so {consequence}\n");
    clap::Error::raw(ErrorKind::ArgumentConflict, message).exit()
}
