"""Texts to vectors, as a step of a scikit-learn pipeline."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from . import _native
from ._train import PathLike, Settings, Texts, train


class TextVectorizer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Gives each text its paragraph vector, or else the mean of its words' unit vectors.

    `fit` trains a model on the texts with `settings`, unless `model` gives one or its path.
    """

    def __init__(
        self, settings: Settings | None = None, model: _native.Model | PathLike | None = None
    ) -> None:
        self.settings = settings
        self.model = model

    def fit(self, texts: Texts, y: object = None) -> Self:
        if self.model is None:
            if isinstance(texts, str):
                raise TypeError("expected several texts, not one string; put it in a list")
            self.model_ = train(texts, self.settings, quiet=True)
        elif self.settings:
            raise ValueError("give a model, or the settings to train one with, but not both")
        elif isinstance(self.model, _native.Model):
            self.model_ = self.model
        else:
            self.model_ = _native.load(self.model)
        return self

    def fit_transform(self, texts: Texts, y: object = None) -> NDArray[np.float32]:
        # A generator can be read only once.
        texts = list(texts) if iter(texts) is texts else texts
        return self.fit(texts).transform(texts)

    def transform(self, texts: Texts) -> NDArray[np.float32]:
        check_is_fitted(self)
        if self.model_.has_paragraph_vectors:
            return self.model_.infer(texts)
        return self.model_.sentence_vectors(texts)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[Any]:
        check_is_fitted(self)
        return np.array([f"vector{column}" for column in range(self.model_.dim)], dtype=object)
