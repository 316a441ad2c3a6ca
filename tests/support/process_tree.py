"""The processes of this machine."""

import ctypes
import subprocess
from ctypes import c_int32, c_size_t, c_uint32, c_void_p

from tests.support.system import ON_WINDOWS

_ALL_PROCESSES = 2


def descendants(pid):
    parents, found = parents_by_process(), [pid]
    for ancestor in found:
        found += [one for one, parent in parents.items() if parent == ancestor and one not in found]
    return set(found[1:])


def parents_by_process():
    if ON_WINDOWS:
        return dict(_from_a_snapshot())
    listed = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid="], text=True)
    return dict(map(int, row.split()) for row in listed.splitlines())


class _ProcessEntry(ctypes.Structure):
    _fields_ = (
        *(("size", c_uint32), ("usage", c_uint32), ("id", c_uint32), ("heap", c_size_t), ("module", c_uint32)),
        *(("threads", c_uint32), ("parent", c_uint32), ("priority", c_int32), ("flags", c_uint32)),
        ("program", ctypes.c_char * 260),
    )


def _from_a_snapshot():
    kernel, entry = ctypes.windll.kernel32, _ProcessEntry(size=ctypes.sizeof(_ProcessEntry))
    snapshot = c_void_p(kernel.CreateToolhelp32Snapshot(_ALL_PROCESSES, 0))
    is_filled = kernel.Process32First(snapshot, ctypes.byref(entry))
    while is_filled:
        yield entry.id, entry.parent
        is_filled = kernel.Process32Next(snapshot, ctypes.byref(entry))
    kernel.CloseHandle(snapshot)
