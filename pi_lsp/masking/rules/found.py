"""A credential's place in a text, and the kinds that several rules give. Kinds are published in JSON answers."""

import re
from typing import NamedTuple

NAMED_SECRET = "Secret Keyword"
PRIVATE_KEY = "Private Key"
AUTHORIZATION = "Authorization"
BASIC_AUTH = "Basic Auth Credentials"
PASSWORD = "Password"

MASK_START = "[masked: "


class Found(NamedTuple):
    start: int
    end: int
    kind: str

    def moved(self, by: int) -> "Found":
        return Found(self.start + by, self.end + by, self.kind)


def without_masks(text: str) -> str:
    """For a file's name, in which a mask would only be in the way."""
    return re.sub(rf"{re.escape(MASK_START)}[\w ]+\]", "", text)
