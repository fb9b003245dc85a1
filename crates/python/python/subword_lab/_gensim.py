"""Conversion to gensim."""

from gensim.models import KeyedVectors

from ._native import Model


def keyed_vectors(model: Model) -> KeyedVectors:
    vectors = KeyedVectors(model.dim)
    vectors.index_to_key = model.words
    vectors.key_to_index = {word: index for index, word in enumerate(vectors.index_to_key)}
    vectors.vectors = model.vectors()
    if model.counts is not None:
        vectors.expandos["count"] = model.counts.astype("int64")
    return vectors
