"""Small repositories, made with real git."""

import os
import subprocess
from pathlib import Path

from tests.support import tools


class Repo:
    def __init__(self, folder, cloned_from=None):
        self.top = Path(folder)
        self.top.mkdir(parents=True, exist_ok=True)
        if cloned_from:
            self.git("clone", "-q", cloned_from.top, ".")
        else:
            self.git("init", "-q", "-b", "main")

    def git(self, *arguments, given=None, **variables):
        identity = ("-c", "user.name=dev", "-c", "user.email=dev@example.com")
        command = [tools.program("git"), "-C", self.top, *identity, *arguments]
        done = subprocess.run(command, input=given, capture_output=True, env=os.environ | variables)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout.decode().strip()

    def write(self, files):
        """None removes a file."""
        for name, content in files.items():
            path = self.top / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            else:
                path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, files, at_ms, subject="Change", committed_ms=None):
        """Returns its hash. A later `committed_ms` is what a rebase leaves."""
        self.write(files)
        self.git("add", "-A")
        authored, committed = (f"{ms // 1000} +0000" for ms in (at_ms, committed_ms or at_ms))
        self.git("commit", "-q", "--allow-empty", "-m", subject, GIT_AUTHOR_DATE=authored, GIT_COMMITTER_DATE=committed)
        return self.git("rev-parse", "HEAD")
