"""Advice is worded for its reader: no flag or bare command reaches an editor or an agent."""

import json

from pi_lsp import audience
from pi_lsp.operation import registry
from tests.support import tools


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
