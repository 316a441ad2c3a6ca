"""The span of a credential in a text, and the kinds that several rules share. Kinds appear in JSON answers."""

import re
from typing import NamedTuple

NAMED_SECRET = "Secret Keyword"
PRIVATE_KEY = "Private Key"
AUTHORIZATION = "Authorization"
BASIC_AUTH = "Basic Auth Credentials"
PASSWORD = "Password"

MASK_START = "[masked: "
_LONGEST_MASK = 50


class CredentialSpan(NamedTuple):
    """The offsets of a credential in a text, and its kind."""

    start: int
    end: int
    kind: str

    def shifted(self, by: int) -> "CredentialSpan":
        return CredentialSpan(self.start + by, self.end + by, self.kind)


def is_in_a_mask(text: str, position: int) -> bool:
    """Masks must be skipped: masked text is scanned again as part of a view, and logs quote masked answers."""
    start = text.rfind(MASK_START, max(0, position - _LONGEST_MASK), position + len(MASK_START))
    return start >= 0 and "]" not in text[start:position]


def without_masks(text: str) -> str:
    """Remove the masks from a text, such as a file name, where they would only be in the way."""
    return re.sub(rf"{re.escape(MASK_START)}[\w ]+\]", "", text)
