"""Holds the dlavp program. It is apart from the package `dlavp`, so that the command does not wait for NumPy."""

import os
import signal
import sys


def path() -> str:
    """Returns the program that does the work: the wheel's own, unless DLAVP_PROGRAM names another."""
    return os.environ.get("DLAVP_PROGRAM") or os.path.join(os.path.dirname(__file__), "bin", "dlavp")


def main() -> None:
    # Python ignores this signal, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(path(), ["dlavp", *sys.argv[1:]])
