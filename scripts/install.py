"""Builds the VS Code extension, installs it into the editor that it finds, and opens an example session."""

import shutil

from common import ROOT, VENV_BIN, pip_install, run

EDITORS = (
    *("code", "code-insiders", "codium", "cursor"),
    "/Applications/Visual Studio Code.app/Contents/Resources/app/bin/code",
)
EXAMPLE = ROOT / "examples" / "cart-rounding.jsonl"


def main() -> None:
    pip_install("--editable", ROOT)
    from build_vsix import build  # needs the Python version that was just checked

    vsix = build()
    print(f"\nThe command line is {VENV_BIN / 'pi-lsp'}", flush=True)
    if editor := next(filter(None, map(shutil.which, EDITORS)), None):
        run(editor, "--install-extension", vsix, "--force")
        run(editor, EXAMPLE.parent, EXAMPLE)
    elif server := shutil.which("code-server"):
        run(server, "--install-extension", vsix, "--force")
        print(f"In code-server, open {EXAMPLE}")
    else:
        print(f"No VS Code was found. The extension is {vsix}; add it with 'Extensions: Install from VSIX'.")
        print(f"This is the outline of {EXAMPLE}:\n", flush=True)
        run(VENV_BIN / "pi-lsp", "outline", EXAMPLE, "--all-branches")


if __name__ == "__main__":
    main()
