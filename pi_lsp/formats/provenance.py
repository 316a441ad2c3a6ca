"""Reads where a log's entries came from, which the store needs to recognise copies without reading whole files."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from pi_lsp.base.source import Source
from pi_lsp.session.format import SessionHead


class Provenance(NamedTuple):
    """What the start of a log says about the origin of its entries."""

    written: float | None
    """This is when the file was begun. A fork or a moved session is written later than its first entry."""
    opening: str = ""
    """This stands for the first entry. Copies share it and unrelated logs do not. It is empty if nothing can."""
    is_inherited: bool = False
    """The first entry seems to come from another file, and need not be the first one there."""
    branch: str = ""
    """This is the git branch that was checked out at the start, if recorded."""
    has_new_ids: bool = False
    """The entries that it copied were given ids of their own."""


class HasProvenance(ABC):
    """A format derives from this if its logs can be copied without naming their source."""

    @abstractmethod
    def provenance(self, source: Source, head: SessionHead) -> Provenance: ...


def provenance_of(source: Source, head: SessionHead) -> Provenance:
    return head.format.provenance(source, head) if isinstance(head.format, HasProvenance) else Provenance(head.created)


def earliest(*times: float | None) -> float | None:
    return min(filter(None, times), default=None)
