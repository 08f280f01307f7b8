//! The flag of every command that writes a SCAMP-5 listing.

use planish_filter::Dialect;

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
}

impl DialectFlag {
    /// The flag, laid over what a file states.
    pub fn over(&self, stated: &Dialect) -> Dialect {
        match (self.format, stated) {
            (Some(Format::Scamp5), _) => Dialect::Scamp5,
            (Some(Format::Jss), Dialect::Scamp5) => Dialect::jss(),
            _ => stated.clone(),
        }
    }
}
