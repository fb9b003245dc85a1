#!/usr/bin/env bash
# Packs the program, its manual and the examples for this system, and prints the archive's path.
set -euo pipefail
cd "$(dirname "$0")/.."

target=${CARGO_TARGET_DIR:-target}
# A fresh build takes in the current commit and examples.
cargo clean --release -p exp
cargo build --locked --release -p exp
version=$("$target/release/exp" --version | cut -d ' ' -f 2)
name=subword-lab-$version-$(rustc --print host-tuple)

stage=$(mktemp -d)
trap 'rm -r "$stage"' EXIT
mkdir "$stage/$name"
cp -R "$target/release/exp" README.md CHANGELOG.md LICENSE docs "$stage/$name"
(cd "$stage/$name" && ./exp init > /dev/null && mkdir licences)
cp crates/exp/assets/{README.md,LICENSE-*} "$stage/$name/licences"
cargo tree --locked -p exp --edges normal --prefix none --format '{lib}: {l} {r}' --no-dedupe |
  grep -v '^:' | sort -u > "$stage/$name/licences/libraries.txt"

tar -C "$stage" -czf "$target/$name.tar.gz" "$name"
echo "$target/$name.tar.gz"
