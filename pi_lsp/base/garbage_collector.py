"""Tunes Python's garbage collector for a long-running process."""

import gc


def collect_rarely() -> None:
    """Collect rarely: a session is many small objects without cycles, so most collections would free nothing."""
    gc.freeze()
    gc.set_threshold(100_000)
    gc.enable()
