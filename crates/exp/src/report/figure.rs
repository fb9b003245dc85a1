//! What a figure shows, apart from how it is drawn.

use crate::tables::OverSeeds;

#[derive(Clone, Copy, Debug)]
pub struct Value {
    pub mean: f64,
    pub interval: Option<[f64; 2]>,
}

impl Value {
    pub fn new(mean: Option<f64>, low: Option<f64>, high: Option<f64>) -> Option<Self> {
        Some(Self { mean: mean?, interval: low.zip(high).map(Into::into) })
    }

    pub fn of(&OverSeeds { mean, ci_low, ci_high, .. }: &OverSeeds) -> Option<Self> {
        Self::new(mean, ci_low, ci_high)
    }

    pub fn extent(self) -> [f64; 2] {
        self.interval
            .map_or([self.mean; 2], |[low, high]| [low.min(self.mean), high.max(self.mean)])
    }
}

pub struct Figure {
    /// The file name, without its extension.
    pub name: String,
    pub title: String,
    pub panels: Vec<Panel>,
    /// The name of each colour.
    pub legend: Vec<String>,
}

pub struct Panel {
    pub title: String,
    pub x_label: String,
    pub y_label: String,
    pub marks: Marks,
}

pub enum Marks {
    /// For each colour, a line through its points, with a band for the intervals.
    Lines {
        series: Vec<Vec<(f64, Value)>>,
        scale: Scale,
    },
    Scatter {
        points: Vec<Point>,
        log_x: bool,
    },
    /// A labelled row for each value. Bars start at zero; dots get a line at zero if it is a difference.
    Rows {
        rows: Vec<(String, Value)>,
        style: RowStyle,
    },
    /// `cells[y][x]`.
    Heat {
        xs: Vec<String>,
        ys: Vec<String>,
        cells: Vec<Vec<Option<f64>>>,
    },
}

#[derive(PartialEq)]
pub enum Scale {
    Linear,
    Log,
    /// Names for the places 0, 1, 2 and so on.
    Named(Vec<String>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum RowStyle {
    Bars,
    Dots,
    Differences,
}

pub struct Point {
    pub x: f64,
    pub y: f64,
    pub label: String,
    pub colour: usize,
}
