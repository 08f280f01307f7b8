//! The tracker as a whole program for the SDK: its kernel blocks, and the host's part in C++.

use planish_scamp_sdk::register_names;
use planish_scamp_sdk::write::{Code, SourceFile};

use super::kernels::{DIFFERENCE, DRAWN, Kernel};
use super::{Fit, Freedom, KEYFRAME_DEFORMATION, LOST_DISTANCE, Method, cut, fit, peak, search};
use crate::device::{Offset, REACH};

/// It does just what the modules beside it do; a test compares the two.
const HOST: &str = include_str!("host.cpp");

pub fn to_cpp(method: Method, freedom: Freedom) -> String {
    let heading = vec!["Visual odometry. Each frame posts x,y,roll,zoom against the first.".into()];
    let mut file = SourceFile { heading, ..SourceFile::default() };
    let globals = &mut file.globals;
    globals.host("#include <math.h>\n");
    define_constants(globals, method, freedom);
    let plain = [
        ("capture", Kernel::Capture),
        ("keep", Kernel::Keep),
        ("frame_window", Kernel::Frame),
        ("rewind_frame", Kernel::Rewind),
        ("paste", Kernel::Paste),
    ];
    plain.into_iter().for_each(|(name, kernel)| kernel.routine().define(name, globals));
    let shifts = square(REACH).filter(|by| (1..=REACH).contains(&by.length()));
    define_by_offset(globals, "shift_frame", shifts, Kernel::Shift);
    let is_tiled = freedom != Freedom::Two;
    define_by_offset(globals, "compare", square(1), |beyond| Kernel::Compare { beyond, is_tiled });
    globals.host(format!("\n{}", HOST.trim_end()));
    file.frame.call("track", &[]);
    file.write().text
}

fn define_constants(globals: &mut Code, method: Method, freedom: Freedom) {
    let constants: [(&str, &dyn std::fmt::Display); 23] = [
        ("areg_t DIFFERENCE", &DIFFERENCE.name(&register_names()).to_owned()),
        ("dreg_t DRAWN", &DRAWN.name()),
        ("bool USES_KEYFRAMES", &(method == Method::Keyframes)),
        ("bool USES_CROSS", &(method == Method::Cross)),
        ("bool USES_RANSAC", &(freedom == Freedom::Four(Fit::Ransac))),
        ("int TILES_A_SIDE", &freedom.tiles_a_side()),
        ("int MOST_STEPS", &search::MOST_STEPS),
        ("int CROSS_REACH", &search::CROSS_REACH),
        ("int REFITS", &fit::REFITS),
        ("double KEYFRAME_SHIFT", &freedom.keyframe_shift()),
        ("double KEYFRAME_DEFORMATION", &KEYFRAME_DEFORMATION),
        ("double LOST_DISTANCE", &LOST_DISTANCE),
        ("double MOST_CORRELATION", &peak::MOST_CORRELATION),
        ("double READING_NOISE", &peak::READING_NOISE),
        ("double MODEL_ERROR", &peak::MODEL_ERROR),
        ("double MOST_BEYOND", &peak::MOST_BEYOND),
        ("double PRIOR_WEIGHT", &fit::PRIOR_WEIGHT),
        ("double RADIUS", &fit::RADIUS),
        ("double MOST_SQUARED_ERROR", &fit::MOST_SQUARED_ERROR),
        ("double MOST_VOTE", &fit::MOST_VOTE),
        ("double SURPRISE_VOTES", &fit::SURPRISE_VOTES),
        ("double CUT_JUMP", &cut::CUT_JUMP),
        ("double CUT_WEIGHT", &cut::CUT_WEIGHT),
    ];
    constants.iter().for_each(|(name, value)| globals.host(format!("const {name} = {value};")));
}

fn square(radius: i32) -> impl Iterator<Item = Offset> {
    (-radius..=radius).flat_map(move |y| (-radius..=radius).map(move |x| Offset::new(x, y)))
}

/// A function of `x` and `y`, which launches the kernel for that offset.
fn define_by_offset(
    globals: &mut Code,
    name: &str,
    offsets: impl Iterator<Item = Offset>,
    kernel: impl Fn(Offset) -> Kernel,
) {
    let mut body = Code::default();
    for by in offsets {
        body.scope(format!("if (x == {} && y == {})", by.x, by.y), kernel(by).routine().to_code());
    }
    globals.blank_line();
    globals.scope(format!("static void {name}(int x, int y)"), body);
}
