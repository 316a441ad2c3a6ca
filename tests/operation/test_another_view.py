"""The view that docs/architecture.md shows how to add is offered everywhere, by those steps alone."""

import json
import re
import shutil

from tests.support import tools

IMPORTS = """
from typing import Annotated, NamedTuple
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.operation import Operation, Option, SessionName
from pi_lsp.session.entry import Kind
from pi_lsp.base.values import Json
from pi_lsp.document.blocks import Document, item
"""


def test_the_documented_steps(example, tmp_path, cli, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    manual = (tools.ROOT / "docs" / "architecture.md").read_text()
    package = shutil.copytree(tools.ROOT / "pi_lsp", tmp_path / "pi_lsp")
    (package / "features" / "cost" / "models.py").write_text(IMPORTS + re.search(r"(?s)```python\n(.*?)```", manual)[1])
    registered = re.search(r'`("models": Registration.*?)`', manual)[1]
    registry = package / "operation" / "registry.py"
    registry.write_text(registry.read_text().replace("OPERATIONS = {", f"OPERATIONS = {{{registered},"))

    assert cli.json("models", example, "--limit", 1, cwd=tmp_path)["models"] == ["demo/demo-1"]
    assert "The models that answered" in cli("--help", cwd=tmp_path).stdout
    assert "models" in json.loads(cli("tool", "--schema", cwd=tmp_path).stdout)["properties"]["action"]["enum"]
    assert "demo/demo-1" in cli("tool", json.dumps({"action": "models", "session": str(example)}), cwd=tmp_path).stdout
