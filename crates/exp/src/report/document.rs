//! One document as Markdown and as HTML, and a table as LaTeX. Users' text stays text in each.

use crate::tables::Sheet;

pub enum Block {
    Heading(String),
    Paragraph(String),
    Table(Sheet),
    Figure { name: String, title: String, svg: String },
}

fn escaped(text: &str, escape: impl Fn(char) -> Option<String>) -> String {
    text.chars()
        .map(|c| if c.is_control() { " ".into() } else { escape(c).unwrap_or(c.into()) })
        .collect()
}

fn entity(c: char) -> Option<String> {
    [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;")]
        .iter()
        .find(|entity| entity.0 == c)
        .map(|entity| entity.1.into())
}

pub fn markdown(title: &str, blocks: &[Block]) -> String {
    let text = |text: &str| {
        escaped(text, |c| entity(c).or_else(|| "\\`*_[]|$~#".contains(c).then(|| format!("\\{c}"))))
    };
    let row = |cells: &Vec<String>| {
        format!("| {} |\n", cells.iter().map(|cell| text(cell)).collect::<Vec<_>>().join(" | "))
    };
    let block = |block: &Block| match block {
        Block::Heading(heading) => format!("\n## {}\n", text(heading)),
        Block::Paragraph(paragraph) => format!("\n{}\n", text(paragraph)),
        Block::Table(sheet) => format!(
            "\n{}{}|\n{}",
            row(&sheet.columns),
            "|---".repeat(sheet.columns.len()),
            sheet.rows.iter().map(row).collect::<String>()
        ),
        Block::Figure { name, title, .. } => format!("\n![{}]({name}.svg)\n", text(title)),
    };
    format!("# {}\n{}", text(title), blocks.iter().map(block).collect::<String>())
}

const STYLE: &str = "body{font:16px/1.5 system-ui,sans-serif;color:#222;background:#fff;max-width:75rem;margin:2rem auto;padding:0 1rem}\
    p{max-width:50rem}div{overflow-x:auto}table{border-collapse:collapse;font-variant-numeric:tabular-nums}\
    th,td{padding:.25rem .75rem;border-bottom:1px solid #ddd;text-align:left;white-space:nowrap}\
    figure{margin:1.5rem 0}svg{max-width:100%;height:auto}";

pub fn html(title: &str, blocks: &[Block]) -> String {
    let element = |tag: &str, text: &str| format!("<{tag}>{}</{tag}>", escaped(text, entity));
    let row = |tag: &str, cells: &[String]| {
        format!("<tr>{}</tr>\n", cells.iter().map(|cell| element(tag, cell)).collect::<String>())
    };
    let block = |block: &Block| match block {
        Block::Heading(heading) => element("h2", heading),
        Block::Paragraph(paragraph) => element("p", paragraph),
        Block::Table(sheet) => format!(
            "<div><table>\n{}{}</table></div>",
            row("th", &sheet.columns),
            sheet.rows.iter().map(|cells| row("td", cells)).collect::<String>()
        ),
        Block::Figure { svg, .. } => format!("<figure>{svg}</figure>"),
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

/// A `tabular` that needs no package.
pub fn latex(sheet: &Sheet) -> String {
    let escape = |c: char| match c {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => Some(format!("\\{c}")),
        '\\' => Some("\\textbackslash{}".into()),
        '~' => Some("\\textasciitilde{}".into()),
        '^' => Some("\\textasciicircum{}".into()),
        '<' => Some("\\textless{}".into()),
        '>' => Some("\\textgreater{}".into()),
        '|' => Some("\\textbar{}".into()),
        // After the line break of the row above, these would be read as its options.
        '[' | '*' => Some(format!("{{{c}}}")),
        _ => None,
    };
    let row = |cells: &Vec<String>| {
        cells.iter().map(|cell| escaped(cell, escape)).collect::<Vec<_>>().join(" & ") + " \\\\\n"
    };
    let body: String = sheet.rows.iter().map(row).collect();
    format!(
        "\\begin{{tabular}}{{{}}}\n\\hline\n{}\\hline\n{body}\\hline\n\\end{{tabular}}\n",
        "l".repeat(sheet.columns.len()),
        row(&sheet.columns)
    )
}
