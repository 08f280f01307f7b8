//! The pipeline language: whole vision programs for SCAMP-5.
//!
//! [`Pipeline::parse`] reads a file into a graph. [`build`] lowers that to tasks, orders them, and
//! writes them with their registers, handing each linear region to the search. [`Evaluator`] says
//! what the result should be.
//!
//! Internal to Planish: only the `planish` crate is a promised interface.

mod emit;
mod evaluate;
mod graph;
mod language;
mod linear;
mod lower;
mod plan;
mod regions;
mod schedule;
mod strategy;

use planish_base::{Diagnostic, Source};
use planish_convolve::Options;
use planish_scamp_machine::{Array, Cost, NoiseModel};
use planish_scamp_sdk::write::{HostWork, Written};
use planish_scamp_sdk::{Program, Setup, register_names};

use emit::Emitted;
pub use emit::SearchedRegion;
pub use evaluate::Evaluator;
pub use graph::Pipeline;
pub use language::MOST_SOURCE_BYTES;

#[derive(Clone, Debug)]
pub struct Built {
    pub program: Written,
    /// What any frame but the first takes, as simulated, and the host's work in it.
    pub cost: Cost,
    pub host: HostWork,
    pub regions: Vec<SearchedRegion>,
    /// The width in which images and masks may be wrong after one frame.
    pub border: usize,
    pub warnings: Vec<Diagnostic>,
}

/// `options` are those of each linear region's search.
pub fn build(pipeline: &Pipeline, options: &Options<'static>) -> Result<Built, Diagnostic> {
    let Emitted { mut file, host, regions, border, warnings } = strategy::best(pipeline, options)?;
    let border = border.max(pipeline.reach());
    file.heading = vec![
        format!(
            "Written by Planish from a pipeline, for an array of {}x{}.",
            pipeline.size.width, pipeline.size.height
        ),
        format!("Images and masks may be wrong within {border} pixels of the edge."),
    ];
    let program = file.write();
    Ok(Built { cost: dry_run(pipeline, &program)?, program, host, regions, border, warnings })
}

/// The cost of the second of two grey frames.
fn dry_run(pipeline: &Pipeline, program: &Written) -> Result<Cost, Diagnostic> {
    let mut array =
        Array::new(pipeline.size, register_names().len() as u8, NoiseModel::default(), 0);
    let scenes = &mut std::iter::repeat_n(vec![0.0; pipeline.size.pixels()], 2);
    let run = Program::parse(&Source::new("pipeline.cpp", &program.text))
        .and_then(|program| program.record(&mut array, &Setup::default(), scenes));
    let frames = run.map_err(|fault| {
        let error =
            Diagnostic::error(format!("the pipeline's program cannot run: {}", fault.message()));
        error.in_file(pipeline.source.name()).remedy("do less in each frame")
    })?;
    Ok(frames.last().map(|frame| frame.cost).unwrap_or_default())
}
