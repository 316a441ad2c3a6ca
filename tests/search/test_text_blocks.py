"""A reply in several text blocks is one text in every view and to every search."""

import pytest

from tests.support.build import Build
from tests.support.perform import data, text


@pytest.mark.parametrize(
    ("blocks", "joined"),
    [
        (["The total is ", "off by a cent", "."], "The total is off by a cent."),
        (["The quok", "ka is off."], "The quokka is off."),
        (["I will look.", "It is off."], "I will look.\n\nIt is off."),
    ],
)
def test_search_finds_what_the_views_show(sessions, blocks, joined):
    build = Build()
    build.user("why?")
    build.message("assistant", content=[{"type": "text", "text": block} for block in blocks], stopReason="stop")
    path = build.save(sessions / "one.jsonl")
    assert data("dialogue", path)["rows"][-1]["text"] == joined
    assert " ".join(joined.split()) in text("outline", path)
    for _ in ("scanned", "indexed"):
        assert len(data("search", pattern=joined)["hits"]) == 1
        data("index")
