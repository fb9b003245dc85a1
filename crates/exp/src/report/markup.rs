//! Users' text stays text in HTML, Markdown and LaTeX.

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

pub fn html_text(text: &str) -> String {
    escaped(text, entity)
}

pub fn markdown_text(text: &str) -> String {
    escaped(text, |c| entity(c).or_else(|| "\\`*_[]|$~#".contains(c).then(|| format!("\\{c}"))))
}

/// Our own signs need no package. A user's other letters stay UTF-8.
pub fn latex_text(text: &str) -> String {
    let command = |c: char| match c {
        '\\' => Some("\\textbackslash{}"),
        '~' => Some("\\textasciitilde{}"),
        '^' => Some("\\textasciicircum{}"),
        '<' => Some("\\textless{}"),
        '>' => Some("\\textgreater{}"),
        '|' => Some("\\textbar{}"),
        '−' => Some("$-$"),
        '±' => Some("$\\pm$"),
        '×' => Some("$\\times$"),
        '†' => Some("$^\\dagger$"),
        'ρ' => Some("$\\rho$"),
        _ => None,
    };
    escaped(text, |c| match c {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => Some(format!("\\{c}")),
        // After the line break of the row above, these would be read as its options.
        '[' | '*' => Some(format!("{{{c}}}")),
        _ => command(c).map(str::to_owned),
    })
}
