"""Sees through the programs that only start another one, such as `timeout 60`, `uv run` and `bash -c`."""

import shlex
from collections.abc import Sequence
from itertools import pairwise

from pi_lsp.base.patterns import lazy_regex

FROM_A_PIPE = "{}"
"""This word stands for the arguments that `xargs` adds."""

_OPTIONS = r"(?>(?: -\S++)*)"
_WRAPPER = lazy_regex(
    r"(?:[A-Za-z_]\w*+=\S*+"
    rf"|(?:time|command(?! -)|builtin|exec|nohup|stdbuf|xvfb-run|npx|bunx|uvx|pnpx|caffeinate){_OPTIONS}"
    r"|(?:/usr/bin/)?(?:env|sudo|nice|time)(?>(?: -[un] \S++| -\S++)*)"
    r"|xargs(?>(?: -[InPLd] \S++| -\S++)*)"
    rf"|g?timeout{_OPTIONS}(?>(?: \d\S*+)+)"
    r"|(?:\S*/)?(?:python[\d.]*+|py|coverage run)(?>(?: -[A-Zbqu]\S*+)*) -m"
    r"|(?:mise (?:exec|x)|dotenv|op run|doppler run)(?: \S++)*? --"
    r"|nix (?:develop|shell)(?: \S++)*? (?:-c|--command)"
    r"|direnv exec \S++|asdf exec|rtk(?: proxy| err| test)?|devenv shell(?: --)?"
    r"|go tool(?= (?:golangci-lint|staticcheck|gotestsum))"
    r"|(?:uv|poetry|pdm|pipenv|hatch|pixi|rye|bundle|conda|mamba|micromamba|npm(?= exec)|(?:pnpm|yarn)(?= exec| dlx))"
    r" (?:run|exec|dlx)(?>(?: (?:--(?:with|extra|group|project|python|name)|-n) \S++| -\S++)*)"
    r") "
)
_SHELLS = frozenset({"sh", "bash", "zsh", "dash"})
_SCRIPT_OPTION = lazy_regex(r"-[a-z]*c|--run|--command")
_GIT_OPTIONS_WITH_A_VALUE = ("-C", "-c", "--git-dir", "--work-tree")
_LONGEST_WRAPPER_WORDS = 60


def split_off_wrappers(words: Sequence[str]) -> tuple[str, list[str]]:
    """Return the `prefix` of a `Command`, and the words from the real program on, without `.exe`."""
    text = "".join(f"{'_'.join(word.split())} " for word in words[:_LONGEST_WRAPPER_WORDS])
    position = 0
    while wrapper := _WRAPPER.match(text, position):
        position = wrapper.end()
    count = text.count(" ", 0, position)
    if count == len(words):
        # On its own, a wrapper such as `env` is the program.
        count = next((at for at, word in enumerate(words) if "=" not in word), count)
    if count == len(words):
        return "", []
    folder, slash, name = words[count].rpartition("/")
    wrappers = "".join(f"{shlex.quote(word)} " for word in words[:count] if "=" not in word and word != "env")
    piped_arguments = [FROM_A_PIPE] if "xargs" in words[:count] else []
    return wrappers + folder + slash, [name.removesuffix(".exe"), *words[count + 1 :], *piped_arguments]


def inner_script(words: Sequence[str], here_document: str | None) -> str | None:
    """Return the shell text that the program runs, if it is another shell."""
    if words[0] == "eval":
        return " ".join(words[1:])
    if words[0] not in _SHELLS and words[0] != "nix-shell":
        return None
    for option, script in pairwise(words):
        if _SCRIPT_OPTION.fullmatch(option):
            return script
    return here_document if all(word.startswith("-") for word in words[1:]) else None


def without_folder_option(words: list[str]) -> tuple[list[str], list[str]]:
    """Split `git -C app -c a=b status` into the words `git status` and the folders that it goes into."""
    if words[0] not in ("git", "make", "go"):
        return words, []
    folders = []
    position = 1
    while position < len(words) - 1 and words[position].startswith("-"):
        option = words[position]
        if option == "-C":
            folders.append(words[position + 1])
        elif words[0] != "git":
            break
        position += 2 if option in _GIT_OPTIONS_WITH_A_VALUE else 1
    return [words[0], *words[position:]], folders
