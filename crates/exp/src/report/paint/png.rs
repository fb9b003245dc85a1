use std::sync::Once;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::{Anchor, Canvas, Colour, FONT, Shape, Spot, TEXT_SIZE, font_file};
use crate::{Error, Result};

/// 288 dots an inch.
const PIXELS_PER_POINT: f64 = 4.0;

fn font() -> FontDesc<'static> {
    static REGISTER: Once = Once::new();
    REGISTER.call_once(|| {
        let registered =
            plotters::style::register_font("sans-serif", FontStyle::Normal, font_file());
        assert!(registered.is_ok(), "the built-in font is valid");
    });
    // Here a size is the height of a line, not of an em.
    let line_in_ems =
        f64::from(FONT.ascender() - FONT.descender()) / f64::from(FONT.units_per_em());
    ("sans-serif", TEXT_SIZE * line_in_ems * PIXELS_PER_POINT).into_font()
}

fn pixel(&(x, y): &Spot) -> (i32, i32) {
    ((x * PIXELS_PER_POINT).round() as i32, (y * PIXELS_PER_POINT).round() as i32)
}

fn rgb(&[red, green, blue]: &Colour) -> RGBColor {
    RGBColor(red, green, blue)
}

impl Canvas {
    pub fn png(&self) -> Result<Vec<u8>> {
        let (width, height) = (pixel(&self.size).0 as u32, pixel(&self.size).1 as u32);
        let mut pixels = vec![255; 3 * (width * height) as usize];
        self.paint(&BitMapBackend::with_buffer(&mut pixels, (width, height)).into_drawing_area())
            .map_err(Error::invalid)?;
        let mut png = Vec::new();
        let mut encoder = ::png::Encoder::new(&mut png, width, height);
        encoder.set_color(::png::ColorType::Rgb);
        encoder.set_compression(::png::Compression::Balanced);
        encoder.set_filter(::png::Filter::Up);
        encoder.write_header()?.write_image_data(&pixels)?;
        Ok(png)
    }

    fn paint<B: DrawingBackend>(
        &self,
        area: &DrawingArea<B, Shift>,
    ) -> Result<(), DrawingAreaErrorKind<B::ErrorType>> {
        let pixels = |spots: &[Spot]| spots.iter().map(pixel).collect::<Vec<_>>();
        for shape in &self.shapes {
            match shape {
                Shape::Line { spots, colour, width } => {
                    let style = rgb(colour).stroke_width((width * PIXELS_PER_POINT).round() as u32);
                    area.draw(&PathElement::new(pixels(spots), style))
                }
                Shape::Area { corners, colour, opacity } => {
                    area.draw(&Polygon::new(pixels(corners), rgb(colour).mix(*opacity).filled()))
                }
                Shape::Text { text, at: (x, y), anchor, colour } => {
                    let rise = 0.3 * TEXT_SIZE;
                    let (side, turn, middle) = match anchor {
                        Anchor::Start => (HPos::Left, FontTransform::None, (*x, y - rise)),
                        Anchor::Middle => (HPos::Center, FontTransform::None, (*x, y - rise)),
                        Anchor::End => (HPos::Right, FontTransform::None, (*x, y - rise)),
                        Anchor::Upright => (HPos::Center, FontTransform::Rotate270, (x - rise, *y)),
                    };
                    let colour = rgb(colour);
                    area.draw_text(
                        text,
                        &font().transform(turn).color(&colour).pos(Pos::new(side, VPos::Center)),
                        pixel(&middle),
                    )
                }
            }?;
        }
        area.present()
    }
}
