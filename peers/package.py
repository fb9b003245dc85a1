"""Times the Python package beside gensim: TEXT, a plain file with a sentence on each line."""

import random
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from gensim.models import FastText, KeyedVectors

import subword_lab as sl


def seconds(work: Callable[[], object], repeats: int) -> float:
    """The median."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return sorted(times)[repeats // 2]


def race(name: str, ours: Callable[[], object], theirs: Callable[[], object], repeats: int) -> None:
    own, other = seconds(ours, repeats), seconds(theirs, repeats)
    print(f"{name}: {own:.4f} s against {other:.4f} s, {other / own:.1f}x", flush=True)


def queries(model: sl.Model, vectors: KeyedVectors) -> None:
    many = random.Random(1).choices(model.words, k=1_000_000)
    few = many[:1000]
    race("A million words at once, first", lambda: model.vectors(many), lambda: vectors[many], 1)
    race("The same again", lambda: model.vectors(many), lambda: vectors[many], 3)
    race("1,000 one by one", lambda: [model[w] for w in few], lambda: [vectors[w] for w in few], 9)

    def their_neighbours() -> object:
        return [vectors.most_similar(word) for word in few]

    race("1,000 most_similar", lambda: [model.most_similar(w) for w in few], their_neighbours, 3)
    race("The same as a batch", lambda: model.most_similar_each(few), their_neighbours, 3)


def main() -> None:
    lines = [line.split() for line in Path(sys.argv[1]).read_text(encoding="utf-8").splitlines()]
    settings = {"corpus.tokenizer": "whitespace", "train.epochs": 1}
    race(
        "One epoch on token lists",
        lambda: sl.train(lines, settings, threads=2, quiet=True),
        lambda: FastText(lines, sg=1, epochs=1, alpha=0.05, sample=1e-4, workers=2),
        1,
    )
    model = sl.train(lines, settings, quiet=True)
    vectors = model.to_gensim()
    queries(model, vectors)
    with tempfile.TemporaryDirectory() as folder:
        model.save(f"{folder}/m.model")
        print(f"Opening its file: {seconds(lambda: sl.load(f'{folder}/m.model'), 3):.3f} s")


if __name__ == "__main__":
    main()
