//! The laps of a race, as tables and a figure.

use indexmap::IndexSet;

use super::{Lap, Laps, Race};
use crate::report::figure::{Figure, Marks, Panel, Point};
use crate::sheet::{Sheet, cell};

fn measure_columns(race: &Race) -> Vec<&str> {
    race.measures.iter().map(String::as_str).collect()
}

fn rounded(value: Option<f64>, decimals: usize) -> String {
    cell(value.map(|value| format!("{value:.decimals$}")))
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

/// `ratio` is a trainer's time over that of the first in its case, by the best and the median lap.
pub fn summary(race: &Race, laps: &Laps) -> Sheet {
    let times = |laps: &[Lap]| {
        let mut seconds: Vec<f64> = laps.iter().map(|lap| lap.seconds).collect();
        seconds.sort_by(f64::total_cmp);
        [seconds[0], f64::midpoint(seconds[(seconds.len() - 1) / 2], seconds[seconds.len() / 2])]
    };
    let mut sheet = Sheet::new(&[
        &["case", "trainer", "best_s", "median_s", "best_ratio", "median_ratio", "peak_mb"],
        &measure_columns(race),
    ]);
    for (&(case, trainer), own) in laps {
        let first =
            laps.iter().find(|((other, _), _)| *other == case).map_or(own, |(_, laps)| laps);
        let ([best, median], [first_best, first_median]) = (times(own), times(first));
        let peak = own.iter().map(|lap| lap.peak_mb).reduce(f64::max);
        let speed = [(best, 2), (median, 2), (best / first_best, 1), (median / first_median, 1)]
            .map(|(value, decimals)| rounded(Some(value), decimals));
        let mean = |measure: usize| {
            rounded(
                own.iter()
                    .map(|lap| lap.scores[measure])
                    .sum::<Option<f64>>()
                    .map(|sum| sum / own.len() as f64),
                3,
            )
        };
        sheet.push(&[
            &[case.into(), trainer.into()],
            &speed,
            &[rounded(peak, 0)],
            &(0..race.measures.len()).map(mean).collect::<Vec<_>>(),
        ]);
    }
    sheet
}

/// A panel for each case, under the first measure.
pub fn figure(race: &Race, summary: &Sheet) -> Figure {
    let trainers: IndexSet<&str> = summary.iter().map(|row| row.text("trainer")).collect();
    let measure = race.measures.first().map_or("", String::as_str);
    let point = |row: crate::sheet::Row| {
        let colour = trainers.get_index_of(row.text("trainer"))?;
        Some(Point {
            x: row.number("median_s")?.max(0.01),
            y: row.number(measure)?,
            label: row.text("trainer").replace("subword-lab-", ""),
            colour,
        })
    };
    let panel = |case: &String| {
        let marks = Marks::Scatter {
            points: summary
                .iter()
                .filter(|row| row.text("case") == case)
                .filter_map(point)
                .collect(),
            log_x: true,
        };
        Panel {
            title: case.clone(),
            x_label: "seconds for the whole process (log scale)".into(),
            y_label: measure.into(),
            marks,
        }
    };
    let legend = trainers.iter().map(|&trainer| trainer.to_owned()).collect();
    Figure {
        name: "time".into(),
        title: "Time against quality".into(),
        panels: race.cases.keys().map(panel).collect(),
        legend,
    }
}
