"""Works out which file a path given to one of Pi's tools meant.

Before 1.11, Pi dropped a leading `@` and made wide spaces plain. A log does not name the version that wrote it, and
results repeat the path as it was given, so the version has to be inferred.
"""

import os
import unicodedata
from collections.abc import Iterator
from weakref import WeakKeyDictionary

from pi_lsp.base.paths import is_inside_folder, resolve_path
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.formats.agents import PI
from pi_lsp.session import Session, Status
from pi_lsp.session.invocations import Invocation, invocations
from pi_lsp.session.message import EditKind, Effect

_RELEASE_OF_0_85 = 1_788_517_085  # 2026-09-04, since when a write's result has no count of bytes
_RELEASE_OF_1_11 = 1_797_891_738  # 2026-12-21

_WIDE_SPACE = lazy_regex("[\u00a0\u2000-\u200a\u202f\u205f\u3000]")
_SPACE_BEFORE_AM_OR_PM = lazy_regex(r"(?i) (?=[AP]M\.)")
_HAS_SPELLINGS = lazy_regex("[@ ']")
_OLD_SUCCESS = lazy_regex(r"Successfully (?:replaced |wrote (?P<count>\d+ bytes )?to )")
"""These are the words of versions that have been released, so they cannot change."""

_verdicts: WeakKeyDictionary[Session, dict[bool, bool]] = WeakKeyDictionary()


def path_used(session: Session, invocation: Invocation) -> str:
    """Return the call's path, spelled like the file that the tool worked on."""
    path = invocation.call.path
    if session.format.agent != PI.name or len(spellings(path)) == 1:
        return path
    if (named := _path_named(session, invocation)) != path:
        return named
    if path != _stripped(path) and _strips_paths(session, early=_is_early(session, invocation)):
        path = _stripped(path)
    # Neither a read nor a script's edit says which spelling it found.
    if invocation.call.effect is Effect.READS or (invocation.is_nested and not _is_a_write(invocation)):
        return next((tried for tried in _lookups(path) if _exists(session, tried)), path)
    return path


def spellings(path: str) -> list[str]:
    """Return every spelling that some version of Pi may have used for the path, starting with the path itself."""
    if path.isascii() and not _HAS_SPELLINGS.search(path):
        return [path]
    return list(dict.fromkeys([*_lookups(path), *_lookups(_stripped(path))]))


def _stripped(path: str) -> str:
    return _WIDE_SPACE.sub(" ", path).removeprefix("@")


def _lookups(path: str) -> Iterator[str]:
    """Yield the spellings in the order in which Pi looks for an existing file. Most are how macOS names screenshots."""
    for base in (path, _WIDE_SPACE.sub(" ", path)):
        decomposed = unicodedata.normalize("NFD", base)
        yield from (base, _SPACE_BEFORE_AM_OR_PM.sub("\u202f", base), decomposed)
        yield from (base.replace("'", "\u2019"), decomposed.replace("'", "\u2019"))


def _path_named(session: Session, invocation: Invocation) -> str:
    """Return the spelling that an edit's result ends with, or else the one that was given."""
    path = invocation.call.path
    output = _output(session, invocation) if invocation.call.effect is Effect.EDITS else ""
    return next((one for one in spellings(path) if output.endswith((f" {one}", f" {one}."))), path)


def _strips_paths(session: Session, *, early: bool) -> bool:
    """Judge the calls before and after the release of 1.11 apart, since a session can be resumed after an update."""
    verdicts = _verdicts.setdefault(session, {})
    if early not in verdicts:
        every = invocations(session, session.entries, (Effect.READS, Effect.EDITS))
        calls = [one for one in every if one.call.path and _is_early(session, one) == early]
        if any(_shows_an_old_version(session, one) for one in calls):
            verdicts[early] = True
        else:
            by_date = early and not any(_contradicts_its_date(session, one) for one in calls)
            verdicts[early] = next(_verdicts_of_the_disk(session, calls), by_date)
    return verdicts[early]


def _shows_an_old_version(session: Session, invocation: Invocation) -> bool:
    path = invocation.call.path
    if invocation.status is Status.ERROR and path.startswith("@"):  # Node's errors quote the absolute path.
        return f"'{resolve_path(_stripped(path), session.head.cwd)}'" in _output(session, invocation)
    success = _OLD_SUCCESS.match(_output(session, invocation)) if _is_a_write(invocation) else None
    return bool(success and success["count"])


def _contradicts_its_date(session: Session, invocation: Invocation) -> bool:
    """Detect a result that no Pi of its time wrote, such as one in a fork of another agent's session."""
    if invocation.call.effect is not Effect.EDITS or invocation.status is not Status.OK or invocation.is_nested:
        return False
    if not _OLD_SUCCESS.match(_output(session, invocation)):
        return invocation.call.path != _stripped(invocation.call.path)
    return _is_a_write(invocation) and (session.message(invocation.entry).time or 0) < _RELEASE_OF_0_85


def _verdicts_of_the_disk(session: Session, calls: list[Invocation]) -> Iterator[bool]:
    """A file that was read or edited before any write was already there, and probably still has that name."""
    written = set()
    for invocation in calls:
        path = invocation.call.path
        if _is_a_write(invocation):
            written.add(path)
        elif invocation.status is Status.OK and path != _stripped(path) and path not in written:
            has_literal, has_stripped = _exists(session, path), _exists(session, _stripped(path))
            if has_literal and not has_stripped:
                yield False
            elif has_stripped and not has_literal and path.startswith("@"):  # Every version tries plain spaces.
                yield True


def _is_early(session: Session, invocation: Invocation) -> bool:
    return (session.message(invocation.entry).time or 0) < _RELEASE_OF_1_11


def _is_a_write(invocation: Invocation) -> bool:
    return any(edit.kind is EditKind.WRITE for edit in invocation.call.edits)


def _output(session: Session, invocation: Invocation) -> str:
    return session.message(invocation.result).stored_text if invocation.result else ""


def _exists(session: Session, path: str) -> bool:
    file = resolve_path(path, session.head.cwd)
    return is_inside_folder(file, session.head.cwd) and os.path.lexists(file)
