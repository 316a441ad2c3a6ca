"""The result of a check in a call that also prints old text."""

import pytest

from tests.features.review.steps import FAILED, PASSED, run, started
from tests.support.perform import data

GO_FAILED, GO_PASSED = "FAIL\tshop/cart\t0.1s", "ok  \tshop/tax\t0.1s"


@pytest.mark.parametrize(
    ("command", "output", "passed"),
    [
        ("go test ./... | tail; cat ci.log", f"{GO_PASSED}\n{GO_FAILED}", None),
        ("cat ci.log; go vet ./... | head", "./cart.go:4:2: undefined: total", None),
        ("ls -t *.log | xargs tail; go vet ./... | head", "./cart.go:4:2: undefined: total", None),
        ("npx tsc; gh run view --log", "a.ts(1,1): error TS2304: x", None),
        ("pytest > new.log; cat old.log", FAILED, None),
        ("cat out.log; pytest > out.log; true", FAILED, None),
        ("pytest >> all.log; cat all.log", f"{FAILED}\n{PASSED}", None),
        ("pytest | head -1; cat old.log", f"....\n{PASSED}", None),
        ("pytest | tail -1; cat old.log", f"sh: pytest: not found\n{PASSED}", None),
        ("cat a.log; pytest | tail -1; cat b.log", f"{PASSED}\n{FAILED}", None),
        ("ruff check . | tail; pytest | tail -1; cat old.log", f"{PASSED}\n{FAILED}", True),
        ("cat old.log; pytest | tail -1", f"FAILED a.py::test_a\n{FAILED}\n{PASSED}", True),
        ("pytest | tail -1; cat old.log", f"{FAILED}\n{PASSED}", False),
        ("cat old.log; pytest | tail -1", f"{PASSED}\n{FAILED}", False),
        ("go test ./... || cat server.log", GO_FAILED, False),
        ("go test ./... > out.log; tail -n 5 out.log", GO_FAILED, False),
        ("go test ./... | tail; grep -n total cart.go", f"{GO_PASSED}\n{GO_FAILED}", False),
        ("git diff; grep -rn total .; go test ./... | tail", GO_FAILED, False),
        ("npx jest | tail; cat package.json", "PASS a.test.js\nTests: 1 failed, 1 passed, 2 total", False),
    ],
)
def test_only_its_own_lines_give_a_check_its_result(command, output, passed):
    build = started()
    run(build, command, output)
    review = data("review", build.session())
    assert review["checks"][-1]["passed"] is passed
    assert any(one["state"] == "stayed" for one in review["findings"]) == (passed is False)


def test_the_exit_status_still_shows_a_failure_beside_a_log():
    build = started()
    run(build, "cat old.log; go test ./...", f"{GO_PASSED}\n{GO_FAILED}", error=True)
    (check,) = data("review", build.session())["checks"]
    assert (check["passed"], check["verdict"]) == (False, [GO_FAILED])
