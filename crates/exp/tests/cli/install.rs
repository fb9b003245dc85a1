//! A new user, who has the program and nothing beside it.

use super::*;

#[test]
fn init_writes_valid_examples_and_keeps_what_the_user_changed() {
    let lab = Lab::new("");
    assert_says(&lab.fails("configs/sg_ns.toml"), &["exp init"]);
    lab.ok("init");
    lab.ok(
        "configs/sg_ns.toml --set synthetic.tokens=20000 --set train.subsample=0 --set model.dim=8",
    );

    // Stand-ins for the data and the models that the examples name.
    lab.write("text", "x\tone two three four\n".repeat(50));
    for language in ["en", "de", "ru"] {
        lab.write(&format!("morphs-{language}.txt"), "one\to ne");
    }
    for folder in ["configs", "experiments"] {
        for name in lab.list(folder, "").iter().filter(|name| name.ends_with(".toml")) {
            let file = format!("{folder}/{name}");
            let config = lab.read(&file);
            let pieces = config.split('"').map(|piece| {
                if piece.starts_with("../results/") { "../results/sg_ns" } else { piece }
            });
            lab.write(&file, pieces.collect::<Vec<_>>().join("\""));
            let plan = lab.ok(&format!(
                "{file} --dry-run --set corpus.source=text --set eval.benchmarks=[google,ws353] \
                 --set eval.labelled_texts=[text,text] --set plot.benchmarks=[] --set study.select=google"
            ));
            assert_says(&plan, &["estimated memory"]);
        }
    }
    lab.write("configs/sg_hs.toml", "mine");
    lab.ok("init");
    assert_eq!(lab.read("configs/sg_hs.toml"), "mine");
}

#[test]
fn the_reference_and_the_schema_are_current() {
    let lab = Lab::new("");
    for (file, command) in [("docs/config.md", "keys"), ("configs/schema.json", "schema")] {
        let text = std::fs::read_to_string(repository().join(file)).unwrap();
        assert!(text.ends_with(&lab.ok(command)), "end {file} with the output of `exp {command}`");
    }
    let schema: serde_json::Value = serde_json::from_str(&lab.ok("schema")).unwrap();
    assert_eq!(
        schema["definitions"]["model.loss"]["enum"],
        serde_json::json!(["ns", "hs", "both"])
    );
    let swept = &schema["properties"]["sweep"]["properties"];
    assert!(swept["model.dim"].is_object() && swept["output.export"].is_null());
}

#[test]
fn shells_complete_the_commands() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert_says(&Lab::new("").ok(&format!("completions {shell}")), &["verify", "dry-run"]);
    }
}
