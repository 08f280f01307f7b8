//! Convolution kernels, their readers and their approximation.
//!
//! Internal to Planish: only the `planish` crate is a promised interface.
