//! The compiler from typed loop kernels to Cell SPU and AVX2.
//!
//! Internal to Planish: only the `planish` crate is a promised interface.
