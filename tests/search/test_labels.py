"""What kind of text a hit is in."""

from tests.support.build import Build
from tests.support.perform import data, text


def test_a_hit_in_thinking_is_labelled_so(sessions):
    build = Build().chat("go")
    build.assistant("a walrus, then", thinking="a pelican or a walrus")
    build.save_in(sessions)
    assert [data("search", pattern=word)["hits"][0]["label"] for word in ("pelican", "walrus, then")] == [
        "thinking",
        "assistant",
    ]
    assert " thinking: " in text("search", pattern="pelican")
