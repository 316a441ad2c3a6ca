"""Checks whether another process on this machine is still running."""

import os
import sys

_LARGEST_ID = 2**31 - 1


def is_running(process_id: int) -> bool:
    return 0 < process_id <= _LARGEST_ID and _is_running(process_id)


if sys.platform == "win32":
    import _winapi

    def _is_running(process_id: int) -> bool:
        """Use the Windows API, because `os.kill` would end the process."""
        try:
            handle = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, process_id)
        except OSError as error:
            return isinstance(error, PermissionError)
        try:
            return _winapi.WaitForSingleObject(handle, 0) == _winapi.WAIT_TIMEOUT
        finally:
            _winapi.CloseHandle(handle)

else:

    def _is_running(process_id: int) -> bool:
        try:
            os.kill(process_id, 0)
        except OSError as error:
            return isinstance(error, PermissionError)  # the process belongs to another user
        return True
