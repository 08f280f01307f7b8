//! Host calls that read the array into the program's variables.

use planish_cfront::{Stop, Value};
use planish_scamp_machine::{AnalogReg, Point};

use crate::arguments::{Call, Handled, fault};
use crate::drawing::{is_between, matches};
use crate::runner::Runner;

pub const MOST_EVENTS: i64 = 4000;
/// What `scamp5_global_count` gives when every pixel is 1.
const FULL_COUNT: usize = 4095;
const BLOCKS_A_SIDE: i64 = 8;

impl Runner<'_> {
    pub(crate) fn readout(&mut self, call: &mut Call<'_, '_>) -> Handled {
        let number = match call.name() {
            "scamp5_global_sum_16" => self.global_sum(call, 4)?,
            "scamp5_global_sum_64" => self.global_sum(call, 8)?,
            "scamp5_global_sum_fast" => self.global_sum(call, 1)?,
            "scamp5_global_sum_sparse" => {
                let (register, pattern, ignored) =
                    (self.result(call)?, call.point(1), call.point(3));
                self.array
                    .read_groups(register, 1, |point| matches(point, pattern, ignored).then_some(0))
                    [0]
                .into()
            }
            "scamp5_global_or" => (self.array.count(call.bit(0)?) > 0).into(),
            "scamp5_global_count" => {
                (self.array.count(call.bit(0)?) * FULL_COUNT / self.array.size().pixels()) as i64
            }
            _ => {
                return self
                    .scan(call)?
                    .map(|bytes| call.fill(1, &bytes).map(|()| Value::Void))
                    .transpose();
            }
        };
        Ok(Some(Value::Int(number)))
    }

    /// The first argument, checked as a value that leaves the array.
    pub(crate) fn result(&mut self, call: &Call<'_, '_>) -> Result<AnalogReg, Stop> {
        let register = call.analog(0)?;
        self.lint(self.linter.result(register), self.span);
        Ok(register)
    }

    fn global_sum(&mut self, call: &Call<'_, '_>, side: u8) -> Result<i64, Stop> {
        let register = self.result(call)?;
        Ok(self.array.global_sum(register, side).into())
    }

    /// The 1s of the first argument, up to as many as the third says.
    pub(crate) fn events(&mut self, call: &Call<'_, '_>) -> Result<Vec<Point>, Stop> {
        if call.int(2) > MOST_EVENTS {
            return Err(fault(
                format!("a scan takes at most {MOST_EVENTS} events"),
                "ask for fewer",
            ));
        }
        Ok(self.array.scan_events(call.bit(0)?, call.int(2) as usize))
    }

    /// What a scan puts in its buffer.
    fn scan(&mut self, call: &Call<'_, '_>) -> Result<Option<Vec<u8>>, Stop> {
        let size = self.array.size();
        Ok(Some(match call.name() {
            "scamp5_scan_events" => {
                let pairs = self
                    .events(call)?
                    .into_iter()
                    .flat_map(|event| [event.column as u8, event.row as u8]);
                pairs.chain(std::iter::repeat(0)).take(2 * call.int(2) as usize).collect()
            }
            "scamp5_scan_boundingbox" => {
                let corners = self.array.bounding_box(call.bit(0)?).unwrap_or_default();
                corners
                    .into_iter()
                    .flat_map(|corner| [corner.row as u8, corner.column as u8])
                    .collect()
            }
            "scamp5_scan_dreg" => {
                let bits = self.array.read_bits(call.bit(0)?);
                let pack =
                    |eight: &[bool]| eight.iter().fold(0, |byte, bit| byte << 1 | u8::from(*bit));
                bits.chunks(size.width).flat_map(|row| row.rchunks(8).map(pack)).collect()
            }
            "scamp5_scan_areg" => self.scan_grid(call)?,
            "scamp5_scan_areg_mean_8x8" => {
                let register = self.result(call)?;
                let part = |at: i64, side: usize| at * BLOCKS_A_SIDE / side as i64;
                let block = |point: Point| {
                    part(point.column, size.width) * BLOCKS_A_SIDE + part(point.row, size.height)
                };
                self.array.read_groups(register, BLOCKS_A_SIDE.pow(2) as usize, |point| {
                    Some(block(point) as usize)
                })
            }
            _ => return Ok(None),
        }))
    }

    /// Column by column, from the first corner.
    fn scan_grid(&mut self, call: &Call<'_, '_>) -> Result<Vec<u8>, Stop> {
        let (register, first, last, step) =
            (self.result(call)?, call.point(2), call.point(4), call.point(6));
        if step.row == 0 || step.column == 0 {
            return Err(fault("a scan's step is 0", "give steps of at least 1"));
        }
        let from_first =
            |point: Point| ((point.row - first.row).abs(), (point.column - first.column).abs());
        let (rows, columns) =
            (from_first(last).0 / step.row + 1, from_first(last).1 / step.column + 1);
        Ok(self.array.read_groups(register, (rows * columns) as usize, |point| {
            let (down, across) = from_first(point);
            let is_read =
                is_between(point, first, last) && down % step.row == 0 && across % step.column == 0;
            is_read.then_some((across / step.column * rows + down / step.row) as usize)
        }))
    }
}
