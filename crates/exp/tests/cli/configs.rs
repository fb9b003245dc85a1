use super::*;

#[test]
fn mistakes_point_at_their_line_and_suggest_the_remedy() {
    for (config, expected) in [
        ("[model]\nwindw = 3", &["c.toml:3", "did you mean `model.window`"][..]),
        ("[model]\nepochs = 3", &["c.toml:3", "did you mean `train.epochs`"]),
        ("[trian]\nlr = 0.1", &["did you mean `train.lr`"]),
        ("model.dim = 0", &["c.toml:2", "from 1 to 10000"]),
        ("train.lr = nan", &["c.toml:2", "train.lr"]),
        ("model.loss = 'nce'", &["\"ns\", \"hs\", \"both\""]),
        ("model.dim = ", &["c.toml:2"]),
        ("model.negatives = 0", &["c.toml:2", "model.negatives to 1 or more"]),
        ("plot.title = 'x'", &["unknown key `plot.title`; `exp keys`"]),
        ("subword.minn = 9", &["c.toml:2", "minn <= maxn"]),
        ("seeds = [1, 1]", &["c.toml:2", "none twice"]),
        ("corpus.source = 'txt8'", &["c.toml:2", "did you mean `text8`"]),
        ("locks.pretrained = 0", &["train.init"]),
        ("study.select = 'men'", &["c.toml:2", "synthetic-analogy"]),
        ("[sweep]\n'model.dim' = [8, -1]", &["c.toml:3", "model.dim is -1"]),
        ("[sweep]\n'model.dim, model.window' = [[8]]", &["c.toml:3", "2 values"]),
        ("[sweep]\n'output.keep_models' = [true]", &["whole run"]),
        ("sweep.'model.dim' = [4]\nvariants.a.model.dim = 8", &["c.toml:3", "also swept"]),
    ] {
        let lab = Lab::new(config);
        assert_says(&lab.fails("c.toml"), expected);
        assert!(!lab.path("results").exists());
    }
    let lab = Lab::new("");
    assert_says(&lab.fails("c.toml --set train.alpha=1"), &["--set train.alpha=1", "`train.lr`"]);
    lab.write("small.toml", "extends = 'c.toml'");
    assert_says(&lab.fails("c.toml"), &["cycle"]);
}

#[test]
fn paths_follow_the_file_or_the_working_folder() {
    let lab = Lab::new("");
    lab.write("texts/a.txt", "one two three four\n".repeat(50));
    lab.write(
        "deep/d.toml",
        "\u{feff}extends = '../small.toml'\r\n[corpus]\r\nsource = '../texts/a.txt'\r\n",
    );
    assert_says(&lab.ok("deep/d.toml"), &["Most of google is not in the vocabulary"]);
    lab.ok("c.toml --set corpus.source=texts");
    assert_eq!(lab.tables("results/d"), lab.tables("results/c"));
    assert_says(
        &succeeded(lab.command("verify ../results/d").current_dir(lab.path("deep"))),
        &["All 1 trials match"],
    );

    lab.write(
        "deep/d.toml",
        "extends = '../small.toml'\nsweep.'corpus.source' = ['../texts/a.txt', 'synthetic']",
    );
    lab.ok("deep/d.toml");
    std::fs::remove_dir_all(lab.path("deep")).unwrap();
    assert_says(&lab.ok("verify results/d"), &["All 2 trials match"]);
}

/// Each entry is a setting and the context in which it must make a difference.
#[test]
fn every_key_of_a_trial_changes_its_results() {
    let lab = Lab::new("");
    lab.write("text", "One, two three\nfour Two\n\nfive one\n".repeat(60));
    lab.write("pairs", "ONE two 1 5.5\nfour five 2.5 3\nthree one 3 4\n");
    lab.write("start.vec", format!("2 16\ntwo{0}\nfive{0}\n", " 0.1".repeat(16)));
    lab.ok("c.toml --set corpus.source=text --out base");
    lab.ok("c.toml --out generated");
    lab.ok("export generated generated.vec");
    let words: Vec<String> = lab
        .read("generated.vec")
        .lines()
        .skip(1)
        .map(|line| line.split(' ').next().unwrap().to_owned())
        .collect();
    lab.write("words", words[..50].join("\n"));
    let (text, cbow, hs, hot, pairs) = (
        "corpus.source='text'",
        "model.architecture='cbow'",
        "model.loss='hs'\ntrain.lr=0.5",
        "train.lr=0.5",
        "corpus.source='text'\neval.benchmarks='pairs'\neval.columns=[1,2,3]",
    );
    let [plain_start, full_start] =
        ["start.vec", "base"].map(|init| format!("{text}\ntrain.init='{init}'"));
    lab.write("tsv", "x\tone two three\ny\tfour five one\nx\ttwo six\n".repeat(20));
    lab.write("texts", "one two\nfour five\nthree\n");
    lab.write("ratings", "1 0.2 0.9\n0 1 0.1\n0 0 1\n");
    let dm = "corpus.source='tsv'\nmodel.architecture='dm'";
    let rated = format!("{dm}\neval.rated_texts=['texts','ratings']");
    lab.write(
        "a.csv",
        format!("title,text\n{}", "the first,one two été\nthe second,two été three\n".repeat(200)),
    );
    let (csv, phrases) = ("corpus.source='a.csv'", "corpus.phrases=1\ncorpus.phrase_threshold=0.3");
    lab.write("[relation]", "one\ttwo\nthree\tunknown/four\n");
    for file in ["probe/train.tsv", "probe/test.tsv"] {
        lab.write(file, "x\tone two\nx\ttwo one one\ny\tthree four\n");
    }
    lab.write("pieces", "one\to ne\ntwo\ttw o\n");
    lab.write("other-pieces", "one\ton e\nthree\tthre e\n");
    let listed = format!("{text}\nsubword.kind='file'\nsubword.file='pieces'");
    let changes = [
        ("corpus.source='text'", ""),
        ("corpus.format='text'", csv),
        ("corpus.field='title'", csv),
        ("corpus.encoding='latin1'", csv),
        ("corpus.tokenizer='whitespace'", text),
        ("corpus.lowercase=true", text),
        ("corpus.boundary='blank_line'", text),
        ("corpus.max_tokens=20000", ""),
        ("corpus.label_fields='title'", &format!("{dm}\n{csv}")),
        ("corpus.label_columns=[1]", dm),
        ("corpus.phrases=1", "corpus.phrase_threshold=1"),
        ("corpus.phrase_score='npmi'", phrases),
        ("corpus.phrase_threshold=0.5", phrases),
        ("corpus.phrase_min_count=2", phrases),
        ("synthetic.tokens=20000", ""),
        ("synthetic.concepts=60", ""),
        ("synthetic.affixes=4", ""),
        ("synthetic.seed=2", ""),
        ("vocab.min_count=20", ""),
        ("vocab.max_size=99", ""),
        ("model.architecture='cbow'", ""),
        ("model.loss='both'", ""),
        ("model.dim=9", ""),
        ("model.window=2", ""),
        ("model.fixed_window=true", ""),
        ("model.negatives=2", ""),
        ("model.noise_exponent=0", ""),
        ("model.cbow_hidden='sum'", "model.architecture='cbow'\ntrain.lr=1e-4"),
        ("model.cbow_gradient='divided'", cbow),
        ("model.position_weights=true", cbow),
        ("model.train_words=false", dm),
        ("model.ns_saturation='skip'", hot),
        ("model.hs_saturation='skip'", hs),
        ("subword.minn=4", ""),
        ("subword.kind='bpe'", ""),
        ("subword.pieces=99", "subword.kind='bpe'"),
        ("subword.word_row=false", ""),
        ("subword.file='other-pieces'", &listed),
        ("compress.megabytes=0.02", ""),
        ("subword.maxn=0", ""),
        ("subword.buckets=99", ""),
        ("subword.lengths=[3,6]", ""),
        ("subword.hashing=false", ""),
        ("train.epochs=1", ""),
        ("train.lr=0.01", ""),
        ("train.min_lr=0.01", ""),
        ("train.subsample=1e-4", ""),
        ("train.shuffle=false", ""),
        ("train.negative_sharing='none'", ""),
        ("train.chunk=3", ""),
        ("train.lanes=2", ""),
        ("train.precision='half'", ""),
        ("model.keep_places='all'", "train.subsample=1e-4"),
        ("model.context_predicts=true", "train.negative_sharing='none'"),
        ("model.losses_in_turn=true", "model.loss='both'"),
        ("train.lag=false", ""),
        ("train.parallel='hogwild'", ""),
        ("train.init='start.vec'", text),
        ("train.warmup_epochs=0", &plain_start),
        ("locks.pretrained=0.5", &full_start),
        ("locks.outputs=0.5", &full_start),
        ("locks.words=0.5", ""),
        ("locks.ngrams=0.5", ""),
        ("locks.documents=0", dm),
        ("locks.top_words=9", ""),
        ("locks.top=0.5", "locks.top_words=9"),
        ("locks.file='words'", ""),
        ("locks.listed=0.5", "locks.file='words'"),
        ("locks.own_row_only=true", "locks.words=0"),
        ("eval.benchmarks='ws353'", ""),
        ("eval.columns=[1,2,4]", pairs),
        ("eval.method='3cosmul'", ""),
        ("eval.cosmul_epsilon=1", "eval.method='3cosmul'"),
        ("eval.oov='zero'", ""),
        ("eval.fold_case=false", pairs),
        ("eval.top_words=99", ""),
        ("eval.candidates='words'", ""),
        ("eval.needs_first_answer=true", &format!("{text}\neval.benchmarks='[relation]'")),
        ("eval.probe_c=1e-6", &format!("{text}\neval.benchmarks='probe'")),
        ("eval.top_k=2", ""),
        ("eval.vectors='input+output'", ""),
        ("eval.center=true", ""),
        ("eval.remove_directions=1", ""),
        ("eval.resamples=0", ""),
        ("eval.split=true", ""),
        ("eval.seed=2", ""),
        ("eval.rated_texts=['texts','ratings']", dm),
        ("eval.labelled_texts=['tsv','tsv']", dm),
        ("eval.self_retrieval=0", dm),
        ("eval.infer_passes=9", &rated),
        ("eval.infer_lr=0.5", &rated),
        ("eval.every_epoch=true", ""),
    ];
    let variant = |name: String, settings: &[&str]| {
        let by_key: HashMap<_, _> = settings
            .iter()
            .flat_map(|text| text.lines())
            .map(|line| (line.split('=').next(), line))
            .collect();
        format!("[variants.'{name}']\n{}\n", by_key.into_values().collect::<Vec<_>>().join("\n"))
    };
    let key = |change: &str| change.split('=').next().unwrap().to_owned();
    lab.configure(
        &changes
            .iter()
            .map(|(change, context)| {
                variant(key(change), &[context, change])
                    + &variant(key(change) + " unchanged", &[context])
            })
            .collect::<String>(),
    );
    lab.ok("c.toml");
    let rows: Vec<Row> = ["scores", "loss", "epochs"]
        .iter()
        .flat_map(|name| lab.rows(&format!("results/c/{name}.csv")))
        .collect();
    let results = |name: String| -> Vec<_> {
        rows.iter()
            .filter(|row| row["variant"] == name)
            .map(|row| ["metric", "value", "ci_low", "loss"].map(|column| row.get(column)))
            .collect()
    };
    for (change, _) in changes {
        assert!(
            !results(key(change)).is_empty()
                && results(key(change)) != results(key(change) + " unchanged"),
            "{change} changed nothing"
        );
    }
    let reference = lab.ok("keys");
    let of_a_trial = |name: &&str| {
        [
            "corpus.",
            "synthetic.",
            "vocab.",
            "model.",
            "subword.",
            "train.",
            "locks.",
            "eval.",
            "compress.",
        ]
        .iter()
        .any(|section| name.starts_with(section))
    };
    assert_eq!(
        reference
            .lines()
            .filter_map(|line| line.split('`').nth(1))
            .filter(of_a_trial)
            .map(str::to_owned)
            .collect::<std::collections::BTreeSet<_>>(),
        changes.map(|(change, _)| key(change)).into()
    );
}

#[test]
fn lock_files_read_as_people_save_them() {
    let lab = Lab::new(
        "corpus = { source = 'text', lowercase = true }\nlocks.file = 'locks'\neval.benchmarks = []",
    );
    lab.write("text", "one two three four\n".repeat(50));
    let hashes = [
        "one 0.5\ntwo\n",
        "\u{feff}My locks;\r\nword;factor\r\none;0,5\r\n;\r\ntwo;0\r\n",
        "\"one\",\"0.5\"\n\"two\",\n",
        ",factor,word,note\n0,0.5,one,why\n1,,two,\n",
        "word,factor\nONE,0,5\nTwo\n",
        "one 0.4\ntwo\n",
    ]
    .map(|form| {
        lab.write("locks", form);
        lab.ok("c.toml");
        lab.column("results/c/runs.csv", "model_hash")
    });
    assert!(hashes[..5].iter().all(|hash| *hash == hashes[0]) && hashes[0] != hashes[5]);
    lab.write("locks", "one\nfore\n");
    let said = lab.command("c.toml").output().unwrap().stderr;
    assert_says(&String::from_utf8_lossy(&said), &["1 of the 2 entries", "`fore`"]);
    for (useless, why) in [("Word\n", "no words"), ("0.5\n1\n", "2 of the 2 entries")] {
        lab.write("locks", useless);
        assert_says(&lab.fails("c.toml"), &[why]);
    }
    for bad in ["one 0.5\ntwo 7\n", "word,factor\none,n/a\ntwo,0\n"] {
        lab.write("locks", bad);
        assert_says(&lab.fails("c.toml"), &["locks:2", "from 0 to 1"]);
    }
}
