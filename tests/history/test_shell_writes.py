"""The files that a command's words say it may write."""

import pytest

from pi_lsp.history.shell_writes import shell_writes


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cat a.py | grep x; git add a.py && pytest a.py 2>&1 | tail", {}),
        ("sed -n 1,5p a.py; sed -i '/x/d' a.py; npx prettier --check a.py; python a.py", {}),
        ("cd src && sed -i '' 's/a;b/c/' 'my file.py'", {"/p/src/my file.py": "WRITES"}),
        ("grep -rl old . | xargs sed -i s/old/new/", {"/p/*": "NAMES"}),
        ("cat > a.py <<'EOF'\nx = 1 > b.py\nEOF", {"/p/a.py": "WRITES"}),
        ("python3 - <<EOF\nopen('a.py', 'w').write(x)\nEOF", {"/p/a.py": "WRITES", "/p/w": "WRITES"}),
        ("python3 -c \"print(open('a.py').read())\"", {}),
        ("uv run ruff format a.py", {"/p/a.py": "WRITES", "/p/format": "WRITES"}),
        ("cp /tmp/a.py src", {"/p/src": "WRITES", "/p/src/a.py": "WRITES"}),
        ("./generate --out=a.py", {"/p/a.py": "NAMES"}),
        ("npm install left-pad", {"/p/*package.json": "MANAGES", "/p/*package-lock.json": "MANAGES"}),
        ("echo 'unclosed > ; (", {}),
    ],
)
def test_what_a_command_may_write(command, expected):
    assert {write.path: write.certainty.name for write in shell_writes(command, "/p")} == expected
