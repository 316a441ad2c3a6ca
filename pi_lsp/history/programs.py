"""The programs that a shell command runs, as far as its text tells."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from pi_lsp.core.patterns import lazy_regex

_LONGEST_COMMAND = 50_000
_DEEPEST_SHELL = 3
_TOKEN = lazy_regex(
    r"""(?P<comment>\#[^\n]*+)
    |<<-?[ \t]*+['"\\]?(?P<marker>\w++)['"]?
    |(?P<copy>\d?>&[\d-])
    |(?P<redirect>[\d&]?>>?|<++)
    |(?P<operator>&&|\|\||\|&?|[;&\n()])
    |\\\n
    |(?P<word>(?>(?:[^\s;&|()<>'"\\]++|\\.|"(?>(?:[^"\\]++|\\[\s\S])*)"|'[^']*+')+))""",
    re.VERBOSE,
)
_QUOTED = lazy_regex(r"""'([^']*+)'|"((?>(?:[^"\\]++|\\[\s\S])*))\"""")
_WRAPPER = lazy_regex(
    r"(?:[A-Za-z_]\w*+=\S*+|[!{]|do|then|else|elif|if|while|until"
    r"|(?:time|sudo|env|exec|nice|nohup|stdbuf|xargs|xvfb-run|npx|bunx|uvx|pnpx)(?>(?: -\S++)*)"
    r"|g?timeout(?>(?: -\S++)*)(?>(?: \d\S*+)+)"
    r"|(?:\S*/)?(?:python[\d.]*+|py|coverage run)(?>(?: -[A-Zbqu]\S*+)*) -m"
    r"|(?:uv|poetry|pdm|pipenv|hatch|pixi|rye|bundle|npm(?= exec)|pnpm(?= exec| dlx)|yarn(?= exec| dlx))"
    r" (?:run|exec|dlx)(?>(?: --(?:with|extra|group|project|python) \S++| -\S++)*)"
    r") "
)
_SHELLS = frozenset({"sh", "bash", "zsh", "dash"})


class Program(NamedTuple):
    words: tuple[str, ...]
    """Without quotes, redirections, and wrappers such as `timeout 60` or `uv run`. The first has no folder."""
    folder: str
    """Where the `cd`s before it lead; `.` without any."""
    before: str
    after: str
    """The operators on either side: `|`, `&&`, `||`, `;`, `&`, or nothing at an end."""
    output_file: str = ""
    has_inline_input: bool = False

    @property
    def name(self) -> str:
        return self.words[0]

    @property
    def text(self) -> str:
        return " ".join(self.words)

    @property
    def operands(self) -> list[str]:
        return [word for word in self.words[1:] if not word.startswith("-")]


class _Simple(NamedTuple):
    words: list[str]
    after: str
    output_file: str
    has_inline_input: bool


def programs_in(command: str) -> list[Program]:
    programs: list[Program] = []
    folder, before = ".", ""
    for words, after, output_file, has_inline_input in _with_inner_shells(command[:_LONGEST_COMMAND], _DEEPEST_SHELL):
        if words[0] in ("cd", "pushd"):
            folder = posixpath.normpath(posixpath.join(folder, words[-1]))
        else:
            programs.append(Program(tuple(words), folder, before, after, output_file, has_inline_input))
        before = after
    if programs and programs[-1].after == ";":
        programs[-1] = programs[-1]._replace(after="")
    return programs


def _with_inner_shells(command: str, depth: int) -> Iterator[_Simple]:
    for simple in _simple_commands(command):
        name, *arguments = simple.words
        has_a_script = name in _SHELLS and len(arguments) > 1 and arguments[0] in ("-c", "-lc", "-ec")
        if has_a_script and depth and (inner := list(_with_inner_shells(arguments[1], depth - 1))):
            yield from inner[:-1]
            yield inner[-1]._replace(after=simple.after, output_file=simple.output_file or inner[-1].output_file)
        else:
            yield simple


def _simple_commands(command: str) -> list[_Simple]:
    found: list[_Simple] = []
    words: list[str] = []
    redirect, output_file, has_inline_input = "", "", False
    for kind, text in (*_tokens(command), ("operator", ";")):
        if kind == "marker":
            has_inline_input = True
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
            if words := _unwrapped(words):
                found.append(_Simple(words, after, output_file, has_inline_input))
            elif found and found[-1].after == ";":  # it follows a closing bracket
                found[-1] = found[-1]._replace(after=after, output_file=output_file or found[-1].output_file)
            words, redirect, output_file, has_inline_input = [], "", "", False
    return found


def _tokens(command: str) -> Iterator[tuple[str, str]]:
    """The lines of a here-document are text, and give none."""
    position, markers = 0, []
    while match := _TOKEN.search(command, position):
        position = match.end()
        yield match.lastgroup or "", match[0]
        if match["marker"]:
            markers.append(match["marker"])
        while markers and match[0] == "\n":
            end = re.compile(rf"^[ \t]*+{markers.pop(0)}\b", re.MULTILINE).search(command, position)
            position = end.end() if end else len(command)


def _unquoted(word: str) -> str:
    return _QUOTED.sub(lambda match: match[1] or match[2] or "", word) if "'" in word or '"' in word else word


def _unwrapped(words: list[str]) -> list[str]:
    text, position = "".join(f"{word.replace(' ', '_')} " for word in words), 0
    while wrapper := _WRAPPER.match(text, position):
        position = wrapper.end()
    words = words[text.count(" ", 0, position) :]
    if not words or words[0] in ("}", "fi", "done"):
        return []
    return [words[0].rpartition("/")[2].removesuffix(".exe"), *words[1:]]
