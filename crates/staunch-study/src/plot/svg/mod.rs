//! Lays a figure out, and writes it as SVG.
//!
//! It has only attributes, and no style sheet, script, id or link, so that it looks the same in a browser, a drawing
//! program and a PDF, and several can stand in one page.

mod curves;
mod legend;
mod map;
mod ticks;

use super::figure::{Colour, Content, Figure, GREY, INK, Panel};
use super::markup::{Text, put};

const MARGIN: f64 = 16.0;
const FONT: f64 = 12.0;
const LINE: f64 = 17.0;

/// Narrower than this, a panel shares its row with no other.
const NARROWEST_PANEL: f64 = 320.0;

/// A generous guess, since the reader's fonts are not known.
fn text_width(text: &str, size: f64) -> f64 {
    let width = |character: char| match character {
        'i' | 'j' | 'l' | 't' | 'f' | 'r' | '.' | ',' | ' ' | '-' | '(' | ')' => 0.36,
        'A'..='Z' | 'm' | 'w' | '%' | '=' | '<' | '>' => 0.8,
        ..'\u{1100}' | '−' | '…' => 0.6,
        _ => 1.0,
    };
    text.chars().map(width).sum::<f64>() * size
}

/// As much of the start of `text` as fits in `width`, and at least one character.
fn fitting(text: &str, width: f64, size: f64) -> &str {
    let mut used = 0.0;
    let beyond = text.char_indices().find(|&(index, character)| {
        used += text_width(character.encode_utf8(&mut [0; 4]), size);
        index > 0 && used > width
    });
    &text[..beyond.map_or(text.len(), |(index, _)| index)]
}

fn shortened(text: &str, width: f64) -> String {
    if text_width(text, FONT) <= width { text.into() } else { format!("{}…", fitting(text, width - FONT, FONT)) }
}

#[derive(Clone, Copy)]
struct Area {
    left: f64,
    top: f64,
    width: f64,
    height: f64,
}

impl Area {
    fn right(self) -> f64 {
        self.left + self.width
    }

    fn bottom(self) -> f64 {
        self.top + self.height
    }
}

/// The elements so far.
#[derive(Default)]
struct Canvas(String);

impl Canvas {
    fn text(&mut self, x: f64, y: f64, attributes: &str, text: &str) {
        put!(self.0, r#"<text x="{x:.1}" y="{y:.1}"{attributes}>{}</text>"#, Text(text));
    }

    fn centred(&mut self, x: f64, y: f64, text: &str) {
        self.text(x, y, r#" text-anchor="middle""#, text);
    }

    fn line(&mut self, x1: f64, y1: f64, x2: f64, y2: f64, colour: Colour) {
        put!(self.0, r#"<path d="M{x1:.1} {y1:.1}L{x2:.1} {y2:.1}" stroke="{colour}"/>"#);
    }

    fn rectangle(&mut self, Area { left, top, width, height }: Area, attributes: &str) {
        put!(self.0, r#"<rect x="{left:.2}" y="{top:.2}" width="{width:.2}" height="{height:.2}" {attributes}/>"#);
    }

    /// Writes `text` in lines from the top of `area`, and gives where they end.
    fn paragraph(&mut self, area: Area, size: f64, attributes: &str, mut text: &str) -> f64 {
        let mut y = area.top;
        while !text.is_empty() {
            let line = fitting(text, area.width, size);
            let line = line.rsplit_once(' ').filter(|_| line.len() < text.len()).map_or(line, |(words, _)| words);
            self.text(area.left, y + size, &format!(r#" font-size="{size}"{attributes}"#), line);
            y += size * LINE / FONT;
            text = text[line.len()..].trim_start_matches(' ');
        }
        y
    }

    /// Draws the ticks and the labels of both axes of `plot`, which has its vertical one at `left`. Gives where they end.
    fn axes(&mut self, panel: &Panel, left: f64, plot: Area, [across, up]: [&[(f64, String)]; 2]) -> f64 {
        for (x, label) in across {
            self.line(*x, plot.bottom(), *x, plot.bottom() + 4.0, GREY);
            self.centred(*x, plot.bottom() + LINE, label);
        }
        for (y, label) in up {
            self.line(plot.left - 4.0, *y, plot.left, *y, GREY);
            self.text(plot.left - 7.0, y + FONT / 3.0, r#" text-anchor="end""#, label);
        }
        self.centred(plot.left + plot.width / 2.0, plot.bottom() + 2.0 * LINE, &shortened(&panel.x_label, plot.width));
        if !panel.y_label.is_empty() {
            let x = left + FONT;
            let y = plot.top + plot.height / 2.0;
            let turned = format!(r#" text-anchor="middle" transform="rotate(-90 {x:.1} {y:.1})""#);
            self.text(x, y, &turned, &shortened(&panel.y_label, plot.height + 2.0 * LINE));
        }
        plot.bottom() + 2.5 * LINE
    }

    /// Draws `panel` from the top of `area`, and gives where it ends.
    fn panel(&mut self, panel: &Panel, area: Area, inset: f64) -> f64 {
        let top = self.paragraph(area, FONT + 1.0, r#" font-weight="600""#, &panel.title) + 8.0;
        let area = Area { top, ..area };
        match &panel.content {
            Content::Curves(curves) => curves::draw(self, panel, curves, area, inset),
            Content::Map(map) => map::draw(self, panel, map, area),
        }
    }
}

/// `figure`, so many pixels wide, and as tall as it needs.
pub fn draw(figure: &Figure, width: f64) -> String {
    let mut canvas = Canvas::default();
    let inner = width - 2.0 * MARGIN;
    let from = |top| Area { left: MARGIN, top, width: inner, height: 0.0 };
    let mut y = canvas.paragraph(from(MARGIN - 4.0), FONT + 4.0, r#" font-weight="600""#, &figure.title);
    for note in &figure.notes {
        y = canvas.paragraph(from(y), FONT, r##" fill="#4d5560""##, note);
    }
    y = legend::draw(&mut canvas, &figure.panels, from(y + 6.0));

    let is_map = |panel: &Panel| matches!(panel.content, Content::Map(_));
    let inset = curves::inset(&figure.panels);
    for alike in figure.panels.chunk_by(|a, b| is_map(a) == is_map(b)) {
        let is_crowded = alike.len() > if is_map(&alike[0]) { 1 } else { 2 };
        let columns = if is_crowded && inner >= 2.0 * NARROWEST_PANEL { 2 } else { 1 };
        let width = (inner + MARGIN) / columns as f64 - MARGIN;
        let height = (width * if alike.len() == 1 { 0.45 } else { 0.3 }).max(170.0);
        for row in alike.chunks(columns) {
            let area =
                |column: usize| Area { left: MARGIN + column as f64 * (width + MARGIN), top: y + 4.0, width, height };
            y = row
                .iter()
                .enumerate()
                .map(|(column, panel)| canvas.panel(panel, area(column), inset))
                .fold(y, f64::max);
        }
    }

    let height = (y + MARGIN / 2.0).ceil();
    let title = Text(&figure.title);
    let elements = canvas.0;
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" role="img" font-family="Helvetica, Arial, sans-serif" font-size="{FONT}" fill="{INK}">
<title>{title}</title>
<rect width="{width}" height="{height}" fill="#ffffff"/>
{elements}</svg>
"##
    )
}
