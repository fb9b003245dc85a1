//! Records the commit that the program is built from, for the provenance of results.

use std::process::Command;

fn main() {
    let described =
        Command::new("git").args(["describe", "--always", "--dirty", "--abbrev=12"]).output();
    let commit =
        described.ok().filter(|output| output.status.success()).map(|output| output.stdout);
    println!(
        "cargo::rustc-env=EXP_COMMIT={}",
        String::from_utf8_lossy(&commit.unwrap_or("unknown".into())).trim()
    );
    // `exp init` holds these folders.
    println!("cargo::rerun-if-changed=../../configs\ncargo::rerun-if-changed=../../experiments");
    for package in ["core", "subword", "eval", "exp"] {
        println!("cargo::rerun-if-changed=../{package}/src");
    }
}
