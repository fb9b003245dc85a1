"""Train, query and compare word embeddings. Settings are the keys of a config file."""

from ._native import Learner, Model, load
from ._study import Results, Scorer, run
from ._train import train

__all__ = ["Learner", "Model", "Results", "Scorer", "load", "run", "train"]
