use super::*;

fn trained() -> Lab {
    let lab = Lab::new("corpus.source = 'text'\neval.benchmarks = []");
    lab.write("text", "red green blue été\none two three\n".repeat(200));
    lab.ok("c.toml --out m");
    lab
}

#[test]
fn all_exports_agree_with_the_model() {
    let lab = trained();
    let expected = lab.piped("vectors m", "red\r\nété\n\ntwo");
    assert_eq!(expected.lines().map(|line| line.split(' ').count()).collect::<Vec<_>>(), [17; 3]);
    for format in ["vec", "word2vec", "fasttext"] {
        lab.ok(&format!("export m out --format {format}"));
        assert_eq!(lab.piped("vectors out", "red été two"), expected);
    }
    assert_eq!(lab.piped("vectors out", "unseen"), lab.piped("vectors m", "unseen"));
    assert_says(&lab.ok("info out"), &["dim\t16", "maxn\t6", "loss\tns"]);

    lab.ok("export m v.tsv --format projector");
    let joined: String = lab
        .read("v.metadata.tsv")
        .lines()
        .zip(lab.read("v.tsv").lines())
        .map(|(word, row)| format!("{word}\t{row}\n"))
        .collect();
    lab.write("joined", joined);
    assert_eq!(lab.piped("vectors joined", "red été two"), expected);
    lab.ok("c.toml --out m --set output.export=[vec,npy]");
    assert_eq!(lab.path("m/models").read_dir().unwrap().count(), 4);
}

#[test]
fn neighbours_and_analogies_come_singly_or_in_batches() {
    let lab = Lab::new("");
    lab.write("v", "man 1 0 0\nwoman 1 1 0\nking 0 0 1\nqueen 0 1 1\nrock -1 0 0\n");
    assert_eq!(lab.ok("nn v KING -k 1"), "queen\t0.7071\n");
    assert_eq!(lab.piped("nn v -k 1", "king\nman\n"), "king\tqueen\t0.7071\nman\twoman\t0.7071\n");
    assert!(lab.ok("analogy v man woman king").starts_with("queen\t"));
    assert!(lab.piped("analogy v", "king queen man\n").starts_with("king queen man\twoman\t"));
    assert_says(&lab.fails("analogy v man emu king"), &["`emu` has no vector"]);
    assert_eq!(
        lab.piped("vectors v --sentences", "man king emu\n\n"),
        "0.5 0.0 0.5\n0.0 0.0 0.0\n"
    );
    assert_says(&lab.ok("compare v v --neighbours 2"), &["neighbours\t1.0000"]);

    lab.write("q", "man woman king queen\nman woman king emu\n");
    assert_says(
        &lab.ok("eval v q --against v --predictions p.csv --csv"),
        &["q,accuracy,1,2,1,1,0,"],
    );
    assert_eq!(lab.column("p.csv", "predicted"), ["queen", ""]);
    assert_says(&lab.fails("eval v q --set model.dim=3"), &["takes only"]);
}

#[test]
fn a_start_gives_its_settings_and_is_scored_and_measured() {
    let lab = trained();
    lab.write("more", "red green violet\n".repeat(200));
    lab.write("pairs", "red green 9\nred one 1\ngreen two 2\n");
    lab.write("next.toml", "corpus.source = 'more'\ntrain = { init = 'm', subsample = 0 }\nlocks.pretrained = 0\neval.benchmarks = 'pairs'");
    lab.ok("next.toml");
    assert_eq!(lab.piped("vectors results/next", "red one"), lab.piped("vectors m", "red one"));
    assert_eq!(
        lab.column("results/next/epochs.csv", "value")[0],
        lab.column("results/next/scores.csv", "value")[0]
    );
    let moved = lab.rows("results/next/moved.csv");
    assert!(
        moved[0]["group"] == "supplied words"
            && moved[0]["distance"] == "0"
            && moved[1]["distance"] != "0"
    );
    lab.ok("verify results/next");
    assert_says(&lab.fails("next.toml --set model.dim=20"), &["has 16 dimensions", "model.dim"]);
}

#[test]
fn inference_keeps_a_line_for_each_text() {
    let lab = Lab::new(
        "corpus = { source = 'text', label_columns = 1 }\nmodel.architecture = 'dbow'\neval.benchmarks = []\ntrain.subsample = 0",
    );
    lab.write("text", "colours\tred green blue\nnumbers, odd\tone three five\n".repeat(200));
    lab.ok("c.toml --out m");
    assert_eq!(lab.column("m/scores.csv", "value"), ["1"]);
    let lines: Vec<String> = lab
        .piped("infer m", "Red, green!\nnothing known\none\nRed, green!\n")
        .lines()
        .map(str::to_owned)
        .collect();
    assert!(lines.len() == 4 && lines[0] == lines[3] && lines[1] == ["0.0"; 16].join(" "));
    assert_eq!(lab.piped("infer m", "one").trim_end(), lines[2]);
    assert_eq!(
        lab.ok("infer m --labels")
            .lines()
            .filter_map(|line| line.split(' ').next())
            .collect::<Vec<_>>(),
        ["colours", "numbers", "odd"]
    );
    lab.write("text", "colours\tred green\nno tab\n");
    assert_says(&lab.fails("c.toml --out m"), &["text:2", "corpus.label_columns"]);
    assert_says(&trained().fails("infer m"), &["dbow"]);
}

#[test]
fn a_model_grown_from_plain_vectors_exports_alike_with_words_that_are_not_utf8() {
    let lab = Lab::new(
        "corpus = { source = 'text', encoding = 'bytes' }\neval.benchmarks = []\ntrain.init = 'start'\nsubword.buckets = 99",
    );
    lab.write("start", format!("a\u{a0}b{0}\nred{0}\n", " 0.1".repeat(16)));
    lab.write("text", b"red x\xfe x\xff\n".repeat(200));
    lab.ok("c.toml --out m");
    lab.ok("export m direct.vec");
    let direct = std::fs::read(lab.path("direct.vec")).unwrap();
    let words = direct
        .split(|&byte| byte == b'\n')
        .filter_map(|line| line.split(|&byte| byte == b' ').next());
    assert_eq!(
        words.collect::<Vec<_>>(),
        [&b"4"[..], "a\u{a0}b".as_bytes(), b"red", b"x\xfe", b"x\xff", b""]
    );
    for format in ["vec", "word2vec", "fasttext"] {
        lab.ok(&format!("export m out --format {format}"));
        lab.ok("export out again.vec");
        assert_eq!(std::fs::read(lab.path("again.vec")).unwrap(), direct, "{format}");
    }
    lab.ok("export m v.npy");
    assert!(std::fs::read(lab.path("v.npy")).unwrap().starts_with(b"\x93NUMPY"));
    assert_says(&lab.fails("export m v.bin"), &["--format fasttext"]);
}

#[test]
fn word_vectors_label_texts_by_their_mean() {
    let lab = Lab::new(
        "outside.theirs = 'v'\ncorpus.lowercase = true\neval = { benchmarks = [], labelled_texts = ['known', 'asked'] }",
    );
    lab.write("v", "red 9 0\ngreen 1 0.2\none 0 1\ntwo 0.2 1\n");
    lab.write("known", "colour\tred\nnumber\tone\n");
    // The long vector of `red` counts as one word, and the last text has no vector.
    lab.write("asked", "colour\tGreen!\nnumber\tred one two\ncolour\ttwo\nnumber\tnothing\n");
    lab.ok("c.toml --out r");
    let score = lab.rows("r/scores.csv").pop().unwrap();
    assert_eq!(
        ["variant", "benchmark", "answered", "total"].map(|column| &score[column]),
        ["theirs", "labelled-texts", "3", "4"]
    );
    assert_eq!(score["value"], (2.0f64 / 3.0).to_string());
}

#[test]
fn an_export_is_what_its_name_says() {
    let lab = trained();
    let expected = lab.piped("vectors m", "red été");
    for (name, start) in [
        ("v.vec.gz", &b"\x1f\x8b"[..]),
        ("v.w2v.zst", b"\x28\xb5\x2f\xfd"),
        ("v.txt.xz", b"\xfd7zXZ"),
        ("v.model.bz2", b"BZh"),
        ("v.model", b"\x89SUBWORD"),
    ] {
        lab.ok(&format!("export m {name}"));
        assert!(std::fs::read(lab.path(name)).unwrap().starts_with(start), "{name}");
        assert_eq!(lab.piped(&format!("vectors {name}"), "red été"), expected);
    }
    for name in ["v.ftz", "v.vec.zip", "v.npz"] {
        assert_says(&lab.fails(&format!("export m {name}")), &["no format", "--format"]);
        assert!(!lab.path(name).exists());
    }
    lab.write("blank", "a 1 0\n\u{3000} 0 1\nb 1 1\n");
    lab.ok("export blank p.tsv");
    assert_eq!(lab.read("p.metadata.tsv"), "a\n<U+3000>\nb\n");
}

#[test]
fn a_model_is_a_studys_best_trial_or_a_named_one() {
    let lab = Lab::new("");
    let hash =
        |model: &str| lab.ok(&format!("info {model}")).lines().last().unwrap()[5..].to_owned();
    let study = "seeds = [1, 2]\nstudy.select = 'synthetic-similarity'\noutput.export = 'npy'\n[variants.short]\ntrain.epochs = 0\n";
    lab.configure(study);
    assert_says(&lab.notices("c.toml --out r"), &["not kept", "output.keep_models = true", "MB"]);
    assert_eq!(hash("r"), lab.hashes("r")[0]);
    lab.configure(&format!("{study}[variants.long]\ntrain.epochs = 9"));
    lab.ok("c.toml --out r");
    let (runs, hashes) = (lab.rows("r/runs.csv"), lab.hashes("r"));
    assert_eq!(
        [hash("r"), hash("r/long"), hash("r/short")],
        [2, 2, 0].map(|run| hashes[run].clone())
    );
    assert!(runs.iter().all(|run| {
        run["exports"].split(' ').filter(|file| lab.path("r").join(file).is_file()).count() == 2
    }));

    let trial = &runs[3]["trial"];
    assert_says(&lab.fails(&format!("info r/{trial}")), &[&format!("exp rebuild r {trial}")]);
    lab.ok(&format!("rebuild r {trial}"));
    assert_eq!(hash(&format!("r/{trial}")), hashes[3]);
    lab.ok("c.toml --out r --set study.select=");
    assert_says(&lab.fails("info r"), &["2 settings", "r/short"]);
    assert_says(&lab.fails("info r/medium"), &["no file, variant or trial `medium`"]);
}
