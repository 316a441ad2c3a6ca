import pytest

from tests.support import perform


@pytest.fixture(params=["scanned", "indexed"])
def stats(request):
    """The JSON of `stats`, which must not depend on the index."""

    def run(*session, **values):
        if request.param == "indexed":
            perform.perform("index")
        return perform.data("stats", *session, **values)

    return run
