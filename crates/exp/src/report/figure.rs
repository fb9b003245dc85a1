//! What a figure shows, apart from how it is drawn.

pub use super::style::Style;

#[derive(Clone, Copy, Debug)]
pub struct Value {
    pub mean: f64,
    /// Over seeds; or for a lone trial, over items.
    pub interval: Option<[f64; 2]>,
    /// Where it rests on few.
    pub over_items: Option<[f64; 2]>,
}

impl Value {
    pub fn new(mean: Option<f64>, low: Option<f64>, high: Option<f64>) -> Option<Self> {
        Some(Self { mean: mean?, interval: low.zip(high).map(Into::into), over_items: None })
    }

    pub fn scaled(self, factor: f64) -> Self {
        let [interval, over_items] =
            [self.interval, self.over_items].map(|ends| Some(ends?.map(|end| factor * end)));
        Self { mean: factor * self.mean, interval, over_items }
    }

    /// All that is drawn of it.
    pub fn extent(self) -> impl Iterator<Item = f64> {
        [self.interval, self.over_items].into_iter().flatten().flatten().chain([self.mean])
    }
}

/// Names with their looks.
pub type LegendRow = Vec<(String, Style)>;

#[derive(Default)]
pub struct Figure {
    /// The file name, without its extension.
    pub name: String,
    /// It stands beside the figure, not in it.
    pub caption: String,
    pub panels: Vec<Panel>,
    pub legend: Vec<LegendRow>,
    /// Panels side by side, if so many belong together.
    pub n_abreast: Option<usize>,
}

pub struct Panel {
    pub title: String,
    pub subtitle: String,
    pub x_label: String,
    pub y_label: String,
    pub marks: Marks,
}

pub enum Marks {
    Lines {
        series: Vec<Series>,
        scale: Scale,
    },
    Scatter {
        points: Vec<Point>,
        log_x: bool,
    },
    /// Bars start at zero; dots get a line at zero if they are differences.
    Rows {
        rows: Vec<Row>,
        style: RowStyle,
    },
    /// `cells[y][x]`.
    Heat {
        xs: Vec<String>,
        ys: Vec<String>,
        cells: Vec<Vec<Cell>>,
        decimals: usize,
    },
}

impl Marks {
    pub fn values(&self) -> Vec<Value> {
        match self {
            Self::Lines { series, .. } => {
                series.iter().flat_map(|series| &series.points).map(|point| point.1).collect()
            }
            Self::Rows { rows, .. } => rows.iter().filter_map(|row| row.value).collect(),
            Self::Scatter { .. } | Self::Heat { .. } => Vec::new(),
        }
    }

    pub fn has_failures(&self) -> bool {
        match self {
            Self::Lines { series, .. } => series.iter().any(|series| !series.failed.is_empty()),
            Self::Rows { rows, .. } => rows.iter().any(|row| row.has_failed),
            Self::Heat { cells, .. } => cells.iter().flatten().any(|cell| cell.has_failed),
            Self::Scatter { .. } => false,
        }
    }
}

/// A line through its points, with a band for their intervals.
#[derive(Default)]
pub struct Series {
    pub style: Style,
    pub points: Vec<(f64, Value)>,
    /// Where a trial failed.
    pub failed: Vec<f64>,
}

pub struct Row {
    pub label: String,
    pub style: Style,
    pub value: Option<Value>,
    pub has_failed: bool,
}

#[derive(Clone, Default)]
pub struct Cell {
    pub value: Option<f64>,
    pub has_failed: bool,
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
    pub style: Style,
}
