use super::*;

#[test]
fn planted_meaning_is_recovered_and_unseen_words_only_with_subwords() {
    let lab = Lab::new(
        "synthetic = { tokens = 400_000, concepts = 100, affixes = 4 }\nmodel.dim = 32\n[variants.subwords]\n[variants.words]\nsubword.maxn = 0\n[variants.untrained]\ntrain.epochs = 0",
    );
    assert_says(&lab.ok("c.toml --set train.epochs=4"), &["generated"]);
    let scores = lab.rows("results/c/scores.csv");
    let score = |variant: &str, benchmark: &str| {
        scores
            .iter()
            .find(|row| {
                row["variant"] == variant && row["benchmark"] == format!("synthetic-{benchmark}")
            })
            .unwrap()["value"]
            .parse::<f64>()
            .ok()
    };
    for variant in ["subwords", "words"] {
        assert!(
            score(variant, "similarity") > Some(0.7) && score(variant, "analogy") > Some(0.3),
            "{variant}"
        );
    }
    assert!(score("subwords", "unseen") > Some(0.6) && score("words", "unseen").is_none());
    for benchmark in ["similarity", "unseen"] {
        assert!(score("untrained", benchmark).unwrap() < 0.3, "{benchmark}");
    }
}

#[test]
fn names_resolve_in_the_data_folder_or_say_what_to_put_where() {
    let lab = Lab::new("");
    lab.write("v.vec", "cat 1 0\ndog 1 1\ncar 0 1\n");
    assert_says(
        &lab.fails("eval v.vec simlex"),
        &["SimLex-999.txt", "SimLex-999.zip", &lab.path("data").display().to_string()],
    );
    assert_says(&lab.fails("eval v.vec msr"), &["msr.txt", "EXP_DATA"]);
    lab.write("data/any/where/SimLex-999.txt", "cat dog 9\ndog car 9\ncat car 1\n");
    assert_says(
        &lab.ok("eval v.vec simlex --csv"),
        &["benchmark,section,metric,value,answered,in_vocab,total", "simlex,all,spearman,1,3,3,3"],
    );
    let listing = lab.ok("data");
    assert_says(
        listing.lines().find(|line| line.starts_with("simlex")).unwrap(),
        &["present", "Hill"],
    );
}

#[test]
fn changed_text_is_never_answered_from_earlier_work() {
    let lab = Lab::new("corpus.source = 'text'");
    let hashes = ["a b c d\n", "a b d c\n"].map(|line| {
        lab.write("text", line.repeat(50));
        lab.ok("c.toml");
        lab.column("results/c/runs.csv", "model_hash")
    });
    assert_ne!(hashes[0], hashes[1]);
    let before = lab.tables("results/c");
    lab.write("text", "");
    assert_says(&lab.fails("c.toml"), &["no words"]);
    assert_says(&lab.fails("verify results/c"), &["not the data"]);
    assert_eq!(lab.tables("results/c"), before);
}
