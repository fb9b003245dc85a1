//! Probes, and the other scores of whole texts.

use super::*;

const VECTORS: &str =
    "cat 1 0 0\ncats 1 0 1\ndog 1 0.1 0\ndogs 1 0.1 1\nruns 0 1 0\nsleeps 0.1 1 0\n";

fn word(number: &str, form: &str, tag: &str, features: &str) -> String {
    format!("{number}\t{form}\t_\t{tag}\t_\t{features}\t0\troot\t_\t_\n")
}

fn treebank() -> Lab {
    let lab = Lab::new("");
    let sentence = |one: &str, many: &str, verb: &str| {
        [
            "# text = a comment\twith a tab\n".into(),
            word("1-2", "range", "_", "_"),
            word("1", one, "NOUN", "Number=Sing|Poss=Yes"),
            word("2", many, "NOUN", "Number=Plur"),
            word("2.1", "empty", "X", "_"),
            word("3", verb, "VERB", "_"),
            "\n".into(),
        ]
        .concat()
    };
    lab.write("v.vec", VECTORS);
    lab.write("ud/x-ud-dev.conllu", sentence("cat", "cats", "runs").repeat(9));
    let test = sentence("Dog", "dogs", "sleeps")
        + &sentence("cat", "cats", "runs")
        + &word("1", "#", "SYM", "_");
    lab.write("ud/x-ud-test.conllu", test);
    lab.write("ud/x-ud-test.txt", "Its plain text.");
    lab.write("ud/README.md", "About it.");
    lab
}

#[test]
fn tagging_answers_every_word_and_breaks_them_down() {
    let lab = treebank();
    lab.write("s.csv", lab.ok("eval v.vec ud --csv"));
    let rows = lab.rows("s.csv");
    let of = |section: &str, metric: &str| {
        let row = rows.iter().find(|row| row["section"] == section && row["metric"] == metric)?;
        assert_eq!(row["answered"], row["total"]);
        Some((row["value"].parse::<f64>().unwrap(), row["total"].parse::<u32>().unwrap()))
    };
    let sections =
        ["all", "upos", "upos:known", "upos:unknown", "upos:seen", "upos:unseen", "Number"];
    assert_eq!(
        sections.map(|section| of(section, "accuracy").unwrap()),
        [(10.0 / 11.0, 11), (6.0 / 7.0, 7), (1.0, 6), (0.0, 1), (1.0, 3), (0.75, 4), (1.0, 4)]
    );
    assert_eq!(
        (of("upos", "majority_baseline"), of("Poss", "accuracy")),
        (Some((4.0 / 7.0, 7)), None)
    );
    assert_says(&lab.ok("eval v.vec ud"), &["majority", "0.571"]);

    assert_eq!(lab.score("v.vec 'ud/x-ud*'", "upos", "accuracy"), 6.0 / 7.0);
    assert_says(&lab.fails("eval v.vec ud/x-ud-test.conllu"), &["train or dev"]);
    lab.write("ud/x-ud-dev.conllu", word("1", "a", "X", "_") + "2 b X\n");
    assert_says(&lab.fails("eval v.vec ud"), &["x-ud-dev.conllu:2", "ten columns"]);
}

#[test]
fn a_probe_is_a_benchmark_like_any_other_in_a_study() {
    let lab = treebank();
    lab.configure("eval.benchmarks = 'ud'\nstudy.select = 'ud'\noutside.known = 'v.vec'");
    assert_says(&lab.ok("c.toml --out r"), &["ud/upos", "(accuracy, all 7 items, majority 0.571)"]);
    assert_says(&lab.read("r/README.md"), &["ud/upos:unseen", "Majority baseline"]);
}

#[test]
fn text_classification_reads_tables_as_people_save_them() {
    let lab = Lab::new("");
    lab.write("v.vec", VECTORS);
    let train = [
        ["pet", "The cat, a dog"],
        ["pet", "cats"],
        ["act", "it runs"],
        ["Pet", "two dogs"],
        ["act", "It sleeps."],
    ];
    let test = [
        ["pet", "Dogs and a cat"],
        ["act", "sleeps, runs"],
        ["act", "a dog"],
        ["new", "unknown words"],
    ];
    type Line = fn(usize, [&str; 2]) -> String;
    let forms: [(&str, &str, Line); 4] = [
        ("tsv", "", |_, [label, text]| format!("{label}\t{text}\n")),
        ("csv", "\u{feff},Text,Label\r\n", |row, [label, text]| {
            format!("{row},\"{text}\",{label}\r\n,,\r\n")
        }),
        ("csv", "My data;\nclass;review\n", |_, [label, text]| format!("{label};{text}\n")),
        ("jsonl", "", |_, [label, text]| {
            format!("{{\"text\": \"{text}\", \"label\": \"{label}\"}}\n")
        }),
    ];
    for (folder, (extension, header, row)) in forms.into_iter().enumerate() {
        for (name, rows) in [("train", &train[..]), ("test", &test)] {
            let lines: String =
                rows.iter().enumerate().map(|(at, &cells)| row(at, cells)).collect();
            lab.write(&format!("{folder}/{name}.{extension}"), format!("{header}{lines}"));
        }
        let scores = ["accuracy", "majority_baseline"]
            .map(|metric| lab.score(&format!("v.vec {folder}"), "all", metric));
        assert_eq!(scores, [0.5, 0.25], "{folder}");
    }
    lab.write("1/train.csv", "label,review,year\npet,a cat,2020\nact,it runs,2021\n");
    lab.write("1/test.csv", "label,review,year\npet,a dog,2020\n");
    assert_says(&lab.fails("eval v.vec 1"), &["label, review, year", "eval.columns"]);
    assert_eq!(lab.score("v.vec 1 --set 'eval.columns=[1,2]'", "all", "macro_f1"), 1.0);
}

#[test]
fn a_probe_repeats_to_the_bit() {
    let lab = Lab::new("");
    lab.ok("c.toml --out m");
    let text = lab.ok("text c.toml");
    let rows: Vec<String> =
        text.lines().map(|line| format!("c{}\t{line}\n", line.as_bytes()[0] % 5)).collect();
    lab.write("p/train.tsv", rows[..1200].concat());
    lab.write("p/test.tsv", rows[1200..].concat());
    let [first, second] = [(1, "none"), (3, "avx512")].map(|(threads, simd)| {
        succeeded(lab.command(&format!("eval m p --csv --threads {threads}")).env("EXP_SIMD", simd))
    });
    assert_eq!(first, second);
}

#[test]
fn text_scores_follow_case_and_the_policy_for_unknown_words() {
    let lab = Lab::new("");
    lab.write("v.vec", VECTORS);
    lab.write("known.tsv", "pet\ta cat\nact\tit runs\n");
    lab.write("asked.tsv", "pet\tDOG\nact\tsleeps\nact\tcats\npet\tnothing known\n");
    let accuracy = |set: &str| {
        lab.score(
            &format!(
                "v.vec --set 'eval.labelled_texts=[\"known.tsv\", \"asked.tsv\"]' --set eval.{set}"
            ),
            "all",
            "accuracy",
        )
    };
    assert_eq!(["oov=skip", "oov=zero", "fold_case=false"].map(accuracy), [2.0 / 3.0, 0.5, 0.5]);
    assert_says(&lab.fails("eval v.vec ws353 --set eval.infer_passes=3"), &["paragraph vectors"]);
}

#[test]
fn inference_keys_reach_an_outside_paragraph_model() {
    let lab = Lab::new("");
    lab.ok("c.toml --out m --set model.architecture=dbow");
    let rows: Vec<String> = lab
        .ok("text c.toml")
        .lines()
        .take(200)
        .map(|line| format!("c{}\t{line}\n", line.len() % 3))
        .collect();
    lab.write("known.tsv", rows[..100].concat());
    lab.write("asked.tsv", rows[100..].concat());
    lab.configure("eval = { benchmarks = [], labelled_texts = ['known.tsv', 'asked.tsv'] }\noutside.m = 'm'\nsweep.'eval.infer_passes' = [1, 30]");
    lab.ok("c.toml --out r");
    let rows = lab
        .rows("r/scores.csv")
        .into_iter()
        .filter(|row| row["variant"] == "m" && row["metric"] == "macro_f1");
    let scores: Vec<_> = rows.map(|row| (row["value"].clone(), row["ci_low"].is_empty())).collect();
    assert!(scores.len() == 2 && scores[0] != scores[1] && !scores[0].1, "{scores:?}");
}
