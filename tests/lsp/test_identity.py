"""Links and lists in an editor, where ids or paths repeat."""

from pygls.uris import to_fs_path

from tests.support import system
from tests.support.build import Build
from tests.support.editor import editor
from tests.support.perform import data, text


def with_one_id_twice():
    build = Build()
    first = build.user("the first walrus")
    build.assistant("between")
    second = build.user("the second walrus")
    build.lines[-1] = build.lines[-1].replace(second.encode(), first.encode())
    return build


async def test_every_link_leads_to_its_own_entry(sessions):
    path = with_one_id_twice().save_in(sessions)
    async with editor() as code:
        uri = code.open(path)
        for line, word in ((1, "first"), (3, "second")):
            shown = await code.run((await code.actions(uri, line))["Show entry"])
            assert f"the {word} walrus" in await code.content(shown["uri"])
            (hit,) = await code.search(f"{word} walrus")
            assert hit.location.range.start.line == line


def test_an_address_from_an_answer_can_be_given_back(sessions):
    build = with_one_id_twice()
    build.save_in(sessions)
    hits = data("search", pattern="walrus")["hits"]
    assert len(hits) == 2
    for hit in hits:
        assert hit["snippet"] in text("show", f"#{build.id}:{hit['entry']}")


async def test_a_store_that_is_also_the_workspace_through_a_link_is_listed_once(sessions, tmp_path):
    path = Build().chat("a walrus").save_in(sessions)
    system.symlink(tmp_path / "link", sessions)
    async with editor(tmp_path / "link") as code:
        code.open(tmp_path / "link" / path.relative_to(sessions))
        assert [to_fs_path(hit.location.uri) for hit in await code.search("re: a walrus")] == [str(path)]
        assert len((await code.client.protocol.send_request_async("pi-lsp/sessions", {"query": ""})).items) == 1
