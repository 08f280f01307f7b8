//! Puts the array's layers, the read-out and the host's tail together as one source file.

use planish_scamp_sdk::write::{Code, HostWork, SourceFile, quoted};
use rayon::prelude::*;

use crate::emit::Emitter;
use crate::images::made_up;
use crate::layout::Layout;
use crate::network::{Layer, Network, Shape};
use crate::tail::{FUNCTION, Tail};
use crate::{CLASS, Compiled, Options, SCORES, Step};

const READINGS: &str = "readings";

/// One pass through a network, which takes the calibration images along.
pub struct Writer<'a> {
    network: &'a Network,
    layout: &'a Layout,
    options: &'a Options,
    pub emitter: Emitter,
    /// The last layer's outputs on the calibration images.
    maps: Vec<Vec<f32>>,
    frame: Code,
    steps: Vec<Step>,
    windows: Vec<[usize; 2]>,
}

impl Step {
    pub const READ_OUT: &str = "Read-out";

    fn new(kind: &str, name: &str, output: Shape) -> Self {
        let (kind, name) = (kind.into(), name.into());
        Self {
            kind,
            name,
            output,
            is_on_array: true,
            cycles: 0,
            host: HostWork::default(),
            bits: None,
            turns: 0,
        }
    }
}

impl<'a> Writer<'a> {
    /// Writes the layers that `layout` has tiles for.
    pub fn on_array(
        network: &'a Network,
        layout: &'a Layout,
        options: &'a Options,
        is_crowded: bool,
    ) -> Self {
        let emitter = Emitter::new(network.input, network.layers.first(), layout, is_crowded);
        let origin = emitter.stored.origin;
        let windows =
            layout.inputs.iter().map(|tile| [0, 1].map(|a| tile.corner()[a] + origin[a])).collect();
        let maps = options.calibration.clone().unwrap_or_else(|| made_up(network.input));
        let frame = Code::default();
        let mut writer =
            Self { network, layout, options, emitter, maps, frame, steps: Vec::new(), windows };
        writer.emitter.capture();
        writer.close(Step::new("Capture", "", network.input));
        for ((input, layer), floor) in network.stages().zip(&layout.floors) {
            let first_page = writer.emitter.pages.count();
            let bits = writer.emitter.layer(layer, floor, &writer.maps, writer.options.bits);
            let pages = &writer.emitter.pages;
            let cycles = pages.redrawing_cycles(first_page..pages.count());
            let turns = floor.placement.as_ref().map_or(0, |placement| placement.turns().len());
            writer.close(Step {
                bits,
                cycles,
                turns,
                ..Step::new(&layer.kind, &layer.name, layer.output)
            });
            writer.advance(input, layer);
        }
        writer
    }

    fn advance(&mut self, input: Shape, layer: &Layer) {
        self.maps.par_iter_mut().for_each(|map| *map = layer.apply(input, map));
    }

    /// Ends a step on the array.
    fn close(&mut self, step: Step) {
        let code = self.emitter.take_code();
        self.frame.blank_line();
        self.frame.comment(format!("{} {} -> {}", step.kind, step.name, step.output));
        self.steps.push(Step { cycles: step.cycles + code.cycles(), ..step });
        self.frame.append(code);
    }

    fn tail(&mut self) -> (Code, f64) {
        self.emitter.read_out(&self.maps, READINGS);
        let (mut tail, host) = Tail::new(self.emitter.stored.clone());
        self.close(Step { host, ..Step::new(Step::READ_OUT, "", self.emitter.stored.shape) });
        for (input, layer) in self.network.stages().skip(self.layout.floors.len()) {
            self.advance(input, layer);
            let host = tail.layer(layer, &self.maps);
            self.steps.push(Step {
                is_on_array: false,
                host,
                ..Step::new(&layer.kind, &layer.name, layer.output)
            });
        }
        tail.finish()
    }

    pub fn finish(mut self) -> Compiled {
        let (tail, score_unit) = self.tail();
        let mut file =
            SourceFile { heading: self.heading(), globals: tail.clone(), ..SourceFile::default() };
        self.emitter.pages.write(&mut file.globals, &mut file.setup, &mut file.frame);
        self.steps[0].cycles += file.frame.cycles();
        let (readings, classes) =
            (self.emitter.stored.shape.values(), self.network.output().values());
        file.setup.host(format!(
            "static uint8_t {READINGS}[{readings}];\nstatic int32_t scores[{classes}];"
        ));
        file.frame.append(self.frame);
        file.frame.host(format!("int32_t best = {FUNCTION}({READINGS}, scores);"));
        for (column, (title, numbers, count)) in
            [(SCORES, "scores", classes), (CLASS, "&best", 1)].into_iter().enumerate()
        {
            file.setup.host(format!(
                "vs_handle {title}_display = vs_gui_add_display({}, 0, {column});",
                quoted(title)
            ));
            file.frame.post(&format!("{title}_display"), numbers, count);
        }
        Compiled {
            analog_writes: file.frame.analog_writes(),
            program: file.write(),
            tail: tail.text(),
            steps: self.steps,
            input: self.network.input,
            region: self.layout.region,
            windows: self.windows,
            redrawn_pages: self.emitter.pages.redrawn(),
            score_unit,
        }
    }

    fn heading(&self) -> Vec<String> {
        let ([rows, columns], region) = (self.network.input.sides, self.layout.region);
        let window = |(channel, [top, left]): (usize, &[usize; 2])| {
            let east = region.width - left - columns;
            format!(
                "Channel {channel} is seen in rows {top} to {}, and columns {east} to {} from the east.",
                top + rows - 1,
                east + columns - 1
            )
        };
        let first = format!(
            "A network for SCAMP-5, written by Planish. It uses {}x{} pixels at the north-east corner.",
            region.width, region.height
        );
        std::iter::once(first).chain(self.windows.iter().enumerate().map(window)).collect()
    }
}
