//! Pictures and arrays in files: PNG, JPEG, IDX and NumPy's `.npy`.
//!
//! Internal to Planish: only the `planish` crate is a promised interface.

mod dataset;
mod frames;
mod integers;
mod npy;
mod picture;

pub use dataset::Dataset;
pub use frames::Frames;
pub use integers::{read_integers, write_integers};
pub use npy::{StackWriter, is_npy};
pub use picture::{MOST_PIXELS_A_SIDE, Picture};
