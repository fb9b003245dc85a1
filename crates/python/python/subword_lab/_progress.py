"""Progress on standard error."""

import sys
import time
from typing import Self

BAR_WIDTH = 30
SECONDS_BETWEEN_BARS = 0.1


class Progress:
    """Notices as lines, and in a terminal or a notebook a bar that is drawn over itself."""

    def __init__(self, quiet: bool) -> None:
        self._quiet = quiet or sys.stderr is None
        self._has_bar = not self._quiet and (sys.stderr.isatty() or "ipykernel" in sys.modules)
        self._n_drawn = 0
        self._drawn_at = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._clear()

    def _clear(self) -> None:
        if self._n_drawn:
            print("\r" + " " * self._n_drawn, end="\r", file=sys.stderr, flush=True)
        self._n_drawn = 0

    def say(self, text: str) -> None:
        if not self._quiet:
            self._clear()
            print(text, file=sys.stderr, flush=True)

    def show(self, done: float, status: str) -> None:
        if not self._has_bar or time.monotonic() < self._drawn_at + SECONDS_BETWEEN_BARS:
            return
        line = f"{'█' * round(done * BAR_WIDTH):░<{BAR_WIDTH}} {done:4.0%}  {status}"
        print(f"\r{line:{self._n_drawn}}", end="", file=sys.stderr, flush=True)
        self._n_drawn = max(len(line), self._n_drawn)
        self._drawn_at = time.monotonic()
