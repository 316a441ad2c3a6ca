"""Short ways to build a session for a review, and to read the answer."""

from tests.support.build import Build
from tests.support.perform import data

FAILED, PASSED = "1 failed, 3 passed in 0.12s", "4 passed in 0.10s"


def started():
    build = Build()
    build.user("make it pass")
    return build


def run(build, command, output="", error=False):
    """Returns the result's line."""
    build.tool("bash", {"command": command}, output, error)
    return len(build.lines)


def edit(build, path="cart.py", error=False):
    build.tool("edit", {"path": path, "oldText": "a", "newText": str(len(build.lines))}, "done", error)
    return len(build.lines)


def findings(build, **options):
    return data("review", build.session(), **options)["findings"]


def told(build, **options):
    return [(one["kind"], one["line"], one["state"]) for one in findings(build, **options)]
