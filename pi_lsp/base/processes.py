"""Checks whether another process on this machine is still running."""

import os
import sys

_LARGEST_ID = 2**31 - 1


def is_running(process_id: int) -> bool:
    try:
        return 0 < process_id <= _LARGEST_ID and _probe(process_id)
    except OSError as error:
        return isinstance(error, PermissionError)  # the process belongs to another user


if sys.platform == "win32":
    import _winapi

    def _probe(process_id: int) -> bool:
        """Use the Windows API, because `os.kill` would end the process."""
        handle = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, process_id)
        try:
            return _winapi.WaitForSingleObject(handle, 0) == _winapi.WAIT_TIMEOUT
        finally:
            _winapi.CloseHandle(handle)

else:

    def _probe(process_id: int) -> bool:
        os.kill(process_id, 0)
        return True
