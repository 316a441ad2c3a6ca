"""Carries out a session's commands with a real shell in a real repository."""

import os
import shutil
import subprocess

from tests.support import tools
from tests.support.perform import data
from tests.support.repository import Repo
from tests.support.synth import START_MS
from tests.support.system import needs_posix
from tests.support.work import Work

HOUR = 3_600_000
START = {"a.txt": "a\n", "b.txt": "b\n", "pkg/c.txt": "c\n", "pkg/d.txt": "d\n"}
COMMIT = "git add -A && git commit -q -m 'Do the work'"
A2, NEW = ("a.txt", "a2\n"), ("new.txt", "new\n")


class LiveWork(Work):
    """Each move also happens on disk. `states` has the files and the commit after each."""

    def __init__(self, repo):
        super().__init__(cwd=str(repo.top))
        self.repo = repo
        self.states = {}
        self.user("go")

    def do(self, step):
        if isinstance(step, tuple):
            self.repo.write(dict([step]))
            entry = self.write(*step)
        elif step.startswith("user: "):
            self.assistant("done")
            self.shell(step.removeprefix("user: "))
            entry = self.user("go on")
        else:
            call = f"call{len(self.lines)}"
            self.assistant(calls=[(call, "bash", {"command": step})])
            done = self.shell(step)
            entry = self.result(call, "bash", done.stdout, bool(done.returncode))
        self.states[entry] = files_in(self.repo.top), self.repo.git("rev-parse", "HEAD")

    def shell(self, command):
        times = {f"GIT_{role}_DATE": f"{self.ms // 1000 + 1} +0000" for role in ("AUTHOR", "COMMITTER")}
        self.ms += 5000
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "env": os.environ | times}
        return subprocess.run([tools.program("bash"), "-c", command], cwd=self.repo.top, **options)


def enter_new_repo(tmp_path, monkeypatch):
    repo = Repo(tmp_path / "shop")
    repo.git("config", "user.name", "dev")
    repo.git("config", "user.email", "dev@example.com")
    repo.commit(START, START_MS - HOUR)
    monkeypatch.chdir(repo.top)
    return repo


def files_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def fork_at(work, entry, tmp_path):
    folder = tmp_path / f"retry-{entry}"
    made = data("fork", work.save_in(tmp_path), entry=entry, worktree=str(folder))
    return made, files_in(folder)


def carry_out(repo, steps):
    needs_posix("a shell")
    work = LiveWork(repo)
    for step in steps:
        work.do(step)
    shutil.rmtree(repo.top / ".git/logs")  # Another clone has no reflog.
    return work
