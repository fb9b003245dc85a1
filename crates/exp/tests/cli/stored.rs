//! Folders that commit 5807d90 wrote. Every later release must open them; never write them again.

use super::*;

fn copied() -> Lab {
    let (lab, stored) = (Lab::new(""), repository().join("crates/exp/tests/stored"));
    for entry in walkdir::WalkDir::new(&stored)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file())
    {
        let name = entry.path().strip_prefix(&stored).unwrap();
        lab.write(name.to_str().unwrap(), std::fs::read(entry.path()).unwrap());
    }
    lab
}

#[test]
fn a_results_folder_gives_its_models_its_report_and_its_verification() {
    let lab = copied();
    let (runs, tables) = (lab.rows("finished/runs.csv"), lab.tables("finished"));
    for (model, run) in [("finished", 2), ("finished/subwords", 0)] {
        assert_says(&lab.ok(&format!("info {model}")), &[&runs[run]["model_hash"]]);
    }
    lab.ok("report finished");
    assert_says(&lab.read("finished/README.md"), &["| words | pairs | 0.652 | 0.765", "neighbour"]);
    assert_eq!(lab.tables("finished"), tables);

    assert_says(&lab.ok("verify finished"), &["All 4 trials match"]);
    let rebuilt = lab.ok(&format!("rebuild finished {}", runs[1]["trial"]));
    assert_says(&lab.ok(&format!("info {rebuilt}")), &[&runs[1]["model_hash"]]);
}

#[test]
fn a_killed_run_resumes_if_old_results_are_asked_for() {
    let lab = copied();
    let said = lab.notices("long.toml --out killed --set output.keep_old_results=true --set output.checkpoint_seconds=60");
    assert!(said.contains("resuming after") && !said.contains("epoch 1 "), "{said}");
    assert!(lab.hashes("killed")[0].starts_with("73e1d767bc2c1d00"));
}
