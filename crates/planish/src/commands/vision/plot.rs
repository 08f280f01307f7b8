//! A trajectory as an SVG picture: the path of the view, and each part of the pose by frame.

use std::error::Error;
use std::ops::Range;

use planish_base::Diagnostic;
use plotters::coord::Shift;
use plotters::prelude::*;

use super::odometry::Row;

const SIZE: (u32, u32) = (1000, 500);
const LINE: RGBColor = RGBColor(31, 119, 180);
/// Room around a curve, as a share of its extent.
const PADDING: f64 = 0.05;

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Points = Vec<(f64, f64)>;

pub fn trajectory(rows: &[Row], has_roll: bool) -> Result<String, Diagnostic> {
    let mut text = String::new();
    draw(&SVGBackend::with_string(&mut text, SIZE).into_drawing_area(), rows, has_roll)
        .map_err(|cause| Diagnostic::internal(format!("cannot draw the plot: {cause}")))?;
    Ok(text)
}

fn draw(page: &Area, rows: &[Row], has_roll: bool) -> Result<(), Box<dyn Error>> {
    page.fill(&WHITE)?;
    let (left, right) = page.split_horizontally(SIZE.1);
    let path: Points = rows.iter().map(|row| (row.x, row.y)).collect();
    let [across, down] = ranges(&path, 1.0);
    let side = (across.end - across.start).max(down.end - down.start);
    let [across, down] = [across, down]
        .map(|Range { start, end }| (start + end - side) / 2.0..(start + end + side) / 2.0);
    curve(&left, path, [across, down.end..down.start], ["x (pixels)", "y (pixels)"])?;

    let by_frame =
        |part: fn(&Row) -> f64| rows.iter().map(|row| (row.frame as f64, part(row))).collect();
    let mut parts: Vec<(&str, Points)> =
        vec![("x", by_frame(|row| row.x)), ("y", by_frame(|row| row.y))];
    if has_roll {
        parts.extend([
            ("roll (degrees)", by_frame(|row| row.roll_deg)),
            ("zoom", by_frame(|row| row.zoom)),
        ]);
    }
    for (area, (name, points)) in right.split_evenly((parts.len(), 1)).iter().zip(parts) {
        let ranges = ranges(&points, PADDING);
        curve(area, points, ranges, ["frame", name])?;
    }
    Ok(page.present()?)
}

/// Each reaches at least `least` past the points.
fn ranges(points: &Points, least: f64) -> [Range<f64>; 2] {
    [|point: &(f64, f64)| point.0, |point: &(f64, f64)| point.1].map(|part| {
        let low = points.iter().map(part).fold(f64::MAX, f64::min);
        let high = points.iter().map(part).fold(f64::MIN, f64::max);
        let room = (PADDING * (high - low)).max(least);
        low - room..high + room
    })
}

/// A dot marks its start.
fn curve(
    area: &Area,
    points: Points,
    [across, up]: [Range<f64>; 2],
    names: [&str; 2],
) -> Result<(), Box<dyn Error>> {
    let mut chart = ChartBuilder::on(area)
        .margin(8)
        .x_label_area_size(32)
        .y_label_area_size(52)
        .build_cartesian_2d(across, up)?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .x_labels(6)
        .y_labels(5)
        .x_desc(names[0])
        .y_desc(names[1])
        .label_style(("sans-serif", 14))
        .draw()?;
    chart.draw_series(points.first().map(|start| Circle::new(*start, 3, LINE.filled())))?;
    chart.draw_series([PathElement::new(points, LINE.stroke_width(2))])?;
    Ok(())
}
