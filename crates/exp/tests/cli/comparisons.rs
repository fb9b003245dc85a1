//! A difference must come from the settings, never from the items that they were scored on.

use super::*;

/// `wide` ranks the pairs that both know better than `narrow`, but does badly on the others.
fn two_models(config: &str) -> Lab {
    let lab = Lab::new(&format!(
        "eval.benchmarks = ['pairs']\nstudy.baseline = 'narrow'\n{config}\n[outside]\nnarrow = 'narrow.vec'\nwide = 'wide.vec'\n"
    ));
    lab.write("pairs", "x a 1\nx b 2\nx c 3\nx d 4\nx e 5\nx f 6\nx g 7\n");
    lab.write("narrow.vec", "x 1 0\na 2 9\nb 1 9\nc 3 9\nd 4 9\n");
    lab.write("wide.vec", "x 1 0\na 1 9\nb 2 9\nc 3 9\nd 4 9\ne -1 9\nf -2 9\ng -3 9\n");
    lab
}

#[track_caller]
fn row_of(lab: &Lab, table: &str, variant: &str) -> Row {
    let is_it = |row: &Row| {
        row["variant"] == variant && row["section"] == "all" && row["metric"] == "spearman"
    };
    lab.rows(&format!("r/{table}.csv")).into_iter().find(is_it).unwrap()
}

#[track_caller]
fn assert_row(row: &Row, mean: f64, items: &str, rule: &str) {
    assert!((row["mean"].parse::<f64>().unwrap() - mean).abs() < 1e-3, "{row:?}");
    assert_eq!([&row["items"], &row["compared_on"]], [items, rule]);
}

#[test]
fn settings_are_compared_on_shared_items_with_all_beside_them() {
    let lab = two_models("");
    let said = lab.ok("c.toml --out r");
    assert_row(&row_of(&lab, "summary", "wide"), 1.0, "4", "shared");
    assert_row(&row_of(&lab, "differences", "wide"), 0.2, "4", "shared");
    // By scipy's spearmanr, with three similarities of 0.
    assert_row(&row_of(&lab, "summary_beside", "narrow"), -0.6301, "7", "all");
    assert_eq!(row_of(&lab, "scores", "wide")["answered"], "7");
    for text in [&said, &lab.read("r/README.md"), &lab.read("r/report.html")] {
        assert_says(text, &["4 shared of 7 items", "all 7 items"]);
    }
    assert_says(&lab.read("r/table.tex"), &["4\\\\shared", "all\\\\7", "$-$0.630"]);
    assert_says(&lab.read("r/settings.svg"), &["4 shared of 7 items"]);
    assert_says(&said, &["only 4 items are shared", "answered by “narrow”"]);
    assert_says(
        &lab.ok("eval wide.vec pairs --against narrow.vec"),
        &["0.2000", "difference_all", "-0.6301"],
    );

    let said = lab.ok("c.toml --out r --set study.items=own --set study.select=pairs");
    assert_row(&row_of(&lab, "differences", "wide"), -0.6429 - 0.8, "7", "own (not comparable)");
    for text in
        [&said, &lab.read("r/README.md"), &lab.read("r/table.tex"), &lab.read("r/effects.svg")]
    {
        assert_says(text, &["comparable"]);
    }
}

#[test]
fn a_study_of_the_policy_for_unknown_words_is_compared_on_all_items() {
    let lab = two_models("sweep.'eval.oov' = ['skip', 'zero']");
    lab.ok("c.toml --out r");
    assert_row(&row_of(&lab, "summary", "narrow"), -0.6301, "7", "all");
    assert_says(&lab.ok("verify r"), &["trials match"]);
    lab.ok("c.toml --out r --set study.items=shared --set plot.metrics=pearson");
    assert_eq!(row_of(&lab, "summary", "narrow")["items"], "4");
    assert_says(&lab.read("r/table.tex"), &["Pearson"]);
}

#[test]
fn bands_curves_and_candidates_follow_the_whole_study() {
    let lab =
        Lab::new("eval.every_epoch = true\nsweep.'vocab.max_size' = [0, 300]\nsubword.maxn = 0");
    assert_says(&lab.ok("c.toml --out r"), &["analogy candidates differ"]);
    let of = |table: &str, size: &str, columns: &[&str]| -> Vec<Vec<String>> {
        let rows = lab.rows(&format!("r/{table}.csv")).into_iter();
        let rows = rows.filter(|row| {
            row["vocab.max_size"] == size && row.get("epoch").is_none_or(|epoch| epoch == "2")
        });
        let rows = rows.filter(|row| table == "summary" || row["section"] == "all");
        rows.map(|row| columns.iter().map(|&column| row[column].clone()).collect()).collect()
    };
    let basis = ["benchmark", "section", "items", "total"];
    assert_eq!(of("summary", "0", &basis), of("summary", "300", &basis));
    assert_ne!(of("scores", "0", &["answered"]), of("scores", "300", &["answered"]));
    let wholes = of("summary", "0", &["section", "mean"]).into_iter().filter(|row| row[0] == "all");
    assert_eq!(of("epochs", "0", &["section", "compared"]), Vec::from_iter(wholes));
}

#[test]
fn other_items_under_one_name_are_not_compared() {
    let lab = Lab::new("sweep.'synthetic.affixes' = [2, 3]");
    assert_says(&lab.ok("c.toml --out r"), &["other items"]);
    assert!(!lab.path("r/differences.csv").exists());
    assert_says(&lab.fails("c.toml --set study.select=synthetic-analogy"), &["other items"]);
}

#[test]
fn one_seed_tests_nothing_and_an_edge_of_the_grid_is_named() {
    let lab = Lab::new(
        "study.select = 'synthetic-similarity'\nstudy.metric = 'pearson'\nsweep.'train.epochs' = [1, 9]",
    );
    assert_says(
        &lab.ok("c.toml --out r"),
        &["edge of its grid", "train.epochs = 9 is the highest"],
    );
    assert_eq!(lab.column("r/best.csv", "verdict"), ["not tested", "best on dev"]);
    assert_eq!(lab.column("r/best.csv", "metric"), ["pearson"; 2]);
}

#[test]
fn words_learnt_after_a_large_start_are_within_top_words() {
    let lab = Lab::new(
        "corpus.source = 'text'\ntrain.init = 'start.vec'\nmodel.dim = 2\neval = { benchmarks = 'set', top_words = 10 }",
    );
    lab.write("start.vec", (0..30).map(|word| format!("w{word} {word} 1\n")).collect::<String>());
    lab.write("text", "one two three w29\n".repeat(50));
    lab.write("set", "one two three w29\nw0 w1 w2 w3\n");
    lab.ok("c.toml --out r");
    assert_eq!(lab.column("r/scores.csv", "in_vocab")[0], "2");
    assert_says(&lab.ok("eval r set --csv --set eval.top_words=10"), &[",2,2,2,"]);
    assert_says(
        &lab.notices("eval start.vec set --set eval.top_words=2"),
        &["beyond eval.top_words"],
    );
}

const TUNED: &str = "seeds = [1, 2]
    study.tune = ['train.lr']
    sweep.train.lr = [0.06, 0.25, 2.0]
    variants = { whole = {}, divided = { model = { architecture = 'cbow', cbow_gradient = 'divided' } } }";

/// By the trials' own scores, which rest on the same items here.
fn best_rate_on_dev(lab: &Lab, variant: &str, benchmark: &str) -> String {
    let mut rows = lab.rows("r/scores.csv");
    rows.retain(|row| {
        [&row["variant"], &row["benchmark"], &row["section"]] == [variant, benchmark, "dev"]
            && ["spearman", "accuracy"].contains(&&*row["metric"])
    });
    let sum = |rate: &str| {
        let of_rate = rows.iter().filter(|row| row["train.lr"] == rate);
        of_rate.map(|row| row["value"].parse::<f64>().unwrap()).sum::<f64>()
    };
    let rates = rows.iter().rev().map(|row| &row["train.lr"]);
    rates.max_by(|a, b| sum(a).total_cmp(&sum(b))).unwrap().clone()
}

#[test]
fn each_benchmark_tunes_on_its_dev_half_and_is_reported_on_its_test_half() {
    let lab = Lab::new(TUNED);
    // The highest rate is too much for the whole gradient.
    lab.ok("c.toml --out r");
    let scores = lab.rows("r/scores.csv");
    let mut rates = std::collections::HashSet::new();
    for row in lab.rows("r/summary.csv") {
        let rate = best_rate_on_dev(&lab, &row["variant"], &row["benchmark"]);
        assert_eq!([&row["train.lr"], &row["half"]], [&rate, "test"]);
        rates.insert((row["variant"].clone(), rate));
        if row["section"] == "all" && row["metric"] != "macro_accuracy" {
            let is_its_test = |score: &&Row| {
                ["variant", "train.lr", "benchmark", "metric"]
                    .iter()
                    .all(|&key| score[key] == row[key])
                    && score["section"] == "test"
            };
            let tests = Vec::from_iter(scores.iter().filter(is_its_test));
            let sum: f64 = tests.iter().map(|score| score["value"].parse::<f64>().unwrap()).sum();
            assert!((sum / 2.0 - row["mean"].parse::<f64>().unwrap()).abs() < 1e-9);
            assert_eq!([&row["items"], &row["total"]], [&tests[0]["answered"], &tests[0]["total"]]);
        }
    }
    assert!(rates.len() > 2, "the benchmarks should want different rates: {rates:?}");
    let differences = lab.rows("r/differences.csv");
    assert!(!differences.is_empty());
    for row in differences {
        let rate = best_rate_on_dev(&lab, "whole", &row["benchmark"]);
        assert_eq!(row["baseline"], format!("whole {rate}"));
    }
    assert_says(
        &lab.read("r/README.md"),
        &["dev half of each benchmark", "2 (edge)", "test items"],
    );
    assert_says(&lab.ok("verify r"), &["All 12 trials match"]);
    assert_says(&lab.fails("c.toml --out r --set study.tune=[]"), &["diverged"]);
    assert_says(&lab.fails("c.toml --set study.tune=model.dim"), &["only: train.lr"]);
}

#[test]
fn a_selected_benchmark_tunes_for_all() {
    let lab = Lab::new(TUNED);
    lab.ok("c.toml --out r --set study.select=synthetic-similarity");
    for row in lab.rows("r/summary.csv") {
        assert_eq!(
            row["train.lr"],
            best_rate_on_dev(&lab, &row["variant"], "synthetic-similarity")
        );
        assert_eq!(row["half"] == "test", row["benchmark"] == "synthetic-similarity");
    }
}

#[test]
fn a_lone_tuned_setting_is_shown_on_test_items_and_a_benchmark_that_cannot_choose_is_named() {
    let lab = Lab::new("study.tune = ['train.lr']\nsweep.train.lr = [0.05, 0.1]");
    lab.write("few.tsv", "kegosuhen\tmodetihen\t1\nnoboguhen\tpopugehen\t2\n");
    let said = lab.ok("c.toml --out r --set eval.benchmarks=[few.tsv,synthetic-similarity]");
    assert_says(&said, &["all 314 test items", "few has too few"]);
    assert!(lab.path("r/loss.svg").exists());
}
