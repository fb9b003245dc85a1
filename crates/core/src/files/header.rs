//! What in a table is not data: titles, headers, comments and empty rows. Every reader asks here.

use unicode_normalization::UnicodeNormalization;

use super::number;

/// A header may have this many lines of title above it.
pub const MAX_TITLE_LINES: usize = 3;

/// What a header can say of a column.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Heading {
    /// The word of a word list.
    Word,
    /// A lock factor.
    Factor,
    /// The pieces of a word.
    Pieces,
    Text,
    Label,
    /// Row numbers.
    Index,
    /// The rating of a word pair.
    Score,
    /// How far raters disagree.
    Spread,
    /// The kind of an analogy.
    Section,
    /// One of the words of a pair or a question.
    Term,
}

impl Heading {
    #[rustfmt::skip]
    fn names(self) -> &'static [&'static str] {
        match self {
            Self::Word => &["word", "words", "token", "term", "label", "key"],
            Self::Factor => &["factor", "lock", "lock_factor", "lock factor", "value", "weight"],
            Self::Pieces => &["pieces", "segmentation", "segments", "morphs", "morphemes", "subwords", "units", "analysis"],
            Self::Text => &["text", "document", "sentence", "body", "content"],
            Self::Label => &["label", "labels", "class", "category", "tag", "tags", "target", "topic"],
            Self::Index => &["id", "idx", "index", "unnamed: 0"],
            Self::Score => &["score", "sim", "similarity", "relatedness", "simlex", "mean", "average", "gold", "goldstandard", "rating"],
            Self::Spread => &["sd", "std", "stdev", "var", "variance"],
            Self::Section => &["section", "category", "type", "relation", "group", "subject"],
            Self::Term => &["word", "w", "term", "a", "b", "c", "d", "question", "answer", "target", "expected"],
        }
    }

    /// Whether the cell is one of this heading's names, in any case.
    pub fn is(self, cell: &str) -> bool {
        self.names().iter().any(|name| cell.trim().eq_ignore_ascii_case(name))
    }

    /// Whether a word of the cell is, as in `Human (mean)` or `word1`.
    pub fn is_in(self, cell: &str) -> bool {
        cell.split(|c: char| !c.is_alphabetic()).any(|part| self.is(part))
    }

    pub fn find(self, cells: &[impl AsRef<str>]) -> Option<usize> {
        cells.iter().position(|cell| self.is(cell.as_ref()))
    }
}

/// Whether the cells only count the columns, as `0,1,2` or `Wort 1;Wort 2` do.
pub fn counts_columns<'a>(cells: impl IntoIterator<Item = &'a str>) -> bool {
    let split =
        |cell: &'a str| cell.split_at(cell.trim_end_matches(|c: char| c.is_ascii_digit()).len());
    let (stems, numbers): (Vec<&str>, Vec<&str>) = cells.into_iter().map(split).unzip();
    stems.len() > 1
        && stems.iter().all(|stem| *stem == stems[0])
        && (numbers[0] == "1" || (numbers[0] == "0" && stems[0].is_empty()))
        && is_running(numbers)
}

/// Whether the cells are whole numbers, each one above the last.
pub fn is_running<'a>(cells: impl IntoIterator<Item = &'a str>) -> bool {
    let whole = |cell| number(cell).filter(|value| value.fract() == 0.0);
    let values: Option<Vec<f64>> = cells.into_iter().map(whole).collect();
    values.is_some_and(|values| values.is_sorted_by(|value, next| *next == value + 1.0))
}

/// What a spreadsheet puts around and between cells.
pub fn is_padding(c: char) -> bool {
    c.is_whitespace() || ",;|\"".contains(c)
}

pub fn is_empty_row(line: &str) -> bool {
    line.chars().all(is_padding)
}

/// `# ` opens a comment, while `#rust` may be a word.
pub fn is_comment(line: &str) -> bool {
    let rest = line.trim_start_matches(is_padding).strip_prefix('#');
    rest.is_some_and(|rest| rest.trim_start_matches('#').starts_with(' '))
}

/// Equal for the ways in which people type one label or section, such as `Sport` and `sport.`
pub fn name_key(name: &str) -> String {
    let key = name.nfkc().collect::<String>().to_lowercase();
    key.strip_suffix('.')
        .filter(|rest| rest.ends_with(char::is_alphabetic))
        .unwrap_or(&key)
        .to_owned()
}
