"""The best settings within a time budget, by Optuna: chosen on dev, reported on test.

python search.py en-5m men 600
"""

import sys
from typing import Any

import optuna

import subword_lab as sl

text, benchmark, seconds = sys.argv[1:]


def score(settings: dict[str, Any], half: str) -> dict[str, Any]:
    rows = sl.train(text, settings, quiet=True).evaluate([benchmark], {"eval.split": True})
    return next(row for row in rows if row["section"] == half)


def on_dev(trial: optuna.Trial) -> float:
    trial.suggest_float("train.lr", 0.01, 0.15, log=True)
    trial.suggest_int("model.window", 2, 10)
    return float(score(trial.params, "dev")["value"])


search = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=1))
search.optimize(on_dev, timeout=float(seconds))
test = score(search.best_params, "test")
print(f"{search.best_params}: {search.best_value:.3f} on dev after {len(search.trials)} trials")
print(f"On test: {test['value']:.3f} [{test['ci_low']:.3f}, {test['ci_high']:.3f}]")
