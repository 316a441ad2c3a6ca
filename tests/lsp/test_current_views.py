"""A Markdown view shows the present."""

from tests.support.build import Build
from tests.support.editor import editor, until


async def test_asking_again_makes_the_editor_reread(sessions):
    Build(1).chat("one").save_in(sessions)
    async with editor(virtual=True) as code:
        uri = (await code.command("view", view="stats"))["uri"]
        assert "Cost of 1 session" in await code.content(uri)
        Build(2, hour=1).chat("two").save_in(sessions)
        code.refreshed.clear()
        await code.command("view", view="stats")
        assert uri in code.refreshed and "Cost of 2 sessions" in await code.content(uri)


async def test_a_long_view_keeps_its_start_and_outlives_another_sessions_deletion(tmp_path):
    build = Build().chat(*(f"prompt {number}." for number in range(1100)))
    path, doomed = build.save(tmp_path / "s.jsonl"), Build(1).chat("x").save(tmp_path / "doomed.jsonl")
    async with editor(virtual=True) as code:
        check = (await code.command("view", uri=code.open(doomed), view="check"))["uri"]
        uri = (await code.command("view", uri=path.as_uri(), view="dialogue"))["uri"]
        before = (await code.content(uri)).split("\n")
        code.refreshed.clear()
        doomed.unlink()
        await until(lambda: check in code.refreshed)
        with path.open("ab") as file:
            file.writelines(build.chat("later", "still later").lines[-4:])
        await until(lambda: uri in code.refreshed)
        after = (await code.content(uri)).split("\n")
        assert after[5 : len(before)] == before[5:] and after[-2] == "re: still later"


async def test_a_view_from_before_a_restart_is_reread(example):
    async with editor(virtual=True) as code:
        uri = (await code.command("view", uri=example.as_uri(), view="trace"))["uri"]
    async with editor(virtual=True) as code:
        code.open(uri, "markdown", "outdated")
        await until(lambda: uri in code.refreshed)
        assert "git push" in await code.content(uri)
