//! A row of a table, as spreadsheets save it.

use std::borrow::Cow;

use bstr::ByteSlice;

use super::read::line_end;

/// A quote that is still open after this many bytes is taken as text.
const MAX_QUOTED_BYTES: usize = 64 << 20;

enum Quote {
    /// The cell's content ends here, and the cell there.
    Closed(usize, usize),
    /// It is part of the text, as where a sentence opens with one.
    Stray,
    NeedsMore,
}

/// What becomes of the quote that `text` starts with. No quote reaches over a tab that separates.
fn close_quote(text: &[u8], separator: u8, is_whole: bool) -> Quote {
    let stop = if separator == b'\t' { b'\t' } else { b'"' };
    let mut from = 1;
    while let Some(at) = memchr::memchr2(b'"', stop, &text[from..]).map(|at| from + at) {
        if text[at] == b'\t' {
            return Quote::Stray;
        }
        if text.get(at + 1) == Some(&b'"') {
            from = at + 2;
            continue;
        }
        let end = at + 1 + text[at + 1..].iter().take_while(|&&byte| byte == b' ').count();
        return match text.get(end) {
            None if !is_whole => Quote::NeedsMore,
            Some(next) if ![separator, b'\n', b'\r'].contains(next) => Quote::Stray,
            _ => Quote::Closed(at, end),
        };
    }
    if is_whole || text.len() > MAX_QUOTED_BYTES { Quote::Stray } else { Quote::NeedsMore }
}

/// The cells of the row that `text` starts with, and its length with its line end. Quoted cells
/// may hold separators and line breaks. `None` if the text is not whole, and more must tell.
pub fn split_row(
    text: &[u8],
    separator: u8,
    is_whole: bool,
) -> Option<(Vec<Cow<'_, [u8]>>, usize)> {
    let (mut cells, mut at) = (Vec::new(), 0);
    loop {
        at += text[at..].iter().take_while(|&&byte| byte == b' ').count();
        let rest = &text[at..];
        let quote = if rest.starts_with(b"\"") {
            close_quote(rest, separator, is_whole)
        } else {
            Quote::Stray
        };
        match quote {
            Quote::NeedsMore => return None,
            Quote::Closed(close, end) => {
                let cell = rest[1..close].trim_ascii();
                cells.push(if cell.contains(&b'"') {
                    cell.replace("\"\"", "\"").into()
                } else {
                    cell.into()
                });
                at += end;
            }
            Quote::Stray => {
                let end = memchr::memchr3(separator, b'\n', b'\r', rest).unwrap_or(rest.len());
                cells.push(rest[..end].trim_ascii().into());
                at += end;
            }
        }
        if text.get(at) != Some(&separator) {
            return Some((cells, at + line_end(&text[at..], is_whole)?));
        }
        at += 1;
    }
}

/// The same of one line. `None` splits at white space.
pub fn split_cells(line: &str, separator: Option<u8>) -> Vec<String> {
    let Some(separator) = separator else {
        return line.split_whitespace().map(str::to_owned).collect();
    };
    let (cells, _) = split_row(line.as_bytes(), separator, true).unwrap_or_default();
    cells.iter().map(|cell| cell.to_str_lossy().trim().to_owned()).collect()
}

/// A finite number, with a decimal point or comma.
pub fn number(cell: &str) -> Option<f64> {
    let value = cell.parse().or_else(|_| cell.replacen(',', ".", 1).replacen('−', "-", 1).parse());
    value.ok().filter(|value: &f64| value.is_finite())
}
