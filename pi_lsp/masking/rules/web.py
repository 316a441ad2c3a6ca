"""Finds credentials in the user part of a URL and in HTTP headers."""

import re
from collections.abc import Iterator

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.masking.rules import values
from pi_lsp.masking.rules.cues import lowercase
from pi_lsp.masking.rules.span import AUTHORIZATION, BASIC_AUTH, CredentialSpan

COOKIE = "Cookie"

# A password may contain `@`, or a slash if it was not URL-encoded. But `host:3000/@path` has no password.
_USER = r"""://[^\s:/"'`\\?#\[]{0,200}:"""
_URLS = (
    lazy_regex(rf"""{_USER}(?P<secret>[^\s/"`]{{1,500}})@(?=[\w\[${{<(/])"""),
    lazy_regex(
        rf"""{_USER}(?!\d{{1,5}}(?!\w)|[${{<])(?P<secret>[^\s"'`@/]{{0,100}}/[^\s"'`@]{{0,100}})(?<!/)@(?=\w)"""
    ),
    lazy_regex(r"""://(?P<token>[\w-]{20,200})(?::(?:x-oauth-basic)?)?@"""),
)
_DATA_SOURCE = lazy_regex(r"""\w:(?P<secret>[^\s:"'`]{1,100})@(?:tcp|unix)\(""")

# The header patterns run on lower-case text.
_HEADER_END = r"""(?>\\{0,3}["'`]\]?)?[ \t]{0,9}(?:=>|[:=]|(?<=["']),)[ \t]{0,9}(?>\[?[fb]?\\{0,3}["'`])?"""
_TOKEN = r"(?P<secret>[\w~+/=%|!:.-]{3,}[\w~+/=-])"
_AUTHORIZATION = lazy_regex(
    rf"authorization{_HEADER_END}(?P<scheme>[a-z][\w-]{{1,20}} +)?{_TOKEN}(?![\w(\[])", re.ASCII
)
_SIGNED = lazy_regex(r"authorization\W{1,6}(?:digest|oauth|aws4-|signature)[^\n]*")
_SIGNATURE = lazy_regex(r"""(?:response|signature)=\\?"?(?P<secret>[\w+/=%-]{16,})""")
_BEARER = lazy_regex(rf"bearer {_TOKEN}", re.ASCII)
_SCHEMES = ("basic", "bearer", "token", "apikey", "api-key", "key", "bot", "ntlm", "negotiate")

_COOKIES = lazy_regex(
    rf"""(?:cookies?{_HEADER_END}|cookie ["']?|-b(?<= -b) ["']?)"""
    r"""(?P<pairs>(?>[\w.%-]{1,80}=(?>"[\w+/=%.:|-]+"|[^\s;"'`\\]*)(?:; ?)?)+)"""
)
_PAIR = lazy_regex(r"""(?P<name>[\w.%-]{1,80})="?(?P<secret>[^\s;"]*)""")
_SESSION_COOKIE = lazy_regex(r"sess|sid|auth|token|jwt|login|remember")
_COOKIE_ATTRIBUTES = ("path", "domain", "expires", "max-age", "samesite")


def find_in_urls(text: str) -> Iterator[CredentialSpan]:
    if "@" not in text or not any(map(text.__contains__, ("://", "@tcp(", "@unix("))):
        return
    patterns = (*_URLS, _DATA_SOURCE) if "@tcp(" in text or "@unix(" in text else _URLS
    for pattern in patterns:
        for url in pattern.finditer(text):
            if url.lastgroup == "token" and values.looks_random(url["token"]):
                yield CredentialSpan(*url.span("token"), BASIC_AUTH)
            elif url.lastgroup == "secret" and not values.is_a_stand_in(url["secret"]):
                yield CredentialSpan(*url.span("secret"), BASIC_AUTH)


def find_in_headers(text: str) -> Iterator[CredentialSpan]:
    def secret_of(match: re.Match[str]) -> str:
        return text[match.start("secret") : match.end("secret")]

    lower = lowercase(text)
    for header in _AUTHORIZATION.finditer(lower) if "authorization" in lower else ():
        if _is_auth_token(secret_of(header), (header["scheme"] or "").strip()):
            yield CredentialSpan(*header.span("secret"), AUTHORIZATION)
    for header in _SIGNED.finditer(lower) if "authorization" in lower else ():
        for signature in _SIGNATURE.finditer(lower, *header.span()):
            yield CredentialSpan(*signature.span("secret"), AUTHORIZATION)
    for bearer in _BEARER.finditer(lower) if "bearer " in lower else ():
        if _is_auth_token(secret_of(bearer), ""):
            yield CredentialSpan(*bearer.span("secret"), AUTHORIZATION)
    may_have_cookies = "cookie" in lower or ("curl" in lower and " -b " in lower)
    for header in _COOKIES.finditer(lower) if may_have_cookies else ():
        for pair in _PAIR.finditer(lower, *header.span("pairs")):
            if _is_identifying_cookie(pair["name"], secret_of(pair)):
                yield CredentialSpan(*pair.span("secret"), COOKIE)


def _is_auth_token(token: str, scheme: str) -> bool:
    if values.is_a_stand_in(token) or values.is_a_location(token) or token.startswith("Credential="):
        return False
    if scheme in _SCHEMES:
        return values.is_distinctive(token)
    if len(token) >= 8 and any(map(str.isdigit, token)) and not token.isdigit() and "_" not in token:
        return True
    return len(token) >= 16 and values.looks_random(token)


def _is_identifying_cookie(name: str, value: str) -> bool:
    """Return False for a cookie that only holds a preference, such as `theme=dark`."""
    if name in _COOKIE_ATTRIBUTES or values.is_a_stand_in(value):
        return False
    return bool(_SESSION_COOKIE.search(name)) or (len(value) >= 8 and values.is_distinctive(value))
