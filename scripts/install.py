"""Builds the VS Code extension, installs it into the editor that it finds, and opens an example session."""

import shutil

from build_vsix import build
from common import ROOT, in_venv, pip_install, run
from supported import this_target
from switch_python import go_on_in_a_supported_python

EDITORS = (
    *("code", "code-insiders", "codium", "cursor"),
    "/Applications/Visual Studio Code.app/Contents/Resources/app/bin/code",
)
EXAMPLE = ROOT / "examples" / "cart-rounding.jsonl"


def main() -> None:
    go_on_in_a_supported_python()
    pip_install("--editable", ROOT)
    vsix = build(this_target())
    print(f"\nThe command line is {in_venv('pi-lsp')}", flush=True)
    if editor := next(filter(None, map(shutil.which, EDITORS)), None):
        run(editor, "--install-extension", vsix, "--force")
        run(editor, EXAMPLE.parent, EXAMPLE)
    elif server := shutil.which("code-server"):
        run(server, "--install-extension", vsix, "--force")
        print(f"In code-server, open {EXAMPLE}")
    else:
        print(f"No VS Code was found. The extension is {vsix}; add it with 'Extensions: Install from VSIX'.")
        print(f"This is the outline of {EXAMPLE}:\n", flush=True)
        run(in_venv("pi-lsp"), "outline", EXAMPLE, "--all-branches")


if __name__ == "__main__":
    main()
