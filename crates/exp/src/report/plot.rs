//! Draws the axes and marks of one panel.

use super::axis::Ruler;
use super::figure::{Cell, Marks, Point, Row, RowStyle, Scale, Series, Style};
use super::layout::{LINE, wrapped};
use super::paint::{Anchor, Canvas, Colour, GREY, GRID, INK, Spot, WHITE, text_width};

pub struct Plot<'a> {
    pub canvas: &'a mut Canvas,
    pub left: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
    /// The room for the labels of rows, unless a neighbour has them.
    pub label_width: Option<f64>,
}

impl Plot<'_> {
    fn x(&self, share: f64) -> f64 {
        self.left + share * self.width
    }

    fn y(&self, share: f64) -> f64 {
        self.top + (1.0 - share) * self.height
    }

    pub fn draw(&mut self, marks: &Marks) {
        match marks {
            Marks::Lines { series, scale } => self.lines(series, scale),
            Marks::Scatter { points, log_x } => self.scatter(points, *log_x),
            Marks::Rows { rows, style } => self.rows(rows, *style),
            Marks::Heat { xs, ys, cells, decimals } => self.heat(xs, ys, cells, *decimals),
        }
    }

    fn x_axis(&mut self, axis: &Ruler) {
        let place = |tick: f64| self.left + axis.share(tick) * self.width;
        // Every label, or every second, and so on.
        let fits = |&step: &usize| {
            let ticks: Vec<_> = axis.ticks.iter().step_by(step).collect();
            ticks.windows(2).all(|two| {
                place(two[1].0) - place(two[0].0)
                    > (text_width(&two[0].1) + text_width(&two[1].1)) / 2.0 + 2.0
            })
        };
        let step = (1..axis.ticks.len()).find(fits).unwrap_or(axis.ticks.len().max(1));
        let (top, bottom, right) = (self.y(1.0), self.y(0.0), self.x(1.0));
        for (at, (tick, label)) in axis.ticks.iter().enumerate() {
            let x = place(*tick);
            self.canvas.line(&[(x, bottom), (x, top)], GRID, 0.4);
            if at % step == 0 {
                self.canvas.line(&[(x, bottom), (x, bottom + 2.0)], INK, 0.5);
                self.canvas.text(
                    label,
                    (x.min(right + 3.5 - text_width(label) / 2.0), bottom + 3.0 + LINE / 2.0),
                    Anchor::Middle,
                );
            }
        }
        self.canvas.line(&[(self.left, bottom), (right, bottom)], INK, 0.5);
    }

    fn y_axis(&mut self, axis: &Ruler) {
        for (tick, label) in &axis.ticks {
            let y = self.y(axis.share(*tick));
            self.canvas.line(&[(self.x(0.0), y), (self.x(1.0), y)], GRID, 0.4);
            self.canvas.text(label, (self.left - 2.5, y), Anchor::End);
        }
    }

    fn cross(&mut self, (x, y): Spot, colour: Colour) {
        for rise in [2.0, -2.0] {
            self.canvas.line(&[(x - 2.0, y - rise), (x + 2.0, y + rise)], colour, 0.9);
        }
    }

    /// A thin line with caps.
    fn whisker(&mut self, ends: [Spot; 2], colour: Colour) {
        let (dx, dy) = if ends[0].1 == ends[1].1 { (0.0, 1.6) } else { (1.6, 0.0) };
        self.canvas.line(&ends, colour, 0.45);
        ends.iter().for_each(|(x, y)| {
            self.canvas.line(&[(x - dx, y - dy), (x + dx, y + dy)], colour, 0.45)
        });
    }

    fn lines(&mut self, all: &[Series], scale: &Scale) {
        let points = || all.iter().flat_map(|series| &series.points);
        let mut xs: Vec<f64> = points()
            .map(|point| point.0)
            .chain(all.iter().flat_map(|series| series.failed.clone()))
            .collect();
        xs.sort_by(f64::total_cmp);
        xs.dedup();
        let mut x_axis = Ruler::new(xs.iter().copied(), *scale == Scale::Log, self.width);
        if let Scale::Named(names) = scale {
            x_axis = Ruler::of_names(names);
        } else if xs.len() <= 8 {
            x_axis.set_ticks(&xs);
        }
        let y_axis =
            Ruler::new(points().flat_map(|point| point.1.extent()), false, 1.6 * self.height);
        self.y_axis(&y_axis);
        self.x_axis(&x_axis);

        // Whiskers and crosses of several lines stand side by side.
        let has_whiskers = points().any(|point| point.1.over_items.is_some());
        let shift = |index: usize| {
            (index as f64 - (all.len() - 1) as f64 / 2.0) * (8.0 / all.len() as f64).min(2.5)
        };
        let (left, bottom, width, height) = (self.left, self.y(0.0), self.width, self.height);
        for (index, Series { style, points, failed }) in all.iter().enumerate() {
            let across = |x: f64| left + x_axis.share(x) * width;
            let spot = |x: f64, y: f64| {
                (
                    across(x) + if has_whiskers { shift(index) } else { 0.0 },
                    bottom - y_axis.share(y) * height,
                )
            };
            let edge = |end: usize| {
                points.iter().map(move |&(x, value)| {
                    spot(x, value.interval.map_or(value.mean, |ends| ends[end]))
                })
            };
            self.canvas.area(&Vec::from_iter(edge(0).chain(edge(1).rev())), style.colour(), 0.16);
            let line: Vec<Spot> = points.iter().map(|&(x, value)| spot(x, value.mean)).collect();
            style.draw_line(self.canvas, &line);
            for (&(x, value), &at) in points.iter().zip(&line) {
                value
                    .over_items
                    .inspect(|ends| self.whisker(ends.map(|end| spot(x, end)), style.colour()));
                // Markers stay apart on a long curve.
                if points.len() <= 15
                    || xs.iter().step_by(xs.len().div_ceil(10)).any(|&marked| marked == x)
                {
                    style.draw_marker(self.canvas, at);
                }
            }
            failed.iter().for_each(|&x| {
                self.cross((across(x) + 1.6 * shift(index), bottom - 3.0), style.colour())
            });
        }
    }

    fn scatter(&mut self, points: &[Point], log_x: bool) {
        let x_axis = Ruler::new(points.iter().map(|point| point.x), log_x, self.width);
        let y_axis = Ruler::new(points.iter().map(|point| point.y), false, 1.6 * self.height);
        self.y_axis(&y_axis);
        self.x_axis(&x_axis);
        let places: Vec<Spot> = points
            .iter()
            .map(|point| (self.x(x_axis.share(point.x)), self.y(y_axis.share(point.y))))
            .collect();
        points
            .iter()
            .zip(&places)
            .for_each(|(point, &at)| point.style.draw_marker(self.canvas, at));
        // Left, top, right and bottom of all that a label must not cover.
        let mut taken: Vec<[f64; 4]> =
            places.iter().map(|(x, y)| [x - 3.0, y - 3.0, x + 3.0, y + 3.0]).collect();
        for (point, &(x, y)) in
            points.iter().zip(&places).filter(|(point, _)| !point.label.is_empty())
        {
            let Some(spot) = self.free_spot((x, y), text_width(&point.label), &taken) else {
                continue;
            };
            let middle = spot[1] + LINE / 2.0;
            if (middle - y).abs() > 1.0 {
                self.canvas.line(
                    &[(x, y), (if spot[0] > x { spot[0] } else { spot[2] }, middle)],
                    GREY,
                    0.3,
                );
            }
            self.canvas.text(&point.label, (spot[0], middle), Anchor::Start);
            taken.push(spot);
        }
    }

    /// The nearest place for a label that covers nothing.
    fn free_spot(&self, (x, y): Spot, length: f64, taken: &[[f64; 4]]) -> Option<[f64; 4]> {
        let is_free = |&[left, top, right, bottom]: &[f64; 4]| {
            let is_inside = left >= self.x(0.0)
                && right <= self.x(1.0) + 3.0
                && top >= self.y(1.0) - 3.0
                && bottom <= self.y(0.0);
            is_inside
                && taken.iter().all(|other| {
                    right <= other[0] || other[2] <= left || bottom <= other[1] || other[3] <= top
                })
        };
        let middles = [0.0, -1.0, 1.0, -2.0, 2.0, -3.0, 3.0].map(|lines| y + lines * LINE);
        let spots = middles
            .into_iter()
            .flat_map(|middle| [x + 5.0, x - 5.0 - length].map(|left| (left, middle)));
        spots
            .map(|(left, middle)| [left, middle - LINE / 2.0, left + length, middle + LINE / 2.0])
            .find(is_free)
    }

    fn row_label(&mut self, label: &str, y: f64) {
        let lines = self.label_width.map(|width| wrapped(label, width)).unwrap_or_default();
        for (at, line) in lines.iter().enumerate() {
            let rise = LINE * (at as f64 - (lines.len() - 1) as f64 / 2.0);
            self.canvas.text(line, (self.left - 3.0, y + 0.92 * rise), Anchor::End);
        }
    }

    fn rows(&mut self, rows: &[Row], style: RowStyle) {
        let zero = (style != RowStyle::Dots).then_some(0.0);
        let extent = rows.iter().filter_map(|row| row.value).flat_map(|value| value.extent());
        let axis = Ruler::new(extent.chain(zero), false, self.width);
        self.x_axis(&axis);
        let (left, width, pitch) = (self.left, self.width, self.height / rows.len() as f64);
        let across = |value: f64| left + axis.share(value) * width;
        zero.inspect(|&zero| {
            self.canvas.line(
                &[(across(zero), self.top), (across(zero), self.top + self.height)],
                INK,
                0.5,
            )
        });
        for (index, row) in rows.iter().enumerate() {
            let (y, colour) = (self.top + pitch * (index as f64 + 0.5), row.style.colour());
            self.row_label(&row.label, y);
            if row.has_failed {
                self.cross((left + 3.0, y), colour);
            }
            let Some(value) = row.value else { continue };
            let ends = |ends: [f64; 2]| ends.map(|end| (across(end), y));
            if style == RowStyle::Bars {
                self.canvas.rectangle(
                    (across(0.0), y - 3.2),
                    (across(value.mean), y + 3.2),
                    Style::nth(4).colour(),
                );
                value.interval.inspect(|&interval| self.whisker(ends(interval), INK));
            } else {
                value.over_items.inspect(|&interval| self.whisker(ends(interval), colour));
                value.interval.inspect(|&interval| self.canvas.line(&ends(interval), colour, 1.5));
                row.style.draw_marker(self.canvas, (across(value.mean), y));
            }
        }
    }

    fn heat(&mut self, xs: &[String], ys: &[String], cells: &[Vec<Cell>], decimals: usize) {
        let scale =
            Ruler::new(cells.iter().flatten().filter_map(|cell| cell.value), false, self.width);
        let (cell_width, cell_height) =
            (self.width / xs.len() as f64, self.height / ys.len() as f64);
        for (column, label) in xs.iter().enumerate() {
            for (at, line) in wrapped(label, cell_width).iter().enumerate() {
                let spot = (
                    self.left + cell_width * (column as f64 + 0.5),
                    self.y(0.0) + 2.0 + LINE * (at as f64 + 0.5),
                );
                self.canvas.text(line, spot, Anchor::Middle);
            }
        }
        for (row, (label, cells)) in ys.iter().zip(cells).enumerate() {
            let top = self.top + cell_height * row as f64;
            self.row_label(label, top + cell_height / 2.0);
            for (column, cell) in cells.iter().enumerate() {
                let (left, share) = (
                    self.left + cell_width * column as f64,
                    cell.value.map(|value| scale.share(value)),
                );
                if let Some(share) = share {
                    // One hue from pale to dark, so that order survives colour blindness and print.
                    let colour = [(240.0, 8.0), (246.0, 69.0), (252.0, 148.0)]
                        .map(|(pale, dark)| (pale + (dark - pale) * share) as u8);
                    self.canvas.rectangle(
                        (left + 0.4, top + 0.4),
                        (left + cell_width - 0.4, top + cell_height - 0.4),
                        colour,
                    );
                }
                let number = cell
                    .value
                    .map(|value| super::names::number(value, decimals))
                    .unwrap_or_default();
                let text = number + if cell.has_failed { "×" } else { "" };
                let colour = if share > Some(0.55) { WHITE } else { INK };
                self.canvas.coloured_text(
                    &text,
                    (left + cell_width / 2.0, top + cell_height / 2.0),
                    Anchor::Middle,
                    colour,
                );
            }
        }
    }
}
