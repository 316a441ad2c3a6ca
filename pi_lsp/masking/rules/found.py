"""A credential's place in a text, and the kinds that several rules give. Kinds are published in JSON answers."""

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
