"""Python's garbage collector in a process that lasts."""

import gc


def collect_seldom() -> None:
    """A session is many small objects and no cycles, so most collections would only walk them."""
    gc.freeze()
    gc.set_threshold(100_000)
    gc.enable()
