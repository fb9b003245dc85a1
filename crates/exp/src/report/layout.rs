//! Lays a figure out at its width in print. Text keeps its size and wraps, and the height follows.

use super::figure::{Figure, LegendRow, Marks, Panel};
use super::paint::{Anchor, Canvas, GREY, INK, text_width};
use super::plot::Plot;
use crate::config::Width;

pub const LINE: f64 = 9.0;
const GAP: f64 = 8.0;
/// What a page leaves for a figure, beside its legend and caption.
const PAGE_HEIGHT: f64 = 500.0;

impl Width {
    /// In points, for an ACL paper.
    pub fn points(self) -> f64 {
        match self {
            Self::Page => 453.0,
            Self::Column => 218.0,
        }
    }
}

/// At spaces where it can be, and cut after four lines.
pub fn wrapped(text: &str, width: f64) -> Vec<String> {
    const MOST_LINES: usize = 4;
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        if let Some(line) =
            lines.last_mut().filter(|line| text_width(&format!("{line} {word}")) <= width)
        {
            *line += &format!(" {word}");
            continue;
        }
        let mut line = String::new();
        for c in word.chars() {
            if !line.is_empty() && text_width(&format!("{line}{c}")) > width {
                lines.push(std::mem::take(&mut line));
            }
            line.push(c);
        }
        lines.push(line);
    }
    if lines.len() > MOST_LINES {
        lines.truncate(MOST_LINES);
        lines[MOST_LINES - 1].pop();
        lines[MOST_LINES - 1].push('…');
    }
    lines
}

fn widest<'a>(labels: impl IntoIterator<Item = &'a String>) -> f64 {
    labels.into_iter().map(|label| text_width(label)).fold(0.0, f64::max)
}

/// Returns its height.
fn draw_legend(canvas: &mut Canvas, rows: &[LegendRow], has_lines: bool, width: f64) -> f64 {
    let (key_width, mut y) = (if has_lines { 20.0 } else { 9.0 }, 0.0);
    for row in rows {
        let (mut x, mut n_lines) = (0.0, 1);
        for (name, style) in row {
            let lines = wrapped(name, width - key_width);
            if x > 0.0 && x + key_width + widest(&lines) > width {
                (x, y, n_lines) = (0.0, y + LINE * n_lines as f64, 1);
            }
            let middle = y + LINE / 2.0;
            if has_lines {
                style.draw_line(canvas, &[(x, middle), (x + key_width - 2.0, middle)]);
            }
            style.draw_marker(canvas, (x + key_width / 2.0 - 1.0, middle));
            for (at, line) in lines.iter().enumerate() {
                canvas.text(line, (x + key_width, middle + LINE * at as f64), Anchor::Start);
            }
            (x, n_lines) = (x + key_width + widest(&lines) + GAP, n_lines.max(lines.len()));
        }
        y += LINE * n_lines as f64 + 1.0;
    }
    if rows.is_empty() { 0.0 } else { y + 3.0 }
}

fn row_labels(panel: &Panel) -> Vec<&String> {
    match &panel.marks {
        Marks::Rows { rows, .. } => rows.iter().map(|row| &row.label).collect(),
        Marks::Heat { ys, .. } => ys.iter().collect(),
        Marks::Lines { .. } | Marks::Scatter { .. } => Vec::new(),
    }
}

/// The places of a figure's panels across the page.
struct Columns {
    count: usize,
    /// The room for the labels on a plot's left.
    labels: f64,
    /// Whether only the first of a row has them, since all have the same.
    shares_labels: bool,
    plot_width: f64,
    n_rows: usize,
}

impl Columns {
    fn new(figure: &Figure, width: f64) -> Self {
        let panels = &figure.panels;
        let least_plot =
            |panel: &Panel| match &panel.marks {
                Marks::Heat { xs, .. } => xs.len() as f64 * (widest(xs).min(45.0) + 4.0).max(26.0),
                Marks::Rows { .. } => 62.0,
                Marks::Scatter { points, .. }
                    if points.iter().any(|point| !point.label.is_empty()) =>
                {
                    170.0
                }
                // Many panels in a column must not outgrow the page.
                Marks::Lines { .. } | Marks::Scatter { .. } => {
                    if panels.len() as f64 > width / 75.0 { 66.0 } else { 100.0 }
                }
            };
        let least_plot = panels.iter().map(least_plot).fold(0.0, f64::max);
        let named: Vec<&String> = panels.iter().flat_map(row_labels).collect();
        let shares_labels = !named.is_empty()
            && panels.iter().all(|panel| row_labels(panel) == row_labels(&panels[0]));
        let of_ticks = if named.is_empty() { 24.0 } else { widest(named).min(0.46 * width) + 5.0 };
        let labels = of_ticks
            + if panels.iter().any(|panel| !panel.y_label.is_empty()) { LINE + 1.0 } else { 0.0 };
        let plot_width = |count: usize| {
            let all_labels = if shares_labels { labels } else { labels * count as f64 };
            (width - all_labels - GAP * count as f64 + 4.0) / count as f64
        };
        let most =
            (1..=panels.len()).rev().find(|&count| plot_width(count) >= least_plot).unwrap_or(1);
        let even = panels.len().div_ceil(panels.len().div_ceil(most).max(1)).max(1);
        let count = figure
            .n_abreast
            .filter(|&count| count <= most)
            .map_or(even, |count| most - most % count);
        Self {
            count,
            labels,
            shares_labels,
            plot_width: plot_width(count),
            n_rows: panels.len().div_ceil(count),
        }
    }

    /// The left edge of a plot.
    fn left(&self, column: usize) -> f64 {
        self.labels
            + column as f64
                * (self.plot_width + GAP + if self.shares_labels { 0.0 } else { self.labels })
    }

    /// The width of the labels of rows.
    fn label_width(&self, panel: &Panel) -> f64 {
        self.labels - 4.0 - if panel.y_label.is_empty() { 0.0 } else { LINE + 1.0 }
    }

    /// A title may reach over the labels, but only those of its own panel.
    fn title_width(&self) -> f64 {
        self.plot_width + if self.shares_labels { 4.0 } else { self.labels.min(30.0) }
    }

    fn plot_height(&self, panel: &Panel) -> f64 {
        let labels = row_labels(panel);
        let n_lines = labels
            .iter()
            .map(|label| wrapped(label, self.label_width(panel)).len())
            .max()
            .unwrap_or(1)
            .max(1);
        let least = text_width(&panel.y_label).min(120.0);
        match &panel.marks {
            Marks::Rows { .. } => labels.len() as f64 * (LINE * n_lines as f64 + 1.0),
            Marks::Heat { .. } => {
                (labels.len() as f64 * (LINE * n_lines as f64 + 5.0)).max(least - LINE)
            }
            Marks::Lines { .. } | Marks::Scatter { .. } => {
                let tallest = if self.n_rows == 1 {
                    135.0
                } else {
                    (PAGE_HEIGHT / self.n_rows as f64 - 5.0 * LINE).min(105.0)
                };
                (0.7 * self.plot_width)
                    .max(66.0)
                    .min(tallest)
                    .max(least - 2.0 * LINE)
                    .max(4.0 * LINE)
            }
        }
    }

    /// The lines that the labels of the x axis take, and then those of its name.
    fn lines_below(&self, panel: &Panel) -> (usize, Vec<String>) {
        let n_lines = match &panel.marks {
            Marks::Heat { xs, .. } => xs
                .iter()
                .map(|x| wrapped(x, self.plot_width / xs.len() as f64).len())
                .max()
                .unwrap_or(1),
            _ => 1,
        };
        (n_lines, wrapped(&panel.x_label, self.title_width()))
    }

    /// Draws one row of panels, and returns its height.
    fn draw(&self, canvas: &mut Canvas, panels: &[Panel], top: f64) -> f64 {
        let headings = |panel: &Panel| {
            let [title, subtitle] =
                [&panel.title, &panel.subtitle].map(|text| wrapped(text, self.title_width()));
            Vec::from_iter(
                title
                    .into_iter()
                    .map(|line| (line, INK))
                    .chain(subtitle.into_iter().map(|line| (line, GREY))),
            )
        };
        let plot_top = top
            + 3.0
            + LINE * panels.iter().map(|panel| headings(panel).len()).max().unwrap_or(0) as f64;
        let mut bottom = plot_top;
        for (column, panel) in panels.iter().enumerate() {
            let (left, height) = (self.left(column), self.plot_height(panel));
            // Centred over the plot, unless that would reach into the next.
            let middle = |line: &str| {
                left + (self.plot_width / 2.0).min(self.plot_width + 2.0 - text_width(line) / 2.0)
            };
            for (above, (line, colour)) in headings(panel).iter().rev().enumerate() {
                canvas.coloured_text(
                    line,
                    (middle(line), plot_top - 2.0 - LINE * (above as f64 + 0.5)),
                    Anchor::Middle,
                    *colour,
                );
            }
            let has_labels = column == 0 || !self.shares_labels;
            if has_labels {
                canvas.text(
                    &panel.y_label,
                    (left - self.labels + LINE / 2.0, plot_top + height / 2.0),
                    Anchor::Upright,
                );
            }
            let label_width = has_labels.then_some(self.label_width(panel));
            Plot { canvas, left, top: plot_top, width: self.plot_width, height, label_width }
                .draw(&panel.marks);

            let (n_tick_lines, name) = self.lines_below(panel);
            let mut y = plot_top + height + 3.0 + LINE * n_tick_lines as f64;
            for line in &name {
                canvas.text(line, (middle(line), y + LINE / 2.0), Anchor::Middle);
                y += LINE;
            }
            bottom = bottom.max(y);
        }
        bottom - top
    }
}

pub fn draw(figure: &Figure, width: Width) -> Canvas {
    let (mut canvas, width) = (Canvas::default(), width.points());
    let has_lines = figure.panels.iter().any(|panel| matches!(panel.marks, Marks::Lines { .. }));
    let mut height = draw_legend(&mut canvas, &figure.legend, has_lines, width);
    let columns = Columns::new(figure, width);
    for panels in figure.panels.chunks(columns.count) {
        height += columns.draw(&mut canvas, panels, height) + GAP / 2.0;
    }
    canvas.size = (width, height.ceil().max(1.0));
    canvas
}
