"""Shrinks a fastText .bin with compress-fasttext: MODEL OUT WORDS NGRAMS PARTS BENCHMARK...

Prints the size, the seconds from opening to saving, and Spearman's correlation over all pairs of
each benchmark, a file with two words and a score on each line.
"""

import sys
import time
from pathlib import Path

import compress_fasttext
from gensim.models.fasttext import load_facebook_vectors
from scipy.stats import spearmanr

model, out, n_words, n_ngrams, n_parts, *benchmarks = sys.argv[1:]
started = time.perf_counter()
small = compress_fasttext.prune_ft_freq(
    load_facebook_vectors(model), int(n_words), int(n_ngrams), qdim=int(n_parts)
)
small.save(out)
print(f"{Path(out).stat().st_size / 1e6:.2f} MB in {time.perf_counter() - started:.1f} s")
for benchmark in benchmarks:
    pairs = [line.lower().split()[:3] for line in Path(benchmark).read_text().splitlines()]
    cosines = [small.similarity(first, second) for first, second, _ in pairs]
    print(benchmark, f"{spearmanr(cosines, [float(score) for *_, score in pairs])[0]:.3f}")
