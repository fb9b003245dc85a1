//! Shapes and text on an SVG or a PNG, in one set of coordinates.

use std::sync::Once;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::{Error, Result};

pub const INK: RGBColor = RGBColor(34, 34, 34);
pub const GRID: RGBColor = RGBColor(226, 226, 226);
/// Okabe and Ito's palette, which stays distinct under colour blindness.
pub const PALETTE: [RGBColor; 8] = [
    RGBColor(0, 114, 178),
    RGBColor(230, 159, 0),
    RGBColor(0, 158, 115),
    RGBColor(213, 94, 0),
    RGBColor(86, 180, 233),
    RGBColor(204, 121, 167),
    RGBColor(0, 0, 0),
    RGBColor(200, 190, 40),
];
pub const TEXT_SIZE: f64 = 14.0;
const PNG_SCALE: f64 = 2.0;

pub type Spot = (f64, f64);

#[derive(Clone, Copy)]
pub enum Anchor {
    Start,
    Middle,
    End,
    /// Centred, and reading upwards.
    Upright,
}

enum Shape {
    Line(Vec<Spot>, RGBColor, f64),
    Area(Vec<Spot>, RGBAColor),
    Dot(Spot, RGBColor),
    Text { text: String, at: Spot, anchor: Anchor, size: f64, colour: RGBColor },
}

pub struct Canvas {
    size: (f64, f64),
    shapes: Vec<Shape>,
}

fn font(size: f64) -> FontDesc<'static> {
    static REGISTER: Once = Once::new();
    REGISTER.call_once(|| {
        let registered = plotters::style::register_font(
            "sans-serif",
            FontStyle::Normal,
            dejavu::sans::regular(),
        );
        assert!(registered.is_ok(), "the built-in font is valid");
    });
    ("sans-serif", size).into_font()
}

pub fn text_width(text: &str, size: f64) -> f64 {
    font(size).box_size(text).map_or(0.0, |(width, _)| width.into())
}

impl Canvas {
    pub fn new(width: f64, height: f64) -> Self {
        Self { size: (width.ceil(), height.ceil()), shapes: Vec::new() }
    }

    pub fn line(&mut self, places: &[Spot], colour: RGBColor, width: f64) {
        self.shapes.push(Shape::Line(places.to_vec(), colour, width));
    }

    pub fn area(&mut self, corners: Vec<Spot>, colour: RGBColor, opacity: f64) {
        self.shapes.push(Shape::Area(corners, colour.mix(opacity)));
    }

    pub fn rectangle(&mut self, (left, top): Spot, (right, bottom): Spot, colour: RGBColor) {
        self.area(vec![(left, top), (right, top), (right, bottom), (left, bottom)], colour, 1.0);
    }

    pub fn dot(&mut self, at: Spot, colour: RGBColor) {
        self.shapes.push(Shape::Dot(at, colour));
    }

    pub fn styled_text(
        &mut self,
        text: &str,
        at: Spot,
        anchor: Anchor,
        size: f64,
        colour: RGBColor,
    ) {
        // XML has no place for control characters.
        self.shapes.push(Shape::Text {
            text: text.replace(char::is_control, " "),
            at,
            anchor,
            size,
            colour,
        });
    }

    pub fn text(&mut self, text: &str, at: Spot, anchor: Anchor) {
        self.styled_text(text, at, anchor, TEXT_SIZE, INK);
    }

    fn pixels(&self, scale: f64) -> (u32, u32) {
        ((self.size.0 * scale) as u32, (self.size.1 * scale) as u32)
    }

    pub fn svg(&self) -> Result<String> {
        let mut svg = String::new();
        self.paint(&SVGBackend::with_string(&mut svg, self.pixels(1.0)).into_drawing_area(), 1.0)
            .map_err(Error::invalid)?;
        Ok(svg)
    }

    pub fn png(&self) -> Result<Vec<u8>> {
        let (width, height) = self.pixels(PNG_SCALE);
        let mut pixels = vec![0; 3 * (width * height) as usize];
        self.paint(
            &BitMapBackend::with_buffer(&mut pixels, (width, height)).into_drawing_area(),
            PNG_SCALE,
        )
        .map_err(Error::invalid)?;
        let mut png = Vec::new();
        let mut encoder = png::Encoder::new(&mut png, width, height);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::Default);
        encoder.set_filter(png::FilterType::Up);
        encoder.write_header()?.write_image_data(&pixels)?;
        Ok(png)
    }

    fn paint<B: DrawingBackend>(
        &self,
        area: &DrawingArea<B, Shift>,
        scale: f64,
    ) -> Result<(), DrawingAreaErrorKind<B::ErrorType>> {
        let pixel = |&(x, y): &Spot| ((x * scale).round() as i32, (y * scale).round() as i32);
        let pixels = |places: &[Spot]| places.iter().map(pixel).collect::<Vec<_>>();
        area.fill(&WHITE)?;
        for shape in &self.shapes {
            match shape {
                Shape::Line(places, colour, width) => area.draw(&PathElement::new(
                    pixels(places),
                    colour.stroke_width((width * scale) as u32),
                )),
                Shape::Area(corners, colour) => {
                    area.draw(&Polygon::new(pixels(corners), colour.filled()))
                }
                Shape::Dot(at, colour) => {
                    area.draw(&Circle::new(pixel(at), (4.0 * scale) as u32, colour.filled()))
                }
                Shape::Text { text, at, anchor, size, colour } => {
                    let (side, turn) = match anchor {
                        Anchor::Start => (HPos::Left, FontTransform::None),
                        Anchor::Middle => (HPos::Center, FontTransform::None),
                        Anchor::End => (HPos::Right, FontTransform::None),
                        Anchor::Upright => (HPos::Center, FontTransform::Rotate270),
                    };
                    area.draw_text(
                        text,
                        &font(size * scale)
                            .transform(turn)
                            .color(colour)
                            .pos(Pos::new(side, VPos::Center)),
                        pixel(at),
                    )
                }
            }?;
        }
        area.present()
    }
}
