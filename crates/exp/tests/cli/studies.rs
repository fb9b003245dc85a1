use std::process::Stdio;
use std::time::Duration;

use super::*;

const GRID: &str = "seeds = [1, 2]\n[sweep]\n'subword.minn' = [3, 5]\n'subword.maxn' = [0, 4, 5]\n'eval.oov' = ['skip', 'subword']\n";

#[test]
fn a_trial_is_the_same_alone_in_a_sweep_and_on_any_threads_or_instructions() {
    let lab = Lab::new(GRID);
    lab.ok("c.toml --out sweep");
    let in_sweep = lab.rows("sweep/runs.csv").pop().unwrap();
    let alone =
        "c.toml --set subword.minn=5 --set subword.maxn=5 --set eval.oov=subword --set seeds=2";
    for (threads, simd) in [(1, "none"), (3, "avx2"), (2, "avx512")] {
        succeeded(
            lab.command(&format!("{alone} --threads {threads} --out {simd}")).env("EXP_SIMD", simd),
        );
        let run = &lab.rows(&format!("{simd}/runs.csv"))[0];
        assert_eq!(
            (&run["trial"], &run["model_hash"]),
            (&in_sweep["trial"], &in_sweep["model_hash"])
        );
        assert_eq!(lab.tables(simd), lab.tables("none"));
    }
    assert!(
        lab.path("none/loss.png").exists()
            && lab.path("none/sections.svg").exists()
            && lab.path("sweep/heatmap.png").exists()
    );
}

#[test]
fn no_work_is_done_twice_and_no_old_rows_remain() {
    let lab = Lab::new(GRID);
    // minn 5 with maxn 4 is left out, minn means nothing without subwords, and oov needs no training.
    assert_says(
        &lab.ok("c.toml --dry-run"),
        &["20 trials of 10 settings (2 excluded) need 8 models"],
    );
    assert!(!lab.path("results").exists());
    lab.ok("c.toml");
    let seconds = lab.column("results/c/runs.csv", "seconds");
    assert_says(&lab.ok("c.toml --dry-run --set seeds=[1,2,3]"), &["4 are still to make"]);
    lab.configure("seeds = [1, 2]\n[sweep]\n'subword.minn, subword.maxn' = [[3, 4], [5, 5], [2, 2]]\n[[exclude]]\nsubword.minn = [2]");
    assert_says(&lab.ok("c.toml --dry-run"), &["0 are still to make"]);
    lab.ok("c.toml");
    assert_eq!(lab.column("results/c/runs.csv", "subword.minn"), ["3", "3", "5", "5"]);
    assert!(lab.column("results/c/runs.csv", "seconds").iter().all(|time| seconds.contains(time)));
    assert!(
        !lab.path("results/c/heatmap.png").exists() && !lab.path("results/c/shared.csv").exists()
    );
}

#[test]
fn kills_shards_rivals_and_damage_all_end_in_the_same_tables() {
    let lab = Lab::new(&format!(
        "output.checkpoint_seconds = 0\neval.every_epoch = true\ntrain.epochs = 4\n{GRID}"
    ));
    lab.ok("c.toml --out whole");
    let spawn =
        |line: &str| lab.command(line).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    for millis in [40, 170, 90, 230, 130, 310, 110] {
        let mut run = spawn("c.toml --out killed");
        std::thread::sleep(Duration::from_millis(millis));
        run.kill().and(run.wait()).unwrap();
    }
    lab.ok("c.toml --out killed");

    assert_says(&lab.ok("c.toml --out sharded --shard 1/3"), &["of 20 trials are finished"]);
    lab.ok("c.toml --out sharded --shard 3/3");
    lab.ok("c.toml --out sharded --shard 2/3");

    let rivals = [spawn("c.toml --out rivals"), spawn("c.toml --out rivals")];
    assert!(rivals.into_iter().all(|mut rival| rival.wait().unwrap().success()));
    for (index, file) in lab
        .path("rivals/.trials")
        .read_dir()
        .unwrap()
        .enumerate()
        .filter(|(index, _)| index % 3 == 0)
    {
        std::fs::write(file.unwrap().path(), vec![7; index]).unwrap();
    }
    lab.ok("c.toml --out rivals");

    for folder in ["killed", "sharded", "rivals"] {
        assert_eq!(lab.tables(folder), lab.tables("whole"), "{folder}");
        assert_eq!(lab.read(&format!("{folder}/epochs.csv")), lab.read("whole/epochs.csv"));
    }
    lab.ok("c.toml --out unwatched --set eval.every_epoch=false");
    assert_eq!(
        lab.column("unwatched/runs.csv", "model_hash"),
        lab.column("whole/runs.csv", "model_hash")
    );
}

#[test]
fn a_killed_trial_resumes_from_its_checkpoint() {
    let lab = Lab::new("output.checkpoint_seconds = 0\ntrain.epochs = 150\neval.benchmarks = []");
    lab.ok("c.toml --out whole");
    let mut run = lab.command("c.toml --out killed").stderr(Stdio::piped()).spawn().unwrap();
    // The first epoch's checkpoint is written before the second epoch is reported.
    let said = std::io::BufReader::new(run.stderr.take().unwrap());
    let mut lines = std::io::BufRead::lines(said);
    assert!(lines.any(|line| line.unwrap().starts_with("epoch 2 ")));
    run.kill().and(run.wait()).unwrap();
    let said = lab.notices("c.toml --out killed");
    assert!(said.contains("resuming after") && !said.contains("epoch 1 "), "{said}");
    assert_eq!(lab.hashes("killed"), lab.hashes("whole"));
}

#[test]
fn a_diverging_trial_fails_alone() {
    let lab = Lab::new("output.keep_models = true\nsweep.'train.lr' = [1e6, 0.05]");
    assert_says(&lab.fails("c.toml"), &["1 of 2 trials failed", "epoch 1", "1000000"]);
    assert_eq!(lab.column("results/c/runs.csv", "status"), ["failed", "ok"]);
    assert_eq!(lab.path("results/c/models").read_dir().unwrap().count(), 1);
    assert_says(
        &lab.ok("c.toml --set train.lr=0.65 --set train.epochs=1 --out hot"),
        &["higher loss than an untrained"],
    );
    lab.fails("c.toml --set train.lr=1e6 --out alone");
    assert!(
        lab.column("alone/runs.csv", "status") == ["failed"] && !lab.path("alone/models").exists()
    );
}

#[test]
fn variants_are_compared_selected_verified_and_rebuilt() {
    let lab = Lab::new("");
    lab.ok("c.toml --out other");
    lab.ok("export other other.vec");
    lab.configure("seeds = [1, 2, 3]\neval.resamples = 200\nstudy = { baseline = 'untrained', select = 'synthetic-similarity' }\noutside.theirs = 'other.vec'\n[variants.trained]\ntrain.epochs = 9\n[variants.untrained]\ntrain.epochs = 0");
    lab.ok("c.toml --out r");
    let is_ours =
        |row: &&Row| row["variant"] == "trained" && row["benchmark"] == "synthetic-similarity";
    let values = |variant: &str| -> Vec<f64> {
        let rows = lab.rows("r/scores.csv").into_iter().filter(|row| {
            row["variant"] == variant
                && row["benchmark"] == "synthetic-similarity"
                && row["section"] == "all"
                && row["metric"] == "spearman"
        });
        rows.map(|row| row["value"].parse().unwrap()).collect()
    };
    let difference =
        lab.rows("r/differences.csv").iter().find(is_ours).unwrap()["mean"].parse::<f64>().unwrap();
    assert!(
        (difference
            - (values("trained").iter().sum::<f64>() - values("untrained").iter().sum::<f64>())
                / 3.0)
            .abs()
            < 1e-12
    );
    assert_eq!(lab.column("r/best.csv", "verdict")[..2], ["best on dev", "differs from the best"]);
    assert!(
        lab.rows("r/summary.csv")
            .iter()
            .all(|row| row["ci_low"].is_empty() == (row["n"].parse::<u32>().unwrap() < 2))
    );
    let overlaps = lab.column("r/stability.csv", "neighbour_overlap");
    assert!(
        overlaps.len() == 2
            && overlaps[0].parse::<f64>().unwrap() > 5.0 * overlaps[1].parse::<f64>().unwrap()
    );
    // The outside model has no subwords, and so answers fewer items.
    assert!(lab.rows("r/shared.csv").iter().any(|row| row["variant"] == "theirs"));

    let runs = lab.rows("r/runs.csv");
    assert_eq!(
        runs.iter().map(|run| !run["model"].is_empty()).collect::<Vec<_>>(),
        [true, false, false, false, false, false, false]
    );
    let rebuilt = lab.ok(&format!("rebuild r {}", runs[1]["trial"]));
    assert_says(&lab.ok(&format!("info {rebuilt}")), &[&runs[1]["model_hash"]]);
    assert_says(&lab.ok("verify r"), &["All 7 trials match"]);
    lab.write(
        "r/scores.csv",
        lab.read("r/scores.csv").replacen(&values("trained")[0].to_string(), "0.99", 1),
    );
    assert_says(&lab.fails("verify r"), &["1 of 7 trials differ"]);
}

#[test]
fn reports_are_rebuilt_from_the_tables_and_keep_text_as_text() {
    let lab = Lab::new(
        "plot.words = ['<script>', 'a&b', 'third']\n[variants.'=1+1']\n[variants.'<script>a,b']\nmodel.dim = 8\n[variants.'50%_$(x)']\nmodel.dim = 9",
    );
    lab.ok("c.toml --out r");
    assert_eq!(lab.column("r/runs.csv", "variant"), ["'=1+1", "<script>a,b", "50%_$(x)"]);
    assert_says(&lab.read("r/table.tex"), &["\n=1+1", "50\\%\\_\\$(x)"]);
    let files = ["report.html", "README.md", "effects.svg", "map.svg", "methods.txt"]
        .map(|name| format!("r/{name}"));
    let pdf = || std::fs::read(lab.path("r/effects.pdf")).unwrap();
    let first_pdf = pdf();
    std::fs::remove_file(lab.path("r/effects.pdf")).unwrap();
    let before = files.each_ref().map(|name| lab.read(name));
    assert!(before.iter().all(|text| !text.contains("<script")));
    assert_says(&before[4], &["16, 8 or 9 dimensions", "30,000 tokens", "shuffles the text"]);
    files.iter().for_each(|name| std::fs::remove_file(lab.path(name)).unwrap());
    std::fs::remove_dir_all(lab.path("r/.trials")).unwrap();
    lab.ok("report r");
    assert_eq!((files.map(|name| lab.read(&name)), pdf()), (before, first_pdf));
}

#[test]
fn equal_counts_have_one_order_in_every_process() {
    let lab = Lab::new("corpus.source = 'text'\nvocab.min_count = 1\ntrain.subsample = 0");
    lab.write("text", "d c b a");
    let [one, four] = [1, 4].map(|threads| {
        lab.ok(&format!("c.toml --threads {threads} --out {threads}"));
        lab.ok(&format!("export {threads} v.vec"));
        lab.read("v.vec")
    });
    assert_eq!(one.lines().map(|line| &line[..1]).collect::<String>(), "4abcd");
    assert_eq!(one, four);
}

#[test]
fn a_collision_free_model_serves_every_bucket_count() {
    let lab = Lab::new("subword.hashing = false\nsweep.'subword.buckets' = [9, 99]");
    assert_says(&lab.ok("c.toml --dry-run"), &["need 1 models"]);
    lab.ok("c.toml --out sweep");
    lab.ok("c.toml --out alone --set subword.buckets=99");
    assert_eq!(
        lab.column("sweep/runs.csv", "model_hash")[1..],
        lab.column("alone/runs.csv", "model_hash")
    );
}

#[test]
fn a_race_keeps_its_vectors_for_a_study() {
    let lab = Lab::new("outside.raced = 'results/race/models/only-ours-1.vec'");
    lab.write("text", "one two three four\n".repeat(50));
    lab.write("pairs", "one two 1\ntwo four 2\nthree one 3\n");
    lab.write(
        "race.toml",
        "measures = ['pairs']\nscoring = []\ndefaults.dim = 3\ncases.only.trainers = ['ours']\n\
         trainers.ours = '{exp} small.toml --out {out} --set corpus.source={corpus} --set model.dim={dim} --set output.export=vec'",
    );
    lab.ok("bench race.toml text --repeats 1 --keep");
    lab.ok("c.toml --set eval.benchmarks=pairs");
    let scores = lab.rows("results/c/scores.csv");
    let scored: f64 =
        scores.iter().find(|row| row["variant"] == "raced").unwrap()["value"].parse().unwrap();
    assert_eq!(lab.column("results/race/runs.csv", "pairs"), [format!("{scored:.4}")]);
}
