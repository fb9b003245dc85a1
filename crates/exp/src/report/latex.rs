//! Figures and the table as floats that a paper can take as they are. They need `graphicx` and `booktabs`.

use super::figure::Figure;
use super::markup::latex_text;
use super::paint::text_width;
use super::paper_table::{Column, Number, PaperTable};
use crate::config::Width;

fn float(kind: &str, width: Width, body: &str, caption: &str, label: &str) -> String {
    let star = if width == Width::Page { "*" } else { "" };
    let label = label.replace(|c: char| !c.is_ascii_alphanumeric() && c != ':', "-");
    format!(
        "\\begin{{{kind}{star}}}[tp]\n\\centering\n{body}\\caption{{{}}}\n\\label{{{label}}}\n\\end{{{kind}{star}}}\n",
        latex_text(caption)
    )
}

pub fn figure(study: &str, figure: &Figure, width: Width) -> String {
    let body = format!("\\includegraphics{{{}.pdf}}\n", figure.name);
    float("figure", width, &body, &figure.caption, &format!("fig:{study}:{}", figure.name))
}

/// Times at 8 pt is a little narrower than the font that we can measure.
fn printed_width(text: &str) -> f64 {
    text_width(text) * if text.contains(char::is_alphabetic) { 0.9 } else { 0.97 }
}

/// Half the space between two columns, in points.
const PADDING: f64 = 3.0;

/// Headings longer than this break at their spaces.
fn heading_lines(heading: &str, room: f64) -> Vec<String> {
    let longest_word = heading.split(' ').map(text_width).fold(room / 0.9, f64::max);
    super::layout::wrapped(heading, longest_word)
}

fn room_of(column: &Column) -> f64 {
    let numbers = column
        .numbers
        .iter()
        .map(|number| printed_width(&number.mean) + printed_width(&number.spread));
    let words =
        column.headings.iter().chain([&column.benchmark]).flat_map(|heading| heading.split(' '));
    numbers.chain(words.map(printed_width)).fold(30.0, f64::max)
}

fn stacked(heading: &str, room: f64, side: char) -> String {
    let lines: Vec<String> =
        heading_lines(heading, room).iter().map(|line| latex_text(line)).collect();
    match &lines[..] {
        [] | [_] => lines.concat(),
        _ => format!(
            "\\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{}\\end{{tabular}}",
            lines.join("\\\\")
        ),
    }
}

/// The mean is set right and the spread left, so that the decimal points line up.
fn number_cells(Number { mean, spread, is_bold }: &Number) -> String {
    let mean =
        if *is_bold { format!("\\textbf{{{}}}", latex_text(mean)) } else { latex_text(mean) };
    format!("{mean} & {}", latex_text(spread))
}

fn tabular(table: &PaperTable, key_rooms: &[f64], columns: &[Column]) -> String {
    let line = |keys: Vec<String>, cells: Vec<String>| {
        format!("{} \\\\\n", [keys, cells].concat().join(" & "))
    };
    let spanning = |n_columns: usize, text: String| {
        format!("\\multicolumn{{{}}}{{c}}{{{text}}}", 2 * n_columns)
    };
    let no_keys = || vec![String::new(); table.keys.len()];
    let mut text = format!(
        "\\begin{{tabular}}{{@{{}}{}{}@{{}}}}\n\\toprule\n",
        "l".repeat(table.keys.len()),
        "r@{}l".repeat(columns.len())
    );

    let groups: Vec<&[Column]> = columns.chunk_by(|a, b| a.benchmark == b.benchmark).collect();
    let name = |group: &&[Column]| {
        spanning(group.len(), stacked(&group[0].benchmark, group.iter().map(room_of).sum(), 'c'))
    };
    text += &line(no_keys(), groups.iter().map(name).collect());
    let mut first = table.keys.len() + 1;
    for group in groups {
        text += &format!("\\cmidrule(lr){{{first}-{}}}", first + 2 * group.len() - 1);
        first += 2 * group.len();
    }
    text.push('\n');
    for level in
        (0..3).filter(|&level| columns.iter().any(|column| !column.headings[level].is_empty()))
    {
        let keys =
            table.keys.iter().zip(key_rooms).map(|(key, &room)| stacked(key, room, 'l')).collect();
        let heading = |column: &Column| {
            spanning(
                1,
                stacked(
                    &column.headings[level],
                    if level == 2 { 0.0 } else { room_of(column) },
                    'c',
                ),
            )
        };
        text +=
            &line(if level == 2 { keys } else { no_keys() }, columns.iter().map(heading).collect());
    }
    text += "\\midrule\n";
    let is_filled =
        |&(row, _): &(usize, _)| columns.iter().any(|column| !column.numbers[row].mean.is_empty());
    for (row, names) in table.settings.iter().enumerate().filter(is_filled) {
        let names = names.iter().map(|name| latex_text(name)).collect();
        text +=
            &line(names, columns.iter().map(|column| number_cells(&column.numbers[row])).collect());
    }
    text + "\\bottomrule\n\\end{tabular}\n"
}

/// Columns that do not fit side by side go on in a further block. A table too wide for a column takes the page.
pub fn table(study: &str, table: &PaperTable, width: Width) -> String {
    let room_of_key = |key: usize| {
        let cells =
            table.settings.iter().map(|names| &*names[key]).chain(table.keys[key].split(' '));
        cells.map(printed_width).fold(0.0, f64::max)
    };
    let key_rooms: Vec<f64> = (0..table.keys.len()).map(room_of_key).collect();
    let keys_width: f64 = key_rooms.iter().map(|room| room + 2.0 * PADDING).sum();
    let needed = |columns: &[Column]| {
        keys_width + columns.iter().map(|column| room_of(column) + 2.0 * PADDING).sum::<f64>()
    };
    let width = if needed(&table.columns) > width.points() { Width::Page } else { width };

    let (mut blocks, mut rest) = (Vec::new(), &table.columns[..]);
    while !rest.is_empty() {
        let most = (1..=rest.len())
            .rev()
            .find(|&count| needed(&rest[..count]) <= width.points())
            .unwrap_or(1);
        let ends_benchmark = |&count: &usize| {
            rest.get(count).is_none_or(|next| next.benchmark != rest[count - 1].benchmark)
        };
        let (block, after) = rest.split_at((1..=most).rev().find(ends_benchmark).unwrap_or(most));
        blocks.push(tabular(table, &key_rooms, block));
        rest = after;
    }
    let body = format!(
        "{{\\fontsize{{8}}{{9.5}}\\selectfont\\setlength{{\\tabcolsep}}{{{PADDING}pt}}\n{}\\par}}\n",
        blocks.join("\\par\\medskip\n")
    );
    float("table", width, &body, &table.caption, &format!("tab:{study}"))
}
