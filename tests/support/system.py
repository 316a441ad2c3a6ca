"""What differs between systems. A test that needs what this one lacks is skipped, and says what."""

import ctypes
import os
import time

import pytest

ON_WINDOWS = os.name == "nt"
_SYNCHRONIZE = 0x100000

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


def are_private(*paths):
    """Windows has no such bits. There a file takes the rights of its folder."""
    return ON_WINDOWS or all(path.stat().st_mode & 0o077 == 0 for path in paths)


def make_pipe(path):
    needs_posix("named pipes among its files")
    os.mkfifo(path)


def file_size_limit(size):
    """A `preexec_fn` under which the disk seems full."""
    needs_posix("limit on a file's size")
    import resource

    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def reserve_process_id(process_id):
    """Windows gives it to another process at once when this one ends, unless somebody keeps a handle."""
    if ON_WINDOWS:
        assert ctypes.windll.kernel32.OpenProcess(_SYNCHRONIZE, False, process_id)


def reread_time_zone():
    if ON_WINDOWS:
        ctypes.cdll.ucrtbase._tzset()
    else:
        time.tzset()
