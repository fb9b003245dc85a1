//! Records the commit that the program is built from, and the examples that `exp init` writes.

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

fn main() -> Result<()> {
    println!("cargo::rustc-env=EXP_COMMIT={}", commit());
    for package in ["core", "subword", "eval", "exp"] {
        println!("cargo::rerun-if-changed=../{package}/src");
    }
    let out = std::env::var_os("OUT_DIR").expect("cargo sets it");
    std::fs::write(Path::new(&out).join("examples.rs"), examples()?)
}
