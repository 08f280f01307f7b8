//! Exact arithmetic in the one-bit registers of SCAMP-5.
