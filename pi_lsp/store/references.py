"""Parses a session reference that a person typed, and finds the session that it names."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from pi_lsp.audience import command_name
from pi_lsp.base.long_text import shorten
from pi_lsp.base.paths import file_stem, path_key
from pi_lsp.errors import AmbiguousError, NotFoundError, UsageError
from pi_lsp.session.address import is_turn_range
from pi_lsp.store import matching
from pi_lsp.store.agents import agent_titles, agents_of, how_to_turn_on
from pi_lsp.store.cards import Card
from pi_lsp.store.listing import Listing
from pi_lsp.store.project import Project

LAST = "last"
MAX_BATCH = 10
"""One request may name at most this many sessions."""
HASH = r"(?<![A-Za-z0-9_&/#\\])(?<!\]\()(?<!\]: )#"
"""This matches a `#` that is not part of a word, an HTML entity, a URL or a link to a heading."""

_CANDIDATES_SHOWN = 20


class Reference(NamedTuple):
    """A reference names a session, and optionally a `part` of it, which is a range of turns or an entry."""

    session: str
    part: str = ""

    def __str__(self) -> str:
        return f"#{self.session}:{self.part}" if self.part else f"#{self.session}"

    @property
    def as_typed(self) -> str:
        """Format the reference as a user would type it, which is without the `#` for a path."""
        return str(self).removeprefix("#") if os.sep in self.session else str(self)


def parse_reference(text: str) -> Reference:
    text = text.strip()
    if os.path.lexists(os.path.expanduser(text)):
        return Reference(text)
    text = text.removeprefix("#")
    name, colon, part = text.rpartition(":")
    if not colon or not _may_be_a_part(part):
        name, part = text, ""
    if not name:
        raise UsageError("The session is not named.", "Give its id or a part of it, its name, `last` or a path.")
    return Reference(name, part)


def split_names(listing: Listing, text: str) -> list[str]:
    """Split a list of names at its commas, unless the whole text is a path or a session's name."""
    names = [name.strip() for name in text.split(",") if name.strip()]
    may_be_one_name = len(names) > 1 and not any(map(matching.looks_like_an_id, names))
    return [text] if os.path.isfile(text) or (may_be_one_name and matching.by_name(listing, text)) else names


def looks_like_a_path(name: str) -> bool:
    return "/" in name or os.sep in name or (_is_jsonl_name(name) and os.path.isfile(name))


def find_session(listing: Listing, project: Project, name: str) -> Card | None:
    """Find the one session with this id, file name, name or part of an id. Raise an error if several match."""
    matches = _candidates(listing, project, name)
    may_be_skipped = not matches and matching.looks_like_an_id(name)
    if may_be_skipped and (agents := agents_of(matching.by_id(listing.skipped_logs, name)[:1])):
        cause = f"'{name}' names a log of {agent_titles(agents)}, which is off."
        raise NotFoundError(cause, f"{how_to_turn_on(agents)} Or give the log's path.")
    if len(matches) > 1 and _share_a_name(listing, matches):
        matches = project.nearest(list(filter(project.is_inside_folder_of, matches))) or matches
    if len({(card.id, path_key(card.cwd)) for card in matches}) > 1:
        raise _ambiguity_error(listing, name, matches)
    return min(matches, key=listing.root_position, default=None)  # There are several if a project reused an id.


def _candidates(listing: Listing, project: Project, name: str) -> list[Card]:
    if exact := listing.with_id(name):
        return exact
    files = [card for card in listing.files if os.path.basename(card.path).startswith(name)]
    if exact_files := [card for card in files if name in (file_stem(card.path), os.path.basename(card.path))]:
        return exact_files if len(exact_files) == 1 else _sessions_of(listing, exact_files)
    if name == LAST:
        return [_last_session(listing, project)]
    if not matching.looks_like_an_id(name) and (named := matching.by_name(listing, name)):
        return named
    id_matches = matching.by_id(listing.sessions, name)
    if len(files) == 1:
        return files + [card for card in id_matches if card != listing.original(files[0])]
    return _sessions_of(listing, id_matches + files)


def _sessions_of(listing: Listing, files: Sequence[Card]) -> list[Card]:
    return list(dict.fromkeys(map(listing.original, files)))


def _share_a_name(listing: Listing, cards: Sequence[Card]) -> bool:
    """Check that the sessions have the same name or id. If they only share part of an id, choosing would be a guess."""
    if len({card.id for card in cards}) == 1:
        return True
    first = listing.catalog.overview(cards[0]).name.lower()
    return bool(first) and all(listing.catalog.overview(card).name.lower() == first for card in cards)


def _last_session(listing: Listing, project: Project) -> Card:
    if nearest := project.nearest(listing.sessions, skipping=listing.mark):
        return nearest[0]
    if any(map(project.holds, listing.sessions)):
        raise NotFoundError(
            f"`{LAST}` skips subagents and automated runs, and {project.folder} has no other session.",
            listing.skipped_logs_notice() or f"Choose a session from {command_name('find')}.",
        )
    raise NotFoundError(
        f"`{LAST}` is the newest session of this project, and {project.folder} has none.",
        listing.skipped_logs_notice()
        or f"Run this in the project's folder, or choose a session from {command_name('find')}.",
    )


def _may_be_a_part(text: str) -> bool:
    """Check that the text after a colon can name turns or an entry. If not, the colon is part of a path or name."""
    return is_turn_range(text.strip()) or not (any(character in text for character in "/\\ ") or _is_jsonl_name(text))


def _is_jsonl_name(name: str) -> bool:
    return name.lower().endswith(".jsonl")


def _ambiguity_error(listing: Listing, name: str, matches: list[Card]) -> AmbiguousError:
    ids_repeat = len({card.id for card in matches}) < len(matches)
    lines = [f"'{name}' is ambiguous: it matches {len(matches)} sessions."]
    for card in matches[:_CANDIDATES_SHOWN]:
        overview = listing.catalog.overview(card)
        title = shorten(overview.name or overview.opener, 60)
        lines.append(f"  {card.path if ids_repeat else card.id}  {card.cwd}  {title}")
    if len(matches) > _CANDIDATES_SHOWN:
        lines.append(f"  and {len(matches) - _CANDIDATES_SHOWN} more")
    next_step = "Use one of these ids in full, or its last 8 characters."
    if ids_repeat:
        next_step = "Use one of these paths, or run this in that session's project."
    return AmbiguousError("\n".join(lines), next_step, tuple(card.path for card in matches[:_CANDIDATES_SHOWN]))
