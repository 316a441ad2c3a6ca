"""Advice is worded for its reader: no flag or bare command reaches an editor or an agent."""

import ast
import json
import re

from pi_lsp import audience
from pi_lsp.operation import registry
from tests.support import tools

ONLY_IN_A_TERMINAL_OR_TOOL = (
    "cli/",
    "render/terminal/",
    "tool/",
    "features/show.py",
    "features/read/records",
    "activity/",
    "masking/",
)


def sentences(node):
    """The strings in the code, but for docstrings, the help of options, and what is worded for a terminal."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node
    is_a_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    is_help = isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Option"
    is_worded = isinstance(node, ast.keyword) and node.arg in ("terminal", "agent")
    if not (is_a_docstring or is_help or is_worded):
        for child in ast.iter_child_nodes(node):
            yield from sentences(child)


def test_a_command_has_the_name_that_its_audience_knows():
    def names():
        return audience.command_name("doctor"), audience.command_name("check")

    assert names() == ("`pi-lsp doctor`", "`pi-lsp check`")
    with audience.speaking_to("editor"):
        assert names() == ('"Doctor"', '"Check Session"')
    with audience.speaking_to("agent"):
        assert names() == ("`doctor`", "`pi-lsp check`")


def test_the_names_are_those_of_the_palette_and_the_tool():
    manifest = json.loads((tools.ROOT / "editors/vscode/package.json").read_text(encoding="utf-8"))
    assert set(audience.EDITOR_TITLES.values()) <= {command["title"] for command in manifest["contributes"]["commands"]}
    assert set(audience.EDITOR_TITLES) - set(registry.names(registry.TOOL)) == set(audience.NOT_FOR_AGENTS)


def test_no_message_names_a_flag_or_a_bare_command_for_every_audience():
    """A whole command line is fine anywhere, since it can be pasted into a terminal."""
    commands = "|".join(registry.OPERATIONS)
    for_a_terminal = re.compile(rf"^(?!--|diff ).*(?:\w |\()--[a-z]{{3}}|`(?:{commands})(?: --\w+)?`(?! in | is not )")
    found = []
    for path in sorted((tools.ROOT / "pi_lsp").rglob("*.py")):
        name = path.relative_to(tools.ROOT / "pi_lsp").as_posix()
        if not name.startswith(ONLY_IN_A_TERMINAL_OR_TOOL):
            for node in sentences(ast.parse(path.read_text(encoding="utf-8"))):
                if for_a_terminal.search(node.value) and not re.search(r"\b(?:pi-lsp|pi|git) [a-z-]", node.value):
                    found.append(f"{name}:{node.lineno}: {node.value}")
    assert not found, "\n".join(found)
