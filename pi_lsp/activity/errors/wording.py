"""Knows how errors are worded, and which of their parts differ from one occurrence to the next."""

import re

from pi_lsp.base.paths import file_name
from pi_lsp.base.patterns import lazy_regex

SHELL_PREFIX = r"(?:\(eval\)|(?:/usr)?(?:/bin/)?(?:ba|z|da)?sh)(?:: (?:eval|-c))?(?::\d++|: (?:line )?\d++)?: "

_OBSTACLES = (
    r"operation not permitted|permission denied|access is denied|read-only file system|no space left on device"
    r"|address already in use|connection refused|network is unreachable|no such host|could not resolve host(?:name)?"
    r"|too many open files|exec format error|out of memory|no such file or directory|is a directory|file exists"
)
_OBSTACLE = lazy_regex(rf"(?i)\b(?:{_OBSTACLES})\b")
"""The system says these, whatever the program is."""
_MISSING = lazy_regex(
    r"(?i)not found|not installed|no module named|cannot find (?:module|package)|is not recognized|no such (?!host)"
    r"|does not exist|unknown|unrecognized|missing script|read-only variable"
)
"""In such an error, the name of what is missing tells it from other errors."""
ERROR_WORD = lazy_regex(
    r"(?i)error\b|exception\b|\b(?:errors|fatal|panic\w*+|fail(?:ed|ure|s|ing)?|cannot|can't|could(?: not|n't)|unable"
    r"|denied|refused|rejected|invalid|undefined|unknown|unrecognized|unexpected|unsupported|missing|illegal|conflict"
    r"|not (?:found|permitted|allowed|supported|installed)|no (?:such|matches|module)|timed out|exceed\w++|abort\w*+"
    rf"|does not exist|already exists|expected|received|(?-i:E[A-Z]{{4,11}})|{_OBSTACLES})\b"
)

_NOT_SET_UP = lazy_regex(r"(?i)no module named|cannot find package|not installed|executable (?:file )?not found")
_NO_SUCH_FILE = lazy_regex(r"(?i)no such file|(?:file|path) (?:does not exist|not found)|ENOENT")
_SHELL = lazy_regex(rf"^(?:{SHELL_PREFIX}|(?P<script>\S+): line \d++: )")
_LEAD = lazy_regex(r"(?>(?:\[[^\]\n]{1,40}\] |\d{4}[-/]\d\d[-/]\d\d[T ][\d:.,]++Z? )*)\s*+")
_PLACE = r"(?::\d++){0,2}(?:\(\d++,\d++\))?"
_PATH = rf"(?:[A-Za-z]++:)?[\w.@~+!*=$%-]*+(?>(?:[/\\][\w.@~+!*=$%?{{}}-]*+)+){_PLACE}"
_FILE = rf"[\w@*=-][\w.*=-]*\.(?:[a-z]{{1,4}}|\*)(?![\w(]){_PLACE}"
_NUMBER = r"\bv?\d[\w.:-]*(?<![.:-])|\b[0-9a-f]{7,}+\b"
_VARYING = lazy_regex(rf"(?<![\w.@~+!*=$%-])(?:(?P<path>{_PATH})|(?P<file>{_FILE}))|{_NUMBER}")
_LONG_CODE = lazy_regex(r"(?<![\w+=-])(?=[\w+=-]*\d)[\w+=-]{16,}+(?!\.[a-z]{1,4}\b|/)")
_QUOTED = lazy_regex(r"""(?<!\w)["'`“\u2018][^"'`”\u2019]*+["'`”\u2019]""")
_NAME_FIRST = lazy_regex(r"^(\S+): (?:command )?not found$")
_NO_MATCHES = lazy_regex(r"(?<=no matches found: ).*")
_ELLIPSES = lazy_regex(r"…(?>(?:[ ,:]*+…)+)")
_WORD = lazy_regex(r"[^\W_]++")
_SHORTEST_FIXED_PART = 12
_LONGEST_PATTERN = 120
_SEGMENT_END = ": "


def words_of(text: str) -> list[str]:
    """Return the words that stay the same when the error happens in another place, in order."""
    lines = (_SHELL.sub("", _without_lead(line), count=1) for line in text.split("\n"))
    return _WORD.findall(_VARYING.sub(" ", " ".join(lines)).lower())


def details_of(text: str) -> set[str]:
    """Return the words of its paths and numbers."""
    return set(_WORD.findall(" ".join(found[0] for found in _VARYING.finditer(text)).lower()))


def is_an_obstacle(line: str) -> bool:
    """Check whether the error is about the machine, the shell or what is installed, and not about the work."""
    return bool(_SHELL.match(line) or _OBSTACLE.search(line) or _NOT_SET_UP.search(line))


def shows_again(error: str, output: str) -> bool:
    """Check whether the output has the error's longest fixed part."""
    fixed = max(pattern_of(error).lower().split("…"), key=len).strip(" :'\"")
    return len(fixed) >= _SHORTEST_FIXED_PART and fixed in output.lower()


def lacks_a_file(line: str) -> bool:
    return bool(_NO_SUCH_FILE.search(line)) and not _SHELL.match(line)


def pattern_of(line: str) -> str:
    """Return the error with an ellipsis for each part that varies, so that it is the same whenever it recurs."""
    line = _NO_MATCHES.sub("…", _cause_in(_without_lead(line)))
    # A long code varies as a whole, like a number, since masking could miss a part of a credential.
    line = _LONG_CODE.sub("0", line)
    if missing := _MISSING.search(line):
        pattern = _naming_what_is_missing(line, missing)
    else:
        pattern = _VARYING.sub("…", _QUOTED.sub("…", line))
    return cut_between_words(_ELLIPSES.sub("…", " ".join(pattern.split())), _LONGEST_PATTERN)


def cut_between_words(text: str, limit: int) -> str:
    """Leave no part of a word, since masking could miss a part of a credential."""
    return text if len(text) <= limit else f"{text[:limit].rpartition(' ')[0]} …"


def _without_lead(line: str) -> str:
    """Drop the time or a task's name, and word all shells' complaints alike."""
    line = _LEAD.sub("", line, count=1)
    shell = _SHELL.match(line)
    if shell is None:
        return line
    name = "bash" if shell["script"] else file_name(shell[0].partition(":")[0]).replace("(eval)", "zsh")
    complaint = _NAME_FIRST.sub(r"command not found: \1", line[shell.end() :])
    return f"{name}: {complaint}"


def _cause_in(line: str) -> str:
    """Keep what the system refused, and drop the layers of programs that passed it on."""
    obstacle = _OBSTACLE.search(line)
    if obstacle is None or _SHELL.match(line):
        return line
    subject = line[: obstacle.start()].removesuffix(_SEGMENT_END).rpartition(_SEGMENT_END)[2]
    if named_after := _QUOTED.search(line, obstacle.end()):  # as by Python and Node
        subject = named_after[0][1:-1]
    return _SEGMENT_END.join(filter(None, (subject.strip(), obstacle[0].lower())))


def _naming_what_is_missing(line: str, missing: re.Match[str]) -> str:
    """Of the paths and file names, keep the name of the one that is nearest to the complaint."""
    names = [found for found in _VARYING.finditer(line) if found.lastgroup]
    nearest = min(names, key=lambda name: _gap(name, missing), default=None)

    def replacement(found: re.Match[str]) -> str:
        is_missing = nearest is not None and found.span() == nearest.span() and _gap(found, missing) <= len("': '")
        return file_name(found[0]) if is_missing else "…"

    return _VARYING.sub(replacement, line)


def _gap(one: re.Match[str], other: re.Match[str]) -> int:
    return max(one.start() - other.end(), other.start() - one.end())
