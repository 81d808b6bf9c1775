//! A map of verdicts.

use staunch_stark::eval::TruthValue;

use super::ticks::Scale;
use super::{Area, Canvas, FONT, LINE, shortened, text_width};
use crate::plot::figure::{GREY, Map, Panel, colours};
use crate::plot::markup::put;

/// A cell at least this large has a border and a mark, so that no colour is needed to read it.
const ROOMY: f64 = 13.0;

const TALLEST_CELL: f64 = 30.0;

/// Draws the mark of `truth` around the middle of `cell`.
pub fn mark(canvas: &mut Canvas, cell: Area, truth: TruthValue) {
    let shape = match truth {
        TruthValue::True => "m-3.5 0l2.5 3l4.5-6",
        TruthValue::Unknown => "m-2.3-2a2.3 2.3 0 1 1 3.3 2q-1 .6-1 1.6m0 2v.1",
        TruthValue::False => "m-3-3l6 6m0-6l-6 6",
    };
    let x = cell.left + cell.width / 2.0;
    let y = cell.top + cell.height / 2.0;
    let [_, ink] = colours(truth);
    put!(
        canvas.0,
        r#"<path d="M{x:.1} {y:.1}{shape}" fill="none" stroke="{ink}" stroke-width="1.4" stroke-linecap="round"/>"#
    );
}

pub fn fill(canvas: &mut Canvas, area: Area, truth: TruthValue) {
    canvas.rectangle(area, &format!(r#"fill="{}" shape-rendering="crispEdges""#, colours(truth)[0]));
}

fn widest(labels: &[String]) -> f64 {
    labels.iter().map(|label| text_width(label, FONT)).fold(0.0, f64::max)
}

pub fn draw(canvas: &mut Canvas, panel: &Panel, map: &Map, area: Area) -> f64 {
    let labelled = |labels: &[String], room| Vec::from_iter(labels.iter().map(|label| shortened(label, room)));
    let rows = labelled(&map.rows, area.width / 3.0);
    let columns = labelled(&map.columns, area.width / 4.0);
    // Rows with no label over them are names, each of which must be shown.
    let is_named = panel.y_label.is_empty();
    let inset = widest(&rows) + FONT + if is_named { 0.0 } else { LINE };
    let tallest = if is_named { f64::INFINITY } else { (area.width * 0.55).max(area.height) };
    let height = (rows.len() as f64 * TALLEST_CELL).clamp(if is_named { 0.0 } else { 90.0 }, tallest);
    let width =
        (area.width - inset - FONT).min(columns.len() as f64 * (widest(&columns) + FONT).max(4.0 * TALLEST_CELL));
    let plot = Area { left: area.left + inset, top: area.top, width, height };

    let cell_width = width / columns.len() as f64;
    let cell_height = height / rows.len() as f64;
    let cells = |row: usize, column: usize, count: usize| Area {
        left: plot.left + column as f64 * cell_width,
        top: plot.bottom() - (row + 1) as f64 * cell_height,
        width: count as f64 * cell_width,
        height: cell_height,
    };
    for (row, truths) in map.cells.chunks(columns.len()).enumerate() {
        truths.chunk_by(PartialEq::eq).fold(0, |column, run| {
            fill(canvas, cells(row, column, run.len()), run[0]);
            column + run.len()
        });
    }
    if cell_width.min(cell_height) >= ROOMY {
        for (index, &truth) in map.cells.iter().enumerate() {
            let cell = cells(index / columns.len(), index % columns.len(), 1);
            canvas.rectangle(cell, r##"fill="none" stroke="#ffffff""##);
            mark(canvas, cell, truth);
        }
    }
    canvas.rectangle(plot, &format!(r#"fill="none" stroke="{GREY}""#));

    let across = Scale::of_categories(&columns, width, |label| text_width(label, FONT) + FONT);
    let up = Scale::of_categories(&rows, height, |_| LINE);
    canvas.axes(panel, area.left, plot, [&across.placed(plot.left, width), &up.placed(plot.bottom(), -height)])
}
