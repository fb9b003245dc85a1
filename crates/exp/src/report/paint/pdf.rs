//! One page with the glyphs that it uses, and no date, so that it repeats byte for byte.

use std::collections::BTreeMap;
use std::io::Write;

use pdf_writer::types::{CidFontType, FontFlags, LineJoinStyle, SystemInfo, UnicodeCmap};
use pdf_writer::{Content, Filter, Finish, Name, Pdf, Rect, Ref, Str};
use subsetter::GlyphRemapper;

use super::{
    Anchor, Canvas, Colour, FONT, Shape, Spot, TEXT_SIZE, advance, font_file, glyph, start_of,
};
use crate::{Error, Result};

const FONT_NAME: Name = Name(b"F");
const IDENTITY: SystemInfo =
    SystemInfo { registry: Str(b"Adobe"), ordering: Str(b"Identity"), supplement: 0 };

/// The glyphs of a page, numbered anew.
struct Glyphs {
    numbers: GlyphRemapper,
    characters: BTreeMap<u16, char>,
}

impl Glyphs {
    fn codes(&mut self, text: &str) -> Vec<u8> {
        let mut code = |c: char| {
            let number = self.numbers.remap(glyph(c).0);
            self.characters.entry(number).or_insert(c);
            number.to_be_bytes()
        };
        text.chars().flat_map(&mut code).collect()
    }

    /// Writes the font as `font`, and its parts under the four numbers after it.
    fn embed(&self, pdf: &mut Pdf, font: Ref) -> Result<()> {
        let [cid_font, descriptor, file, unicode] =
            [1, 2, 3, 4].map(|next| Ref::new(font.get() + next));
        let subset = subsetter::subset(font_file(), 0, &self.numbers).map_err(Error::invalid)?;
        // A subset's name starts with six letters of its own.
        let tag = blake3::hash(&subset).as_bytes()[..6]
            .iter()
            .map(|byte| char::from(b'A' + byte % 26))
            .collect::<String>();
        let name = format!("{tag}+DejaVuSansCondensed");
        let name = Name(name.as_bytes());
        pdf.type0_font(font)
            .base_font(name)
            .encoding_predefined(Name(b"Identity-H"))
            .descendant_font(cid_font)
            .to_unicode(unicode);

        let mut cid = pdf.cid_font(cid_font);
        cid.subtype(CidFontType::Type2)
            .base_font(name)
            .system_info(IDENTITY)
            .font_descriptor(descriptor);
        cid.cid_to_gid_map_predefined(Name(b"Identity"));
        let widths = self
            .numbers
            .remapped_gids()
            .map(|old| 1000.0 * advance(ttf_parser::GlyphId(old)) as f32);
        cid.widths().consecutive(0, widths);
        cid.finish();

        let (bounds, unit) = (FONT.global_bounding_box(), 1000.0 / f32::from(FONT.units_per_em()));
        let [left, bottom, right, top, ascent, descent] = [
            bounds.x_min,
            bounds.y_min,
            bounds.x_max,
            bounds.y_max,
            FONT.ascender(),
            FONT.descender(),
        ]
        .map(|length| unit * f32::from(length));
        pdf.font_descriptor(descriptor)
            .name(name)
            .flags(FontFlags::SYMBOLIC)
            .bbox(Rect::new(left, bottom, right, top))
            .italic_angle(0.0)
            .ascent(ascent)
            .descent(descent)
            .cap_height(729.0)
            .stem_v(80.0)
            .font_file2(file);
        pdf.stream(file, &deflated(&subset)?).filter(Filter::FlateDecode);

        let mut map = UnicodeCmap::new(Name(b"Custom"), IDENTITY);
        self.characters.iter().for_each(|(&number, &c)| map.pair(number, c));
        pdf.cmap(unicode, &map.finish());
        Ok(())
    }
}

fn deflated(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes)?;
    Ok(encoder.finish()?)
}

fn shares(colour: &Colour) -> [f32; 3] {
    colour.map(|part| f32::from(part) / 255.0)
}

impl Canvas {
    /// Also returns the opacities that it uses, in percent.
    fn content(&self, glyphs: &mut Glyphs) -> (Vec<u8>, Vec<u8>) {
        let (mut content, mut opacities) = (Content::new(), Vec::new());
        let upwards = |&(x, y): &Spot| (x as f32, (self.size.1 - y) as f32);
        let trace = |content: &mut Content, spots: &[Spot]| {
            for (at, (x, y)) in spots.iter().map(upwards).enumerate() {
                if at == 0 {
                    content.move_to(x, y)
                } else {
                    content.line_to(x, y)
                };
            }
        };
        content.set_line_join(LineJoinStyle::RoundJoin);
        for shape in &self.shapes {
            match shape {
                Shape::Line { spots, colour, width } => {
                    let [red, green, blue] = shares(colour);
                    trace(
                        content.set_stroke_rgb(red, green, blue).set_line_width(*width as f32),
                        spots,
                    );
                    content.stroke();
                }
                Shape::Area { corners, colour, opacity } => {
                    let ([red, green, blue], percent) = (shares(colour), (100.0 * opacity) as u8);
                    opacities.push(percent);
                    content.save_state().set_parameters(Name(format!("O{percent}").as_bytes()));
                    trace(content.set_fill_rgb(red, green, blue), corners);
                    content.fill_nonzero().restore_state();
                }
                Shape::Text { text, at, anchor, colour } => {
                    let ([red, green, blue], (x, y)) =
                        (shares(colour), upwards(&start_of(text, *at, *anchor)));
                    let [cos, sin] =
                        if *anchor == Anchor::Upright { [0.0, 1.0] } else { [1.0, 0.0] };
                    content
                        .set_fill_rgb(red, green, blue)
                        .begin_text()
                        .set_font(FONT_NAME, TEXT_SIZE as f32);
                    content
                        .set_text_matrix([cos, sin, -sin, cos, x, y])
                        .show(Str(&glyphs.codes(text)))
                        .end_text();
                }
            }
        }
        opacities.sort_unstable();
        opacities.dedup();
        (content.finish().to_vec(), opacities)
    }

    pub fn pdf(&self) -> Result<Vec<u8>> {
        let [catalog, pages, page, stream, font] = [1, 2, 3, 4, 5].map(Ref::new);
        let mut glyphs = Glyphs { numbers: GlyphRemapper::new(), characters: BTreeMap::new() };
        let (content, opacities) = self.content(&mut glyphs);

        let mut pdf = Pdf::new();
        // What pdfTeX includes without a warning.
        pdf.set_version(1, 5);
        pdf.catalog(catalog).pages(pages);
        pdf.pages(pages).kids([page]).count(1);
        let mut sheet = pdf.page(page);
        sheet
            .parent(pages)
            .media_box(Rect::new(0.0, 0.0, self.size.0 as f32, self.size.1 as f32))
            .contents(stream);
        let mut resources = sheet.resources();
        resources.fonts().pair(FONT_NAME, font);
        let mut states = resources.ext_g_states();
        for percent in opacities {
            states
                .insert(Name(format!("O{percent}").as_bytes()))
                .dict()
                .pair(Name(b"ca"), f32::from(percent) / 100.0);
        }
        states.finish();
        resources.finish();
        sheet.finish();
        pdf.stream(stream, &deflated(&content)?).filter(Filter::FlateDecode);
        glyphs.embed(&mut pdf, font)?;
        Ok(pdf.finish())
    }
}
