"""Files as they were, and a retry with them, through a real server process."""

from pathlib import Path

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from pi_lsp.errors import NoRepositoryError
from pi_lsp.features.fork.fork_worktree import propose_worktree
from tests.support.editor import editor
from tests.support.repository import Repo
from tests.support.synth import START_MS
from tests.support.work import Work

EDIT_LINE = 3


@pytest.fixture
def repo(tmp_path):
    made = Repo(tmp_path / "shop")
    made.commit({"cart.py": "total = 1\n"}, START_MS - 3_600_000)
    return made


@pytest.fixture
def work(repo):
    made = Work(cwd=str(repo.top))
    made.user("raise the total")
    made.edit("cart.py", "1", "2")
    made.user("once more")
    made.edit("cart.py", "2", "3")
    made.assistant("Done.")
    return made


@pytest.mark.parametrize("virtual", [True, False])
@pytest.mark.parametrize("line", [EDIT_LINE - 1, EDIT_LINE])
async def test_a_call_and_its_result_open_the_file_with_its_status(work, repo, sessions, virtual, line):
    async with editor(repo.top, virtual=virtual) as code:
        actions = await code.actions(code.open(work.save_in(sessions)), line)
        opened = await code.run(actions["Open file as it was here"])
        assert await code.content(opened["uri"]) == "total = 2\n"
        assert "cart" in opened["uri"] and "T000-inferred.py" in opened["uri"]
        assert opened["today"] == (repo.top / "cart.py").as_uri()
        status, compare = await code.ask("codeLens", opened["uri"])
        assert status.command.title.startswith("Inferred. From commit") and "then 1 edit" in status.command.title
        assert (await code.content((await code.run(status))["uri"])).startswith("# Dialogue")
        assert (await code.run(compare))["uri"] == opened["uri"]


async def test_a_new_server_still_serves_the_document(work, repo, sessions):
    uri = work.save_in(sessions).as_uri()
    async with editor(repo.top, virtual=True) as code:
        opened = await code.command("file", uri=uri, file="cart.py")
    async with editor(repo.top, virtual=True) as code:
        assert await code.content(opened["uri"]) == "total = 3\n"


async def test_a_diff_needs_todays_file(work, repo, sessions):
    repo.write({"cart.py": None})
    async with editor(repo.top) as code:
        with pytest.raises(JsonRpcException, match=r"no file .*cart\.py today"):
            await code.command("file", uri=work.save_in(sessions).as_uri(), file="cart.py", diff=True)


async def test_the_picker_has_the_nearest_file_first(work, repo, sessions):
    last = work.read("docs/far.md", "far\n")
    async with editor(repo.top) as code:
        asked = {"uri": work.save_in(sessions).as_uri()}
        for entry, labels in (("T000", ["cart.py", "docs/far.md"]), (last, ["docs/far.md", "cart.py"])):
            assert [one.label for one in (await code.request("files", entry=entry, **asked)).items] == labels


async def test_a_client_without_pickers_is_asked_before_a_worktree_is_made(work, repo, sessions):
    answers = ["Cancel", "Make it"]
    async with editor(repo.top) as code:
        code.client.feature(types.WINDOW_SHOW_MESSAGE_REQUEST)(lambda params: types.MessageActionItem(answers.pop(0)))
        actions = await code.actions(code.open(work.save_in(sessions)), EDIT_LINE + 1)
        arguments = actions["Edit the prompt and retry this turn, with the files as they were"].command.arguments[0] | {
            "once": False
        }
        with pytest.raises(JsonRpcException, match="No worktree was made"):
            await code.command("fork", **arguments)
        assert repo.git("worktree", "list").count("\n") == 0
        made = await code.command("fork", **arguments)
        assert made["worktree"] == f"{repo.top}-retry-T001" and made["prompt"] == "once more"
        assert Path(made["worktree"], "cart.py").read_text() == "total = 2\n"


async def test_a_repository_that_is_not_open_is_only_proposed(work, repo, sessions, tmp_path):
    (tmp_path / "other").mkdir()
    async with editor(tmp_path / "other", pages=True) as code:
        asked = {"uri": work.save_in(sessions).as_uri(), "entry": "T001"}
        assert (await code.request("worktree", **asked)).candidate == str(repo.top)
        assert (await code.request("worktree", **asked, repo=str(repo.top))).worktree == f"{repo.top}-retry-T001"


def test_an_untrusted_workspace_says_so(work, repo, store):
    store.set_workspace([str(repo.top)])
    store.is_trusted = False
    with pytest.raises(NoRepositoryError, match="not trusted") as refusal:
        propose_worktree(store, work.session(), "T001", "")
    assert not refusal.value.candidate


@pytest.mark.parametrize("names_the_repository", [False, True])
async def test_a_relative_folder_counts_from_the_project(work, repo, sessions, names_the_repository):
    given = {"repo": str(repo.top)} if names_the_repository else {}
    async with editor(None if names_the_repository else repo.top) as code:
        uri = work.save_in(sessions).as_uri()
        made = await code.command("fork", uri=uri, entry="T000", worktree="../retry", **given)
        assert made["worktree"] == str(repo.top.parent / "retry")
        assert (await code.command("export", uri=uri, destination="../a.md"))["path"] == str(repo.top.parent / "a.md")


async def test_resuming_a_retry_whose_worktree_is_gone_asks_where(work, repo, sessions, tmp_path):
    answers, questions = [None, None, "Use My Own Files", "Make a New Worktree"], []

    def answer(params):
        questions.append(params.message)
        return (title := answers.pop(0)) and types.MessageActionItem(title)

    async with editor(repo.top) as code:
        code.client.feature(types.WINDOW_SHOW_MESSAGE_REQUEST)(answer)
        retry = await code.command("fork", uri=work.save_in(sessions).as_uri(), entry="T000", worktree="../retry")
        its_fork = await code.command("fork", uri=retry["uri"], entry="T000", before=True)
        assert f"moved from {repo.top} to {retry['worktree']}." in Path(its_fork["path"]).read_text()
        assert (await code.command("resume", uri=retry["uri"]))["folder"] == retry["worktree"] and not questions
        repo.git("worktree", "remove", "--force", retry["worktree"])
        assert await code.command("resume", uri=retry["uri"]) is None
        assert await code.command("resume", uri=its_fork["uri"]) is None
        assert (await code.command("resume", uri=its_fork["uri"]))["folder"] == str(repo.top)
        first, second = [await code.command("resume", uri=retry["uri"]) for _ in range(2)]
    assert first == second and " -e " not in first["command"]
    folder = first["folder"]
    assert Path(folder, "cart.py").read_text() == "total = 2\n" and Path(folder) != repo.top
    assert len(questions) == 4 and f"{tmp_path / 'retry'}, is gone" in questions[0]
