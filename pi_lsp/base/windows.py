"""Wraps the Windows APIs that Python's standard library lacks. This module can be imported only on Windows."""

import ctypes
import msvcrt
import os
import sys
from ctypes import wintypes

assert sys.platform == "win32"  # for mypy

_GENERIC_READ = 0x80000000
_READ_ATTRIBUTES = 0x80
_BASIC_INFO = 0
_SHARE_READ_WRITE_DELETE = 0x7
_OPEN_EXISTING = 3
_INVALID_HANDLE = wintypes.HANDLE(-1).value
_BELOW_NORMAL_PRIORITY = 0x4000
_VIRTUAL_TERMINAL_PROCESSING = 0x4

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateFileW.restype = _kernel.GetCurrentProcess.restype = wintypes.HANDLE


class _BasicInfo(ctypes.Structure):
    _fields_ = (
        *((time, ctypes.c_int64) for time in ("created", "accessed", "written", "changed")),
        ("attributes", wintypes.DWORD),
    )


def open_shared(path: str) -> int:
    """Open a file descriptor for reading. Unlike `os.open`, this lets others rename and delete the file."""
    return msvcrt.open_osfhandle(_open(path, _GENERIC_READ), os.O_RDONLY | os.O_NOINHERIT)


def change_time(path: str) -> int:
    """Return the file's change time in Windows' own unit, or 0 if unknown. `st_ctime` is the creation time there."""
    try:
        handle = wintypes.HANDLE(_open(path, _READ_ATTRIBUTES))
    except OSError:
        return 0
    info = _BasicInfo()
    _kernel.GetFileInformationByHandleEx(handle, _BASIC_INFO, ctypes.byref(info), ctypes.sizeof(info))
    _kernel.CloseHandle(handle)
    return int(info.changed)


def lower_priority() -> None:
    _kernel.SetPriorityClass(wintypes.HANDLE(_kernel.GetCurrentProcess()), _BELOW_NORMAL_PRIORITY)


def is_console(descriptor: int) -> bool:
    return _console_mode(descriptor) is not None


def allow_colours(descriptor: int) -> bool:
    """Turn on escape sequences, which the classic console would otherwise print. Return True on success."""
    mode = _console_mode(descriptor)
    return mode is not None and bool(_kernel.SetConsoleMode(_handle(descriptor), mode | _VIRTUAL_TERMINAL_PROCESSING))


def _open(path: str, access: int) -> int:
    handle = _kernel.CreateFileW(path, wintypes.DWORD(access), _SHARE_READ_WRITE_DELETE, None, _OPEN_EXISTING, 0, None)
    if handle == _INVALID_HANDLE:
        raise ctypes.WinError(ctypes.get_last_error())
    return int(handle)


def _console_mode(descriptor: int) -> int | None:
    mode = wintypes.DWORD()
    return mode.value if _kernel.GetConsoleMode(_handle(descriptor), ctypes.byref(mode)) else None


def _handle(descriptor: int) -> wintypes.HANDLE:
    return wintypes.HANDLE(msvcrt.get_osfhandle(descriptor))
