"""Works out how a file in a checkout differs from what git stores: by its line endings, or through a filter."""

import os
from functools import cached_property

from pi_lsp.git.repository import GitDialogue, Repository, is_binary, to_bytes

_ATTRIBUTES = ("text", "eol", "filter", "working-tree-encoding")
_NOT_SET = ("unspecified", "unset")
_TRUE = ("true", "yes", "on", "1")


class Conversions:
    """The conversions that a repository's settings and attributes ask for. No filter is run."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._git = GitDialogue(repository, "check-attr", "-z", "--stdin", *_ATTRIBUTES)
        self._attributes: dict[str, dict[str, str]] = {}

    def close(self) -> None:
        self._git.close()

    def is_filtered(self, path: str) -> bool:
        """Check whether git stores something other than the file's text, as LFS and git-crypt make it do."""
        attributes = self._attributes_of(path)
        return attributes["filter"] not in _NOT_SET or attributes["working-tree-encoding"] not in _NOT_SET

    def stores_lf(self, path: str) -> bool:
        """Check whether git turns CRLF into LF when the file is added."""
        attributes = self._attributes_of(path)
        if attributes["text"] != "unspecified":
            return attributes["text"] != "unset"
        return attributes["eol"] not in _NOT_SET or self._settings.get("core.autocrlf") in (*_TRUE, "input")

    def checked_out(self, path: str, stored: str) -> str:
        """Return the stored text with the line endings that a checkout gives it."""
        if not self.stores_lf(path) or not self._wants_crlf(path) or "\r" in stored or is_binary(stored):
            return stored
        return stored.replace("\n", "\r\n")

    def _wants_crlf(self, path: str) -> bool:
        if (ending := self._attributes_of(path)["eol"]) not in _NOT_SET:
            return ending == "crlf"
        if (automatic := self._settings.get("core.autocrlf")) in (*_TRUE, "input"):
            return automatic != "input"
        ending = self._settings.get("core.eol", "native")
        return ending == "crlf" or (ending == "native" and os.name == "nt")

    @cached_property
    def _settings(self) -> dict[str, str]:
        rows = self._repository.run("config", "--list", "-z").decode("utf-8", "replace").lower().split("\0")
        return {key: value if newline else "true" for key, newline, value in (row.partition("\n") for row in rows)}

    def _attributes_of(self, path: str) -> dict[str, str]:
        if path not in self._attributes:
            fields = self._git.ask_for_fields(to_bytes(f"./{path}\0"), 3 * len(_ATTRIBUTES))
            found = dict(zip(fields[1::3], fields[2::3], strict=False))
            self._attributes[path] = dict.fromkeys(_ATTRIBUTES, "unspecified") | found
        return self._attributes[path]
