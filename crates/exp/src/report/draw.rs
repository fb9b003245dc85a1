//! Lays a figure out. Every size follows from the text that has to fit.

use plotters::style::{RGBColor, WHITE};

use super::axis::Ruler;
use super::canvas::{Anchor, Canvas, GRID, INK, PALETTE, Spot, TEXT_SIZE, text_width};
use super::figure::{Figure, Marks, Panel, Point, RowStyle, Scale, Value};

const TITLE_SIZE: f64 = 18.0;
const LINE: f64 = 22.0;
const GAP: f64 = 14.0;
const WIDEST_FIGURE: f64 = 1500.0;

fn shortened(label: &str) -> String {
    const LONGEST: usize = 60;
    if label.chars().count() <= LONGEST {
        label.to_owned()
    } else {
        label.chars().take(LONGEST - 1).chain(['…']).collect()
    }
}

fn width(label: &str) -> f64 {
    text_width(&shortened(label), TEXT_SIZE)
}

fn widest<'a>(labels: impl IntoIterator<Item = &'a String>) -> f64 {
    labels.into_iter().map(|label| width(label)).fold(0.0, f64::max)
}

fn colour(index: usize) -> RGBColor {
    PALETTE[index % PALETTE.len()]
}

/// The room for the labels on a panel's left, and the size of its plot.
fn measure(panel: &Panel) -> [f64; 3] {
    let [labels, plot_width, plot_height] = match &panel.marks {
        Marks::Scatter { points, .. } if points.len() > 8 => [48.0, 560.0, 380.0],
        Marks::Lines { .. } | Marks::Scatter { .. } => [48.0, 360.0, 240.0],
        Marks::Rows { rows, .. } => {
            [widest(rows.iter().map(|row| &row.0)), 300.0, LINE * rows.len() as f64]
        }
        Marks::Heat { xs, ys, .. } => {
            [widest(ys), (widest(xs) + GAP).max(58.0) * xs.len() as f64, 36.0 * ys.len() as f64]
        }
    };
    let left = labels + GAP + if panel.y_label.is_empty() { 0.0 } else { LINE };
    [
        left,
        plot_width.max(width(&panel.title)).max(width(&panel.x_label)),
        plot_height.max(width(&panel.y_label)),
    ]
}

pub fn draw(figure: &Figure) -> Canvas {
    let sizes: Vec<[f64; 3]> = figure.panels.iter().map(measure).collect();
    let [left, plot_width] =
        [0, 1].map(|side| sizes.iter().map(|size| size[side]).fold(0.0, f64::max));
    let panel_width = left + plot_width + 3.0 * GAP;
    let most_columns = ((WIDEST_FIGURE / panel_width) as usize).max(1);
    let n_columns = sizes.len().div_ceil(sizes.len().div_ceil(most_columns).max(1)).max(1);
    let row_heights: Vec<f64> = sizes
        .chunks(n_columns)
        .map(|row| row.iter().map(|size| size[2]).fold(0.0, f64::max) + 4.0 * LINE)
        .collect();
    let full_width = (GAP + panel_width * n_columns as f64)
        .max(text_width(&figure.title, TITLE_SIZE) + 2.0 * GAP)
        .max(widest(&figure.legend) + 4.0 * GAP);

    let mut at = (GAP, 2.0 * LINE + row_heights.iter().sum::<f64>());
    let mut place_key = |name: &String| {
        if at.0 + width(name) + 2.0 * GAP > full_width {
            at = (GAP, at.1 + LINE);
        }
        let here = at;
        at.0 += width(name) + 3.0 * GAP;
        here
    };
    let keys: Vec<Spot> = figure.legend.iter().map(&mut place_key).collect();
    let mut canvas = Canvas::new(full_width, at.1 + if keys.is_empty() { 0.0 } else { LINE });
    canvas.styled_text(&figure.title, (GAP, LINE), Anchor::Start, TITLE_SIZE, INK);
    for (index, (name, (x, y))) in figure.legend.iter().zip(keys).enumerate() {
        canvas.dot((x + 4.0, y), colour(index));
        canvas.text(&shortened(name), (x + GAP, y), Anchor::Start);
    }
    for (index, (panel, size)) in figure.panels.iter().zip(&sizes).enumerate() {
        let panel_left = GAP + panel_width * (index % n_columns) as f64;
        let top = 3.0 * LINE + row_heights[..index / n_columns].iter().sum::<f64>();
        let mut plot = Plot {
            canvas: &mut canvas,
            left: panel_left + left,
            top,
            width: plot_width,
            height: size[2],
        };
        plot.canvas.text(
            &shortened(&panel.y_label),
            (panel_left + 8.0, top + size[2] / 2.0),
            Anchor::Upright,
        );
        plot.draw(panel);
    }
    canvas
}

struct Plot<'a> {
    canvas: &'a mut Canvas,
    left: f64,
    top: f64,
    width: f64,
    height: f64,
}

impl Plot<'_> {
    fn x(&self, share: f64) -> f64 {
        self.left + share * self.width
    }

    fn y(&self, share: f64) -> f64 {
        self.top + (1.0 - share) * self.height
    }

    fn draw(&mut self, panel: &Panel) {
        self.canvas.text(&shortened(&panel.title), (self.x(0.5), self.top - GAP), Anchor::Middle);
        self.canvas.text(
            &shortened(&panel.x_label),
            (self.x(0.5), self.y(0.0) + GAP + LINE),
            Anchor::Middle,
        );
        match &panel.marks {
            Marks::Lines { series, scale } => self.lines(series, scale),
            Marks::Scatter { points, log_x } => self.scatter(points, *log_x),
            Marks::Rows { rows, style } => self.rows(rows, *style),
            Marks::Heat { xs, ys, cells } => self.heat(xs, ys, cells),
        }
    }

    fn x_axis(&mut self, axis: &Ruler) {
        let mut free_from = f64::NEG_INFINITY;
        for (tick, label) in &axis.ticks {
            let x = self.x(axis.share(*tick));
            self.canvas.line(&[(x, self.y(0.0)), (x, self.y(1.0))], GRID, 1.0);
            if x - width(label) / 2.0 > free_from {
                self.canvas.text(label, (x, self.y(0.0) + GAP), Anchor::Middle);
                free_from = x + width(label) / 2.0 + 6.0;
            }
        }
        self.canvas.line(&[(self.x(0.0), self.y(0.0)), (self.x(1.0), self.y(0.0))], INK, 1.0);
    }

    fn y_axis(&mut self, axis: &Ruler) {
        for (tick, label) in &axis.ticks {
            let y = self.y(axis.share(*tick));
            self.canvas.line(&[(self.x(0.0), y), (self.x(1.0), y)], GRID, 1.0);
            self.canvas.text(label, (self.left - 6.0, y), Anchor::End);
        }
    }

    fn lines(&mut self, series: &[Vec<(f64, Value)>], scale: &Scale) {
        let mut xs: Vec<f64> = series.iter().flatten().map(|point| point.0).collect();
        xs.sort_by(f64::total_cmp);
        xs.dedup();
        let mut x_axis = Ruler::new(xs.iter().copied(), *scale == Scale::Log);
        if let Scale::Named(names) = scale {
            x_axis.ticks = (0..).map(f64::from).zip(names.iter().cloned()).collect();
        } else if xs.len() <= 12 {
            x_axis.set_ticks(&xs);
        }
        let y_axis = Ruler::new(series.iter().flatten().flat_map(|point| point.1.extent()), false);
        self.y_axis(&y_axis);
        self.x_axis(&x_axis);
        for (index, points) in series.iter().enumerate() {
            let along = |height: &dyn Fn(Value) -> f64| {
                points
                    .iter()
                    .map(|&(x, value)| {
                        (self.x(x_axis.share(x)), self.y(y_axis.share(height(value))))
                    })
                    .collect::<Vec<_>>()
            };
            let (line, low, high) = (
                along(&|value| value.mean),
                along(&|value| value.extent()[0]),
                along(&|value| value.extent()[1]),
            );
            if points.iter().any(|point| point.1.interval.is_some()) {
                self.canvas.area(
                    low.into_iter().chain(high.into_iter().rev()).collect(),
                    colour(index),
                    0.16,
                );
            }
            self.canvas.line(&line, colour(index), 2.0);
            line.iter()
                .filter(|_| points.len() <= 30)
                .for_each(|&place| self.canvas.dot(place, colour(index)));
        }
    }

    fn scatter(&mut self, points: &[Point], log_x: bool) {
        let x_axis = Ruler::new(points.iter().map(|point| point.x), log_x);
        let y_axis = Ruler::new(points.iter().map(|point| point.y), false);
        self.y_axis(&y_axis);
        self.x_axis(&x_axis);
        let places: Vec<Spot> = points
            .iter()
            .map(|point| (self.x(x_axis.share(point.x)), self.y(y_axis.share(point.y))))
            .collect();
        // Left, top, right and bottom of all that a label must not cover.
        let mut taken: Vec<[f64; 4]> =
            places.iter().map(|(x, y)| [x - 5.0, y - 5.0, x + 5.0, y + 5.0]).collect();
        for (point, &(x, y)) in points.iter().zip(&places) {
            self.canvas.dot((x, y), colour(point.colour));
        }
        for (point, &(x, y)) in
            points.iter().zip(&places).filter(|(point, _)| !point.label.is_empty())
        {
            let length = width(&point.label);
            let spots = [0.0, -14.0, 14.0, -28.0, 28.0, -42.0, 42.0]
                .into_iter()
                .flat_map(|rise| [(x + 9.0, y + rise), (x - 9.0 - length, y + rise)]);
            let inside = |&[left, top, right, bottom]: &[f64; 4]| {
                left >= self.x(0.0)
                    && right <= self.x(1.0) + GAP
                    && top >= self.y(1.0)
                    && bottom <= self.y(0.0)
            };
            let is_free = |spot: &[f64; 4]| {
                taken.iter().all(|other| {
                    spot[2] <= other[0]
                        || other[2] <= spot[0]
                        || spot[3] <= other[1]
                        || other[3] <= spot[1]
                })
            };
            if let Some(spot) = spots
                .map(|(left, middle)| [left, middle - 7.0, left + length, middle + 7.0])
                .filter(inside)
                .find(is_free)
            {
                let middle = spot[1] + 7.0;
                if (middle - y).abs() > 1.0 {
                    self.canvas.line(
                        &[
                            (x, y),
                            (if spot[0] > x { spot[0] - 1.0 } else { spot[2] + 1.0 }, middle),
                        ],
                        RGBColor(150, 150, 150),
                        1.0,
                    );
                }
                self.canvas.text(&shortened(&point.label), (spot[0], middle), Anchor::Start);
                taken.push(spot);
            }
        }
    }

    fn rows(&mut self, rows: &[(String, Value)], style: RowStyle) {
        let zero = (style != RowStyle::Dots).then_some(0.0);
        let axis = Ruler::new(rows.iter().flat_map(|row| row.1.extent()).chain(zero), false);
        self.x_axis(&axis);
        let zero = zero.map(|zero| self.x(axis.share(zero)));
        for (index, (label, value)) in rows.iter().enumerate() {
            let (x, y) = (self.x(axis.share(value.mean)), self.top + LINE * (index as f64 + 0.5));
            self.canvas.text(&shortened(label), (self.left - 6.0, y), Anchor::End);
            match (style, zero) {
                (RowStyle::Bars, Some(zero)) => {
                    self.canvas.rectangle((zero, y - 7.0), (x, y + 7.0), PALETTE[4])
                }
                _ => self.canvas.dot((x, y), colour(0)),
            }
            let whisker = if style == RowStyle::Bars { INK } else { colour(0) };
            self.canvas.line(&value.extent().map(|end| (self.x(axis.share(end)), y)), whisker, 1.5);
        }
        if let Some(zero) = zero {
            self.canvas.line(&[(zero, self.y(0.0)), (zero, self.y(1.0))], INK, 1.0);
        }
    }

    fn heat(&mut self, xs: &[String], ys: &[String], cells: &[Vec<Option<f64>>]) {
        let scale = Ruler::new(cells.iter().flatten().flatten().copied(), false);
        let (cell_width, cell_height) =
            (self.width / xs.len() as f64, self.height / ys.len() as f64);
        for (column, label) in xs.iter().enumerate() {
            self.canvas.text(
                &shortened(label),
                (self.left + cell_width * (column as f64 + 0.5), self.y(0.0) + GAP),
                Anchor::Middle,
            );
        }
        for (row, (label, cells)) in ys.iter().zip(cells).enumerate() {
            let top = self.top + cell_height * row as f64;
            self.canvas.text(
                &shortened(label),
                (self.left - 6.0, top + cell_height / 2.0),
                Anchor::End,
            );
            for (column, value) in
                cells.iter().enumerate().filter_map(|(column, value)| Some((column, (*value)?)))
            {
                let (left, share) = (self.left + cell_width * column as f64, scale.share(value));
                // One hue from pale to dark, so that order survives colour blindness and print.
                let [red, green, blue] = [(240.0, 8.0), (246.0, 69.0), (252.0, 148.0)]
                    .map(|(pale, dark)| (pale + (dark - pale) * share) as u8);
                self.canvas.rectangle(
                    (left + 1.0, top + 1.0),
                    (left + cell_width - 1.0, top + cell_height - 1.0),
                    RGBColor(red, green, blue),
                );
                let middle = (left + cell_width / 2.0, top + cell_height / 2.0);
                self.canvas.styled_text(
                    &format!("{value:.3}"),
                    middle,
                    Anchor::Middle,
                    TEXT_SIZE,
                    if share > 0.55 { WHITE } else { INK },
                );
            }
        }
    }
}
