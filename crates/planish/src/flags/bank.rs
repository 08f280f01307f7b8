//! The flags for a bank that does not fit the analogue registers.

use planish_digital::MOST_SPILL_BITS;

#[derive(clap::Args, Clone, Copy, Debug, Default)]
#[command(next_help_heading = "Large banks")]
pub struct BankFlags {
    /// Split the bank into programs that run in turn, with a read-out after each
    #[arg(long, conflicts_with_all = ["spill", "prove"])]
    pub passes: bool,
    /// Park outputs in the one-bit registers, with this many bits each
    #[arg(long, value_name = "BITS", conflicts_with = "prove", value_parser = clap::value_parser!(u8).range(1..=MOST_SPILL_BITS as i64))]
    pub spill: Option<u8>,
}

impl BankFlags {
    pub fn is_given(self) -> bool {
        self.passes || self.spill.is_some()
    }
}
