"""Splits a shell command into the programs that it runs, as far as its text shows."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from pi_lsp.base.patterns import lazy_regex

FROM_A_PIPE = "{}"
SEARCHES = frozenset({"grep", "egrep", "fgrep", "rg", "ag", "ack"})
SHOWS_TEXT = SEARCHES | {
    *("cat", "bat", "tac", "head", "tail", "less", "more", "sed", "awk", "cut", "sort", "uniq", "nl", "jq", "diff"),
    *("zcat", "zgrep", "strings", "find", "journalctl", "dmesg", "od", "xxd", "column", "read"),
    *("Get-Content", "Select-String"),
}
READ_ONLY = SHOWS_TEXT | {
    *("ls", "wc", "which", "command", "type", "stat", "file", "test", "[", "[[", "pwd", "tree", "du", "df", "ps"),
    *("fd", "cmp", "basename", "dirname", "readlink", "realpath", "uname", "whoami", "md5sum", "sha256sum", "shasum"),
}
TRIVIAL = frozenset({"echo", "printf", "true", ":", "sleep", "export", "set", "tee", "tr", "exit", "for", "date"})

_LONGEST_COMMAND = 50_000
_DEEPEST_SHELL = 3
# A shell ends a word only at ASCII blanks, whereas `\s` matches wide spaces too.
_TOKEN = lazy_regex(
    r"""(?P<comment>\#[^\n]*+)
    |<<-?[ \t]*+['"\\]?(?P<marker>\w++)['"]?
    |(?P<copy>\d?>&[\d-])
    |(?P<redirect>[\d&]?>>?|<++)
    |(?P<operator>&&|\|\||\|&?|[;&\n()])
    |\\\n
    |(?P<word>(?>(?:[^ \t\r\n;&|()<>'"\\]++|\\.|"(?>(?:[^"\\]++|\\[\s\S])*)"|'[^']*+')+))""",
    re.VERBOSE,
)
_QUOTED = lazy_regex(r"""'([^']*+)'|"((?>(?:[^"\\]++|\\[\s\S])*))\"""")
_WRAPPER = lazy_regex(
    r"(?:[A-Za-z_]\w*+=\S*+|[!{]|do|then|else|elif|if|while|until"
    r"|(?:time|sudo|env|command(?! -)|exec|nice|nohup|stdbuf|xargs|xvfb-run|npx|bunx|uvx|pnpx)(?>(?: -\S++)*)"
    r"|g?timeout(?>(?: -\S++)*)(?>(?: \d\S*+)+)"
    r"|(?:\S*/)?(?:python[\d.]*+|py|coverage run)(?>(?: -[A-Zbqu]\S*+)*) -m"
    r"|mise (?:exec|x)(?>(?: [\w:/.-]++@\S++)*) --"
    r"|(?:uv|poetry|pdm|pipenv|hatch|pixi|rye|bundle|npm(?= exec)|pnpm(?= exec| dlx)|yarn(?= exec| dlx))"
    r" (?:run|exec|dlx)(?>(?: --(?:with|extra|group|project|python) \S++| -\S++)*)"
    r") "
)
_INLINE_CODE = lazy_regex(r"(?:python[\d.]*+|node|bun|ruby|perl|php)(?: -\S++)*? (?:-[cepr]|--eval) ")
_STREAM_EDITORS = frozenset({"sed", "gsed", "perl", "awk", "gawk"})
_IN_PLACE = lazy_regex(r"-[a-zA-Z0-9]{0,3}i.*|--in-place.*|inplace")
_SHELLS = frozenset({"sh", "bash", "zsh", "dash"})


class Program(NamedTuple):
    """One program that a shell command runs, with its arguments and its place in the command."""

    words: tuple[str, ...]
    """Quotes, redirections, the program's folder and wrappers such as `timeout 60` or `uv run` are removed.

    `FROM_A_PIPE` stands for the arguments that `xargs` adds.
    """
    after: str
    output_file: str
    here_document: str | None
    before: str = ""
    """`before` and `after` are the operators on either side: `|`, `&&`, `||`, `;`, `&`, or "" at an end."""
    folder: str = "."
    """This is where earlier `cd` commands lead, or `.` if there are none."""

    @property
    def name(self) -> str:
        return self.words[0]

    @property
    def text(self) -> str:
        return " ".join(self.words)

    @property
    def operands(self) -> list[str]:
        return [word for word in self.words[1:] if not word.startswith("-")]

    @property
    def edits_in_place(self) -> bool:
        return self.name in _STREAM_EDITORS and any(map(_IN_PLACE.fullmatch, self.words[1:]))

    @property
    def has_inline_code(self) -> bool:
        return self.here_document is not None or bool(_INLINE_CODE.match(self.text[:400]))


def programs_in(command: str) -> list[Program]:
    programs: list[Program] = []
    folder = "."
    before = ""
    for program in _with_inner_shells(command[:_LONGEST_COMMAND], _DEEPEST_SHELL):
        words, after, output_file, here_document, _, _ = program
        if words[0] in ("cd", "pushd"):
            folder = posixpath.normpath(posixpath.join("" if words[-1].startswith("~") else folder, words[-1]))
        else:
            programs.append(Program(words, after, output_file, here_document, before, folder))
        before = after
    if programs and programs[-1].after == ";":
        programs[-1] = programs[-1]._replace(after="")
    return programs


def _with_inner_shells(command: str, depth: int) -> Iterator[Program]:
    for simple in _simple_commands(command):
        name, *arguments = simple.words
        has_a_script = name in _SHELLS and len(arguments) > 1 and arguments[0] in ("-c", "-lc", "-ec")
        if has_a_script and depth and (inner := list(_with_inner_shells(arguments[1], depth - 1))):
            yield from inner[:-1]
            yield inner[-1]._replace(after=simple.after, output_file=simple.output_file or inner[-1].output_file)
        else:
            yield simple


def _simple_commands(command: str) -> list[Program]:
    found: list[Program] = []
    words: list[str] = []
    redirect = output_file = ""
    here_document = None
    tokens = list(_tokens(command))
    bodies = (text for kind, text in tokens if kind == "body")
    for kind, text in (*tokens, ("operator", ";")):
        if kind == "marker":
            here_document = next(bodies, "")
        elif kind == "redirect":
            redirect = text
        elif kind == "word" and redirect not in ("", "<"):
            output_file = _unquoted(text) if redirect.rstrip(">") in ("", "1", "&") else output_file
            redirect = ""
        elif kind == "word":
            words.append(_unquoted(text))
            redirect = ""
        elif kind == "operator":
            after = ";" if text in "\n()" else text.replace("|&", "|")
            if words := _without_wrappers(words):
                found.append(Program(tuple(words), after, output_file, here_document))
            elif found and found[-1].after == ";":  # this operator follows a closing bracket
                found[-1] = found[-1]._replace(after=after, output_file=output_file or found[-1].output_file)
            words, redirect, output_file, here_document = [], "", "", None
    return found


def _tokens(command: str) -> Iterator[tuple[str, str]]:
    """Yield (kind, text) pairs. A here-document is one `body` token, which follows the line that has its marker."""
    position = 0
    markers = []
    while match := _TOKEN.search(command, position):
        position = match.end()
        yield match.lastgroup or "", match[0]
        if match["marker"]:
            markers.append(match["marker"])
        while markers and match[0] == "\n":
            end = re.compile(rf"^[ \t]*+{markers.pop(0)}\b", re.MULTILINE).search(command, position)
            yield "body", command[position : end.start() if end else None]
            position = end.end() if end else len(command)


def _unquoted(word: str) -> str:
    return _QUOTED.sub(lambda match: match[1] or match[2] or "", word) if "'" in word or '"' in word else word


def _without_wrappers(words: list[str]) -> list[str]:
    text = "".join(f"{word.replace(' ', '_')} " for word in words)
    position = 0
    while wrapper := _WRAPPER.match(text, position):
        position = wrapper.end()
    wrappers = text.count(" ", 0, position)
    piped_arguments = [FROM_A_PIPE] if "xargs" in words[:wrappers] else []
    words = words[wrappers:]
    if not words or words[0] in ("}", "fi", "done"):
        return []
    return [words[0].rpartition("/")[2].removesuffix(".exe"), *words[1:], *piped_arguments]
