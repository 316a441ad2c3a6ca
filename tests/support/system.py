"""What differs between systems. A test that needs what this one lacks is skipped, and says what."""

import ctypes
import os
import time

import pytest

ON_WINDOWS = os.name == "nt"

windows_only = pytest.mark.skipif(not ON_WINDOWS, reason="only on Windows; scripts/test_windows.py runs it")


def needs_posix(what):
    if ON_WINDOWS:
        pytest.skip(f"Windows has no {what}")


def symlink(link, target):
    """Windows allows it only in developer mode, and Wine 8 reports success without making one."""
    try:
        link.symlink_to(target)
    except OSError:
        if not ON_WINDOWS:
            raise
    if not link.is_symlink():
        pytest.skip("symbolic links cannot be made here")


def file_size_limit(size):
    """A `preexec_fn` under which the disk seems full."""
    needs_posix("limit on a file's size")
    import resource

    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def reread_time_zone():
    if ON_WINDOWS:
        ctypes.cdll.ucrtbase._tzset()
    else:
        time.tzset()
