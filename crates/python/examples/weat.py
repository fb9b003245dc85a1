"""Does a model's bias depend on its subwords? WEAT (Caliskan et al. 2017) as a scorer.

python weat.py en-5m WEAT.json flowers insects pleasant_5 unpleasant_5a

The JSON file names lists of words: two of targets, then two of attributes.
"""

import json
import sys
from pathlib import Path

import numpy as np

import subword_lab as sl

text, lists_file, *names = sys.argv[1:]
lists = json.loads(Path(lists_file).read_text(encoding="utf-8"))


def effect_size(model: sl.Model) -> float:
    # All settings share their vocabulary, so known words alone keep them comparable.
    rows = [model.vectors([word for word in lists[name] if word in model]) for name in names]
    x, y, a, b = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True) for vectors in rows)
    of_x, of_y = (targets @ (a.mean(axis=0) - b.mean(axis=0)) for targets in (x, y))
    return float((of_x.mean() - of_y.mean()) / np.concatenate([of_x, of_y]).std(ddof=1))


study = {
    "seeds": [1, 2, 3],
    "corpus.source": text,
    "eval.benchmarks": [],
    "variants": {"words": {"subword.maxn": 0}, "n-grams": {}},
}
results = sl.run(study, out="results/weat", scorers={"weat": effect_size})
print(results["differences"][["variant", "benchmark", "mean", "ci_low", "ci_high", "p"]])
