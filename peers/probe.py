"""The probes of `exp eval`, made with scikit-learn: prints each section and its accuracy.

    python peers/probe.py VECTORS.npy TRAIN TEST

The files are CoNLL-U, or lines of a label, perhaps an id, and a text. The vectors are those of
`exp export`, of a lower-cased model without subwords.
"""

import lzma
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler, normalize

Matrix = NDArray[np.float32]


def lines(path: Path) -> list[list[str]]:
    data = path.read_bytes()
    text = (lzma.decompress(data) if path.suffix == ".xz" else data).decode()
    return [line.split("\t") for line in text.split("\n") if line]


class Vectors:
    def __init__(self, path: Path) -> None:
        words = path.with_suffix(".vocab.txt").read_text(encoding="utf-8").split("\n")[:-1]
        self.ids = {word: row for row, word in enumerate(words)}
        units = normalize(np.load(path))
        # The last row is for unknown words.
        self.units = np.vstack([units, np.zeros_like(units[0])])

    def of_words(self, words: list[str]) -> Matrix:
        return self.units[[self.ids.get(word.lower(), -1) for word in words]]

    def of_texts(self, texts: list[str]) -> Matrix:
        sums: Matrix = normalize([self.of_words(text.split()).sum(axis=0) for text in texts])
        return sums


def accuracy(train: Matrix, known: list[str], test: Matrix, asked: list[str]) -> float:
    return float(LogisticRegression(C=1).fit(train, known).score(test, asked))


def tags(rows: list[list[str]]) -> dict[str, dict[int, str]]:
    """For each attribute, the value of each word that has it."""
    found: dict[str, dict[int, str]] = defaultdict(dict)
    for word, row in enumerate(rows):
        for feature in [f"upos={row[3]}", *row[5].split("|")]:
            name, _, value = feature.partition("=")
            if value not in ("", "_"):
                found[name][word] = value
    return found


def tagging(vectors: Vectors, files: list[Path]) -> dict[str, float]:
    train, test = ([row for row in lines(file) if row[0].isdigit()] for file in files)
    scaler = StandardScaler()
    seen = scaler.fit_transform(vectors.of_words([row[1] for row in train]))
    new = scaler.transform(vectors.of_words([row[1] for row in test]))
    asked, scores = tags(test), {}
    for name, known in tags(train).items():
        if len(set(known.values())) > 1 and asked[name]:
            scores[name] = accuracy(
                seen[list(known)],
                [*known.values()],
                new[list(asked[name])],
                [*asked[name].values()],
            )
    return scores


def classification(vectors: Vectors, files: list[Path]) -> dict[str, float]:
    train, test = (lines(file) for file in files)
    scaler = StandardScaler()
    seen = scaler.fit_transform(vectors.of_texts([row[-1] for row in train]))
    new = scaler.transform(vectors.of_texts([row[-1] for row in test]))
    return {"all": accuracy(seen, [row[0] for row in train], new, [row[0] for row in test])}


def scores(vectors: Path, files: list[Path]) -> dict[str, float]:
    probe = tagging if ".conllu" in files[0].suffixes else classification
    return probe(Vectors(vectors), files)


if __name__ == "__main__":
    first, *rest = map(Path, sys.argv[1:])
    for section, value in scores(first, rest).items():
        print(f"{section}\t{value:.4f}")
