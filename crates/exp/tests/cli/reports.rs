//! Figures, tables and prose that go into a paper.

use super::*;

const STUDY: &str = "
seeds = [1, 2, 3]
study.question = 'Does training help?'
eval = { benchmarks = 'synthetic-similarity', resamples = 100 }
labels = { trained = 'Обучено ğ', 'model.dim' = 'Size' }
variants.untrained.train.epochs = 0
variants.trained.train.epochs = 9
sweep.'model.dim' = [15, 16, 17]
";

/// The colour of the marker that stands before a name in the legend.
fn colour_of<'a>(svg: &'a str, name: &str) -> &'a str {
    let before = &svg[..svg.find(&format!(">{name}<")).unwrap()];
    &before[before.rfind("<polygon").unwrap()..].split_once("fill=\"").unwrap().1[..7]
}

#[test]
fn a_report_opens_with_the_answer_and_its_files_fit_a_paper() {
    let lab = Lab::new(STUDY);
    lab.ok("c.toml --out r");
    let report = lab.read("r/README.md");
    let order = [
        "Does training help?",
        "(by-model-dim.svg)",
        "“Обучено ğ” scores 0.",
        "above “untrained”",
        "## Scores",
        "## Methods",
        "## Differences",
    ];
    assert!(order.map(|part| report.find(part).expect(part)).is_sorted());

    let [lines, loss] = ["by-model-dim", "loss"].map(|name| lab.read(&format!("r/{name}.svg")));
    assert_says(&lines, &[">Size<", "Spearman’s ρ", "font-size=\"7.5\"", "viewBox=\"0 0 453 "]);
    assert_eq!(colour_of(&lines, "Обучено ğ"), colour_of(&loss, "Обучено ğ"));
    assert_ne!(colour_of(&lines, "Обучено ğ"), colour_of(&lines, "untrained"));
    assert_says(
        &lab.read("r/by-model-dim.tex"),
        &["{figure*}", "by-model-dim.pdf", "3 seeds", "Thin whiskers", "600 items"],
    );
    let pdf = std::fs::read(lab.path("r/by-model-dim.pdf")).unwrap();
    assert_says(&String::from_utf8_lossy(&pdf), &["/FontFile2", "/MediaBox [0 0 453 ", "<011F>"]);

    let table = lab.read("r/table.tex");
    assert_says(&table, &["\\toprule", "$\\pm$0.0", "The baseline ($^\\dagger$) is untrained"]);
    let n_bold = |variant: &str| {
        table.lines().filter(|line| line.starts_with(variant) && line.contains("\\textbf")).count()
    };
    assert_eq!([n_bold("untrained"), n_bold("Обучено")], [0, 3]);
    assert_says(
        &lab.read("r/methods.txt"),
        &["(Bojanowski et al., 2017)", "15, 16 or 17 dimensions"],
    );
    assert_says(&lab.read("r/references.bib"), &["@article{bojanowski2017enriching"]);
}

#[test]
fn folders_are_restyled_and_shown_side_by_side_without_training() {
    let lab =
        Lab::new("eval.benchmarks = 'synthetic-analogy'\nsweep.'train.lr' = [0.025, 0.05, 1e6]");
    lab.fails("c.toml --out one");
    lab.fails("c.toml --out two --set synthetic.seed=2");
    let tables = lab.tables("one");
    let said = lab.notices(
        "report one --set plot.width=column --set labels.train.lr=Rate --set labels.typo=X",
    );
    assert_says(&said, &["nothing in this study is called `typo`"]);
    assert_says(&lab.read("one/by-train-lr.svg"), &[">Rate<", "viewBox=\"0 0 218 "]);
    assert_says(&lab.read("one/by-train-lr.tex"), &["{figure}", "a trial failed"]);
    assert_says(&lab.fails("report one --set model.dim=3"), &["run the study again"]);
    assert_says(&lab.fails("report one --set plot.metrics=mrrr"), &["none of these", "mrr"]);
    assert_eq!(lab.tables("one"), tables);

    lab.ok("report one two --set labels.two=Second");
    assert_says(
        &lab.read("one+two/table.tex"),
        &["one: Synthetic analogy", "Second: Synthetic analogy"],
    );
    assert!(lab.path("one+two/by-train-lr.pdf").exists());
    assert_says(&lab.fails("report one two --out two"), &["a study's own report"]);
    assert!(!lab.fails("c.toml --set plot.title=x").contains("did you mean"));
}
