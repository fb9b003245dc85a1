//! The library, as the command and other callers use it.

use std::sync::{Arc, Mutex, OnceLock};

use exp::{Config, ErrorKind, Event, Reach};

use super::*;

fn silent(folders: &Lab) -> exp::Lab {
    exp::Lab::default().with_cache(folders.path("cache")).with_data(folders.path("data"))
}

fn small() -> Config {
    Config::from_toml(SMALL, "".as_ref()).unwrap()
}

#[test]
fn a_caller_gets_the_commands_results_as_values() {
    let folders = Lab::new("");
    folders.ok("c.toml --out command");
    let (lab, folder) = (silent(&folders), folders.path("library"));
    let study = lab.plan(small()).unwrap();
    // The handles own all that they need.
    let outcome = std::thread::spawn({
        let folder = folder.clone();
        move || study.run(&folder)
    });
    let tables = outcome.join().unwrap().unwrap().report.unwrap().tables;
    assert_eq!(folders.tables("library"), folders.tables("command"));
    assert!(lab.verify(&folder, &[], &Default::default()).unwrap().trials[0].matches());

    let (model, mut config) = (exp::open(&folder).unwrap(), Config::default());
    config.set("eval.resamples", 20).unwrap();
    let scorer = lab.scorer(&config, Reach::Benchmarks).unwrap();
    let answers = scorer.answer(&model, &["synthetic-analogy".into()]).unwrap();
    assert_eq!(answers.scores()[0], tables.scores[0].score);
    let written = exp::export(&model, &folders.path("v.model"), None).unwrap();
    assert_eq!(exp::open(&written[0]).unwrap().hash(), tables.runs[0].model_hash.as_ref().unwrap());
    assert_eq!(config.set("model.dim", 0).unwrap_err().kind(), ErrorKind::Invalid);
}

/// A lab that calls `act` after its first epoch.
fn acting(folders: &Lab, act: impl Fn(&exp::Lab) + Send + Sync + 'static) -> exp::Lab {
    let lab = silent(folders);
    let handle = lab.clone();
    lab.with_observer(move |event| {
        if matches!(event, Event::Stepped { step, .. } if step.epoch == 1) {
            act(&handle);
        }
    })
}

#[test]
fn a_cancelled_run_leaves_a_checkpoint_that_another_resumes_from() {
    let folders = Lab::new("");
    folders.ok("c.toml --out whole");
    let cancelled =
        acting(&folders, exp::Lab::cancel).plan(small()).unwrap().run(&folders.path("r"));
    assert_eq!(cancelled.err().unwrap().kind(), ErrorKind::Cancelled);

    let epochs = Arc::new(Mutex::new(Vec::new()));
    let seen = epochs.clone();
    let lab = silent(&folders).with_observer(move |event| {
        if let Event::Stepped { step, .. } = event {
            seen.lock().unwrap().push(step.epoch);
        }
    });
    lab.plan(small()).unwrap().run(&folders.path("r")).unwrap();
    assert_eq!(*epochs.lock().unwrap(), [2]);
    assert_eq!(folders.tables("r"), folders.tables("whole"));
}

#[test]
fn a_start_that_is_overwritten_during_the_run_files_nothing() {
    let folders = Lab::new("");
    for seed in [1, 2] {
        folders.ok(&format!("c.toml --out {seed} --set seeds={seed}"));
        folders.ok(&format!("export {seed} {seed}.model"));
    }
    let (start, other) = (folders.path("1.model"), std::fs::read(folders.path("2.model")).unwrap());
    let mut config = small();
    config.set("train.init", start.to_str().unwrap()).unwrap();
    let once = OnceLock::new();
    let lab =
        acting(&folders, move |_| _ = once.get_or_init(|| std::fs::write(&start, &other).unwrap()));
    let error = lab.plan(config).unwrap().run(&folders.path("r")).err().unwrap();
    assert_eq!(error.kind(), ErrorKind::Changed);
    assert!(!folders.path("r/runs.csv").exists() && folders.list("r/models", "").is_empty());
}

#[test]
fn text_that_changes_after_it_was_planned_is_refused_and_not_cached() {
    let folders = faults::with_text("");
    let study = silent(&folders).plan(Config::load(&folders.path("c.toml")).unwrap()).unwrap();
    folders.write("text", "a b c\n".repeat(99));
    assert_eq!(study.run(&folders.path("r")).err().unwrap().kind(), ErrorKind::Changed);
    assert_eq!(folders.list("cache", ""), [""; 0]);
}

#[test]
fn a_table_that_lacks_a_column_is_refused_by_name() {
    let lab = Lab::new("");
    lab.ok("c.toml --out r");
    lab.write("r/scores.csv", lab.read("r/scores.csv").replacen("answered", "answers", 1));
    assert_says(&lab.fails("report r"), &["scores.csv", "no column answered"]);
}
