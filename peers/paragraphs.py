"""Times and scores paragraph vectors beside gensim's Doc2Vec, with the same settings.

    python peers/paragraphs.py TRAIN TEST

Each line of the two files has a label, an id and a text, between tabs. The Lee corpus is gensim's.
"""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from gensim.models.doc2vec import Doc2Vec, TaggedDocument
from gensim.test.utils import datapath
from gensim.utils import simple_preprocess
from numpy.typing import NDArray

import subword_lab as sl

Texts = list[list[str]]
Vectors = NDArray[Any]
# The vectors of the training texts, and what infers those of new ones.
Trained = tuple[Vectors, Callable[[Texts], Vectors]]


@dataclass
class Settings:
    architecture: str
    train_words: bool
    dim: int = 100
    epochs: int = 10
    min_count: int = 5
    seed: int = 1


def ours(texts: Texts, settings: Settings) -> Trained:
    keys = {
        "model.architecture": settings.architecture,
        "model.train_words": settings.train_words,
        "model.dim": settings.dim,
        "train.epochs": settings.epochs,
        "vocab.min_count": settings.min_count,
        "seeds": [settings.seed],
        "subword.maxn": 0,
        "corpus.tokenizer": "whitespace",
    }
    model = sl.train(texts, keys, threads=2, quiet=True)
    return model.labels()[1], model.infer


def gensim(texts: Texts, settings: Settings) -> Trained:
    model = Doc2Vec(
        [TaggedDocument(text, [number]) for number, text in enumerate(texts)],
        dm=int(settings.architecture == "dm"),
        dbow_words=int(settings.train_words),
        vector_size=settings.dim,
        epochs=settings.epochs,
        min_count=settings.min_count,
        seed=settings.seed,
        alpha=0.05,
        sample=1e-4,
        workers=2,
    )
    return model.dv.vectors, lambda new: np.array([model.infer_vector(text) for text in new])


def unit(vectors: Vectors) -> Vectors:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-12))


def labelled(path: str) -> tuple[NDArray[np.str_], Texts]:
    lines = Path(path).read_text(encoding="utf-8").splitlines()
    rows = [line.split("\t") for line in lines]
    rows = [row for row in rows if row[2].strip()]
    return np.array([row[0] for row in rows]), [row[2].split() for row in rows]


def lee_texts(name: str) -> Texts:
    lines = Path(datapath(name)).read_text(encoding="latin-1").splitlines()
    return [simple_preprocess(line) for line in lines]


def lee_correlation(train: Callable[[Texts, Settings], Trained], settings: Settings) -> float:
    _, infer = train(lee_texts("lee_background.cor"), settings)
    vectors = unit(infer(lee_texts("lee.cor")))
    pairs = np.triu_indices(len(vectors), 1)
    ratings = np.loadtxt(datapath("similarities0-1.txt"))
    return float(np.corrcoef((vectors @ vectors.T)[pairs], ratings[pairs])[0, 1])


def main() -> None:
    (train_labels, train_texts), (test_labels, test_texts) = map(labelled, sys.argv[1:])
    for architecture, train_words in [("dbow", False), ("dbow", True), ("dm", True)]:
        for train in [ours, gensim]:
            started = time.perf_counter()
            trained, infer = train(train_texts, Settings(architecture, train_words))
            between = time.perf_counter()
            inferred = infer(test_texts)
            ended = time.perf_counter()
            nearest = (unit(inferred) @ unit(trained).T).argmax(axis=1)
            accuracy = np.mean(train_labels[nearest] == test_labels)
            small = [Settings(architecture, train_words, 50, 40, 2, seed) for seed in range(1, 6)]
            lee = np.mean([lee_correlation(train, settings) for settings in small])
            print(
                f"{architecture}, {train_words=}, {train.__name__}:",
                f"training {between - started:.1f} s, inference {ended - between:.1f} s,",
                f"label accuracy {accuracy:.3f}, Lee {lee:.3f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
