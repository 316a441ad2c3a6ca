"""Drives the real Pi in tmux."""

import os
import shlex
import subprocess
import time
from contextlib import suppress

from tests.support import tools


class Tui:
    """Pi in a terminal of 80 by 24."""

    def __init__(self, folder):
        self.tmux = [tools.program("tmux"), "-u", "-L", f"pi-lsp-{os.getpid()}-{folder.name}"]
        self.folder = folder

    def start(self, *arguments, shown="[Extensions]", **environment):
        command = ["env", *(f"{name}={value}" for name, value in environment.items()), *tools.pi(), *tools.FAUX]
        self.run("new-session", "-d", "-x", "80", "-y", "24", shlex.join([*command, *arguments]))
        self.sees(shown)

    def run(self, *arguments):
        return subprocess.check_output([*self.tmux, *arguments], encoding="utf-8", cwd=self.folder)

    def press(self, *keys):
        self.run("send-keys", *keys)

    def submit(self, text):
        # As a paste, with a space, so that no completion opens and takes the Enter.
        self.press("-l", f"\x1b[200~{text} \x1b[201~")
        self.sees(text)
        self.press("Enter")

    def sends(self, answer):
        """Presses Enter until the model answers, since Pi refuses it while it starts."""
        for _ in range(120):
            self.press("Enter")
            with suppress(AssertionError):
                return self.sees(answer, seconds=0.5)
        return self.sees(answer, seconds=0)

    def choose(self, row):
        """Such as `2. Open`."""
        self.sees(f" {row}")
        self.press(*["Down"] * (int(row.split(".")[0]) - 1), "Enter")

    def sees(self, text, seconds=60):
        """Wherever Pi has wrapped it. Returns the screen."""
        deadline = time.monotonic() + seconds
        while "".join(text.split()) not in "".join((screen := self.run("capture-pane", "-p")).split()):
            assert time.monotonic() < deadline, screen
            time.sleep(0.1)
        print(screen)
        return screen
