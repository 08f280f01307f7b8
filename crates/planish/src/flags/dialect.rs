//! The flag of every command that writes a SCAMP-5 listing.

use planish_convolve::Options;
use planish_filter::{Dialect, MacroSet, Settings};

use super::{BankFlags, SearchFlags, conflict};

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
            only_basic("only `planish compile` writes them; use --format scamp5 or jss").exit();
        }
        dialect
    }

    /// The dialect, and a search that keeps to the instructions that it has.
    pub fn with_search(
        &self,
        search: &SearchFlags,
        stated: &Settings,
        bank: BankFlags,
    ) -> Result<(Options<'static>, Dialect), clap::Error> {
        let dialect = self.chosen(&stated.dialect);
        let macros = if dialect.is_basic() { MacroSet::Basic } else { stated.macros };
        let options = search.checked(&Settings { macros, ..stated.clone() })?;
        if dialect.is_basic() && options.macros != MacroSet::Basic {
            return Err(only_basic("they need --ops basic, or no --ops"));
        }
        if dialect.is_basic() && (bank.is_given() || stated.mode.whole().is_some()) {
            return Err(only_basic("they cannot take --passes, --spill, or whole numbers"));
        }
        Ok((options, dialect))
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

fn only_basic(consequence: &str) -> clap::Error {
    conflict(&format!("apron and csim have only the basic instructions, so {consequence}"))
}
