"""Works out how each command of a call ended, from the call's one exit status and one output."""

from collections.abc import Sequence
from typing import NamedTuple

from pi_lsp.activity.shell.commands import Command
from pi_lsp.base.patterns import lazy_regex

_STATUS = lazy_regex(r"\$\?|\$\{(?:\?|PIPESTATUS\[0\]|pipestatus\[1\])\}")
_NO_OUTPUT = ("(no output)", "(Bash completed with no output)")
_EXITS_ON_ERROR = lazy_regex(r"set .*(?:-[a-z]*e|errexit)")
_CANNOT_FAIL_AS_FILTERS = frozenset({"tail", "cat", "tee"})  # `head` can make the command fail


class Ending(NamedTuple):
    """How the first command of one pipeline ended."""

    command: Command
    filters: tuple[Command, ...]
    """Its output was piped through these."""
    section: int
    """Lines that `echo` printed divide the output into sections. This one has its output, and maybe that of others."""
    succeeded: bool | None
    """This is None if the log does not show the command's exit status."""
    is_suspect: bool
    """The call failed, and this pipeline may be why."""
    stops_on_failure: bool
    """The next pipeline runs only if this one succeeds."""

    @property
    def after(self) -> str:
        return (self.filters[-1] if self.filters else self.command).after


class Endings(NamedTuple):
    """The endings of a call's pipelines, in order, and the sections of its output."""

    endings: list[Ending]
    sections: list[str]


class _Marker(NamedTuple):
    start: int
    end: int
    status: str
    """This is the exit status that the line shows, if it shows one."""


def endings_of(commands: Sequence[Command], output: str, exit_ok: bool | None) -> Endings:
    output = "" if output.strip() in _NO_OUTPUT else output
    pipelines = _pipelines(commands)
    chain = _Chain(pipelines)
    sections: list[str] = []
    numbers = []
    position = 0
    for index, pipeline in enumerate(pipelines):
        if marker := _find_marker(pipeline, output, position):
            sections.append(output[position : marker.start])
            position = marker.end
            chain.note_marker(index, marker.status)
        numbers.append(len(sections))
    sections.append(output[position:])
    if exit_ok:
        chain.note_success(len(pipelines) - 1)
    suspects = chain.note_failure() if exit_ok is False else []
    endings = [
        Ending(
            first,
            tuple(filters),
            numbers[index],
            chain.succeeded(index),
            index in suspects,
            chain.stops_on_failure(index),
        )
        for index, (first, *filters) in enumerate(pipelines)
    ]
    return Endings(endings, sections)


def _pipelines(commands: Sequence[Command]) -> list[list[Command]]:
    pipelines: list[list[Command]] = []
    last_by_capture: dict[bool, list[Command]] = {}
    for command in commands:
        if command.before == "|" and command.is_captured in last_by_capture:
            last_by_capture[command.is_captured].append(command)
        else:
            pipelines.append([command])
            last_by_capture[command.is_captured] = pipelines[-1]
    return pipelines


def _find_marker(pipeline: Sequence[Command], output: str, position: int) -> _Marker | None:
    """Find the line that an `echo` printed."""
    echo = pipeline[0]
    if echo.name != "echo" or len(pipeline) > 1 or echo.output_file or echo.is_captured:
        return None
    text = " ".join(word for word in echo.words[1:] if word != "-e").replace("\\n", "\n").strip()
    before, *after = _STATUS.split(text, maxsplit=1)
    if not text or "$" in "".join([before, *after]):
        return None
    while 0 <= (start := output.find(before, position)) < len(output):
        line_break = output.find("\n", start + len(before))
        end = line_break if line_break >= 0 else len(output)
        rest = output[start + len(before) : end].rstrip()
        status = rest.removesuffix("".join(after))
        is_whole_line = start == 0 or output[start - 1] in "\r\n"
        if is_whole_line and (status.isdecimal() if after else not rest):
            return _Marker(start, end, status)
        position = end + 1
    return None


class _Chain:
    """The exit statuses of a call's pipelines, as far as they follow from the operators between them."""

    def __init__(self, pipelines: Sequence[Sequence[Command]]) -> None:
        self._pipelines = pipelines
        settings = [first.text for first, *_ in pipelines if first.name == "set"]
        self._has_pipefail = any("pipefail" in text for text in settings)
        self._strict_from = next(
            (index for index, (first, *_) in enumerate(pipelines) if _EXITS_ON_ERROR.match(first.text[:80])),
            len(pipelines),
        )
        self._statuses: dict[int, bool] = {}
        self._own_statuses: dict[int, bool] = {}
        """These are the statuses of first commands, where they were printed in spite of a pipe."""

    def succeeded(self, index: int) -> bool | None:
        is_hidden = len(self._pipelines[index]) > 1 and not (self._has_pipefail and self._statuses.get(index))
        return self._own_statuses.get(index, None if is_hidden else self._statuses.get(index))

    def note_marker(self, index: int, status: str) -> None:
        echo = self._pipelines[index][0]
        self._statuses[index] = True
        previous = self._previous(index)
        if previous is None:
            return
        if status and "pipestatus" in echo.text.lower():
            self._own_statuses[previous] = status == "0"
        elif self.stops_on_failure(previous) or status == "0":
            self.note_success(previous)
        elif (status or echo.before == "||") and self._pipelines[previous][0].before != "&&":
            self._statuses.setdefault(previous, False)

    def note_success(self, index: int) -> None:
        """Note that the list which ends at this pipeline succeeded, and so did all that it depends on."""
        for earlier in self._dependencies(index):
            if self._pipelines[earlier][0].may_not_run:
                break
            self._statuses[earlier] = True

    def note_failure(self) -> list[int]:
        """Note that the call failed, and return the pipelines that may be why."""
        suspects = [index for index in self._dependencies(len(self._pipelines) - 1) if not self._statuses.get(index)]
        filters = [command.name for index in suspects for command in self._pipelines[index][1:]]
        if len(suspects) == 1 and filters and _CANNOT_FAIL_AS_FILTERS.issuperset(filters):
            self._own_statuses[suspects[0]] = False  # some agents run their shell with pipefail
        return suspects

    def _dependencies(self, last: int) -> list[int]:
        """Return the pipeline and those before it that had to succeed for it to run, last first."""
        found: list[int] = []
        index = last if last >= 0 and not self._pipelines[last][0].is_captured else None
        if index is not None and self._pipelines[index][-1].after == "&":
            return []
        while index is not None and not (found and self._statuses.get(index)):
            found.append(index)
            index = self._previous(index)
            if index is not None and not self.stops_on_failure(index):
                break
        return found

    def _previous(self, index: int) -> int | None:
        return next((at for at in reversed(range(index)) if not self._pipelines[at][0].is_captured), None)

    def stops_on_failure(self, index: int) -> bool:
        after = self._pipelines[index][-1].after
        return after == "&&" or (after == ";" and index >= self._strict_from)
