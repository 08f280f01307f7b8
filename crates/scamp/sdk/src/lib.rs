//! Runs programs written for the SCAMP-5 vendor SDK.
//!
//! Internal to Planish: only the `planish` crate is a promised interface.
