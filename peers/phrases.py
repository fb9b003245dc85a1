"""What `exp text` prints with `corpus.phrases`, made with gensim's `Phrases`.

python peers/phrases.py TEXT PASSES word2vec|npmi THRESHOLD
"""

import sys
from pathlib import Path

from gensim.models.phrases import Phrases


def joined(text: Path, passes: int, score: str, threshold: float) -> list[str]:
    sentences = [line.split() for line in text.read_text(encoding="utf-8").split("\n") if line]
    scoring = "default" if score == "word2vec" else score
    for _ in range(passes):
        phrases = Phrases(sentences, min_count=5, threshold=threshold, scoring=scoring)
        sentences = [phrases[sentence] for sentence in sentences]
    return [" ".join(sentence) for sentence in sentences]


if __name__ == "__main__":
    file, n_passes, name, least = sys.argv[1:]
    print("\n".join(joined(Path(file), int(n_passes), name, float(least))))
