//! Records the commit and the code that the program is built from, and the examples that `exp init` writes.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Result;
use std::path::Path;
use std::process::Command;

fn commit() -> String {
    let described =
        Command::new("git").args(["describe", "--always", "--dirty", "--abbrev=12"]).output();
    let commit = described.ok().filter(|output| output.status.success());
    commit.map_or("unknown".into(), |output| String::from_utf8_lossy(&output.stdout).trim().into())
}

/// A Rust list of paths and contents. With `include_str!`, each edit of a config would cost users
/// of `cargo run` a new build.
fn examples() -> Result<String> {
    let root = Path::new("../..");
    let mut names = vec![".taplo.toml".to_owned(), "configs/schema.json".to_owned()];
    for folder in ["configs", "experiments"] {
        for file in root.join(folder).read_dir()? {
            let name = file?.file_name().to_string_lossy().into_owned();
            if name.ends_with(".toml") && !name.starts_with('.') {
                names.push(format!("{folder}/{name}"));
            }
        }
    }
    names.sort();
    let entry = |name: &String| {
        Ok(format!("({name:?}, {:?}),", String::from_utf8_lossy(&std::fs::read(root.join(name))?)))
    };
    Ok(format!("&[{}]", names.iter().map(entry).collect::<Result<String>>()?))
}

/// A hash of the files in these places. It need only differ between builds that differ.
fn code(places: &[&str]) -> Result<String> {
    // These shape no model and no score, so an edit of a figure retrains nothing.
    let is_presentation = |entry: &walkdir::DirEntry| {
        ["../exp/src/report", "../exp/src/results", "../exp/src/command"]
            .iter()
            .any(|place| entry.path() == Path::new(place))
    };
    let mut hasher = DefaultHasher::new();
    for place in places.iter().filter(|place| Path::new(place).exists()) {
        println!("cargo::rerun-if-changed={place}");
        let walk = walkdir::WalkDir::new(place).sort_by_file_name().into_iter();
        for entry in walk.filter_entry(|entry| !is_presentation(entry)) {
            let entry = entry?;
            let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            if entry.file_type().is_file() && !is_hidden {
                std::fs::read(entry.path())?.hash(&mut hasher);
            }
        }
    }
    Ok(format!("{:016x}", hasher.finish()))
}

fn main() -> Result<()> {
    println!("cargo::rustc-env=EXP_COMMIT={}", commit());
    let trainer = code(&["../core/src", "../subword/src", "../exp/src", "../../Cargo.lock"])?;
    println!("cargo::rustc-env=EXP_TRAINER_CODE={trainer}");
    println!("cargo::rustc-env=EXP_SCORER_CODE={trainer}{}", code(&["../eval/src"])?);
    let out = std::env::var_os("OUT_DIR").expect("cargo sets it");
    std::fs::write(Path::new(&out).join("examples.rs"), examples()?)
}
