"""A program on a real pseudo-terminal."""

import os
import re
import select
import struct
import subprocess
from contextlib import suppress

from tests.support.system import ON_WINDOWS, needs_posix
from tests.support.tools import PLAIN_COMMAND

if not ON_WINDOWS:
    import fcntl
    import pty
    import termios

_PATIENCE = 60
_STYLE = re.compile(r"\x1b\[([\d;]*)m")
_USERS_OWN = ("COLUMNS", "LINES", "NO_COLOR", "PAGER", "PI_LSP_PAGER", "LESS")


class Terminal:
    def __init__(self, command, columns=80, rows=24, keyboard=True, env=None):
        needs_posix("pseudo-terminal")
        self._master, self._slave = pty.openpty()
        fcntl.ioctl(self._slave, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))
        inherited = {name: value for name, value in os.environ.items() if name not in _USERS_OWN}
        self._received = b""
        self._process = subprocess.Popen(
            list(map(str, command)),
            stdin=self._slave if keyboard else subprocess.DEVNULL,
            stdout=self._slave,
            stderr=self._slave,
            env=inherited | {"TERM": "xterm", "LC_ALL": "C.UTF-8"} | (env or {}),
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(1, termios.TIOCSCTTY, 0),  # so that Ctrl+C is a signal
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
        os.close(self._master)
        with suppress(OSError):
            os.close(self._slave)

    @property
    def raw(self):
        return self._received.decode(errors="replace").replace("\r\n", "\n")

    @property
    def text(self):
        return without_styles(self.raw)

    @property
    def echoes(self):
        return bool(termios.tcgetattr(self._slave)[3] & termios.ECHO)

    def type(self, keys):
        os.write(self._master, keys.encode())

    def wait_for(self, text):
        while text not in self.text:
            assert self._read(_PATIENCE), f"{text!r} never came:\n{self.text[-2000:]}"

    def finish(self, status=0):
        for _ in range(_PATIENCE * 20):
            has_ended = self._process.poll() is not None
            while self._read(0 if has_ended else 0.05):
                pass
            if has_ended:
                break
        assert "Traceback" not in self.raw
        assert self._process.poll() == status, self.text[-2000:]
        return self

    def _read(self, seconds):
        if not select.select([self._master], [], [], seconds)[0]:
            return False
        self._received += os.read(self._master, 1 << 16)
        return True


def on_a_terminal(*arguments, status=0, keyboard=False, **options):
    """A finished run, by default without a keyboard and so without a pager."""
    with Terminal([*PLAIN_COMMAND, *arguments], keyboard=keyboard, **options) as terminal:
        return terminal.finish(status)


def without_styles(text):
    return _STYLE.sub("", text)


def style_of(text, raw):
    """The SGR parameters of the first styled run that holds the text."""
    return re.search(rf"\x1b\[([\d;]+)m[^\x1b]*{re.escape(text)}", raw)[1].split(";")
