//! An unlucky user: nothing that was there is lost, and the message says what to do.

use super::*;

pub fn with_text(config: &str) -> Lab {
    let lab = Lab::new(&format!("corpus.source = 'text'\neval.benchmarks = 'pairs'\n{config}"));
    let line = |line: usize| format!("w{} w{} w{} red green\n", line % 7, line % 11, line % 40);
    lab.write("text", (0..200).map(line).collect::<String>());
    lab.write("pairs", "red green 9\nred w1 1\ngreen w2 2\n");
    lab
}

#[test]
fn files_of_the_user_are_never_overwritten_or_removed() {
    let lab = Lab::new("");
    lab.write("r/README.md", "mine");
    assert_says(&lab.fails("c.toml --out r"), &["README.md was not written by exp"]);
    std::fs::rename(lab.path("r/README.md"), lab.path("r/notes.csv")).unwrap();
    lab.ok("c.toml --out r");
    lab.ok("c.toml --out r --set model.dim=8");
    assert_eq!(lab.read("r/notes.csv"), "mine");
}

#[test]
fn edits_to_our_own_files_are_kept_aside() {
    let lab = with_text("");
    lab.ok("c.toml --out r");
    let edited = ["README.md", "sections.svg"].map(|name| {
        let text = lab.read(&format!("r/{name}")) + "my notes";
        lab.write(&format!("r/{name}"), &text);
        text
    });
    // One is written again, and the other would be removed.
    lab.ok("c.toml --out r --set plot.figures=loss");
    assert!(!lab.path("r/sections.svg").exists() && lab.path("r/loss.svg").exists());
    let aside: Vec<String> =
        lab.list("r", "edited-").iter().map(|name| lab.read(&format!("r/{name}"))).collect();
    assert!(aside.len() == 2 && edited.iter().all(|text| aside.contains(text)));
}

#[test]
fn a_protected_file_stays_as_it_is() {
    let lab = with_text("");
    lab.ok("c.toml --out r");
    lab.write("kept.vec", "mine");
    let mut permissions = lab.path("kept.vec").metadata().unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(lab.path("kept.vec"), permissions).unwrap();
    assert_says(&lab.fails("export r kept.vec"), &["kept.vec", "change its permissions"]);
    assert_eq!(lab.read("kept.vec"), "mine");
}

#[cfg(unix)]
#[test]
fn an_export_goes_through_a_link_or_a_redirection() {
    let lab = with_text("");
    lab.ok("c.toml --out r");
    lab.write("elsewhere/v.vec", "old");
    std::os::unix::fs::symlink("elsewhere/v.vec", lab.path("link.vec")).unwrap();
    lab.ok("export r link.vec");
    assert!(lab.path("link.vec").is_symlink() && lab.read("elsewhere/v.vec").starts_with("42 16"));

    lab.write("log", "earlier\n");
    assert!(lab.after("exec >> log", "export r /dev/stdout").status.success());
    assert!(lab.read("log").starts_with("earlier\n42 16"));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let lab = with_text("");
    lab.write("pairs", "a title\nred green 9\nred w1 1\n");
    for line in ["c.toml --out r", "nn r red", "export r v.vec", "eval r pairs"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = lab.command(line);
        assert!(
            command.stderr(writer.try_clone().unwrap()).stdout(writer).status().unwrap().success()
        );
    }
}

#[test]
fn a_corrupt_cache_is_made_again_and_an_unusable_one_is_named() {
    let lab = with_text("");
    lab.ok("c.toml --out first");
    let cached = format!("cache/{}", lab.list("cache", "")[0]);
    let whole = std::fs::read(lab.path(&cached)).unwrap();
    lab.write(&cached, &whole[..whole.len() - 9]);
    lab.ok("c.toml --out second");
    assert_eq!(lab.tables("second"), lab.tables("first"));
    assert_eq!(std::fs::read(lab.path(&cached)).unwrap(), whole);

    std::fs::remove_dir_all(lab.path("cache")).unwrap();
    lab.write("cache", "a file");
    assert_says(&lab.fails("c.toml --out third"), &["EXP_CACHE"]);
}

/// A limit on file size stops whichever write first passes it: by an error as on a full disk, or
/// by a signal that kills the process in mid-write.
#[cfg(unix)]
#[test]
fn a_write_that_fails_or_is_killed_leaves_the_earlier_results_whole() {
    let lab = with_text("output = { export = 'vec', checkpoint_seconds = 0 }");
    let second = "c.toml --set model.dim=64";
    lab.ok(&format!("{second} --out expected"));
    for (setup, blocks) in ["trap '' XFSZ", "ulimit -c 0"]
        .into_iter()
        .flat_map(|setup| [1, 8, 24, 40].map(|blocks| (setup, blocks)))
    {
        let out = format!("r{}-{blocks}", setup.len());
        lab.ok(&format!("c.toml --out {out}"));
        let model = format!("{out}/{}", lab.column(&format!("{out}/runs.csv"), "model")[0]);
        let before = (lab.tables(&out), lab.ok(&format!("info {model}")));

        let stopped =
            lab.after(&format!("{setup}; ulimit -f {blocks}"), &format!("{second} --out {out}"));
        assert_eq!(stopped.status.code(), setup.contains("trap").then_some(1), "{blocks}");
        if setup.contains("trap") {
            assert_says(&String::from_utf8_lossy(&stopped.stderr), &["choose another place"]);
        }
        assert!([&before.0, &lab.tables("expected")].contains(&&lab.tables(&out)));
        assert_eq!(lab.ok(&format!("info {model}")), before.1);

        lab.ok(&format!("{second} --out {out}"));
        assert_eq!(lab.tables(&out), lab.tables("expected"));
        for folder in ["", "/models", "/.trials"] {
            assert_eq!(lab.list(&format!("{out}{folder}"), ".subword-lab-draft"), [""; 0]);
        }
    }
}

#[test]
fn an_outside_model_that_is_damaged_or_gone_stops_nothing_else() {
    let lab = with_text("outside.theirs = 'theirs.vec'");
    lab.write("theirs.vec", "2 2\nred 1 0\n");
    assert_says(&lab.fails("c.toml --out r"), &["1 of 2 trials failed", "theirs.vec:1"]);
    assert_eq!(lab.column("r/runs.csv", "status"), ["ok", "failed"]);

    lab.write("theirs.vec", "red 1 0\ngreen 1 1\nw1 0 1\n");
    lab.ok("c.toml --out r");
    std::fs::remove_file(lab.path("theirs.vec")).unwrap();
    assert_says(&lab.ok("verify r"), &["1 outside models are missing", "All 1 trials match"]);
}

#[test]
fn rows_that_are_not_finite_are_never_scored_exported_or_trained_on() {
    let lab = with_text("subword.buckets = 1");
    lab.ok("c.toml --out r");
    lab.ok("export r m.bin --format fasttext");
    let mut bytes = std::fs::read(lab.path("m.bin")).unwrap();
    // The last number of the lone bucket, before the output matrix and its sizes.
    let at = bytes.len() - 42 * 16 * 4 - 17 - 4;
    bytes[at..at + 4].copy_from_slice(&f32::NAN.to_le_bytes());
    lab.write("m.bin", bytes);
    for line in
        ["eval m.bin pairs", "nn m.bin red", "export m.bin v", "c.toml --set train.init=m.bin"]
    {
        assert_says(&lab.fails(line), &["not finite"]);
    }
}
