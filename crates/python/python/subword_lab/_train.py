"""One model from a file or from texts in memory."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from . import _native
from ._progress import Progress

PathLike: TypeAlias = str | os.PathLike[str]
Texts: TypeAlias = Iterable[str | Iterable[str]]
Settings: TypeAlias = Mapping[str, Any]


def train(
    text: PathLike | Iterable[os.PathLike[str]] | Texts,
    settings: Settings | None = None,
    *,
    config: PathLike | None = None,
    threads: int | None = None,
    quiet: bool = False,
) -> _native.Model:
    """Trains one model, to the hash that the command gives.

    `text` is a path or a name of the catalogue, a list of `Path` objects, or any iterable of
    strings or of token lists, which is read once. `settings` win over the `config` file.
    """
    is_list_of_paths = isinstance(text, list | tuple) and text and isinstance(text[0], os.PathLike)
    tables = [dict(settings or {})]
    texts = None
    if isinstance(text, str | os.PathLike) or is_list_of_paths:
        tables.append({"corpus.source": text})
    elif isinstance(text, Mapping) or hasattr(text, "columns"):
        raise TypeError("this is a table; give the column that holds the texts")
    else:
        texts = _texts_of_records(text, tables[0])
    with Progress(quiet) as progress:
        return _native.train(config, tables, texts, threads, progress)


def _texts_of_records(items: Iterable[Any], settings: dict[str, Any]) -> Iterable[Any]:
    """A streamed data set gives dicts, whose text `corpus.field` names."""
    field = settings.pop("corpus.field", "text")
    return (item[field] if isinstance(item, Mapping) else item for item in items)
