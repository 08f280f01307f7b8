//! A detector as a whole program for the SDK.

use planish_scamp_sdk::write::{Code, SourceFile};

use super::pyramid::Scale;
use super::{Detector, HITS};
use crate::device::Rect;

/// The scan gives each row from its right end.
const POST_HITS: &str = r#"
static void post_hits(dreg_t hits, int first_x, int first_y, int width, int height, double scale) {
    static uint8_t bits[256 * 32];
    scamp5_scan_dreg(hits, bits);
    for (int at = 0; at < 256 * 32; at++)
        for (int bit = 0; bits[at] >> bit; bit++)
            if (bits[at] >> bit & 1) {
                int x = 255 - at % 32 * 8 - bit - first_x, y = at / 32 - first_y;
                vs_post_text("%d %d %d %d\n", (int)(x * scale + 0.5), (int)(y * scale + 0.5),
                             (int)(width * scale + 0.5), (int)(height * scale + 0.5));
            }
}"#;

impl Detector {
    /// It searches the part `picture` of the scene, at one scale a frame.
    pub fn to_cpp(&self, picture: Rect) -> String {
        let scales = Scale::all(picture, self.window);
        let heading = vec![
            format!(
                "A cascade of {} stages. Frame n searches scale n % {}.",
                self.stages,
                scales.len()
            ),
            "Each hit is posted as x y width height, for the PC to group.".to_owned(),
        ];
        let mut file = SourceFile { heading, ..SourceFile::default() };
        file.globals.host(POST_HITS);
        self.routine.define("judge_windows", &mut file.globals);
        file.setup.host("int frames = 0;");
        file.frame.host(format!("int scale = frames++ % {};", scales.len().max(1)));
        for (index, scale) in scales.into_iter().enumerate() {
            file.frame.scope(format!("if (scale == {index})"), self.pass(scale));
        }
        file.write().text
    }

    fn pass(&self, scale: Scale) -> Code {
        let (mut code, first) = (scale.routine().to_code(), self.first_anchor(scale));
        code.call("judge_windows", &[]);
        code.append(self.keep_hits(scale).to_code());
        let Rect { width, height, .. } = self.window;
        code.call("post_hits", &[&HITS.name(), &first.x, &first.y, &width, &height, &scale.factor]);
        code
    }
}
