//! A numeric axis: its range, its ticks and their labels.

use plotters::coord::ranged1d::Ranged;
use plotters::coord::types::RangedCoordf64;

pub struct Ruler {
    log: bool,
    /// In the units that are spaced evenly: logarithms on a log axis.
    range: [f64; 2],
    pub ticks: Vec<(f64, String)>,
}

pub fn tick_text(value: f64) -> String {
    let plain = |value: f64| {
        format!("{value:.6}")
            .trim_end_matches('0')
            .trim_end_matches('.')
            .replace("-0", "−0")
            .replace('-', "−")
    };
    match value.abs() {
        size if size < 1e-12 => "0".into(),
        size if size < 1e-3 => {
            format!("{:e}", format!("{value:.3e}").parse().unwrap_or(value)).replace('-', "−")
        }
        size if size >= 1e6 => plain(value / 1e6) + "M",
        size if size >= 1e4 => plain(value / 1e3) + "k",
        _ => plain(value),
    }
}

impl Ruler {
    /// Covers `values` with a margin, on `length` points. A log axis needs them all above zero.
    pub fn new(values: impl IntoIterator<Item = f64>, log: bool, length: f64) -> Self {
        let spaced = values.into_iter().map(|value| if log { value.log10() } else { value });
        let [low, high] =
            spaced
                .fold(None, |range, value| {
                    Some(range.map_or([value; 2], |[low, high]: [f64; 2]| {
                        [low.min(value), high.max(value)]
                    }))
                })
                .unwrap_or([0.0, 1.0]);
        let margin = if high - low > 1e-9 * high.abs().max(1e-9) {
            0.07 * (high - low)
        } else {
            0.05 * high.abs().max(0.1)
        };
        let range = [low - margin, high + margin];
        let mut axis = Self { log, range, ticks: Vec::new() };
        let ticks = if log && range[1] - range[0] > 0.7 {
            let steps: &[f64] = if range[1] - range[0] > 2.5 { &[1.0] } else { &[1.0, 2.0, 5.0] };
            (range[0].floor() as i32..=range[1] as i32)
                .flat_map(|power| steps.iter().map(move |step| step * 10f64.powi(power)))
                .collect()
        } else {
            let [low, high] = range.map(|end| if log { 10f64.powf(end) } else { end });
            RangedCoordf64::from(low..high).key_points(((length / 20.0) as usize).clamp(4, 7))
        };
        axis.set_ticks(&ticks);
        if !log {
            axis.even_decimals();
        }
        axis
    }

    /// `0.50, 0.55` for `0.5, 0.55`.
    fn even_decimals(&mut self) {
        let n_decimals =
            |label: &str| label.split_once('.').map_or(0, |(_, decimals)| decimals.len());
        if self.ticks.iter().all(|(_, label)| !label.contains(char::is_alphabetic)) {
            let most = self.ticks.iter().map(|(_, label)| n_decimals(label)).max().unwrap_or(0);
            self.ticks
                .iter_mut()
                .for_each(|(tick, label)| *label = super::names::number(*tick, most));
        }
    }

    /// For the places 0, 1, 2 and so on.
    pub fn of_names(names: &[String]) -> Self {
        let ticks = (0..).map(f64::from).zip(names.iter().cloned()).collect();
        Self { log: false, range: [-0.5, names.len() as f64 - 0.5], ticks }
    }

    pub fn set_ticks(&mut self, ticks: &[f64]) {
        self.ticks = ticks
            .iter()
            .filter(|&&tick| (0.0..=1.0).contains(&self.share(tick)))
            .map(|&tick| (tick, tick_text(tick)))
            .collect();
    }

    /// How far along the axis a value lies, from 0 to 1.
    pub fn share(&self, value: f64) -> f64 {
        ((if self.log { value.log10() } else { value }) - self.range[0])
            / (self.range[1] - self.range[0])
    }
}
