//! Google's layout (`: section`, then four words a row) and that of BATS (a relation a file).

use embed_core::files::number;
use hashbrown::HashMap;

use super::Reading;
use super::sheet::{Row, Sheet};
use crate::{Analogies, Section, Task, WordPair};

/// Every two pairs of a relation make two questions.
const MAX_RELATION_PAIRS: usize = 1000;

fn section_name<'a>(row: &Row<'a>) -> Option<&'a str> {
    let is_padding = |c: char| c.is_whitespace() || ",;|\"".contains(c);
    Some(row.text.trim_matches(is_padding).strip_prefix(':')?.trim_matches(is_padding))
}

fn is_header(words: [&str; 4]) -> bool {
    words
        .iter()
        .all(|word| word.to_lowercase().strip_prefix("word").is_some_and(|rest| rest.len() <= 2))
}

pub(super) fn read_questions(sheet: &Sheet, chosen: Option<&[usize]>) -> Option<Reading> {
    if chosen.is_some_and(|columns| columns.len() != 4) {
        return None;
    }
    // In a file with sections, a line or two above the first one are a title, even of four words.
    let title_end = sheet
        .rows
        .iter()
        .take(3)
        .find(|row| section_name(row).is_some())
        .map_or(0, |row| row.number);
    let question = |row: &Row| {
        let cells: Vec<&str> = match chosen {
            Some(columns) => columns
                .iter()
                .map(|column| row.cell(column - 1))
                .filter(|cell| !cell.is_empty())
                .collect(),
            None => row.filled().collect(),
        };
        let words: [&str; 4] = cells.try_into().ok()?;
        let is_question =
            row.number > title_end && section_name(row).is_none() && !is_header(words);
        is_question.then(|| words.map(str::to_owned))
    };

    let mut analogies = Analogies::default();
    let mut pair_ids = HashMap::new();
    let (mut name, mut n_numbered) = ("", 0);
    for row in &sheet.rows {
        name = section_name(row).unwrap_or(name);
        let Some([a, a_star, b, b_star]) = question(row) else { continue };
        n_numbered += usize::from(row.filled().any(|cell| number(cell).is_some()));
        let known = analogies.sections.iter().rposition(|section| section.name == name);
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
    if chosen.is_none() && title_end == 0 && 2 * n_numbered >= n_fitting {
        // Four columns, but with scores in them.
        return None;
    }
    group_by_google_names(&mut analogies.sections);
    let start = sheet.data_start(
        |row| section_name(row).is_some() || question(row).is_some(),
        "four words or `: section`",
    );
    Some(Reading {
        n_fitting,
        result: start.map(|(_, skipped)| (Task::Analogy(analogies), skipped)),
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

pub(super) fn read_relation(sheet: &Sheet) -> Option<Reading> {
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
    let pairs: Vec<WordPair> = sheet.rows.iter().filter_map(pair).collect();
    let n_fitting = pairs.len();
    let result = sheet
        .data_start(|row| pair(row).is_some(), "a word and its answers, split by /")
        .and_then(|(_, skipped)| {
            if n_fitting > MAX_RELATION_PAIRS {
                return Err(sheet.error(
                    &sheet.rows[MAX_RELATION_PAIRS],
                    format!("a relation may have {MAX_RELATION_PAIRS} pairs; split the file"),
                ));
            }
            let ordered = (0..n_fitting)
                .flat_map(|example| (0..n_fitting).map(move |asked| [example, asked]));
            let questions = ordered.filter(|[example, asked]| example != asked).collect();
            let sections = vec![Section { name: String::new(), group: None }];
            Ok((Task::Analogy(Analogies { sections, pairs, questions }), skipped))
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
