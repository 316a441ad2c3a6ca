"""A credential's place in a text, and the kinds that several rules give. Kinds are published in JSON answers."""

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
    start: int
    end: int
    kind: str

    def moved(self, by: int) -> "CredentialSpan":
        return CredentialSpan(self.start + by, self.end + by, self.kind)


def is_in_a_mask(text: str, position: int) -> bool:
    """What was masked is examined again as a part of a view, and an agent's log quotes masked answers."""
    start = text.rfind(MASK_START, max(0, position - _LONGEST_MASK), position + len(MASK_START))
    return start >= 0 and "]" not in text[start:position]


def without_masks(text: str) -> str:
    """For a file's name, in which a mask would only be in the way."""
    return re.sub(rf"{re.escape(MASK_START)}[\w ]+\]", "", text)
