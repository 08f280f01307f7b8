//! Judges a compiled network against its labels and against floating point.

use planish_base::Diagnostic;
use planish_scamp_machine::Cost;
use planish_scamp_sdk::MOST_CYCLES_A_FRAME;
use rayon::prelude::*;

use crate::images::best;
use crate::{Chip, Compiled, Images, Network, PixelRange};

/// Weights in the host's layers. The source file that holds more would be too long to read back.
const MOST_HOST_WEIGHTS: usize = 2_000_000;

/// Labelled images, and what they are shown to.
pub struct Trial<'a> {
    pub network: &'a Network,
    pub images: &'a Images,
    pub labels: &'a [usize],
    pub pixels: PixelRange,
    pub chip: Chip,
}

/// Shares are from 0 to 1.
#[derive(Clone, Debug)]
pub struct Evaluation {
    pub accuracy: f64,
    pub float_accuracy: f64,
    /// The share of images to which the program and floating point give one class.
    pub agreement: f64,
    /// Written values that left the range, and their share of the region's pixels at every write.
    pub out_of_range: u64,
    pub out_of_range_share: f64,
    pub classes: Vec<usize>,
    pub float_classes: Vec<usize>,
}

fn share_equal(a: &[usize], b: &[usize]) -> f64 {
    a.iter().zip(b).filter(|(a, b)| a == b).count() as f64 / a.len() as f64
}

impl Compiled {
    pub fn cycles(&self) -> usize {
        self.steps.iter().map(|step| step.cycles).sum()
    }

    pub(crate) fn if_within_limits(self) -> Result<Self, Diagnostic> {
        let weights: usize = self.steps.iter().map(|step| step.host.products).sum();
        // The first frame also draws the weights that stay, which are at most as many again.
        let message = match self.cycles() as u64 {
            cycles if 2 * cycles > MOST_CYCLES_A_FRAME => {
                format!(
                    "the network takes {cycles} cycles, and the limit is {}",
                    MOST_CYCLES_A_FRAME / 2
                )
            }
            _ if weights > MOST_HOST_WEIGHTS => {
                format!(
                    "the dense layers have {weights} weights, and the limit is {MOST_HOST_WEIGHTS}"
                )
            }
            _ => return Ok(self),
        };
        Err(Diagnostic::error(message).remedy("use fewer channels, or pool more"))
    }

    /// The array's and the read-out's cost of any frame but the first, as simulated.
    pub fn frame_cost(&self) -> Result<Cost, Diagnostic> {
        let black = |_| vec![0.0; self.input.values()];
        let frames = self.simulate(2, &black, Chip::default(), &|| ())?;
        Ok(frames.last().map(|frame| frame.cost).unwrap_or_default())
    }

    pub fn evaluate(
        &self,
        trial: &Trial,
        on_frame: &(dyn Fn() + Sync),
    ) -> Result<Evaluation, Diagnostic> {
        let &Trial { network, images, labels, pixels, chip } = trial;
        let image = |index| images.brightness(index, pixels);
        let frames = self.simulate(labels.len(), &image, chip, on_frame)?;
        let classes: Vec<usize> = frames.iter().map(|frame| best(&frame.scores)).collect();
        let float_class = |index| {
            let input: Vec<f32> =
                image(index).into_iter().map(|pixel| pixels.input(pixel)).collect();
            best(&network.scores(&input))
        };
        let float_classes: Vec<usize> =
            (0..labels.len()).into_par_iter().map(float_class).collect();
        let out_of_range = frames.iter().map(|frame| frame.cost.out_of_range).sum();
        let written = self.analog_writes * self.region.pixels() * labels.len();
        Ok(Evaluation {
            accuracy: share_equal(&classes, labels),
            float_accuracy: share_equal(&float_classes, labels),
            agreement: share_equal(&classes, &float_classes),
            out_of_range,
            out_of_range_share: out_of_range as f64 / written as f64,
            classes,
            float_classes,
        })
    }
}
