"""How a name that a person typed finds a session."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from pi_lsp.base.paths import file_stem, path_key
from pi_lsp.base.slices import shorten
from pi_lsp.errors import AmbiguousError, NotFoundError, UsageError
from pi_lsp.session.address import names_turns
from pi_lsp.store import matching
from pi_lsp.store.agents import agents_of, how_to_turn_on, titles
from pi_lsp.store.cards import Card
from pi_lsp.store.listing import Listing
from pi_lsp.store.project import Project
from pi_lsp.store.roots import MAIN

LAST = "last"
MAX_BATCH = 10
"""How many sessions one request may name."""
HASH = r"(?<![A-Za-z0-9_&/#\\])(?<!\]\()(?<!\]: )#"
"""A `#` that is no part of a word, an entity, an address or a link to a heading."""

_CANDIDATES_SHOWN = 20


class Reference(NamedTuple):
    session: str
    part: str = ""
    """Turns or an entry."""

    def __str__(self) -> str:
        return f"#{self.session}:{self.part}" if self.part else f"#{self.session}"

    @property
    def as_typed(self) -> str:
        """A path takes no `#`."""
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
    """Names separated by commas. A path or a session's name may hold commas itself."""
    names = [name.strip() for name in text.split(",") if name.strip()]
    may_be_one_name = len(names) > 1 and not any(map(matching.looks_like_an_id, names))
    return [text] if os.path.isfile(text) or (may_be_one_name and matching.by_name(listing, text)) else names


def looks_like_a_path(name: str) -> bool:
    return "/" in name or os.sep in name or (_names_file(name) and os.path.isfile(name))


def find_session(listing: Listing, project: Project, name: str) -> Card | None:
    """The one session with that id, file name or name, or with that part of an id."""
    matches = _candidates(listing, project, name)
    if not matches and matching.looks_like_an_id(name):
        _refuse_if_passed_over(listing, name)
    if len(matches) > 1 and _share_a_name(listing, matches):
        matches = project.nearest(filter(project.stands_in, matches)) or matches
    if len({(card.id, path_key(card.cwd)) for card in matches}) > 1:
        raise _ambiguous(listing, name, matches)
    return min(matches, key=listing.root_position, default=None)  # several if one project used an id twice


def _candidates(listing: Listing, project: Project, name: str) -> list[Card]:
    if exact := listing.with_id(name):
        return exact
    files = matching.by_file_name(listing.files, name)
    if whole := [card for card in files if name in (file_stem(card.path), os.path.basename(card.path))]:
        return whole if len(whole) == 1 else _sessions_of(listing, whole)
    if name == LAST:
        return [_last(listing, project)]
    named = [] if matching.looks_like_an_id(name) else matching.by_name(listing, name)
    if named or len(files) != 1:
        return named or _sessions_of(listing, matching.by_id(listing.sessions, name) + files)
    return files + [card for card in matching.by_id(listing.sessions, name) if card != listing.original(files[0])]


def _refuse_if_passed_over(listing: Listing, name: str) -> None:
    if agents := agents_of(matching.by_id(listing.passed_over, name)[:1]):
        cause = f"'{name}' names a log of {titles(agents)}, which is off."
        raise NotFoundError(cause, f"{how_to_turn_on(agents)} Or give the log's path.")


def _sessions_of(listing: Listing, files: Sequence[Card]) -> list[Card]:
    return list(dict.fromkeys(map(listing.original, files)))


def _share_a_name(listing: Listing, cards: Sequence[Card]) -> bool:
    """As opposed to a part of their ids, where picking one would be a guess."""
    if len({card.id for card in cards}) == 1:
        return True
    first = listing.catalog.about(cards[0]).name.lower()
    return bool(first) and all(listing.catalog.about(card).name.lower() == first for card in cards)


def _last(listing: Listing, project: Project) -> Card:
    mine = (card for card in listing.sessions if project.holds(card) and listing.source_of(card) == MAIN)
    if nearest := project.nearest(mine):
        return nearest[0]
    raise NotFoundError(
        f"`{LAST}` is the newest session of this project, and {project.folder} has none.",
        listing.about_passed_over() or "Run this in the project's folder, or choose a session from `find`.",
    )


def _may_be_a_part(text: str) -> bool:
    """Else the colon belongs to a path or a name."""
    return names_turns(text.strip()) or not (any(sign in text for sign in "/\\ ") or _names_file(text))


def _names_file(name: str) -> bool:
    return name.lower().endswith(".jsonl")


def _ambiguous(listing: Listing, name: str, matches: list[Card]) -> AmbiguousError:
    ids_repeat = len({card.id for card in matches}) < len(matches)
    lines = [f"'{name}' is ambiguous: it matches {len(matches)} sessions."]
    for card in matches[:_CANDIDATES_SHOWN]:
        about = listing.catalog.about(card)
        lines.append(f"  {card.path if ids_repeat else card.id}  {card.cwd}  {shorten(about.name or about.opener, 60)}")
    if len(matches) > _CANDIDATES_SHOWN:
        lines.append(f"  and {len(matches) - _CANDIDATES_SHOWN} more")
    next_step = "Use one of these ids in full, or its last 8 characters."
    if ids_repeat:
        next_step = "Use one of these paths, or run this in that session's project."
    return AmbiguousError("\n".join(lines), next_step, tuple(card.path for card in matches[:_CANDIDATES_SHOWN]))
