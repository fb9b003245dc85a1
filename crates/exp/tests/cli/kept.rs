//! No command hands back the wrong thing, and none overwrites what cannot be made again.

use embed_core::files::{unseal, write_atomically, write_packed, write_sealed};

use super::faults::with_text;
use super::*;

/// Makes the folder's finished work look as if other source code had done it, with other results.
fn as_if_edited(lab: &Lab, folder: &str) {
    for name in
        lab.list(&format!("{folder}/.trials"), "").iter().filter(|name| name.ends_with(".record"))
    {
        let path = lab.path(&format!("{folder}/.trials/{name}"));
        let sealed = std::fs::read(&path).unwrap();
        let mut record: serde_json::Value =
            serde_json::from_slice(unseal(&sealed).unwrap().0).unwrap();
        record["maker"] = serde_json::json!({ "commit": "older", "code": "other" });
        record["losses"] = serde_json::json!([0.125]);
        write_atomically(&path, |file| write_sealed(file, |file| write!(file, "{record}")))
            .unwrap();
    }
}

#[test]
fn work_of_other_code_is_done_again_unless_it_is_asked_for() {
    let lab = with_text("");
    lab.ok("c.toml --out r");
    let tables = lab.tables("r");
    as_if_edited(&lab, "r");
    lab.ok("c.toml --out r --set output.keep_old_results=true");
    assert_eq!(lab.column("r/loss.csv", "loss"), ["0.125"]);
    assert_says(&lab.read("r/provenance.toml"), &["kept_from = [\"older\"]"]);

    assert_says(&lab.notices("c.toml --out r"), &["The code has changed", "epoch 1"]);
    assert_eq!(lab.tables("r"), tables);
    assert!(!lab.read("r/provenance.toml").contains("older"));
}

#[test]
fn a_displaced_study_is_kept_whole_and_a_grown_one_is_not_copied() {
    let lab = with_text("seeds = [1, 2]\noutput.keep_models = true");
    lab.ok("c.toml --out r");
    lab.ok("c.toml --out r --set seeds=[1,2,3] --set eval.benchmarks=[pairs,ws353]");
    assert!(!lab.path("r/earlier").exists());
    let (tables, report, vector) =
        (lab.tables("r"), lab.read("r/README.md"), lab.piped("vectors r", "red"));

    assert_says(&lab.notices("small.toml --out r"), &["held other results", "r/earlier/"]);
    let earlier = format!("r/earlier/{}", lab.list("r/earlier", "")[0]);
    assert_eq!((lab.tables(&earlier), lab.read(&format!("{earlier}/README.md"))), (tables, report));
    assert_eq!(lab.piped(&format!("vectors {earlier}"), "red"), vector);
    assert_says(&lab.ok(&format!("verify {earlier}")), &["All 3 trials match"]);
}

#[test]
fn no_output_may_be_an_input() {
    let lab = with_text("");
    lab.ok("c.toml --out r");
    lab.ok("export r v.vec");
    lab.ok("export r w.vocab.txt");
    lab.write("words", "red\ngreen\n");
    lab.write("set/plural [a].txt", "red\tgreen\nw1\tw2\n");
    std::fs::hard_link(lab.path("v.vec"), lab.path("twin.vec")).unwrap();
    let model = format!("r/{}", lab.column("r/runs.csv", "model")[0]);
    let inputs = ["v.vec", "w.vocab.txt", "pairs", "words", "r/runs.csv", "r/README.md", &model];
    let before = inputs.map(|name| std::fs::read(lab.path(name)).unwrap());
    for line in [
        "eval v.vec pairs --predictions v.vec",
        "eval v.vec pairs --predictions set/../twin.vec",
        "eval v.vec pairs --predictions pairs",
        "eval r pairs --against v.vec --predictions v.vec",
        "eval r pairs --predictions r/runs.csv",
        &format!("eval r pairs --predictions {model}"),
        "eval r set --predictions set/new.csv",
        "eval r pairs --set eval.candidates=words --predictions words",
        "export v.vec v.vec",
        "export w.vocab.txt w.npy",
        &format!("export r {model}"),
        "c.toml --out r --set corpus.source=r/README.md",
        "c.toml --out set/r --set eval.benchmarks=set",
    ] {
        assert_says(&lab.fails(line), &["which this command reads"]);
    }
    assert_eq!(inputs.map(|name| std::fs::read(lab.path(name)).unwrap()), before);
}

#[test]
fn a_racing_model_outlives_every_rerun() {
    let lab = Lab::new("train.parallel = 'hogwild'\nsynthetic.tokens = 200_000");
    let mut models = Vec::new();
    for setting in ["false", "true", "true"] {
        lab.ok(&format!("c.toml --out r --threads 2 --set eval.every_epoch={setting}"));
        models.push((lab.column("r/runs.csv", "model").remove(0), lab.hashes("r").remove(0)));
        if setting == "true" {
            std::fs::remove_dir_all(lab.path("r/.trials")).unwrap();
        }
    }
    for (file, hash) in models {
        assert_says(&lab.ok(&format!("info r/{file}")), &[&hash]);
    }
}

#[test]
fn a_bad_evaluation_or_export_fails_alone() {
    let lab = with_text(
        "eval.every_epoch = true\nsweep.'eval.candidates' = ['', 'unknown']\nsubword.maxn = 0",
    );
    lab.write("unknown", "nothing\n");
    lab.write("questions", "red green w1 w2\n");
    assert_says(
        &lab.fails("c.toml --out r --set eval.benchmarks=questions"),
        &["1 of 2 trials failed", "eval.candidates"],
    );
    let runs = lab.rows("r/runs.csv");
    assert_eq!(lab.column("r/runs.csv", "status"), ["ok", "failed"]);
    assert!(!runs[1]["seconds"].is_empty() && runs[1]["model_hash"] == runs[0]["model_hash"]);
    assert_eq!(lab.rows("r/loss.csv").len(), 4);

    let lab =
        with_text("outside.theirs = 'v.vec'\nsweep.'eval.vectors' = ['input', 'input+output']");
    lab.write("v.vec", "red 1 0\ngreen 1 1\nw1 0 1\n");
    lab.fails("c.toml --out r");
    assert_eq!(lab.column("r/runs.csv", "status"), ["ok", "ok", "ok", "failed"]);

    let lab = with_text(
        "output.export = 'fasttext'\nsubword.buckets = 99\nsweep.'subword.hashing' = [false, true]",
    );
    assert_says(&lab.fails("c.toml --out r"), &["1 of 2", "cannot express"]);
    assert_eq!(lab.column("r/runs.csv", "status"), ["ok", "ok"]);
    assert!(lab.column("r/runs.csv", "exports")[1].ends_with(".bin"));
}

#[test]
fn a_run_never_starts_from_its_own_results() {
    let lab = with_text("");
    lab.ok("c.toml --out t");
    for setting in ["train.init=t", "outside.self=./t"] {
        assert_says(
            &lab.fails(&format!("c.toml --out t --set {setting}")),
            &["this run would replace", "--out"],
        );
    }
    let line =
        format!("c.toml --out t --set train.init=t/{}", lab.column("t/runs.csv", "model")[0]);
    let [first, second] = [1, 2].map(|_| {
        lab.ok(&line);
        lab.hashes("t")
    });
    assert_eq!(first, second);
}

#[test]
fn data_is_known_by_its_content_wherever_it_is_and_however_it_is_packed() {
    let lab = with_text(
        "[variants.en]\ncorpus.source = 'in/en/train.gz'\n[variants.de]\ncorpus.source = 'in/de/train.gz'",
    );
    let texts = [("en", lab.read("text")), ("de", lab.read("text").replace("w1", "x1"))];
    for (language, text) in &texts {
        write_packed(&lab.path(&format!("in/{language}/train.gz")), |file| {
            file.write_all(text.as_bytes())
        })
        .unwrap();
    }
    lab.ok("c.toml --out r");
    assert_says(&lab.read("r/provenance.toml"), &["../in/en/train.gz", "../in/de/train.gz"]);
    lab.write("in/en/train.gz", &texts[0].1);
    assert_says(&lab.ok("verify r"), &["All 2 trials match"]);

    std::fs::create_dir_all(lab.path("far/away")).unwrap();
    std::fs::rename(lab.path("r"), lab.path("far/away/r")).unwrap();
    assert_says(&lab.fails("verify far/away/r"), &["--data"]);
    assert_says(&lab.ok("verify far/away/r --data in --data pairs"), &["All 2 trials match"]);
    std::fs::rename(lab.path("far/away/r"), lab.path("r")).unwrap();
    lab.write("in/de/train.gz", &texts[0].1);
    assert_says(&lab.fails("verify r"), &["`../in/de/train.gz` is not the data"]);
}
