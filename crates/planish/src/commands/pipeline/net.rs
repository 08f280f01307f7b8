//! `planish net`: a network from an ONNX file, compiled and tried.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use indicatif::ProgressBar;
use planish_base::{Diagnostic, write_atomically};
use planish_net::{
    Chip, Compiled, Evaluation, Images, MOST_BITS, Network, Options, PixelRange, Trial,
};

use super::net_report::Report;
use crate::commands::simulate::flags::noise_model;
use crate::flags::{number, thread_count};
use crate::terminal;

#[derive(clap::Args)]
pub struct Arguments {
    /// An ONNX file
    model: PathBuf,
    /// The folder for the whole program, network.cpp, and for the host's layers alone, tail.c
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Images like those that the network will see, to set its scales: an IDX or .npy file
    #[arg(long, value_name = "IMAGES")]
    calibrate: Option<PathBuf>,
    /// Images to run the program on, in the simulator
    #[arg(long, value_name = "IMAGES", requires = "labels")]
    eval: Option<PathBuf>,
    /// The class of each of those images: an IDX or .npy file
    #[arg(long, value_name = "LABELS", requires = "eval")]
    labels: Option<PathBuf>,
    /// Run only the first N of those images
    #[arg(long, value_name = "N", requires = "eval")]
    frames: Option<NonZeroUsize>,
    /// What black and white are to the model [default: 0..1, or wider if float images are]
    #[arg(long, value_name = "BLACK..WHITE", value_parser = pixel_range, allow_hyphen_values = true)]
    pixel_range: Option<PixelRange>,
    /// Binary digits in a convolution's weights, besides the sign [default: what each layer needs]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(MOST_BITS)))]
    weight_bits: Option<u32>,
    /// The error model: none, typical, measured or a model's file
    #[arg(long, value_name = "MODEL", default_value = "none")]
    noise: String,
    /// The seed of every random choice
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Threads to use [default: all cores]
    #[arg(long, value_name = "N", value_parser = thread_count())]
    threads: Option<NonZeroUsize>,
}

fn pixel_range(text: &str) -> Result<PixelRange, String> {
    let (black, white) = text.split_once("..").ok_or("write it as BLACK..WHITE, such as 0..255")?;
    let range = PixelRange { black: number(black)? as f32, white: number(white)? as f32 };
    let is_usable = (range.white - range.black).is_normal();
    is_usable.then_some(range).ok_or_else(|| "black and white must be finite, and differ".into())
}

impl Arguments {
    pub fn run(self, json: bool) -> Result<(), Diagnostic> {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(self.threads.map_or(0, usize::from))
            .build();
        pool.map_err(|cause| Diagnostic::internal(cause.to_string()))?
            .install(|| self.compile_and_try(json))
    }

    fn compile_and_try(&self, json: bool) -> Result<(), Diagnostic> {
        let chip = Chip { noise: noise_model(&self.noise)?, seed: self.seed };
        let network = Network::read(&self.model)?;
        let read = |path: &Option<PathBuf>| {
            path.as_ref().map(|path| Images::read(path, network.input)).transpose()
        };
        let (calibration, images) = (read(&self.calibrate)?, read(&self.eval)?);
        let labels = self.labels(images.as_ref(), &network)?;
        let pixels = self
            .pixel_range
            .unwrap_or_else(|| PixelRange::holding(calibration.iter().chain(&images)));
        let options = Options {
            calibration: calibration.map(|images| images.sample(pixels)),
            pixels,
            bits: self.weight_bits,
        };
        let compiled = planish_net::compile(&network, &options)
            .map_err(|error| error.in_file(self.model.display()))?;
        let warnings = warnings(&options, &compiled);
        warnings.iter().for_each(terminal::note);
        let files = self.output.as_deref().map(|folder| save(&compiled, folder)).transpose()?;
        let trial = images.as_ref().map(|images| Trial {
            network: &network,
            images,
            labels: &labels,
            pixels,
            chip,
        });
        let evaluation = trial.map(|trial| evaluate(&compiled, &trial)).transpose()?;
        let report = Report {
            chip: compiled.frame_cost()?,
            compiled: &compiled,
            softmax: network.softmax.as_deref(),
            pixels,
            noise: &self.noise,
            evaluation,
            files: files.unwrap_or_default(),
            warnings,
        };
        if json {
            terminal::write_json(&report.json())
        } else {
            terminal::write_result(None, report.to_string())
        }
    }

    /// Those of the images that are to be run.
    fn labels(&self, images: Option<&Images>, network: &Network) -> Result<Vec<usize>, Diagnostic> {
        let Some((path, images)) = self.labels.as_ref().zip(images) else { return Ok(Vec::new()) };
        let mut labels = planish_net::read_labels(path, images.count(), network.output().values())?;
        labels.truncate(self.frames.map_or(usize::MAX, usize::from));
        Ok(labels)
    }
}

fn warnings(options: &Options, compiled: &Compiled) -> Vec<Diagnostic> {
    let uncalibrated = options.calibration.is_none().then(|| {
        Diagnostic::warning("the scales are set on made-up images, so values may saturate or be noisier than they need")
            .remedy("give images like the real ones with --calibrate")
    });
    let crowded = (compiled.redrawn_pages > 0).then(|| {
        Diagnostic::warning(format!("{} registers of weights do not stay on the array, so the host draws them in each frame", compiled.redrawn_pages))
            .remedy("use fewer channels or --weight-bits: drawing is likely slower on the chip than it is counted here")
    });
    let finest =
        compiled.steps.iter().filter(|step| options.bits.is_none() && step.bits == Some(MOST_BITS));
    let coarse = finest.map(|step| {
        Diagnostic::warning(format!("the weights of {} vary so widely that {MOST_BITS} digits may not hold them", step.name))
            .remedy("check the accuracy with --eval; a normalisation after a nearly dead channel is the usual cause")
    });
    uncalibrated.into_iter().chain(crowded).chain(coarse).collect()
}

fn save(compiled: &Compiled, folder: &Path) -> Result<Vec<String>, Diagnostic> {
    // If this fails, so does the first write, with a better message.
    let _ = std::fs::create_dir_all(folder);
    let write = |(name, text): (&str, &String)| {
        let path = folder.join(name);
        write_atomically(&path, text.as_bytes()).map(|()| path.display().to_string())
    };
    [("network.cpp", &compiled.program.text), ("tail.c", &compiled.tail)]
        .into_iter()
        .map(write)
        .collect()
}

fn evaluate(compiled: &Compiled, trial: &Trial) -> Result<Evaluation, Diagnostic> {
    let bar = ProgressBar::new(trial.labels.len() as u64);
    let evaluation = compiled.evaluate(trial, &|| bar.inc(1));
    bar.finish_and_clear();
    evaluation
}
