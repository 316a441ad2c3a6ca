"""Follows shell text as a shell would, without running anything, and lists the commands in it."""

import posixpath
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from tree_sitter import Node

from pi_lsp.activity.shell.commands import Command
from pi_lsp.activity.shell.syntax import Script, TokenKind, may_not_run
from pi_lsp.activity.shell.wrappers import inner_script, split_off_wrappers, without_folder_option
from pi_lsp.base.paths import is_windows_path
from pi_lsp.base.patterns import lazy_regex

_DEEPEST_NESTING = 8
_MOST_ROUNDS = 200
_LONGEST_VALUE = 4096
_TEMPORARY_PATH = "/tmp/mktemp"
_OUTPUT = frozenset({">", ">>", ">|", "1>", "1>>", "&>", "&>>"})
_ESCAPED = lazy_regex(r"""\\([ "'$`;&|<>()!#\\])""")  # other backslashes are likelier to be those of a Windows path
_ESCAPED_IN_QUOTES = lazy_regex(r'\\(?:\n|(["$`\\]))')
_ASSIGNMENT = lazy_regex(r"([A-Za-z_]\w*+)=")
_ALTERNATIVES = lazy_regex(r"([^{}\s$]*+)\{([^{}\s,]*+(?>(?:,[^{}\s,]*+)+))\}([^{}\s]*+)")


@lru_cache(4096)
def commands_in(text: str) -> tuple[Command, ...]:
    return _Shell(fills_in_values=True).run(text)


def commands_as_typed(text: str) -> tuple[Command, ...]:
    """List the commands with their variables and substitutions left as they are in the text."""
    return _Shell(fills_in_values=False).run(text)


class _Block(NamedTuple):
    node: Node
    first_command: int
    folder: str


class _Shell:
    """The state of one shell. A substitution or an inner shell gets a copy."""

    def __init__(self, *, fills_in_values: bool) -> None:
        self._fills_in_values = fills_in_values
        self._variables = {"HOME": "~"}
        self._folder = self._last_folder = "."
        self._pushed_folders: list[str] = []
        self._depth = 0
        self._rounds_left = _MOST_ROUNDS
        self._found: list[Command] = []
        self._captured: list[Command] = []
        self._blocks: list[_Block] = []
        self._unsure_blocks = 0
        self._before = ""
        self._start_command()

    def run(self, text: str) -> tuple[Command, ...]:
        script = Script(text)
        return self._run_nodes(script, [script.root])

    def _run_nodes(self, script: Script, nodes: list[Node]) -> tuple[Command, ...]:
        self._script = script
        self._follow(nodes)
        self._end_command(";")
        if self._found and self._found[-1].after == ";":
            self._found[-1] = self._found[-1]._replace(after="")
        return tuple(self._found)

    def _copy(self) -> "_Shell":
        inner = _Shell(fills_in_values=self._fills_in_values)
        inner._variables = dict(self._variables)
        inner._folder = self._folder
        inner._depth = self._depth + 1
        inner._rounds_left = self._rounds_left // 4
        inner._unsure_blocks = self._unsure_blocks
        return inner

    def _follow(self, nodes: list[Node]) -> None:
        for kind, node, text in self._script.tokens(nodes):
            if kind is TokenKind.WORD:
                self._add_word(node)
            elif kind is TokenKind.OPERATOR:
                self._end_command(text)
            elif kind is TokenKind.REDIRECTION:
                self._redirection = text
            elif kind is TokenKind.TEST:
                self._words += "[", self._value(node)
            elif kind is TokenKind.BLOCK_START:
                self._blocks.append(_Block(node, len(self._found), self._folder))
                self._unsure_blocks += may_not_run(node)
            elif kind is TokenKind.BLOCK_END:
                self._end_block(self._blocks.pop())
            else:
                self._loop(node)

    def _start_command(self) -> None:
        self._words: list[str] = []
        self._redirection = self._output_file = ""
        self._appends = False
        self._here_document: str | None = None
        self._closed_block: int | None = None
        """If a block has just ended, this is its first command. What follows applies to the whole block."""

    def _add_word(self, node: Node) -> None:
        value = self._value(node)
        if self._redirection in _OUTPUT:
            self._output_file = value
            self._appends = self._redirection.endswith(">>")
        elif self._redirection == "<<<":
            self._here_document = self._script.here_document(value)
        elif self._redirection in ("", "<"):  # a file that is the input counts as an operand
            self._words += self._expanded(node, value)
        self._redirection = ""

    def _expanded(self, node: Node, value: str) -> list[str]:
        if node.type == "simple_expansion":
            return value.split()
        is_unquoted = node.type == "concatenation" and value == self._script.text_of(node)
        if is_unquoted and (alternatives := _ALTERNATIVES.fullmatch(value)):
            return [f"{alternatives[1]}{one}{alternatives[3]}" for one in alternatives[2].split(",")]
        return [value]

    def _end_command(self, operator: str) -> None:
        if not self._words and self._closed_block is None:
            return
        self._found += self._captured
        self._captured = []
        first = self._closed_block
        if first is None:
            first = len(self._found)
            self._found += self._commands()
        last = len(self._found) - 1
        for position in range(first, last + 1) if self._output_file else ():
            command = self._found[position]
            if command.after != "|" and not command.output_file and not command.is_captured:
                appends = self._appends or position > first
                self._found[position] = command._replace(output_file=self._output_file, appends=appends)
        if first <= last:
            self._found[last] = self._found[last]._replace(after=operator)
        self._before = operator
        self._start_command()

    def _commands(self) -> Iterator[Command]:
        """Yield the command that the words make, or those of the shell that it starts."""
        prefix, words = split_off_wrappers(self._words)
        if not words or words[0] in ("export", "local", "declare", "readonly"):
            self._assign(self._words)
        if not words or self._changes_folder(words):
            return
        is_unsure = bool(self._unsure_blocks) or self._before == "||"
        script = inner_script(words, self._here_document) if self._depth < _DEEPEST_NESTING else None
        if script and (inner := self._copy().run(script)):
            first, *others = (one._replace(may_not_run=one.may_not_run or is_unsure) for one in inner)
            yield from (first._replace(before=self._before), *others)
            return
        words, folders = without_folder_option(words)
        folder = self._folder
        for name in folders:
            folder = _joined(folder, name)
        yield Command(
            tuple(words), folder, self._before, here_document=self._here_document, may_not_run=is_unsure, prefix=prefix
        )

    def _assign(self, words: list[str]) -> None:
        for word in words:
            if name := _ASSIGNMENT.match(word):
                self._variables[name[1]] = word[name.end() :][:_LONGEST_VALUE]

    def _changes_folder(self, words: list[str]) -> bool:
        name, target = words[0], words[-1]
        if name == "popd":
            folder = self._pushed_folders.pop() if self._pushed_folders else self._folder
        elif name not in ("cd", "pushd"):
            return False
        elif target == "-":
            folder = self._last_folder
        else:
            folder = _joined(self._folder, target if len(words) > 1 else "~")
        if name == "pushd":
            self._pushed_folders.append(self._folder)
        self._last_folder = self._folder
        self._folder = folder
        return True

    def _end_block(self, block: _Block) -> None:
        self._end_command(";")
        self._unsure_blocks -= may_not_run(block.node)
        if block.node.type in ("subshell", "function_definition"):
            self._folder = block.folder
        self._closed_block = block.first_command

    def _loop(self, loop: Node) -> None:
        """Follow a `for` loop once for each value, or once in all if its values are not known."""
        name = "".join(map(self._script.text_of, loop.children_by_field_name("variable")))
        nodes = loop.children_by_field_name("value")
        values = [value for node in nodes for value in self._expanded(node, self._value(node))]
        is_known = self._fills_in_values and 0 < len(values) <= self._rounds_left and "$" not in "".join(values)
        self._rounds_left -= len(values) if is_known else 0
        self._unsure_blocks += not is_known
        self._depth += 1
        first = len(self._found)
        for value in values if is_known else [f"${name}"]:
            self._variables[name] = value
            self._follow(loop.children_by_field_name("body") if self._depth < _DEEPEST_NESTING else [])
            self._end_command(";")
        self._depth -= 1
        self._unsure_blocks -= not is_known
        self._closed_block = first

    def _value(self, node: Node) -> str:
        """Return what a word comes to, and note the commands of the substitutions in it."""
        kind, text = node.type, self._script.text_of(node)
        if kind == "word":
            return _ESCAPED.sub(r"\1", text).lstrip("\n").removeprefix("\\") if "\\" in text else text
        if kind in ("raw_string", "ansi_c_string"):
            return text.partition("'")[2].removesuffix("'")
        if kind == "string" and "$" not in text and "`" not in text:
            return _unescaped(text[1:].removesuffix('"'))
        if kind in ("simple_expansion", "expansion"):
            name = text.strip().removeprefix("$").strip("{}")
            return self._variables.get(name, text) if self._fills_in_values else text
        if not node.child_count or self._depth >= _DEEPEST_NESTING:
            return text
        if kind in ("command_substitution", "process_substitution"):
            return self._substitution(node, text)
        self._depth += 1
        value = "".join(self._pieces(node))
        self._depth -= 1
        return value

    def _pieces(self, node: Node) -> Iterator[str]:
        is_quoted = node.type == "string"
        position = node.start_byte + is_quoted
        for child in node.named_children:
            if child.type != "string_content":
                between = self._script.text_between(position, child.start_byte)
                yield _unescaped(between) if is_quoted else between
                yield self._value(child)
                position = child.end_byte
        rest = self._script.text_between(position, node.end_byte)
        yield _unescaped(rest.removesuffix('"')) if is_quoted else rest

    def _substitution(self, node: Node, text: str) -> str:
        inner = self._copy()._run_nodes(self._script, node.children[1:-1])
        self._captured += (command._replace(is_captured=True) for command in inner)
        only = inner[0] if len(inner) == 1 and self._fills_in_values and node.type == "command_substitution" else None
        if only and only.words == ("cat",) and only.here_document is not None:
            return only.here_document.rstrip("\n")
        return _TEMPORARY_PATH if only and only.name == "mktemp" else text


def _joined(folder: str, target: str) -> str:
    is_absolute = target.startswith("~") or is_windows_path(target)
    return target if is_absolute else posixpath.normpath(posixpath.join(folder, target))


def _unescaped(text: str) -> str:
    return _ESCAPED_IN_QUOTES.sub(r"\1", text) if "\\" in text else text
