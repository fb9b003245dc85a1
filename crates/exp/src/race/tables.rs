//! The laps of a race, as tables and a figure.

use indexmap::IndexSet;

use super::{Lap, Laps, Race};
use crate::report::figure::{Figure, Marks, Panel, Point, Style};
use crate::tables::Sheet;
use crate::tables::readable::rounded;

fn measure_columns(race: &Race) -> Vec<&str> {
    race.measures.iter().map(String::as_str).collect()
}

pub fn runs(race: &Race, laps: &Laps) -> Sheet {
    let mut sheet =
        Sheet::new(&[&["case", "trainer", "repeat", "seconds", "peak_mb"], &measure_columns(race)]);
    for (&(case, trainer), laps) in laps {
        for (repeat, lap) in (1..).zip(laps) {
            let about = [
                case.into(),
                trainer.into(),
                format!("{repeat}"),
                rounded(Some(lap.seconds), 3),
                rounded(Some(lap.peak_mb), 0),
            ];
            sheet.push(&[
                &about,
                &lap.scores.iter().map(|&score| rounded(score, 4)).collect::<Vec<_>>(),
            ]);
        }
    }
    sheet
}

/// The best and the median.
fn times(laps: &[Lap]) -> [f64; 2] {
    let mut seconds: Vec<f64> = laps.iter().map(|lap| lap.seconds).collect();
    seconds.sort_by(f64::total_cmp);
    [seconds[0], f64::midpoint(seconds[(seconds.len() - 1) / 2], seconds[seconds.len() / 2])]
}

fn mean_score(laps: &[Lap], measure: usize) -> Option<f64> {
    let sum: Option<f64> = laps.iter().map(|lap| *lap.scores.get(measure)?).sum();
    sum.map(|sum| sum / laps.len() as f64)
}

/// `ratio` is a trainer's time over that of the first in its case, by the best and the median lap.
pub fn summary(race: &Race, laps: &Laps) -> Sheet {
    let mut sheet = Sheet::new(&[
        &["case", "trainer", "best_s", "median_s", "best_ratio", "median_ratio", "peak_mb"],
        &measure_columns(race),
        &["items"],
    ]);
    for (&(case, trainer), own) in laps {
        let first =
            laps.iter().find(|((other, _), _)| *other == case).map_or(own, |(_, laps)| laps);
        let ([best, median], [first_best, first_median]) = (times(own), times(first));
        let peak = own.iter().map(|lap| lap.peak_mb).reduce(f64::max);
        let speed = [(best, 2), (median, 2), (best / first_best, 1), (median / first_median, 1)]
            .map(|(value, decimals)| rounded(Some(value), decimals));
        let counts: Vec<String> = own[0].answered.iter().map(ToString::to_string).collect();
        let mark = if own[0].answered == first[0].answered { "" } else { " (not comparable)" };
        let items = counts.join(" ") + mark;
        let mean = |measure: usize| rounded(mean_score(own, measure), 3);
        sheet.push(&[
            &[case.into(), trainer.into()],
            &speed,
            &[rounded(peak, 0)],
            &(0..race.measures.len()).map(mean).collect::<Vec<_>>(),
            &[items],
        ]);
    }
    sheet
}

/// A panel for each case, under the first measure.
pub fn figure(race: &Race, laps: &Laps) -> Figure {
    let trainers: IndexSet<&str> = laps.keys().map(|&(_, trainer)| trainer).collect();
    let measure = race.measures.first().map_or("", String::as_str);
    let point = |((_, trainer), laps): (&(&str, &str), &Vec<Lap>)| {
        Some(Point {
            x: times(laps)[1].max(0.01),
            y: mean_score(laps, 0)?,
            label: String::new(),
            style: Style::nth(trainers.get_index_of(trainer)?),
        })
    };
    let panel = |case: &String| {
        let marks = Marks::Scatter {
            points: laps.iter().filter(|((of, _), _)| of == case).filter_map(point).collect(),
            log_x: true,
        };
        Panel {
            title: case.clone(),
            subtitle: String::new(),
            x_label: "Whole process (s)".into(),
            y_label: measure.into(),
            marks,
        }
    };
    let keys =
        trainers.iter().enumerate().map(|(at, &trainer)| (trainer.to_owned(), Style::nth(at)));
    Figure {
        name: "time".into(),
        caption: "Scores against the median time of each trainer, on a logarithmic axis.".into(),
        panels: race.cases.keys().map(panel).collect(),
        legend: vec![keys.collect()],
        n_abreast: None,
    }
}
