"""Which edits follow a check. The review's count, its unchecked turns and the brief must agree."""

import re

import pytest

from tests.features.review.steps import FAILED, PASSED, edit, findings, run, started
from tests.support.perform import data, text


def edits_since(build):
    count = data("review", build.session())["checks"][-1]["editsSince"]
    in_brief = re.search(r"(\d+) edits? since", text("brief", build.session()))
    assert (int(in_brief[1]) if in_brief else 0) == count
    unchecked = [one["summary"] for one in findings(build) if one["kind"] == "unchecked"]
    assert [int(re.search(r"(\d+) edits? after", one)[1]) for one in unchecked] == ([count] if count else [])
    return count


def python(script):
    return f"python3 - <<'EOF'\n{script}\nEOF"


@pytest.mark.parametrize(
    ("command", "count"),
    [
        ("sed -i s/a/b/ cart.py tax.py README.md", 2),
        ("sed -i '' -e /x/d pyproject.toml", 1),
        ("git grep -l old | xargs sed -i s/old/new/", 1),
        ("cat > src/tax.py <<'EOF'\nRATE = 2\nEOF", 1),
        ("echo 'import tax' | tee -a cart.py", 1),
        ("cp /tmp/cart.py cart.py", 1),
        ("git mv cart.py basket.py", 1),
        ("rm cart.py", 1),
        (python("p = Path('cart.py')\np.write_text(p.read_text().replace('a.js', 'b.js'))"), 1),
        (python("for f in ['a.py', 'b.py']:\n    open(f, 'w').write('')"), 2),
        (python("def sub(p, old):\n    open(p, 'w').write(old)\nsub('a.py', 'b.py')"), 1),
        ("node -e \"fs.writeFileSync('a.ts', '')\"", 1),
        (python("open('/tmp/copy.py', 'w').write(open('cart.py').read())"), 0),
        (python("json.dump(rows, open('results.json', 'w'))"), 0),
        ("ruff format cart.py; gofmt -w cart.go", 0),
        ("./report > report.json; ./serve > serve.log; echo x >> NOTES.md", 0),
        ("cp cart.py cart.py.bak; echo 'print(1)' > /tmp/try.py", 0),
        ("echo 'print(1)' > try.py; python try.py; rm try.py", 0),
        ("cp cart.py /tmp/kept; sed -i s/a/b/ cart.py; ./demo; cp /tmp/kept cart.py", 0),
        ("git stash push cart.py; ./demo; git stash pop", 0),
    ],
)
def test_what_a_command_changes(command, count):
    build = started()
    run(build, "pytest", PASSED)
    run(build, command)
    assert edits_since(build) == count


@pytest.mark.parametrize(
    ("command", "output", "error"),
    [
        ("sed -i s/a/b/ crat.py", "sed: can't read crat.py: No such file or directory", True),
        ("sed -i s/a/b/ cart.py", "The user doesn't want to proceed", True),
        ("grep -q x cart.py && sed -i s/a/b/ cart.py", "", True),
        (
            python("assert 0\nopen('a.py', 'w')") + "\nls",
            '  File "<stdin>", line 1, in <module>\nAssertionError',
            False,
        ),
    ],
)
def test_a_command_that_failed_is_no_edit(command, output, error):
    build = started()
    run(build, "pytest", PASSED)
    run(build, command, output, error)
    assert edits_since(build) == 0


@pytest.mark.parametrize(
    ("command", "count"), [("sed -i s/a/b/ a.py && pytest", 0), ("pytest && sed -i s/a/b/ a.py", 1)]
)
def test_the_order_within_one_call(command, count):
    build = started()
    run(build, command, PASSED)
    assert edits_since(build) == count


def test_an_edit_counts_though_the_next_command_fails():
    build = started()
    run(build, "pytest", PASSED)
    run(build, "sed -i s/a/b/ cart.py && ./demo", "no such customer", error=True)
    assert edits_since(build) == 1


def test_each_check_of_a_call_has_its_own_count():
    build = started()
    run(build, "pytest | tail -1; sed -i s/a/b/ a.py; mypy .", f"{FAILED}\nSuccess: no issues found")
    assert [one["editsSince"] for one in data("review", build.session())["checks"]] == [1, 0]


def test_prose_and_scratch_files_of_tools_do_not_count():
    build = started()
    run(build, "pytest", PASSED)
    edit(build, "README.md")
    edit(build, "/tmp/try.py")
    build.tool("write", {"path": "debug.py", "content": "print(1)"}, "done")
    run(build, "python debug.py; rm debug.py")
    assert edits_since(build) == 0


def test_a_temporary_folder_in_which_checks_run_is_the_projects():
    build = started()
    run(build, "cd /tmp/tree && pytest", PASSED)
    run(build, "sed -i s/a/b/ /tmp/tree/cart.py")
    assert edits_since(build) == 1
