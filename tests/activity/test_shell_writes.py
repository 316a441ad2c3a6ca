"""The files that a command's words say it may write."""

import pytest

from pi_lsp.activity.shell.following import commands_in
from pi_lsp.activity.shell.writes import writes_of


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cat a.py | grep x; git add a.py && pytest a.py 2>&1 | tail", {}),
        ("sed -n 1,5p a.py; npx prettier --check a.py; python a.py; ls > /dev/null", {}),
        ("sed -i '/x/d' a.py", {"/p/a.py": "LINE_DELETION"}),
        ("cd src && sed -i '' 's/a;b/c/' 'my file.py'", {"/p/src/my file.py": "DIRECT"}),
        ("grep -rl old . | xargs sed -i s/old/new/", {"/p/*": "PIPE"}),
        ("cat > a.py <<'EOF'\nx = 1 > b.py\nEOF", {"/p/a.py": "DIRECT"}),
        ("python3 - <<EOF\nopen('a.py', 'w').write(x)\nEOF", {"/p/a.py": "INLINE_SCRIPT"}),
        ("python3 -c \"print(open('a.py').read())\"", {}),
        ("uv run ruff format a.py", {"/p/a.py": "FORMATTER"}),
        ("cd web && npm run format", {"/p/web": "FORMATTER"}),
        ("cp /tmp/a.py src", {"/p/src": "DIRECT", "/p/src/a.py": "DIRECT"}),
        ("./generate --out=a.py", {"/p/a.py": "GENERATOR"}),
        ("npm install left-pad", {"/p/*package.json": "PACKAGE_MANAGER", "/p/*package-lock.json": "PACKAGE_MANAGER"}),
        ("echo 'unclosed > ; (", {}),
    ],
)
def test_what_a_command_may_write(command, expected):
    writes = (write for one in commands_in(command) for write in writes_of(one, "/p"))
    assert {write.path: write.method.name for write in writes} == expected
