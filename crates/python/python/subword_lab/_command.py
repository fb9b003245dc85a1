"""The `exp` command."""

import os
import signal
import sys

from . import _native


def main() -> int:
    # Python's own handler would wait for the command to end.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.command(["exp", *sys.argv[1:]], os.path.abspath(sys.argv[0]))
