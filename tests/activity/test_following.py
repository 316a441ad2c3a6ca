"""The commands in shell text: where each ran, and what is only text."""

import random
import subprocess
import sys

import pytest

from pi_lsp.activity.shell.following import commands_as_typed, commands_in
from tests.support import tools


def followed(text):
    return [f"{command.folder}: {command.text}" for command in commands_in(text) if not command.is_captured]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(cd sub; ls); rm a", ["sub: ls", ".: rm a"]),
        ("x=$(cd sub && pwd); rm a", [".: rm a"]),
        ("pushd sub; ls; popd; rm a", ["sub: ls", ".: rm a"]),
        ("cd sub; ls; cd -; rm a", ["sub: ls", ".: rm a"]),
        ("{ cd sub; }; rm a", ["sub: rm a"]),
        ("bash -lc 'cd sub && ls'; rm a", ["sub: ls", ".: rm a"]),
        ("git -C sub -c a=b --no-pager log; rm a", ["sub: git log", ".: rm a"]),
        ('nix-shell --run "pytest -q" | tail', [".: pytest -q", ".: tail"]),
        ("env -u A B=1 timeout 5 mise exec -- go test", [".: go test"]),
        ("d=$(mktemp -d); cd $d; git init", ["/tmp/mktemp: git init"]),
        ('for f in a b; do mv $f "p/$f"; done', [".: mv a p/a", ".: mv b p/b"]),
        ("rm {a,b}.c '{c,d}' my\\ file src\\a.txt", [".: rm a.c b.c {c,d} my file src\\a.txt"]),
        ("case $x in a|b) rm a;; *) ls;; esac", [".: rm a", ".: ls"]),
        # The grammar's own tree is wrong for the rest.
        ("a | b | c\nd >f\n\\rm e", [".: a", ".: b", ".: c", ".: d", ".: rm e"]),
        ("python - <<PY 2>&1 | tail\nPYTHON = 1\nrm a\n  PY\nPY\nls", [".: python -", ".: tail", ".: ls"]),
        ("cat <<A; cat <<B\nrm a\nA\nrm b\nB\nls", [".: cat", ".: cat", ".: ls"]),
        ("echo '<<A'\nls\necho $((1 <<2))\npwd", [".: echo <<A", ".: ls", ".: echo $((1 <<2))", ".: pwd"]),
    ],
)
def test_commands_and_their_folders(text, expected):
    assert followed(text) == expected


def test_here_documents_of_any_size_are_kept_whole():
    table = "| a | é |\n" * 20_000
    first, second, last = commands_in(f"cat <<A >a; cat <<-'B' >>b\n{table}A\n\\x\n\tB\ngit commit")
    assert (first.here_document, first.output_file, first.appends) == (table, "a", False)
    assert (second.here_document, second.output_file, second.appends) == ("\\x\n", "b", True)
    assert last.text == "git commit"


def test_a_message_from_a_here_document_is_filled_in():
    assert commands_in("git commit -m \"$(cat <<'E'\nIt's done\n\nWhy.\nE\n)\"")[-1].words[-1] == "It's done\n\nWhy."


def test_what_may_not_have_run():
    found = commands_in("a || b; if c; then d; fi; f() { e; }; for x in $(ls); do g; done; h")
    assert [one.name for one in found if one.may_not_run] == ["b", "c", "d", "e", "g"]


def test_as_typed_a_variable_keeps_its_name():
    assert commands_as_typed("A=1; echo $A")[0].words == ("echo", "$A")
    assert commands_in("A=1; echo $A")[0].words == ("echo", "1")


@pytest.mark.parametrize("unit", ["a|", "a&&", "$(", "{ ", "<<A\n", "for a in 1 2 3; do ", 'a"$(', "A=$A$A;", "\ud800"])
def test_absurd_text_does_not_hide_the_command_before_it(unit):
    assert commands_in(f"ls\n{unit * 5000}")[0].name == "ls"


@pytest.mark.skipif(sys.platform == "win32", reason="it needs bash")
def test_bash_agrees_on_folders_and_words(tmp_path):
    parts = [
        *("cd a", "cd ..", "(cd a; W)", "{ W; }", "W | cat", "W 2>&1 | cat | cat", "V=$(cd a; echo)", "W # W"),
        *("cat <<E >/dev/null\nW\nEE\n E\nE", "for i in 1 2; do W $i; done", "pushd a >/dev/null; W; popd >/dev/null"),
    ]
    words = ["x", "'a b'", '"c;d"', "e\\ f", '"g\\"h"', "i'j'\"k\"", "{l,m}n", '"<<E"']
    start = tmp_path.joinpath(*"a" * 8)
    start.joinpath(*"a" * 9).mkdir(parents=True)
    show = 'show() { printf "%s" "$PWD"; printf "|%s" "$@"; echo; }\n'
    choose = random.Random(1)
    for _ in range(60):
        text = "\n".join(part.replace("W", f"show {choose.choice(words)}") for part in choose.choices(parts, k=8))
        printed = subprocess.check_output([tools.program("bash"), "-c", show + text], cwd=start, text=True)
        shown = (one for one in commands_in(text) if one.name == "show")
        assert [
            "|".join([str((start / one.folder).resolve()), *one.words[1:]]) for one in shown
        ] == printed.splitlines()


def test_a_here_document_may_follow_the_output_file():
    (command,) = commands_in("cat > notes.txt <<'EOF'\none\nEOF")
    assert (command.words, command.output_file, command.here_document) == (("cat",), "notes.txt", "one\n")
