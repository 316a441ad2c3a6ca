"""Audits files and folders."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from . import claude_code, codex, pi
from .compare import Finding, compare
from .raw import Walk, read_records
from .shown import shown_of


class Audit(NamedTuple):
    texts: int
    tokens: int
    findings: list[Finding]


def files_in(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        yield from sorted(filter(Path.is_file, path.rglob("*.jsonl*"))) if path.is_dir() else [path]


def audit(path: Path) -> Audit | None:
    """Return None if the file is not a log in plain text."""
    walk = walk_of(path.absolute())
    if walk is None:
        return None
    texts = sum(not text.optional for text in walk.texts)
    return Audit(texts, walk.tokens, compare(path.absolute(), walk, shown_of(path.absolute())))


def walk_of(path: Path) -> Walk | None:
    records = read_records(path)
    if codex.is_log(records):
        return codex.walk(records)
    if pi.is_log(records):
        return pi.walk(records)
    if claude_code.is_log(records):
        return claude_code.walk(records)
    return None
