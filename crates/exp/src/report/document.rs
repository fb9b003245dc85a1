//! One document as Markdown and as HTML.

use super::markup::{html_text, markdown_text};
use super::paper_table::{Number, PaperTable};
use crate::tables::Sheet;

pub enum Block {
    Heading(String),
    Paragraph(String),
    List(Vec<String>),
    Table(Sheet),
    Scores(PaperTable),
    /// `svgs` are for a wide screen and for a narrow one.
    Figure {
        name: String,
        caption: String,
        svgs: [String; 2],
    },
}

/// The heading and the rows of the table, with `text` to escape and `bold` to mark.
fn score_rows(table: &PaperTable, text: fn(&str) -> String, bold: [&str; 2]) -> Vec<Vec<String>> {
    let heading = |column: &super::paper_table::Column| {
        let [section, metric, items] = &column.headings;
        format!(
            "{}<br>{}",
            text(format!("{} {section}", column.benchmark).trim()),
            text(&format!("{metric}, {items}"))
        )
    };
    let number = |Number { mean, spread, is_bold }: &Number| {
        let mean =
            if *is_bold { format!("{}{}{}", bold[0], text(mean), bold[1]) } else { text(mean) };
        format!("{mean} {}", text(spread)).trim().to_owned()
    };
    let mut rows = vec![Vec::from_iter(
        table.keys.iter().map(|key| text(key)).chain(table.columns.iter().map(heading)),
    )];
    for (row, names) in table.settings.iter().enumerate() {
        rows.push(
            names
                .iter()
                .map(|name| text(name))
                .chain(table.columns.iter().map(|column| number(&column.numbers[row])))
                .collect(),
        );
    }
    rows
}

fn sheet_rows(sheet: &Sheet, text: fn(&str) -> String) -> Vec<Vec<String>> {
    std::iter::once(&sheet.columns)
        .chain(&sheet.rows)
        .map(|cells| cells.iter().map(|cell| text(cell)).collect())
        .collect()
}

/// Columns from `first_number` on are set right.
fn markdown_table(rows: &[Vec<String>], first_number: usize) -> String {
    let line = |cells: &Vec<String>| format!("| {} |\n", cells.join(" | "));
    let rule: String = (0..rows[0].len())
        .map(|column| if column < first_number { "|---" } else { "|--:" })
        .collect();
    format!("\n{}{rule}|\n{}", line(&rows[0]), rows[1..].iter().map(line).collect::<String>())
}

pub fn markdown(title: &str, blocks: &[Block]) -> String {
    let text = markdown_text;
    let block = |block: &Block| match block {
        Block::Heading(heading) => format!("\n## {}\n", text(heading)),
        Block::Paragraph(paragraph) => format!("\n{}\n", text(paragraph)),
        Block::List(items) => format!(
            "\n{}",
            items.iter().map(|item| format!("- {}\n", text(item))).collect::<String>()
        ),
        Block::Table(sheet) => markdown_table(&sheet_rows(sheet, text), usize::MAX),
        Block::Scores(table) => {
            format!(
                "{}\n{}\n",
                markdown_table(&score_rows(table, text, ["**"; 2]), table.keys.len()),
                text(&table.caption)
            )
        }
        Block::Figure { name, caption, .. } => {
            format!("\n![{name}]({name}.svg)\n\n{}\n", text(caption))
        }
    };
    format!("# {}\n{}", text(title), blocks.iter().map(block).collect::<String>())
}

const STYLE: &str = "body{font:16px/1.5 system-ui,sans-serif;color:#222;background:#fff;max-width:72rem;margin:1.5rem auto;padding:0 1rem;overflow-wrap:break-word}\
    p,ul,figcaption{max-width:57rem}div{overflow-x:auto}table{border-collapse:collapse;font-size:.875rem;font-variant-numeric:tabular-nums;border:solid #222;border-width:2px 0}\
    th,td{padding:.2rem .5rem;text-align:left}td{white-space:nowrap}th{border-bottom:1px solid #222;vertical-align:bottom;font-weight:600}.n{text-align:right}\
    figure{margin:1.5rem 0}figcaption{font-size:.875rem;color:#555;margin-top:.5rem}svg{max-width:100%;height:auto}\
    svg+svg{display:none}@media(max-width:40rem){svg{display:none}svg+svg{display:block}}";

fn html_table(rows: &[Vec<String>], first_number: usize) -> String {
    let line = |(at, cells): (usize, &Vec<String>)| {
        let tag = if at == 0 { "th" } else { "td" };
        let cell = |(column, cell)| {
            format!(
                "<{tag}{}>{cell}</{tag}>",
                if column < first_number { "" } else { " class=\"n\"" }
            )
        };
        format!("<tr>{}</tr>\n", cells.iter().enumerate().map(cell).collect::<String>())
    };
    format!("<div><table>\n{}</table></div>", rows.iter().enumerate().map(line).collect::<String>())
}

pub fn html(title: &str, blocks: &[Block]) -> String {
    let element = |tag: &str, text: &str| format!("<{tag}>{}</{tag}>", html_text(text));
    let figure = |content: String, caption: &str| {
        format!("<figure>{content}{}</figure>", element("figcaption", caption))
    };
    let block = |block: &Block| match block {
        Block::Heading(heading) => element("h2", heading),
        Block::Paragraph(paragraph) => element("p", paragraph),
        Block::List(items) => {
            format!("<ul>{}</ul>", items.iter().map(|item| element("li", item)).collect::<String>())
        }
        Block::Table(sheet) => html_table(&sheet_rows(sheet, html_text), usize::MAX),
        Block::Scores(table) => figure(
            html_table(&score_rows(table, html_text, ["<b>", "</b>"]), table.keys.len()),
            &table.caption,
        ),
        Block::Figure { svgs, caption, .. } => figure(svgs.concat(), caption),
    };
    let head = format!(
        "<meta charset=\"utf-8\"><meta name=\"viewport\" content=\"width=device-width\">{}<style>{STYLE}</style>",
        element("title", title)
    );
    let body: Vec<String> = blocks.iter().map(block).collect();
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<head>{head}</head>\n<body>\n{}\n{}\n</body>\n</html>\n",
        element("h1", title),
        body.join("\n")
    )
}
