//! The pipeline language for SCAMP-5.
