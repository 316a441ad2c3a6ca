"""Describes the credentials in an export or an answer by kind and count, never by value."""

from typing import NamedTuple

from pi_lsp.base.values import Json
from pi_lsp.document import words


class MaskedReport(NamedTuple):
    """What was masked in an export. `weak` counts the values that were masked only where a rule matched."""

    counts: dict[str, int]
    home: bool
    weak: int

    def notes(self) -> list[str]:
        found = _listed(self.counts)
        if self.home:
            found.append("the home folder")
        notes = [f"Masked: {', '.join(found) or 'nothing'}."]
        if self.weak:
            values = words.count(self.weak, "short or ordinary value")
            notes.append(f"Masked only where named as a credential: {values}.")
        caveat = "Images are not examined, and are left out. This is best effort: read the file before you share it."
        return [*notes, caveat]

    def data(self) -> Json:
        return {"masked": self.counts}


class UnmaskedReport(NamedTuple):
    """The credentials that were left in an unmasked export, counted by kind."""

    counts: dict[str, int]

    def notes(self) -> list[str]:
        if not self.counts:
            return []
        how_many = words.count(sum(self.counts.values()), "credential")
        return [
            f"Not masked: the file holds what looks like {how_many} ({', '.join(_listed(self.counts))}).",
            "To share it, export it again without --no-redact, or with a masked choice in the editor.",
        ]

    def data(self) -> Json:
        return {"unmasked": self.counts} if self.counts else {}


Report = MaskedReport | UnmaskedReport


def _listed(counts: dict[str, int]) -> list[str]:
    return [f"{kind} ×{times}" for kind, times in counts.items()]


def note_of_masking(count: int) -> str:
    """Return a warning for a reader who might mistake the masked text for the real text."""
    subject = words.count(count, "credential was", "credentials were")
    return f"[{subject} masked. The real text has a value at each “masked:”, so do not write this back.]"
