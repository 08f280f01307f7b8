//! The compiler from filters to SCAMP-5 listings.
//!
//! Internal to Planish: only the `planish` crate is a promised interface.
