//! Shapes and text in printer's points, and their forms as PDF, SVG and PNG.

mod pdf;
mod png;
mod svg;

use std::sync::LazyLock;

use ttf_parser::{Face, GlyphId};

pub type Spot = (f64, f64);
pub type Colour = [u8; 3];

pub const INK: Colour = [30, 30, 30];
pub const GREY: Colour = [110, 110, 110];
pub const GRID: Colour = [226, 226, 226];
pub const WHITE: Colour = [255, 255, 255];
/// All text has this size, so that none is under 7 pt in print.
pub const TEXT_SIZE: f64 = 7.5;

fn font_file() -> &'static [u8] {
    dejavu::sans_condensed::regular()
}

static FONT: LazyLock<Face> =
    LazyLock::new(|| Face::parse(font_file(), 0).expect("the built-in font is valid"));

fn glyph(c: char) -> GlyphId {
    FONT.glyph_index(c).unwrap_or_default()
}

/// In ems.
fn advance(glyph: GlyphId) -> f64 {
    f64::from(FONT.glyph_hor_advance(glyph).unwrap_or(0)) / f64::from(FONT.units_per_em())
}

pub fn text_width(text: &str) -> f64 {
    TEXT_SIZE * text.chars().map(|c| advance(glyph(c))).sum::<f64>()
}

#[derive(Clone, Copy, PartialEq)]
pub enum Anchor {
    Start,
    Middle,
    End,
    /// Centred, and reading upwards.
    Upright,
}

enum Shape {
    Line {
        spots: Vec<Spot>,
        colour: Colour,
        width: f64,
    },
    Area {
        corners: Vec<Spot>,
        colour: Colour,
        opacity: f64,
    },
    /// `at` is on the baseline.
    Text {
        text: String,
        at: Spot,
        anchor: Anchor,
        colour: Colour,
    },
}

/// Where a text's baseline starts.
fn start_of(text: &str, (x, y): Spot, anchor: Anchor) -> Spot {
    match anchor {
        Anchor::Start => (x, y),
        Anchor::Middle => (x - text_width(text) / 2.0, y),
        Anchor::End => (x - text_width(text), y),
        Anchor::Upright => (x, y + text_width(text) / 2.0),
    }
}

/// From the top left.
#[derive(Default)]
pub struct Canvas {
    pub size: (f64, f64),
    shapes: Vec<Shape>,
}

/// The last bits of a logarithm differ between machines, and must not reach a file.
fn rounded(&(x, y): &Spot) -> Spot {
    ((x * 100.0).round() / 100.0, (y * 100.0).round() / 100.0)
}

impl Canvas {
    pub fn line(&mut self, spots: &[Spot], colour: Colour, width: f64) {
        if spots.len() > 1 {
            self.shapes.push(Shape::Line {
                spots: spots.iter().map(rounded).collect(),
                colour,
                width,
            });
        }
    }

    /// `pattern` gives the lengths of dashes and gaps in turn; an empty one draws a whole line.
    pub fn dashed(&mut self, spots: &[Spot], pattern: &[f64], colour: Colour, width: f64) {
        let Some((&first, _)) = pattern.first().zip(spots.first()) else {
            return self.line(spots, colour, width);
        };
        let (mut step, mut left, mut dash) = (0, first, vec![spots[0]]);
        for ends in spots.windows(2) {
            let (dx, dy) = (ends[1].0 - ends[0].0, ends[1].1 - ends[0].1);
            let (length, mut done) = ((dx * dx + dy * dy).sqrt(), 0.0);
            while length - done > left {
                done += left;
                let cut = (ends[0].0 + dx * done / length, ends[0].1 + dy * done / length);
                dash.push(cut);
                self.line(if step % 2 == 0 { &dash } else { &[] }, colour, width);
                step += 1;
                (left, dash) = (pattern[step % pattern.len()], vec![cut]);
            }
            left -= length - done;
            dash.push(ends[1]);
        }
        self.line(if step % 2 == 0 { &dash } else { &[] }, colour, width);
    }

    pub fn area(&mut self, corners: &[Spot], colour: Colour, opacity: f64) {
        if corners.len() > 2 {
            self.shapes.push(Shape::Area {
                corners: corners.iter().map(rounded).collect(),
                colour,
                opacity,
            });
        }
    }

    pub fn rectangle(&mut self, (left, top): Spot, (right, bottom): Spot, colour: Colour) {
        self.area(&[(left, top), (right, top), (right, bottom), (left, bottom)], colour, 1.0);
    }

    /// `(x, y)` is at the middle of the letters' height.
    pub fn coloured_text(&mut self, text: &str, (x, y): Spot, anchor: Anchor, colour: Colour) {
        let drop = 0.35 * TEXT_SIZE;
        let at = rounded(&if anchor == Anchor::Upright { (x + drop, y) } else { (x, y + drop) });
        if !text.is_empty() {
            // XML has no place for control characters.
            self.shapes.push(Shape::Text {
                text: text.replace(char::is_control, " "),
                at,
                anchor,
                colour,
            });
        }
    }

    pub fn text(&mut self, text: &str, at: Spot, anchor: Anchor) {
        self.coloured_text(text, at, anchor, INK);
    }
}
