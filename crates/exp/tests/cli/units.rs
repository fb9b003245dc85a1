//! Other units, a look inside them, and small models.

use super::*;

/// Its model `m` knows the words `walk`, `walks`, `talk`, `talked` and so on.
fn with_text() -> Lab {
    let lab = Lab::new("corpus.source = 'text'\neval.benchmarks = 'pairs.txt'");
    let words = ["walk", "walks", "talk", "talked", "jumps", "jumped", "the", "a"];
    let line =
        |at: usize| format!("{} {} {}\n", words[at % 8], words[at / 8 % 8], words[at / 64 % 8]);
    lab.write("text", (0..512).map(line).collect::<String>());
    lab.write("pairs.txt", "walk talk 3\nwalked talked 2\nthe jumps 1\nwalks a 0\n");
    lab.write("pieces.tsv", "walk\twalk\nwalks\twalk @@s\ntalked\ttalk @@ed\nwalked\twalk @@ed\n");
    lab.ok("c.toml --out m");
    lab
}

#[test]
fn a_study_compares_units_and_sizes_and_its_models_need_no_other_file() {
    let lab = with_text();
    lab.configure(
        "corpus.source = 'text'\neval.benchmarks = 'pairs.txt'\noutput.keep_models = true
        sweep.compress.megabytes = [0, 0.012]
        [variants]
        ngrams = {}
        bpe.subword = { kind = 'bpe', pieces = 25, word_row = false }
        listed.subword = { kind = 'file', file = 'pieces.tsv' }",
    );
    assert_says(&lab.notices("c.toml --out r"), &["lists 37.5% of the vocabulary", "[3/3]"]);
    let runs = lab.rows("r/runs.csv");
    assert_eq!((&*runs[4]["units_per_word"], &*runs[4]["listed_words"]), ("0.62", "0.3750"));
    for pair in runs.chunks(2) {
        let megabytes = |run: &Row| run["megabytes"].parse::<f64>().unwrap();
        let file = lab.path("r").join(&pair[0]["model"]).metadata().unwrap().len();
        assert!(
            (megabytes(&pair[0]) - file as f64 / 1e6).abs() < 1e-3 && megabytes(&pair[1]) <= 0.012
        );
        assert_eq!(pair[0]["model_hash"], pair[1]["model_hash"]);
    }
    assert_says(&lab.read("r/methods.txt"), &["byte-pair encoding", "pieces.tsv"]);
    assert_says(&lab.ok("verify r"), &["All 6 trials match"]);

    std::fs::remove_file(lab.path("pieces.tsv")).unwrap();
    let units = lab.ok("subwords r/listed walked --csv");
    assert_eq!(units.lines().count(), 3);
    assert_says(&units, &["\nwalk,", "\ned,"]);
    assert_says(&lab.fails("export r/bpe x.bin --format fasttext"), &["cannot express", ".model"]);
    for start in ["bpe", "listed"] {
        lab.ok(&format!("small.toml --out more --set corpus.source=text --set eval.benchmarks=[] --set train.init=r/{start}"));
        assert_says(&lab.ok("info more"), &["pieces of"]);
    }
}

#[test]
fn keys_of_another_kind_are_refused() {
    let lab = Lab::new("");
    assert_says(&lab.fails("c.toml --set subword.pieces=500"), &["subword.kind = \"bpe\""]);
    assert_says(&lab.fails("c.toml --set subword.kind=file"), &["subword.file"]);
}

#[test]
fn units_can_be_listed_matched_and_asked_for() {
    let lab = with_text();
    lab.ok("export m m.bin --format fasttext");
    let units = lab.ok("subwords m walks --csv");
    assert_eq!((units.lines().count(), &units), (16, &lab.ok("subwords m.bin walks --csv")));
    assert!(lab.ok("nn m 'ngram:<wal' -k 2").starts_with("walk"));
    assert_says(&lab.fails("nn m ngram:zzz"), &["no unit `zzz`"]);
    assert_says(&lab.ok("subwords m walked talked --out figures"), &["1.0000"]);
    assert_says(&lab.read("figures/units-walked-talked.svg"), &["&lt;wal"]);

    lab.write("compared.csv", lab.ok("compare m m.bin walks walked --csv"));
    assert_eq!(lab.column("compared.csv", "first_count"), ["192", ""]);
    assert_eq!(
        lab.column("compared.csv", "first_neighbours"),
        lab.column("compared.csv", "second_neighbours")
    );
}

#[test]
fn a_compressed_file_is_a_model_like_any_other() {
    let lab = with_text();
    lab.ok("export m m.bin --format fasttext");
    for model in ["m", "m.bin"] {
        lab.ok(&format!("compress {model} small.model --megabytes 0.01"));
        assert!(lab.path("small.model").metadata().unwrap().len() <= 10_000);
        assert_eq!(lab.ok("nn small.model walked -k 3").lines().count(), 3);
    }
    assert_says(&lab.fails("compress m tiny.model --megabytes 0.001"), &["at least 0.01 MB"]);
    assert_says(&lab.fails("compress m small.vec --megabytes 1"), &[".model"]);
    lab.fails("compress small.model small.model --megabytes 1");
}

#[test]
fn a_report_says_where_trials_took_other_shortcuts() {
    let lab = Lab::new("sweep.train.lr = [0.05, 0.2]\ntrain.lanes = 2");
    assert_says(&lab.notices("c.toml --out r"), &["2 lanes would not train as well", "takes 1"]);
    assert_says(&lab.read("r/README.md"), &["different shortcuts", "train.negative\\_sharing"]);
    lab.ok("c.toml --out r --set train.negative_sharing=window --set train.lanes=1");
    assert!(!lab.read("r/README.md").contains("different shortcuts"));
}

#[test]
fn a_segmentation_that_morfessor_wrote_at_another_time_is_the_same_data() {
    let lab = Lab::new("subword = { kind = 'file', file = 'morphs.txt' }");
    let write = |time: &str, pieces: &str| {
        let header = format!("# Output from Morfessor Baseline 2.0.6, 2027-01-04 {time}");
        lab.write("morphs.txt", format!("{header}\n1 kegosu + hen\n1 {pieces}\n"));
    };
    write("17:00:00", "modeti + hen");
    lab.ok("c.toml --out r");
    write("21:04:07", "modeti + hen");
    lab.ok("verify r");
    write("21:04:07", "mode + tihen");
    assert_says(&lab.fails("verify r"), &["morphs.txt"]);
}
