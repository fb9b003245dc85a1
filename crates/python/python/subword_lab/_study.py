"""Studies and their results folders."""

import csv
import html
import io
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from . import _native
from ._progress import Progress
from ._train import PathLike, Settings

if TYPE_CHECKING:
    import pandas

Scorer: TypeAlias = Callable[[_native.Model], float | Mapping[str, float]]


class Results:
    """A results folder. `results["summary"]` is that table as a data frame, which needs pandas."""

    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder)
        self._rows = {Path(name).stem: rows for name, rows in _native.tables(folder)}

    @property
    def tables(self) -> list[str]:
        """The names of its tables."""
        return list(self._rows)

    def __getitem__(self, name: str) -> "pandas.DataFrame":
        import pandas

        if name not in self._rows:
            raise KeyError(f"there is no table `{name}`, only {', '.join(self._rows)}")
        text = io.StringIO()
        csv.writer(text).writerows(self._rows[name])
        text.seek(0)
        # Words and labels such as `none` and `null` are not missing values.
        return pandas.read_csv(text, keep_default_na=False, na_values=[""])

    def model(self, name: str = "") -> _native.Model:
        """The only or best model, or that of a variant or trial."""
        return _native.load(self.folder / name)

    def __repr__(self) -> str:
        return f"Results({str(self.folder)!r})"

    def _repr_html_(self) -> str:
        report = html.escape((self.folder / "report.html").read_text(encoding="utf-8"))
        style = "width: 100%; height: 40em; border: 0"
        return f'<iframe sandbox style="{style}" srcdoc="{report}"></iframe>'


def _named_numbers(scorer: Scorer, model: _native.Model) -> list[tuple[str, float]]:
    numbers = scorer(model)
    named = numbers if isinstance(numbers, Mapping) else {"": numbers}
    return [(name, float(number)) for name, number in named.items()]


def run(
    study: PathLike | Settings,
    settings: Settings | None = None,
    *,
    out: PathLike | None = None,
    scorers: Mapping[str, Scorer] | None = None,
    threads: int | None = None,
    quiet: bool = False,
) -> Results:
    """Runs a config file, or a dict of the same shape, into `out`; by default `results/NAME`.

    Each of `scorers` takes a model and returns a number, or a dict of them. Trials that fail are
    marked in the table `runs`; if all do, the first fault is raised.
    """
    file, tables = (None, [dict(study)]) if isinstance(study, Mapping) else (study, [])
    folder = Path("results", Path(file).stem if file else "study") if out is None else out
    own = [(name, partial(_named_numbers, scorer)) for name, scorer in (scorers or {}).items()]
    with Progress(quiet) as progress:
        tables.append(dict(settings or {}))
        for note in _native.run(file, tables, folder, own, threads, progress):
            progress.say(note)
    return Results(folder)
