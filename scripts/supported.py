"""The Pythons and platforms for which every dependency has a wheel. As a program, it fails on any other Python.

The extension has a copy for launch.py. An old Python must be able to learn that it is too old, so this runs on 3.6.
"""

import os
import sys
import sysconfig

VERSIONS = ("3.11", "3.12", "3.13", "3.14", "3.15")
PYTHONS = f"Python {VERSIONS[0]} to {VERSIONS[-1]}"
TARGETS = {
    "linux-x64": ("manylinux2014_x86_64", "manylinux_2_28_x86_64"),
    "linux-arm64": ("manylinux2014_aarch64", "manylinux_2_28_aarch64"),
    "alpine-x64": ("musllinux_1_2_x86_64",),
    "darwin-x64": ("macosx_11_0_x86_64",),
    "darwin-arm64": ("macosx_11_0_arm64",),
    "win32-x64": ("win_amd64",),
    "win32-arm64": ("win_arm64",),
}
"""VS Code's name for each platform, and pip's names."""

THIS_VERSION = f"{sys.version_info[0]}.{sys.version_info[1]}"

_PROCESSORS = {"x86_64": "x64", "amd64": "x64", "aarch64": "arm64"}


def unsupported_python() -> str:
    """Describe this Python, such as "Python 3.9", if it is not supported. Otherwise return ""."""
    if sys.implementation.name != "cpython":
        return f"{sys.implementation.name} rather than CPython"
    if THIS_VERSION not in VERSIONS:
        return f"Python {THIS_VERSION}"
    if sysconfig.get_config_var("Py_GIL_DISABLED"):
        return "a free-threaded build"
    return ""


def this_target() -> str:
    """Name the platform of this Python. It is not the machine's under Rosetta, or in a 32-bit build."""
    is_musl = "musl" in (sysconfig.get_config_var("EXT_SUFFIX") or "")
    system = "alpine" if is_musl else sys.platform
    if sys.maxsize < 2**32:
        return f"{system}-32bit"
    if sys.platform == "win32":
        processor = sysconfig.get_platform().partition("-")[2]
    else:
        processor = os.uname().machine
    return f"{system}-{_PROCESSORS.get(processor, processor)}"


if __name__ == "__main__":
    sys.exit(1 if unsupported_python() else 0)
