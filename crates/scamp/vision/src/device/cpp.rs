//! Routines as statements for the SDK.

use planish_scamp_machine::Point;
use planish_scamp_sdk::write::{Code, Pattern};

use super::{Action, Routine, SIDE};

/// Every bit of an address but the last.
const EVEN_OR_ODD: Point = Point { row: SIDE as i64 - 2, column: SIDE as i64 - 2 };

impl Routine {
    pub fn to_code(&self) -> Code {
        let mut code = Code::default();
        for action in &self.actions {
            match action {
                Action::Issue(instruction) => code.instruction(instruction.clone()),
                Action::Input(value) => code.call("scamp5_load_in", &[value]),
                Action::Lattice(bit, address) => {
                    code.load_pattern(*bit, Pattern { address: *address, ignored: EVEN_OR_ODD });
                }
                Action::Draw(bit, rects) => {
                    code.load_rectangle(*bit, rects[0].addresses());
                    if rects.len() > 1 {
                        code.call("scamp5_draw_begin", &[&bit.name()]);
                        for [a, b] in rects[1..].iter().map(|rect| rect.addresses()) {
                            code.draw("scamp5_draw_rect", &[&a.row, &a.column, &b.row, &b.column]);
                        }
                        code.call("scamp5_draw_end", &[]);
                    }
                }
            }
        }
        code
    }

    /// Adds it to `globals` as a function of no arguments.
    pub fn define(&self, name: &str, globals: &mut Code) {
        globals.blank_line();
        globals.scope(format!("static void {name}()"), self.to_code());
    }
}
