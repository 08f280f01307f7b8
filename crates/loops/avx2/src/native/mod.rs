//! Native code made at run time. Each entry checks its arrays against all that the code can reach.
//!
//! All code is called as `code(pointers, count, constants, scratch)`, in the System V convention.

#![allow(unsafe_code)]

mod allocate;
mod assembler;
mod graph;
mod scatter;

use memmap2::{Mmap, MmapMut};

use crate::{Graph, Scatter, Vector};
use assembler::Assembler;

/// Whether code runs natively or is interpreted. The results are the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    Native,
    Interpreter,
}

impl Engine {
    /// The fastest that this processor has.
    pub fn detect() -> Self {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
            return Self::Native;
        }
        Self::Interpreter
    }
}

#[derive(Clone, Copy, Default)]
#[repr(C, align(32))]
struct Aligned(Vector);

struct Executable {
    code: Mmap,
    constants: Vec<Aligned>,
    scratch: Vec<Aligned>,
    pointers: Vec<usize>,
}

impl Executable {
    /// There is none if the processor lacks AVX2, or the system refuses executable memory.
    fn new(engine: Engine, assemble: impl FnOnce() -> Assembler) -> Option<Self> {
        if engine != Engine::Native || Engine::detect() != Engine::Native {
            return None;
        }
        let assembler = assemble();
        let bytes = assembler.encode();
        let mut code = MmapMut::map_anon(bytes.len()).ok()?;
        code.copy_from_slice(&bytes);
        Some(Self {
            code: code.make_exec().ok()?,
            constants: assembler.constants.iter().copied().map(Aligned).collect(),
            scratch: vec![Aligned::default(); assembler.scratch_slots],
            pointers: Vec::new(),
        })
    }

    /// # Safety
    ///
    /// The arrays must hold all that `count` iterations reach, and the code must store only to
    /// the outputs. `count` must not be zero.
    unsafe fn call(&mut self, inputs: &[&[u32]], outputs: &mut [&mut [u32]], count: usize) {
        self.pointers.clear();
        self.pointers.extend(inputs.iter().map(|array| array.as_ptr().expose_provenance()));
        self.pointers
            .extend(outputs.iter_mut().map(|array| array.as_mut_ptr().expose_provenance()));
        #[cfg(target_arch = "x86_64")]
        // SAFETY: the mapping holds one whole function of this signature, for a processor that
        // `new` checked. It reaches its own constants and scratch, and what the caller vouches for.
        unsafe {
            type Code = unsafe extern "sysv64" fn(*mut usize, usize, *const Aligned, *mut Aligned);
            let code = std::mem::transmute::<*const u8, Code>(self.code.as_ptr());
            code(
                self.pointers.as_mut_ptr(),
                count,
                self.constants.as_ptr(),
                self.scratch.as_mut_ptr(),
            );
        }
    }
}

/// A graph that is ready to run.
pub struct NativeGraph {
    graph: Graph,
    executable: Option<Executable>,
    /// For each array, the words that one iteration reaches, and whether it stores there.
    reaches: Vec<(usize, bool)>,
}

impl NativeGraph {
    pub fn new(graph: &Graph, engine: Engine) -> Self {
        let executable = Executable::new(engine, || graph::assemble(graph));
        let reaches = (0..graph.strides.len()).map(|at| (graph.extent(at, 1), graph.writes(at)));
        Self { graph: graph.clone(), executable, reaches: reaches.collect() }
    }

    pub fn engine(&self) -> Engine {
        if self.executable.is_some() { Engine::Native } else { Engine::Interpreter }
    }

    /// As [`Graph::interpret`]. Panics if an array is too short.
    pub fn run(&mut self, inputs: &[&[u32]], outputs: &mut [&mut [u32]], iterations: usize) {
        let (Some(executable), Some(steps)) = (&mut self.executable, iterations.checked_sub(1))
        else {
            return self.graph.interpret(inputs, outputs, iterations);
        };
        assert_eq!(inputs.len() + outputs.len(), self.reaches.len(), "the number of arrays");
        let lengths = inputs.iter().map(|a| a.len()).chain(outputs.iter().map(|a| a.len()));
        for (array, (length, &(reach, written))) in lengths.zip(&self.reaches).enumerate() {
            let needed = self.graph.strides[array].saturating_mul(steps).saturating_add(reach);
            assert!(length >= needed && (!written || array >= inputs.len()), "array {array}");
        }
        // SAFETY: the loop above checked each array's length and direction.
        unsafe { executable.call(inputs, outputs, iterations) }
    }
}

/// A scatter that is ready to run.
pub struct NativeScatter {
    scatter: Scatter,
    executable: Option<Executable>,
}

impl NativeScatter {
    pub fn new(scatter: &Scatter, engine: Engine) -> Self {
        let executable = Executable::new(engine, || scatter::assemble(scatter));
        Self { scatter: scatter.clone(), executable }
    }

    /// As [`Scatter::interpret`]. Panics if an array is too short.
    pub fn run(&mut self, scalars: &[u32], vectors: &[u32], grid: &mut [u32], samples: usize) {
        let Some(executable) = self.executable.as_mut().filter(|_| samples > 0) else {
            return self.scatter.interpret(scalars, vectors, grid, samples);
        };
        let [scalar_words, vector_words, grid_words] = self.scatter.extents(samples);
        assert!(samples <= scalars.len() && scalar_words <= scalars.len(), "the scalars");
        assert!(
            vector_words <= vectors.len() && grid_words <= grid.len(),
            "the vectors and the grid"
        );
        // SAFETY: the lengths were just checked, and the code clamps each place to `last_place`.
        unsafe { executable.call(&[scalars, vectors], &mut [grid], samples) }
    }
}

/// The native code in Intel syntax, for reading.
pub fn assembly(graph: &Graph, scatter: Option<&Scatter>) -> String {
    let header = "# rdi: the arrays' pointers; rsi: iterations; rdx: constants; rcx: scratch\n";
    let scatter = scatter.map(|scatter| format!("\n# scatter\n{}", scatter::assemble(scatter)));
    format!("{header}{}{}", graph::assemble(graph), scatter.unwrap_or_default())
}
