//! Files with a word and its pieces on each line, as segmenters and gold standards write them.
//! The layout is found once, from what most lines have.

use std::path::Path;

use embed_core::Error;
use embed_core::files::header::{Heading, MAX_TITLE_LINES, is_comment, is_empty_row};
use embed_core::files::{number, read_packed_text, split_cells};
use subword::Segmentation;
use unicode_normalization::UnicodeNormalization;

use crate::{Lab, Result};

const LAYOUTS: &str = "give a word, a tab, and its pieces with spaces between them";
/// SentencePiece's mark for the start of a word.
const WORD_START: char = '▁';

type Entry = (String, Vec<String>);

fn most<T>(items: &[T], is_so: impl Fn(&T) -> bool) -> bool {
    2 * items.iter().filter(|item| is_so(item)).count() > items.len()
}

/// How the pieces of one cell are written.
struct Marks {
    /// What parts them, if spaces do not.
    joiner: Option<char>,
    /// Whether each has a tag, as in `walk:ROOT`.
    has_tags: bool,
}

impl Marks {
    /// Each of `rows` is a word and the cell of its pieces.
    fn of(rows: &[(&str, &str)]) -> Self {
        let n_rows = |mark: char| {
            rows.iter().filter(|(word, cell)| cell.contains(mark) && !word.contains(mark)).count()
        };
        // Of equal ones the last wins.
        let joiner = ['-', '·', '|', '+', '/', ' '].into_iter().max_by_key(|&mark| n_rows(mark));
        Self { joiner: joiner.filter(|&mark| mark != ' '), has_tags: 2 * n_rows(':') > rows.len() }
    }

    fn split(&self, cell: &str) -> Vec<String> {
        // Of several analyses the first stands.
        let first =
            cell.split_once(", ").filter(|_| self.has_tags).map_or(cell, |(first, _)| first);
        let mut pieces = Vec::new();
        for piece in first.split(|c: char| c.is_whitespace() || Some(c) == self.joiner) {
            let piece =
                piece.split_once(':').filter(|_| self.has_tags).map_or(piece, |(piece, _)| piece);
            let piece =
                piece.trim_start_matches("##").trim_start_matches("@@").trim_end_matches("@@");
            if !piece.is_empty() && piece != "+" && piece != WORD_START.encode_utf8(&mut [0; 4]) {
                pieces.push(piece.to_owned());
            }
        }
        pieces
    }
}

/// Lines without columns: the word and then its pieces, or marked pieces that spell it.
fn of_plain_lines(lines: &[(usize, &str)], path: &Path) -> Result<Vec<Entry>> {
    let is_counted = most(lines, |(_, line)| {
        line.trim().split_once(' ').is_some_and(|(first, _)| number(first).is_some())
    });
    let is_marked = most(lines, |(_, line)| line.trim_start().starts_with(WORD_START));
    let marks = Marks { joiner: None, has_tags: false };
    let pieces = |line: &str| {
        marks.split(
            line.trim().split_once(' ').filter(|_| is_counted).map_or(line, |(_, rest)| rest),
        )
    };
    let rows: Vec<Vec<String>> =
        lines.iter().map(|(_, line)| pieces(line)).filter(|row| !row.is_empty()).collect();
    let spelled = |pieces: &[String]| pieces.concat().replace(WORD_START, "");
    if !is_counted && most(&rows, |row| row[0] == spelled(&row[1..])) {
        return Ok(rows.iter().map(|row| (row[0].clone(), row[1..].to_vec())).collect());
    }
    let has_joints =
        lines.iter().any(|(_, line)| [" + ", "@@", " ##"].iter().any(|joint| line.contains(joint)));
    if !(is_counted || is_marked || has_joints) {
        let problem =
            format!("a line could be a word and its pieces, or the pieces alone; {LAYOUTS}");
        return Err(Error::at_line(path, lines[0].0, problem).into());
    }
    Ok(rows.into_iter().map(|row| (spelled(&row), row)).collect())
}

fn of_table(lines: &[(usize, &str)], separator: u8, path: &Path, lab: &Lab) -> Result<Vec<Entry>> {
    let mut rows: Vec<(usize, Vec<String>)> =
        lines.iter().map(|&(number, line)| (number, split_cells(line, Some(separator)))).collect();
    let top = &rows[..rows.len().min(MAX_TITLE_LINES + 1)];
    let names = |cells: &[String]| Heading::Word.find(cells).zip(Heading::Pieces.find(cells));
    let header = top.iter().enumerate().find_map(|(at, (_, cells))| Some((at + 1, names(cells)?)));
    let n_titles = top
        .iter()
        .take_while(|(_, cells)| cells.iter().filter(|cell| !cell.is_empty()).count() < 2)
        .count();
    let n_skipped = header.map_or(n_titles.min(MAX_TITLE_LINES), |(end, _)| end);
    for (number, line) in &lines[..n_skipped] {
        lab.notice(format!(
            "Passed over as a title or header: {}:{number}: {line}",
            path.display()
        ));
    }
    rows.drain(..n_skipped);

    let cell = |row: usize, column: usize| rows[row].1.get(column).map_or("", String::as_str);
    let pairs = |[word, pieces]: [usize; 2]| {
        Vec::from_iter((0..rows.len()).map(|row| (cell(row, word), cell(row, pieces))))
    };
    let n_columns = rows.iter().map(|(_, cells)| cells.len()).max().unwrap_or(0);
    let has_text = |&column: &usize| {
        most(&pairs([column; 2]), |(cell, _)| !cell.is_empty() && number(cell).is_none())
    };
    let of_text: Vec<usize> = (0..n_columns).filter(has_text).collect();
    // Words have fewer spaces and tags than their pieces do.
    let n_marked = |&column: &usize| {
        (0..rows.len()).filter(|&row| cell(row, column).contains([' ', ':'])).count()
    };
    let by_content = of_text.iter().copied().min_by_key(n_marked).and_then(|word| {
        let n_pieces = |&column: &usize| {
            let pairs = pairs([word, column]);
            let marks = Marks::of(&pairs);
            pairs.iter().map(|(_, cell)| marks.split(cell).len()).sum::<usize>()
        };
        Some((
            word,
            of_text.iter().copied().filter(|&column| column != word).rev().max_by_key(n_pieces)?,
        ))
    });
    let Some((word, pieces)) = header.map(|(_, columns)| columns).or(by_content) else {
        return Err(
            Error::in_file(path, format!("the file has no column of pieces; {LAYOUTS}")).into()
        );
    };
    // Without a header, a piece in each further column shows by spelling the word.
    let rest = |row: usize| rows[row].1.get(word + 1..).unwrap_or_default();
    let all_rows = Vec::from_iter(0..rows.len());
    let is_spread = n_columns > word + 2
        && header.is_none()
        && most(&all_rows, |&row| rest(row).concat() == cell(row, word));
    let marks = Marks::of(&pairs([word, pieces]));
    let entry = |row: usize| {
        let written = if is_spread { rest(row).join(" ") } else { cell(row, pieces).to_owned() };
        if cell(row, word).is_empty() || written.trim().is_empty() {
            return Err(Error::at_line(
                path,
                rows[row].0,
                format!("the word or its pieces are missing; {LAYOUTS}"),
            )
            .into());
        }
        Ok((cell(row, word).to_owned(), marks.split(&written)))
    };
    all_rows.into_iter().map(entry).collect()
}

pub fn read(path: &Path, lowercase: bool, lab: &Lab) -> Result<Segmentation> {
    let text: String = read_packed_text(path)?.nfc().collect();
    let text = if lowercase { text.to_lowercase() } else { text };
    let lines: Vec<(usize, &str)> = (1..)
        .zip(text.lines())
        .filter(|(_, line)| !is_empty_row(line) && !is_comment(line))
        .collect();
    if lines.is_empty() {
        return Err(Error::in_file(path, format!("the file lists no words; {LAYOUTS}")).into());
    }
    let separator = b"\t;,|"
        .iter()
        .find(|separator| most(&lines, |(_, line)| line.as_bytes().contains(separator)));
    let entries = match separator {
        Some(&separator) => of_table(&lines, separator, path, lab)?,
        None => of_plain_lines(&lines, path)?,
    };
    Ok(Segmentation::new(entries))
}

#[test]
fn each_tool_s_layout_gives_the_same_pieces() {
    let entry = |word, pieces: &'static str| (word, pieces.split(' ').collect());
    let expected = Segmentation::new([
        entry("unkind", "un kind"),
        entry("cat", "cat"),
        entry("walks", "walk s"),
    ]);
    let folder = tempfile::tempdir().unwrap();
    let read = |text: &str| {
        std::fs::write(folder.path().join("pieces"), text).unwrap();
        read(&folder.path().join("pieces"), true, &Lab::default())
    };
    for text in [
        "unkind\tun kind\ncat\tcat\nwalks\twalk s\n",
        "\u{feff}My pieces\r\nMorphs;Word\r\nun kind;Unkind\r\n;\r\ncat;cat\r\nwalk s;walks",
        "unkind\tun @@kind\t010\ncat\tcat\t000\nwalks\twalk @@s\t100\nwalks\twalks\t000",
        "unkind\tunkind\tun kind\ncat\tcat\tcat\nwalks\twalks\twalk s",
        "unkind\tun:PREF/kind:ROOT\ncat\tcat:ROOT\nwalks\twalk:ROOT/s:END",
        "unkind\tun:un_p kind:kind_A\ncat\tcat:cat_N\nwalks\twalk:walk_V s:+3SG, walk:walk_N s:+PL",
        "un kind,unkind\ncat,cat\nwalk s,walks",
        "unkind,un,kind\ncat,cat,\nwalks,walk,s",
        "# Output from Morfessor\n3 un + kind\n9 cat\n1 walk + s",
        "unkind un kind\ncat cat\nwalks walk s",
        "un@@ kind\ncat\nwalk@@ s",
    ] {
        assert_eq!(read(text).unwrap(), expected, "{text}");
    }
    assert!(read("▁un kind\n▁cat\n▁ walk s").unwrap().lists(b"walks"));
    assert!(read("un kind\ncat\nwalk s").unwrap_err().to_string().contains("pieces alone"));
    assert!(read("cat\tcat\ndog\tdog\nwalks\t").unwrap_err().to_string().contains("pieces:3"));
}
