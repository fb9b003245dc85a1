//! The output of WikiExtractor: articles between `<doc>` tags, or as JSON lines.

use std::borrow::Cow;

use bstr::ByteSlice;

use super::json::{JsonLines, Object};
use super::{Layout, Record, Records};
use crate::files::Input;
use crate::{Error, Result};

pub(super) fn is_json_start(start: &[u8]) -> bool {
    let first = serde_json::Deserializer::from_slice(start).into_iter::<Object>().next();
    let has_keys =
        |object: Object| ["id", "url", "title", "text"].iter().all(|key| object.contains_key(*key));
    first.is_some_and(|first| first.is_ok_and(has_keys))
}

pub fn is_doc_tag(line: &[u8]) -> bool {
    line.starts_with(b"<doc ") || line.starts_with(b"</doc>")
}

/// The length of the HTML tag that `text` starts with.
fn tag_len(text: &[u8]) -> Option<usize> {
    let name = text.strip_prefix(b"</").or(text.strip_prefix(b"<"))?;
    let end = 1 + memchr::memchr3(b'<', b'>', b'\n', &text[1..])?;
    (name.first()?.is_ascii_alphabetic() && text[end] == b'>').then_some(end + 1)
}

/// Where the stand-in for a formula or for code lies, if its underscore is at `at`.
fn stand_in(text: &[u8], at: usize) -> Option<[usize; 2]> {
    let before = text[..at].strip_suffix(b"formula").or(text[..at].strip_suffix(b"codice"))?;
    let starts_word = before.chars().next_back().is_none_or(|c| !c.is_alphanumeric() && c != '_');
    let n_digits = text[at + 1..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    (starts_word && n_digits > 0).then_some([before.len(), at + 1 + n_digits])
}

/// Decodes HTML entities, and puts a space for each tag and each `formula_7` or `codice_7`.
pub fn clean(text: &[u8]) -> Cow<'_, [u8]> {
    let text = htmlize::unescape_bytes_in(text, htmlize::Context::General);
    let (mut cleaned, mut copied) = (Vec::new(), 0);
    for at in memchr::memchr2_iter(b'<', b'_', &text) {
        let markup = tag_len(&text[at..])
            .map(|len| [at, at + len])
            .or_else(|| stand_in(&text, at).filter(|_| text[at] == b'_'));
        if let Some([start, end]) = markup.filter(|&[start, _]| start >= copied) {
            cleaned.extend(&text[copied..start]);
            cleaned.push(b' ');
            copied = end;
        }
    }
    if copied == 0 {
        return text;
    }
    cleaned.extend(&text[copied..]);
    cleaned.into()
}

pub(super) struct Articles {
    layout: Layout,
    json: Option<JsonLines>,
}

impl Articles {
    pub fn new(input: &Input, layout: &Layout) -> Self {
        let is_json = input.ahead().trim_ascii_start().starts_with(b"{");
        Self { layout: layout.clone(), json: is_json.then(|| JsonLines(layout.clone())) }
    }

    fn between_tags(&self, input: &mut Input, record: &mut Record) -> Result<bool> {
        let (name, mut is_open) = (input.name, false);
        while let Some((number, line)) = input.next_line()? {
            if line.starts_with(b"</doc>") {
                return Ok(true);
            }
            if !is_doc_tag(line) {
                record.text.extend(line);
                record.text.push(b'\n');
                continue;
            }
            is_open = true;
            let missing = |key: &str| Error::UnclearField {
                place: format!("{}:{number}", name.display()),
                doubt: format!("the article has no `{key}`"),
                choices: ["text", "id", "url", "title"].map(str::to_owned).into(),
            };
            if self.layout.field != Layout::TEXT {
                return Err(missing(&self.layout.field));
            }
            for key in &self.layout.label_fields {
                let value = line
                    .split_once_str(&format!(" {key}=\""))
                    .and_then(|(_, rest)| rest.split_once_str("\""));
                record.add_label(&clean(value.ok_or_else(|| missing(key))?.0));
            }
        }
        Ok(is_open || !record.text.trim_ascii().is_empty())
    }
}

impl Records for Articles {
    fn next(&mut self, input: &mut Input, record: &mut Record) -> Result<bool> {
        let has_one = match &mut self.json {
            Some(json) => json.next(input, record)?,
            None => self.between_tags(input, record)?,
        };
        if let Cow::Owned(cleaned) = clean(&record.text) {
            record.text = cleaned;
        }
        Ok(has_one)
    }
}
