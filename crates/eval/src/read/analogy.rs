//! Google's layout (`: section`, then four words a row), the same as a table with a column of
//! sections, and that of BATS (a relation a file).

use embed_core::files::header::{Heading, MAX_TITLE_LINES, counts_columns, is_padding, name_key};
use embed_core::files::number;
use hashbrown::{HashMap, HashSet};

use super::grid::{Grid, Row};
use super::{Reading, WordTask};
use crate::tasks::{Analogies, Section, WordPair};

/// Every two pairs of a relation make two questions.
const MAX_RELATION_PAIRS: usize = 1000;

fn section_name<'a>(row: &Row<'a>) -> Option<&'a str> {
    Some(row.text.trim_matches(is_padding).strip_prefix(':')?.trim_matches(is_padding))
}

/// Where a question lies in a row.
#[derive(Default)]
struct Columns {
    /// `None` takes the cells that are filled.
    words: Option<[usize; 4]>,
    section: Option<usize>,
    /// The number of the last line of title or header.
    header_end: usize,
}

/// The first row that is as wide as the last, if it names the columns.
fn header<'g>(grid: &'g Grid, numbered: &[usize]) -> Option<&'g Row<'g>> {
    let top =
        grid.rows.iter().take(MAX_TITLE_LINES + 1).take_while(|row| section_name(row).is_none());
    let row = top.into_iter().find(|row| row.filled().count() >= 4)?;
    let terms =
        || row.filled().filter(|cell| !Heading::Section.is(cell) && !Heading::Index.is(cell));
    // Letters between spaces are more likely a toy question.
    let is_word =
        |cell: &str| grid.has_separator() || cell.chars().filter(|c| c.is_alphabetic()).count() > 1;
    let are_terms = terms().all(|cell| Heading::Term.is_in(cell)) || counts_columns(terms());
    let names_a_number = numbered.iter().any(|&column| number(row.cell(column)).is_none());
    (names_a_number || (are_terms && terms().all(is_word)) || numbered_terms(row).is_some())
        .then_some(row)
}

/// The columns that a header calls `word1` to `word4`, in that order.
fn numbered_terms(header: &Row) -> Option<Vec<usize>> {
    let is_term = |&column: &usize| {
        header.cell(column).to_lowercase().starts_with("wor")
            && header.cell(column).ends_with(char::is_numeric)
    };
    let mut columns: Vec<usize> = (0..header.cells.len()).filter(is_term).collect();
    columns.sort_by_key(|&column| header.cell(column));
    (columns.len() == 4 && counts_columns(columns.iter().map(|&column| header.cell(column))))
        .then_some(columns)
}

impl Columns {
    fn find(grid: &Grid, chosen: Option<&[usize]>) -> Self {
        let last = grid.rows.iter().rfind(|row| section_name(row).is_none());
        let cells = last.map_or(&[][..], |row| &row.cells);
        let filled = (0..cells.len()).filter(|&column| !cells[column].is_empty());
        let mut columns: Vec<usize> = filled.collect();
        // Only beside four words can a number be an index.
        let has_index = columns.len() > 4 && number(&cells[columns[0]]).is_some();
        let index: Vec<usize> = columns.drain(..usize::from(has_index)).collect();
        let header = header(grid, &index);

        // In a file with sections, a line or two above the first one are a title, even of four words.
        let first_section =
            grid.rows.iter().take(MAX_TITLE_LINES).find(|row| section_name(row).is_some());
        let header_end = first_section.or(header).map_or(0, |row| row.number);
        let is_section = |&column: &usize| match header {
            Some(header) if Heading::Section.find(&header.cells).is_some() => {
                Heading::Section.is(header.cell(column))
            }
            _ => columns.len() == 5 && has_few_values(grid, column, header_end),
        };
        let sections: Vec<usize> = columns.iter().copied().filter(is_section).collect();
        let section = if let [only] = sections[..] { Some(only) } else { None };
        columns.retain(|&column| Some(column) != section);
        let named = chosen
            .map(|chosen| chosen.iter().map(|column| column - 1).collect())
            .or_else(|| numbered_terms(header?));
        columns = named.clone().unwrap_or(columns);
        let is_table = named.is_some() || has_index || section.is_some();
        let is_rated =
            named.is_none() && columns.iter().any(|&column| number(&cells[column]).is_some());
        Self {
            section: section.filter(|section| !columns.contains(section)),
            words: columns.try_into().ok().filter(|_| is_table && !is_rated),
            header_end,
        }
    }

    fn question(&self, row: &Row) -> Option<[String; 4]> {
        let words: [&str; 4] = match self.words {
            Some(columns) => columns.map(|column| row.cell(column)),
            None => row.filled().collect::<Vec<_>>().try_into().ok()?,
        };
        let is_question =
            row.number > self.header_end && section_name(row).is_none() && !words.contains(&"");
        is_question.then(|| words.map(str::to_owned))
    }
}

/// Whether the column has fewer values than any other by far, as sections do.
fn has_few_values(grid: &Grid, column: usize, header_end: usize) -> bool {
    let rows = || grid.rows.iter().filter(|row| row.number > header_end);
    let n_values = |column: usize| rows().map(|row| row.cell(column)).collect::<HashSet<_>>().len();
    let mut others =
        (0..rows().map(|row| row.cells.len()).min().unwrap_or(0)).filter(|&other| other != column);
    others.all(|other| n_values(other) >= 2 * n_values(column))
}

pub(super) fn read_questions(grid: &Grid, chosen: Option<&[usize]>) -> Option<Reading> {
    if chosen.is_some_and(|columns| columns.len() != 4) {
        return None;
    }
    let columns = Columns::find(grid, chosen);
    let question = |row: &Row| columns.question(row);

    let mut analogies = Analogies::default();
    let mut pair_ids = HashMap::new();
    let (mut name, mut n_numbered) = ("", 0);
    for row in &grid.rows {
        name = section_name(row).unwrap_or(name);
        let Some(words) = question(row) else { continue };
        n_numbered += usize::from(words.iter().any(|word| number(word).is_some()));
        let in_column =
            columns.section.map(|column| row.cell(column).trim_start_matches([':', ' ']));
        name = in_column.filter(|name| !name.is_empty()).unwrap_or(name);
        let [a, a_star, b, b_star] = words;
        let spelled_so = analogies.sections.iter().rposition(|section| section.name == name);
        let known = spelled_so.or_else(|| {
            analogies.sections.iter().position(|section| name_key(&section.name) == name_key(name))
        });
        let section = known.unwrap_or_else(|| {
            analogies.sections.push(Section { name: name.to_owned(), group: None });
            analogies.sections.len() - 1
        });
        let pairs = [(a, a_star), (b, b_star)].map(|(word, answer)| WordPair {
            section,
            word,
            answers: vec![answer],
        });
        analogies.questions.push(pairs.map(|pair| {
            *pair_ids.entry(pair).or_insert_with_key(|pair| {
                analogies.pairs.push(pair.clone());
                analogies.pairs.len() - 1
            })
        }));
    }
    let n_fitting = analogies.questions.len();
    let has_sections = grid.rows.iter().any(|row| section_name(row).is_some());
    if chosen.is_none() && !has_sections && 2 * n_numbered >= n_fitting {
        // Four columns, but with scores in them.
        return None;
    }
    group_by_google_names(&mut analogies.sections);
    let start = grid.data_start(
        |row| section_name(row).is_some() || question(row).is_some(),
        "four words or `: section`",
    );
    Some(Reading {
        n_fitting,
        result: start.map(|(_, skipped)| (WordTask::Analogy(analogies), skipped)),
    })
}

/// Google's syntactic sections are the ones called `gram...`.
fn group_by_google_names(sections: &mut [Section]) {
    let is_syntactic = |section: &Section| section.name.to_lowercase().starts_with("gram");
    if sections.iter().any(is_syntactic) {
        for section in sections {
            section.group =
                Some(if is_syntactic(section) { "syntactic" } else { "semantic" }.to_owned());
        }
    }
}

pub(super) fn read_relation(grid: &Grid) -> Option<Reading> {
    let pair = |row: &Row| {
        let [word, answers]: [&str; 2] = row.filled().collect::<Vec<_>>().try_into().ok()?;
        let answers: Vec<String> = answers
            .split('/')
            .map(str::trim)
            .filter(|answer| !answer.is_empty())
            .map(str::to_owned)
            .collect();
        (!answers.is_empty()).then(|| WordPair { section: 0, word: word.to_owned(), answers })
    };
    let pairs: Vec<WordPair> = grid.rows.iter().filter_map(pair).collect();
    let n_fitting = pairs.len();
    let result = grid
        .data_start(|row| pair(row).is_some(), "a word and its answers, split by /")
        .and_then(|(_, skipped)| {
            if n_fitting > MAX_RELATION_PAIRS {
                return Err(grid.error(
                    &grid.rows[MAX_RELATION_PAIRS],
                    format!("a relation may have {MAX_RELATION_PAIRS} pairs; split the file"),
                ));
            }
            let ordered = (0..n_fitting)
                .flat_map(|example| (0..n_fitting).map(move |asked| [example, asked]));
            let questions = ordered.filter(|[example, asked]| example != asked).collect();
            let sections = vec![Section { name: String::new(), group: None }];
            Ok((WordTask::Analogy(Analogies { sections, pairs, questions }), skipped))
        });
    (n_fitting > 1).then_some(Reading { n_fitting, result })
}

/// Adds one file of a folder; a section without a name takes the file's.
pub(super) fn append(all: &mut Analogies, part: Analogies, file_name: &str, group: Option<String>) {
    let (first_section, first_pair) = (all.sections.len(), all.pairs.len());
    all.sections.extend(part.sections.into_iter().map(|section| Section {
        name: if section.name.is_empty() { file_name.to_owned() } else { section.name },
        group: section.group.or(group.clone()),
    }));
    all.pairs.extend(
        part.pairs
            .into_iter()
            .map(|pair| WordPair { section: first_section + pair.section, ..pair }),
    );
    all.questions
        .extend(part.questions.into_iter().map(|pairs| pairs.map(|pair| first_pair + pair)));
}
