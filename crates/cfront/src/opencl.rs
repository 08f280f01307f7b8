//! What OpenCL C says of a program beyond C: kernels, address spaces and generic built-ins.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ast::{FunctionId, VarId};
use crate::types::{Signature, Type};

/// Where an object lives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AddressSpace {
    /// One for each work-item.
    #[default]
    Private,
    /// In a buffer.
    Global,
    /// Read-only, for the whole launch.
    Constant,
    /// One for each work-group.
    Local,
}

/// The qualifiers of a variable, or for a pointer those of what it points to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Qualifiers {
    /// The address space.
    pub space: AddressSpace,
    /// `const`, which `__constant` implies.
    pub is_const: bool,
    /// `restrict`.
    pub is_restrict: bool,
    /// `volatile`.
    pub is_volatile: bool,
    /// The type as it is written, without qualifiers.
    pub type_name: String,
}

/// A function marked `__kernel`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kernel {
    /// The function.
    pub function: FunctionId,
    /// Its `reqd_work_group_size`.
    pub required_group: Option<[u64; 3]>,
    /// Each of its attributes, without spaces.
    pub attributes: Vec<String>,
}

/// Empty in the other dialects. `__local` and `__constant` variables have static storage.
#[derive(Clone, Debug, Default)]
pub struct OpenClFacts {
    /// The kernels, in the order of their first declarations.
    pub kernels: Vec<Kernel>,
    /// The `static` and `inline` functions, which other units do not see.
    pub internal: FxHashSet<FunctionId>,
    /// The qualifiers of each declared variable and parameter.
    pub qualifiers: FxHashMap<VarId, Qualifiers>,
}

/// What an embedder makes of a call to a name that the program does not declare.
#[derive(Clone, Debug)]
pub enum Resolution {
    /// It is no built-in.
    Unknown,
    /// It is one, but not for these arguments.
    Mismatch,
    /// The arguments are converted to this signature, and the call is to a function without a body.
    Found(Signature),
}

/// Finds the form of a generic built-in from its name and the types of its arguments.
pub type Resolver = fn(&str, &[Type]) -> Resolution;
