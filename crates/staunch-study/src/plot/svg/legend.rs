//! One legend for all the panels of a figure.

use staunch_stark::eval::TruthValue;

use super::curves::BAND_OPACITY;
use super::{Area, Canvas, FONT, LINE, map, shortened, text_width};
use crate::plot::figure::{Content, Panel, Rule, Style};
use crate::plot::markup::put;

const SWATCH: f64 = 24.0;

#[derive(PartialEq)]
enum Entry<'a> {
    Verdict(TruthValue),
    Line(&'a Style),
}

fn entries(panel: &Panel) -> Vec<Entry<'_>> {
    let Content::Curves(curves) = &panel.content else {
        return [TruthValue::True, TruthValue::Unknown, TruthValue::False].map(Entry::Verdict).into();
    };
    let rules = curves.rules.iter().map(|(Rule::Horizontal(_, style) | Rule::Vertical(_, style))| style);
    curves.curves.iter().map(|curve| &curve.style).chain(rules).map(Entry::Line).collect()
}

/// Draws it in rows from the top of `area`, and gives where it ends.
pub fn draw(canvas: &mut Canvas, panels: &[Panel], area: Area) -> f64 {
    let mut drawn = Vec::new();
    let mut left = area.left;
    let mut top = area.top;
    for entry in panels.iter().flat_map(entries) {
        if drawn.contains(&entry) {
            continue;
        }
        let name = match entry {
            Entry::Verdict(truth) => truth.name().into(),
            Entry::Line(style) => shortened(&style.name, area.width - SWATCH - FONT),
        };
        let width = SWATCH + FONT / 2.0 + text_width(&name, FONT);
        if left > area.left && left + width > area.right() {
            left = area.left;
            top = top + LINE + 2.0;
        }
        let swatch = Area { left, top, width: SWATCH, height: LINE - 2.0 };
        match entry {
            Entry::Verdict(truth) => {
                map::fill(canvas, swatch, truth);
                map::mark(canvas, swatch, truth);
            }
            Entry::Line(style) => {
                if style.has_band {
                    canvas.rectangle(swatch, &format!(r#"fill="{}" fill-opacity="{BAND_OPACITY}""#, style.colour));
                }
                put!(canvas.0, r#"<path d="M{left:.1} {:.1}h{SWATCH}" {}/>"#, top + swatch.height / 2.0, style.pen());
            }
        }
        canvas.text(left + SWATCH + FONT / 2.0, top + FONT, "", &name);
        left += width + FONT;
        drawn.push(entry);
    }
    top + LINE + 2.0
}
