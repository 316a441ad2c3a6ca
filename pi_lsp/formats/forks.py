"""Produces a fork as the lines of a Pi session. Pi's own log is copied, and another agent's is converted."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from pi_lsp.formats.pi.fork import copied_lines
from pi_lsp.formats.pi.losses import losses
from pi_lsp.session import Entry, Session
from pi_lsp.session.format import NewSession
from pi_lsp.session.repair import RepairPlan

if TYPE_CHECKING:
    from pi_lsp.formats.into_pi.conversion import Conversion


def fork_lines(session: Session, last: Entry | None, new: NewSession, plan: RepairPlan) -> Iterator[bytes]:
    """Return the lines for the path from the root to `last`. If `last` is None, the fork is only a header."""
    if session.format.needs_conversion:
        # A conversion gives every call a valid name, an id and a result by itself.
        return _conversion(session.mapped(plan.without_images) if plan.images else session, last).lines(new)
    return copied_lines(session, last, new, plan)


def fork_losses(session: Session, last: Entry | None) -> Iterator[str]:
    """Return sentences that say what Pi will not get from the fork."""
    return _conversion(session, last).losses.sentences() if session.format.needs_conversion else losses(session, last)


def _conversion(session: Session, last: Entry | None) -> "Conversion":
    from pi_lsp.formats.into_pi.conversion import Conversion  # a fork of Pi's own log starts faster without it

    return Conversion(session, last)
