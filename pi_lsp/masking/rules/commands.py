"""Finds passwords passed by a short flag, by position, in SQL or in a call. `settings.py` handles long flags."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.masking.rules.cues import RareEndings
from pi_lsp.masking.rules.span import PASSWORD, CredentialSpan
from pi_lsp.masking.rules.values import is_a_stand_in


class _Program(NamedTuple):
    names: list[str]
    arguments: re.Pattern[str]
    password: re.Pattern[str]


_ARGUMENTS = r"""(?>'[^'\n]*'|"[^"\n]*"|\\\r?\n|\\.|[^\n;|&`])*"""
_WORD = r"""(?:\\?"([^"\n]+?)\\?"|'([^'\n]+)'|((?!-)(?>[^\s"'`;|&\\]|\\[^nrt"\s])+))"""
_AFTER_USER = (
    r"""(?:\\?"[^"\s:%]{0,99}[:%]([^"\n]+?)\\?"|'[^'\s:%]{0,99}[:%]([^'\n]+)'|[^\s"':%]{0,99}[:%]""" + _WORD + ")"
)
_KEY_AS_USER = r"""["']?([\w-]{16,200}):(?![^\s"'])"""


def _program(names: str, password: str, *, subcommand: str = "", arguments: str = _ARGUMENTS) -> _Program:
    return _Program(names.split(), lazy_regex(subcommand + arguments), lazy_regex(rf"\s(?:{password})"))


_PROGRAMS = (
    _program("curl", rf"(?:-[A-Za-z]{{0,5}}[uU] *|--(?:proxy-)?user[ =])(?:{_KEY_AS_USER}|{_AFTER_USER})"),
    _program("http https xh", rf"(?:-a|--auth)[ =]{_AFTER_USER}"),
    _program("smbclient rpcclient", rf"-U ?{_AFTER_USER}"),
    _program("lftp", rf"-u [^\s,]{{1,99}},{_WORD}"),
    _program("mysql mysqldump mysqladmin mysqlimport mysqlcheck mysqlsh mariadb mariadb-dump 7z 7za", f"-p{_WORD}"),
    # The arguments after sshpass's own flags belong to another program, and `ssh -p` takes a port.
    _program("sshpass", f"-p *{_WORD}", arguments=rf"(?: -[ve])* -p *{_WORD}"),
    _program("redis-cli valkey-cli keydb-cli", f"(?:-a|AUTH|auth) +{_WORD}"),
    _program("mongo mongosh mongodump mongorestore mongoexport mongoimport twine cqlsh", f"-p +{_WORD}"),
    _program("docker podman nerdctl oras helm az oc cf", f"-p +{_WORD}", subcommand="(?: registry| acr)? login"),
    _program("gh", f"(?:-b|--body)[ =]{_WORD}", subcommand=" secret set"),
    _program("sqlcmd bcp ipmitool mosquitto_pub mosquitto_sub zip unzip", f"-P +{_WORD}"),
    _program("ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami", f"-w +{_WORD}"),
    _program("rabbitmqctl", rf"(?:add_user|change_password) \S{{1,99}} {_WORD}"),
    _program("mc", rf"alias set (?:\S{{1,200}} ){{3}}{_WORD}"),
    _program("openssl", f"-(?:pass|passin|passout|password) pass:{_WORD}|-k {_WORD}"),
    _program("htpasswd", rf"-[A-Za-z]{{0,4}}b[A-Za-z]{{0,4}} (?:\S{{1,200}} ){{1,2}}{_WORD}(?= *(?:>|$))"),
)
_PROGRAM_BY_NAME = {name: program for program in _PROGRAMS for name in program.names}
_CALLS = RareEndings(f"{name}{ending} " for name in _PROGRAM_BY_NAME for ending in ("", ".exe"))
_BEFORE_A_PASSWORD = (" -", "\t-", " auth ", "_user ", "_password ", " alias set ")
_WORD_START = lazy_regex(r"(?<![\w-])|(?<=\\n)")
_PIPED = lazy_regex(rf"echo (?:-n )?{_WORD} ?\| ?(?:sudo -S|[^\n|]{{0,200}}--(?:password-stdin|with-token))")
_SQL = lazy_regex(
    r"(?:IDENTIFIED (?:WITH \w{1,40} )?BY|' identified (?:with \w{1,40} )?by|PASSWORD|with password) '([^'\n]+)'"
)
_USER_AND_PASSWORD = lazy_regex(r"""(?:auth=|BasicAuth|\.login)\([^,()\n]{1,99}, ?(?:"([^"\n]+)"|'([^'\n]+)')\)""")
_OTHER_FORMS = (
    (("sudo -S", "--password-stdin", "--with-token"), _PIPED),
    (("IDENTIFIED ", "' identified ", "PASSWORD '", "with password '"), _SQL),
    (("auth=(", "BasicAuth(", ".login("), _USER_AND_PASSWORD),
)
"""Each pattern runs only on a text that contains one of its cues."""


def find(text: str) -> Iterator[CredentialSpan]:
    for match in _matches(text):
        group = match.lastindex or 0
        if not is_a_stand_in(match[group]):
            yield CredentialSpan(*match.span(group), PASSWORD)


def _matches(text: str) -> Iterator[re.Match[str]]:
    """Yield matches whose last group is the password."""
    scanned_to: dict[str, int] = {}
    for start, call in _CALLS.find_all(text):
        name = call.rstrip().removesuffix(".exe")
        end = start + len(call.rstrip())
        if start < scanned_to.get(name, 0) or not _WORD_START.match(text, start):
            continue
        program = _PROGRAM_BY_NAME[name]
        if arguments := program.arguments.match(text, end):
            if any(map(arguments[0].lower().__contains__, _BEFORE_A_PASSWORD)):
                yield from program.password.finditer(text, *arguments.span())
            scanned_to[name] = arguments.end()
    for cues, pattern in _OTHER_FORMS:
        if any(map(text.__contains__, cues)):
            yield from pattern.finditer(text)
