"""Parses shell text with tree-sitter's grammar of bash, and lists its words and operators in order.

The grammar is trusted for what is a word, a string or a substitution. Its tree is not used for what belongs to which
command: it hangs a redirection on a whole list, and runs some lines together.
"""

from collections.abc import Iterator
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from tree_sitter import Language, Node, Parser

from pi_lsp.base.patterns import lazy_regex

_MOST_HERE_DOCUMENTS = 50
_LONGEST_SCRIPT = 50_000
_MOST_PIPES = 1000  # after a syntax error, the grammar takes quadratic time for a pipeline
_HERE_DOCUMENT = lazy_regex(r"""<<(?P<tabs>-?)[ \t]*+(?:'([^'\n]++)'|"([^"\n]++)"|\\?([^\s'";&|<>()]++))""")
_PLACEHOLDER = "pi_lsp_here_document_"
_WORDS = frozenset(
    {
        *("word", "number", "string", "raw_string", "ansi_c_string", "translated_string", "concatenation", "regex"),
        *("simple_expansion", "expansion", "arithmetic_expansion", "brace_expression", "extglob_pattern"),
        *("command_substitution", "process_substitution", "variable_assignment", "variable_name", "==", "=~", "$"),
        *("export", "declare", "local", "readonly", "typeset", "unset"),
    }
)
_OPERATORS = {"&&": "&&", "||": "||", "|": "|", "|&": "|", "&": "&", ";": ";", ";;": ";"}
_REDIRECTIONS = frozenset({">", ">>", ">|", "&>", "&>>", ">&", "<", "<&", "<<<"})
_MAY_NOT_RUN = frozenset(
    {"if_statement", "case_statement", "while_statement", "c_style_for_statement", "negated_command"}
)
_BLOCKS = _MAY_NOT_RUN | {"subshell", "compound_statement", "function_definition"}


class TokenKind(Enum):
    """What a token is. A block is a subshell, a group in braces, a condition or a function."""

    WORD = auto()
    TEST = auto()
    OPERATOR = auto()
    REDIRECTION = auto()
    BLOCK_START = auto()
    BLOCK_END = auto()
    LOOP = auto()


class Token(NamedTuple):
    """A token's `text` is the operator, or the redirection with its descriptor. Other tokens are read from `node`."""

    kind: TokenKind
    node: Node
    text: str = ""


class Script:
    """Parsed shell text, whose here-documents have been cut out and are looked up with `here_document`."""

    def __init__(self, text: str) -> None:
        self._bodies: dict[str, str] = {}
        self._parse(text)
        start = 0
        while len(self._bodies) < _MOST_HERE_DOCUMENTS and (start := self._next_here_document(start)) >= 0:
            self._cut_here_document(start)
            start += len("<<<")

    def text_of(self, node: Node) -> str:
        return self.text_between(node.start_byte, node.end_byte)

    def text_between(self, start: int, end: int) -> str:
        return self._source[start:end].decode("utf-8", "replace")

    def here_document(self, word: str) -> str:
        """Return the input that follows `<<<`, which is a here-string unless it stands for a here-document."""
        return self._bodies.get(word, word)

    def tokens(self, nodes: list[Node]) -> Iterator[Token]:
        """Yield the tokens of these nodes. A line break that ends a command becomes `;`."""
        waiting: list[Node | Token] = [*reversed(nodes)]
        last_end = -1
        descriptor = ""
        while waiting:
            node = waiting.pop()
            if isinstance(node, Token):
                yield node
                continue
            kind = node.type
            if last_end >= 0 and self._breaks_the_line(last_end, node):
                yield Token(TokenKind.OPERATOR, node, ";")
                last_end = -1
            if kind in _WORDS or kind == "test_command":
                yield Token(TokenKind.WORD if kind in _WORDS else TokenKind.TEST, node)
                last_end = node.end_byte
            elif kind in _OPERATORS:
                yield Token(TokenKind.OPERATOR, node, _OPERATORS[kind])
                last_end = -1
            elif kind == "file_descriptor":
                descriptor = self.text_of(node)
            elif kind == "<" and self._source.endswith(b"<<<", 0, node.end_byte):
                yield Token(TokenKind.REDIRECTION, node, "<<<")  # after `> file`, the grammar splits it in two
            elif kind in _REDIRECTIONS:
                yield Token(TokenKind.REDIRECTION, node, descriptor + kind)
                descriptor = ""
            elif kind == "for_statement":
                yield Token(TokenKind.LOOP, node)
                last_end = node.end_byte
            elif kind in _BLOCKS:
                yield Token(TokenKind.BLOCK_START, node)
                waiting += Token(TokenKind.BLOCK_END, node), *reversed(_statements_of(node))
            elif kind in ("}", ")", "fi", "done", "esac"):
                last_end = node.end_byte
            else:
                waiting += reversed(_statements_of(node))

    def _breaks_the_line(self, last_end: int, node: Node) -> bool:
        gap = self._source[last_end : node.start_byte + 1]  # a word that starts with a backslash includes the break
        return b"\n" in gap and b"\n" in gap.replace(b"\\\n", b"").replace(b"\\\r\n", b"")

    def _parse(self, text: str) -> None:
        """The limits apply anew after each here-document is cut out, so those may have any size."""
        self._source = text.encode("utf-8", "replace")
        pieces = text[:_LONGEST_SCRIPT].split("|")[:_MOST_PIPES]
        self.root = Parser(_bash()).parse("|".join(pieces).encode("utf-8", "replace")).root_node

    def _next_here_document(self, start: int) -> int:
        while (start := self._source.find(b"<<", start, self.root.end_byte)) >= 0:
            operator = self.root.descendant_for_byte_range(start, start + 2)
            marker = operator.next_sibling if operator and operator.type in ("<<", "<<-") else None
            if marker and marker.type == "heredoc_start":
                return start
            start += 2
        return -1

    def _cut_here_document(self, start: int) -> None:
        """Turn it into a here-string. The grammar would end it at any line that merely starts like the marker."""
        rest = self.text_between(start, len(self._source))
        if not (opening := _HERE_DOCUMENT.match(rest)):
            return
        marker = opening[2] or opening[3] or opening[4]
        same_line, *lines = rest[opening.end() :].split("\n")
        while same_line.endswith("\\") and lines:
            same_line = same_line[:-1] + lines.pop(0)
        plain = (line.removesuffix("\r").lstrip("\t" if opening["tabs"] else "") for line in lines)
        # Inside `$( )`, bash lets the closing bracket follow the marker.
        end = next((at for at, line in enumerate(plain) if line.partition(")")[0] == marker), len(lines))
        name = f"{_PLACEHOLDER}{len(self._bodies)}"
        self._bodies[name] = "".join(f"{line}\n" for line in lines[:end])
        after = "\n".join(lines[end:]).lstrip("\t").removeprefix(marker).removeprefix("\r").removeprefix("\n")
        self._parse(f"{self.text_between(0, start)}<<<{name} {same_line}\n{after}")


def may_not_run(block: Node) -> bool:
    return block.type in _MAY_NOT_RUN or block.type == "function_definition"


def _statements_of(node: Node) -> list[Node]:
    """Return the children, without the names and patterns that would be taken for commands."""
    if node.type in ("function_definition", "c_style_for_statement"):
        return node.children_by_field_name("body")
    if node.type in ("case_statement", "case_item"):
        values = node.children_by_field_name("value")
        return [child for child in node.children if child not in values and child.type != "|"]
    return node.children


@cache
def _bash() -> Language:
    import tree_sitter_bash

    return Language(tree_sitter_bash.language())
