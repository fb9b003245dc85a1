use super::{Anchor, Canvas, Colour, Shape, Spot, TEXT_SIZE};
use crate::report::markup::html_text;

fn hex([red, green, blue]: Colour) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

fn points(spots: &[Spot]) -> String {
    spots.iter().map(|(x, y)| format!("{x},{y}")).collect::<Vec<_>>().join(" ")
}

fn element(shape: &Shape) -> String {
    match shape {
        Shape::Line { spots, colour, width } => {
            format!(
                "<polyline points=\"{}\" fill=\"none\" stroke=\"{}\" stroke-width=\"{width}\"/>\n",
                points(spots),
                hex(*colour)
            )
        }
        Shape::Area { corners, colour, opacity } => {
            format!(
                "<polygon points=\"{}\" fill=\"{}\" opacity=\"{opacity}\"/>\n",
                points(corners),
                hex(*colour)
            )
        }
        Shape::Text { text, at: (x, y), anchor, colour } => {
            let placing = match anchor {
                Anchor::Start => String::new(),
                Anchor::Middle => " text-anchor=\"middle\"".into(),
                Anchor::End => " text-anchor=\"end\"".into(),
                Anchor::Upright => {
                    format!(" text-anchor=\"middle\" transform=\"rotate(-90 {x} {y})\"")
                }
            };
            format!(
                "<text x=\"{x}\" y=\"{y}\" fill=\"{}\"{placing}>{}</text>\n",
                hex(*colour),
                html_text(text)
            )
        }
    }
}

impl Canvas {
    /// On a screen, at two pixels a point. Arial is about as wide as our font.
    pub fn svg(&self) -> String {
        let (width, height) = self.size;
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{}\" height=\"{}\" viewBox=\"0 0 {width} {height}\" \
             font-family=\"DejaVu Sans Condensed, Arial, Liberation Sans, sans-serif\" font-size=\"{TEXT_SIZE}\" stroke-linejoin=\"round\">\n\
             <rect width=\"{width}\" height=\"{height}\" fill=\"#fff\"/>\n{}</svg>\n",
            2.0 * width,
            2.0 * height,
            self.shapes.iter().map(element).collect::<String>()
        )
    }
}
