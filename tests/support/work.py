"""Sessions that work on files, stated in a few calls."""

from tests.support.build import Build


class Work(Build):
    """Each move returns the id of its result."""

    def write(self, path, content):
        return self.tool("write", {"path": path, "content": content})[1]

    def read(self, path, text, **arguments):
        return self.tool("read", {"path": path, **arguments}, text)[1]

    def edit(self, path, old, new, **details):
        fields = {"details": details} if details else {}
        return self.tool("edit", {"path": path, "edits": [{"oldText": old, "newText": new}]}, **fields)[1]

    def bash(self, command, output="", error=False):
        return self.tool("bash", {"command": command}, output, error)[1]

    def commit(self, repo, files, committed_ms=None, hash_shown=None):
        """Returns the new commit's hash."""
        call = f"call{len(self.lines)}"
        self.assistant(calls=[(call, "bash", {"command": "git commit -am Change"})])
        made = repo.commit(files, self.ms + 100, committed_ms=committed_ms)
        self.result(call, "bash", f"[main {hash_shown or made[:7]}] Change")
        return made
