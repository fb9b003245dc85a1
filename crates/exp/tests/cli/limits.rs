//! A careless user: what lies past a limit is refused, with the name of its setting.

use super::*;

#[test]
fn each_size_has_a_limit() {
    let lab = Lab::new("");
    for (key, most) in [
        ("model.dim", 10_000u64),
        ("model.window", 1000),
        ("model.negatives", 1000),
        ("subword.buckets", 1 << 31),
        ("subword.maxn", 100),
        ("train.epochs", 100_000),
    ] {
        lab.ok(&format!("c.toml --dry-run --set {key}={most}"));
        assert_says(
            &lab.fails(&format!("c.toml --set {key}={}", most + 1)),
            &[key, &most.to_string()],
        );
    }
}

#[test]
fn studies_and_chains_of_configs_have_limits() {
    let values: Vec<usize> = (1..=1000).collect();
    let axes = [
        "model.dim",
        "model.window",
        "model.negatives",
        "train.epochs",
        "train.chunk",
        "vocab.min_count",
        "eval.top_k",
    ];
    let lab = Lab::new(&axes.map(|key| format!("sweep.'{key}' = {values:?}\n")).concat());
    assert_says(&lab.fails("c.toml"), &["over 100000 trials", "split the study"]);

    lab.write("0.toml", SMALL);
    (1..40).for_each(|depth| {
        lab.write(&format!("{depth}.toml"), format!("extends = '{}.toml'", depth - 1))
    });
    lab.ok("32.toml --dry-run");
    assert_says(&lab.fails("33.toml"), &["extends", "32 files deep"]);
}

#[test]
fn a_huge_file_in_the_place_of_a_small_one_is_refused() {
    let lab = Lab::new("");
    lab.write("v.vec", "cat 1 0\ndog 1 1\n");
    std::fs::File::create(lab.path("huge")).unwrap().set_len(65 << 20).unwrap();
    for line in ["huge", "eval v.vec huge", "c.toml --set locks.file=huge"] {
        assert_says(&lab.fails(line), &["huge", "64 MiB"]);
    }
    lab.write("token", "x".repeat(2 << 20));
    assert_says(&lab.fails("c.toml --set corpus.source=token"), &["token:1", "1 MiB"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_trial_beyond_the_memory_at_hand_is_refused_before_it_starts() {
    let lab = Lab::new("corpus.source = 'text'\nvocab.min_count = 1\nmodel.dim = 10_000");
    lab.write("text", (0..20_000).map(|word| format!("w{word} ")).collect::<String>());
    let refused = lab.after("ulimit -v 2000000", "c.toml --threads 2");
    assert_eq!(refused.status.code(), Some(1));
    assert_says(&String::from_utf8_lossy(&refused.stderr), &["needs about 3.1 GB", "model.dim"]);
}
