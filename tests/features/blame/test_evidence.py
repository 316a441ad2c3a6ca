"""What blame takes as evidence, and what it says when the logs or the clone cannot tell."""

import pytest

from tests.features.blame.test_blame_in_repositories import OLD, ROUND, TAX, Story, append

DAY = 24
GO = "package cart\n\ntype Item struct {\n\tName string\n\tPriceInCents int\n}\n"


@pytest.fixture(params=[False, True], ids=["scanned", "indexed"])
def story(request, tmp_path, sessions, cli):
    return Story(tmp_path, sessions, cli, request.param)


def turns(story, commit="HEAD"):
    return [f"{one['rule']}: {one['prompt']}" for one in story.ask("--commit", commit)["turns"]]


def test_a_line_that_left_and_came_back_is_not_its_first_writers(story):
    top, rest = "# Changelog\n\nAll notable changes to this shop are listed in this file.\n\n", "## [1.0.0]\n"
    entry = "## [Unreleased]\n- Round totals to whole cents\n\n"
    released = entry.replace("Unreleased", "1.1.0")
    story.commit({"CHANGES.md": top + rest}, hour=-1)
    build = story.working_session("note the rounding")
    build.tool("edit", {"path": "CHANGES.md", "oldText": top + rest, "newText": top + entry + rest})
    own = story.commit({"CHANGES.md": top + entry + rest})
    story.commit({"CHANGES.md": top + released + rest}, hour=2)
    story.commit({"CHANGES.md": f"{top}## [Unreleased]\n- Sales tax\n\n{released}{rest}"}, hour=3)
    assert (turns(story, own), turns(story), story.prompts("CHANGES.md:5")) == (["edit: note the rounding"], [], [])


def test_one_line_of_an_old_edit_that_was_never_committed_is_not_enough(story):
    append(story.working_session("try the tax"), f"import fs from 'node:fs';\n{TAX}")
    story.commit({"src/cart.js": f"import fs from 'node:fs';\n{OLD}"}, hour=9 * DAY)
    assert turns(story) == story.prompts("src/cart.js:1") == []


def test_an_edit_that_is_committed_late_or_in_parts_keeps_its_lines(story):
    append(story.working_session("add both"), TAX + ROUND)
    first = story.commit({"src/cart.js": OLD + TAX}, hour=5 * DAY)
    story.commit({"src/cart.js": OLD + TAX + ROUND}, hour=9 * DAY)
    assert turns(story, first) == turns(story) == ["edit: add both"]


@pytest.mark.parametrize("deletion", ["git rm src/tax.js", "rm -r src", "rm src/tax.js"])
@pytest.mark.parametrize("is_committed", [False, True])
def test_a_file_that_was_deleted_and_written_anew(story, deletion, is_committed):
    build = story.working_session("first try")
    build.tool("write", {"path": "src/tax.js", "content": TAX})
    if is_committed:
        story.repo.commit({"src/tax.js": TAX}, build.ms)
    build.user("drop it")
    build.tool("bash", {"command": deletion})
    if is_committed:
        story.repo.commit({"src/tax.js": None}, build.ms + 1000)
        assert turns(story) == ["command: drop it"]
    story.commit({"src/tax.js": TAX + ROUND})
    assert story.prompts("src/tax.js:2") == []
    build.ms += 5000
    build.user("second try")
    build.tool("write", {"path": "src/tax.js", "content": TAX + ROUND})
    assert (story.prompts("src/tax.js:2"), turns(story)) == (["second try"], ["edit: second try"])


def test_removing_a_whole_checkout_does_not_undo_its_edits(story):
    build = story.working_session("add the tax")
    append(build, TAX)
    build.tool("bash", {"command": "git push && rm -rf /Users/dev/shop"})
    story.commit({"src/cart.js": OLD + TAX})
    assert turns(story) == ["edit: add the tax"]


@pytest.mark.parametrize(
    "command",
    [
        "gofmt -l cart.go",
        "gofmt -d .",
        "sed -i 's/Count string/Count int/' cart.go",
        "gofmt -w cart.go",
        "somelinter -w cart.go",
        "ast-grep -p 'WeightInGrams int' cart.go",
        "python3 -c \"import sys; sys.stdout.write(open('cart.go').read())\"",
        "echo '// an int for each Item' >> cart.go",
    ],
)
def test_a_command_that_cannot_have_written_a_line_does_not_get_it(story, command):
    story.commit({"cart.go": GO}, hour=-1)
    story.working_session("look").tool("bash", {"command": command})
    story.commit({"cart.go": GO.replace("}", "\tWeightInGrams int\n}")})
    assert turns(story) == story.prompts("cart.go:6") == []


@pytest.mark.parametrize("command", ["gofmt -w cart.go", "gofmt -w .", "go fmt ./...", "make fmt", "npm run format"])
@pytest.mark.parametrize(
    "formatted", [GO.replace("Name ", "Name         "), GO.replace("{\n\tName", "{ Name"), GO.replace("\n\n", "\n")]
)
def test_the_turn_that_ran_a_formatter(story, command, formatted):
    story.commit({"cart.go": GO}, hour=-1)
    build = story.working_session("format")
    build.tool("bash", {"command": command})
    for prompt, other in (("check", "gofmt -l ."), ("other language", "black ."), ("other folder", "gofmt -w src")):
        build.user(prompt)
        build.tool("bash", {"command": other})
    story.commit({"cart.go": formatted})
    assert turns(story) == ["command: format"]


def test_an_idiom_that_many_files_got_is_no_sign_of_a_copy(story):
    idiom = "if (response.status !== expectedStatus) {\n  throw new Error('unexpected status of the response');\n"
    build = story.working_session("write clients")
    for name in ("a", "b", "c"):
        build.tool("write", {"path": f"src/{name}.js", "content": idiom})
    story.commit({"src/own.js": idiom})
    assert turns(story) == []


@pytest.mark.parametrize("command", ["git commit -qam Tax", "git commit -qa -F message.txt"])
def test_a_quiet_commit_is_found_by_its_time(story, command):
    build = story.working_session("commit")
    build.tool("bash", {"command": command}, "")
    story.repo.commit({"src/cart.js": OLD + TAX}, build.ms, "Tax")
    assert story.ask("--commit", "HEAD")["committedBy"]["prompt"] == "commit"
    assert "No session" not in story.said("--commit", "HEAD")
    story.commit({"src/cart.js": OLD}, subject="Tax")
    assert story.ask("--commit", "HEAD")["committedBy"] is None


def test_no_session_is_said_only_if_the_logs_would_have_shown_one(story):
    story.commit({"src/cart.js": OLD + TAX})
    assert "No log of this project is known from that long ago." in story.said("--commit", "HEAD")
    build = story.working_session("test")
    build.tool("bash", {"command": "ls && npm test && bun run typecheck; npm view left-pad; bd show 12 --json"})
    build.tool("bash", {"command": "git stash; git stash pop; git reset --hard"})
    assert "No session made its changes" in story.said("--commit", "HEAD")
    assert "No session accounts for lines 4-5." in story.said("src/cart.js:4-5")
    assert "No session accounts for this line." in story.said("src/cart.js:5")
    build.tool("subagent", {"agent": "worker", "task": "add the tax"})
    assert "A session started a subagent on 20" in story.said("--commit", "HEAD")
    build.tool("bash", {"command": "make stubs"})
    for said in (story.said("--commit", "HEAD"), story.said("src/cart.js:4-5")):
        assert "No session" not in said and f"Session {build.id[-8:]} ran `make stubs`" in said


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none"])
def test_a_clone_without_history_says_so_and_still_finds_edits(story, option, tmp_path):
    append(story.working_session("add the tax"), TAX)
    story.commit({"src/cart.js": OLD + TAX})
    story.repo.git("config", "uploadpack.allowFilter", "true")
    story.repo.git("clone", "-q", option, story.repo.top.as_uri(), tmp_path / "thin")
    story.repo.top = tmp_path / "thin"
    said = story.said("src/cart.js:2")
    assert "or an earlier one added it" in said and "lacks the history" in said
    assert story.prompts("src/cart.js:5") == ["add the tax"]
    if option != "--depth=1":
        assert turns(story) == ["edit: add the tax"]
        assert "lacks the text of 1 file" in story.said("--commit", "HEAD")


def test_each_of_many_equal_lines_goes_to_the_edit_with_its_neighbours(story):
    functions = [f"function step{number}() {{\n  prepare();\n  return result;\n}}\n" for number in range(40)]
    build = story.working_session("start")
    for number, function in enumerate(functions):
        build.user(f"step {number}")
        append(build, function, after="")
    story.commit({"src/cart.js": OLD + "".join(functions)})
    assert story.prompts(f"src/cart.js:{3 + 4 * 25 + 3}") == ["step 25"]


def test_a_rebase_does_not_take_the_place_of_the_turn_that_committed(story):
    build = story.working_session("commit")
    build.tool("bash", {"command": "git commit -qam Tax"}, "")
    made = story.repo.commit({"src/cart.js": OLD + TAX}, build.ms, "Tax")
    rebase = story.working_session("rebase", hour=30)
    rebase.tool("bash", {"command": "git rebase --continue"}, f"[detached HEAD {made[:7]}] Tax")
    assert story.ask("--commit", "HEAD")["committedBy"]["prompt"] == "commit"


@pytest.mark.parametrize("read", [("read", {"path": "src/cart.js"}), ("bash", {"command": "cat src/cart.js"})])
def test_a_write_does_not_get_the_lines_that_the_session_had_read_in_the_file(story, read):
    build = story.session("rewrite")
    build.tool(*read, OLD + TAX)
    build.tool("write", {"path": "src/cart.js", "content": OLD + TAX + ROUND})
    build.user("once more")
    build.tool("write", {"path": "src/cart.js", "content": f"{OLD}{TAX}{ROUND}// end\n"})
    story.commit({"src/cart.js": f"{OLD}{TAX}{ROUND}// end\n"})
    assert [story.prompts(f"src/cart.js:{number}") for number in (5, 8, 10)] == [[], ["rewrite"], ["once more"]]


@pytest.mark.parametrize("command", ["git checkout src/cart.js", "git restore .", "git reset --hard", "git stash"])
def test_an_edit_that_git_undid_does_not_get_a_later_common_line(story, command):
    build = story.working_session("try")
    append(build, "if (missing) {\n  return undefined;\n")
    build.tool("bash", {"command": command})
    story.commit({"src/cart.js": f"{OLD}function other() {{\n  return undefined;\n"})
    assert story.prompts("src/cart.js:5") == []


def test_an_edit_that_a_person_undid_does_not_get_a_later_common_line(story):
    replacement = {"oldText": OLD.split("\n")[1], "newText": "if (missing)\n  return undefined;"}
    story.working_session("try").tool("edit", {"path": "src/cart.js", **replacement})
    story.commit({"src/cart.js": f"{OLD}function other() {{\n  return undefined;\n"})
    assert story.prompts("src/cart.js:5") == []


def test_a_line_that_was_taken_out_and_written_again_is_the_later_turns(story):
    build = story.working_session("add")
    append(build, TAX)
    build.user("undo")
    build.tool("edit", {"path": "src/cart.js", "oldText": OLD + TAX, "newText": OLD})
    story.commit({"src/cart.js": OLD + TAX})
    assert story.prompts("src/cart.js:5") == []
    build.user("redo")
    append(build, TAX)
    assert story.prompts("src/cart.js:5") == ["redo"]


def test_a_linter_that_fixes_does_not_get_new_lines_made_of_old_words(story):
    story.working_session("lint").tool("bash", {"command": "bun run lint:fix"})
    story.commit({"src/cart.js": "  function total(items) {\n  const sum = items.price;\n  return items\n}\n"})
    assert story.prompts("src/cart.js:2") == story.prompts("src/cart.js:3") == turns(story) == []


@pytest.mark.parametrize("command", ["cp nope src/cart.js", "cp nope src/cart.js; ls"])
def test_a_command_that_failed_gets_no_line(story, command):
    story.working_session("copy").tool("bash", {"command": command}, "cp: cannot stat 'nope': No such file")
    story.commit({"src/cart.js": OLD + TAX})
    assert story.prompts("src/cart.js:5") == []


def test_older_logs_of_the_project_count_even_if_they_changed_other_files(story):
    story.working_session("look")
    story.commit({"notes.txt": "Prices include the tax.\n"}, hour=5 * DAY)
    assert "that long ago" not in story.said("--commit", "HEAD")


def test_a_short_replacement_gets_the_line_that_it_explains(story):
    story.commit({"limits.py": "TIMEOUT = 30\nRETRIES = 10\n"}, hour=-1)
    build = story.working_session("longer")
    build.tool("edit", {"path": "limits.py", "oldText": "= 30", "newText": "= 45"})
    build.user("longer still")
    build.tool("edit", {"path": "limits.py", "oldText": "45", "newText": "60"})
    story.commit({"limits.py": "TIMEOUT = 60\nRETRIES = 60\n"})
    assert (story.prompts("limits.py:1"), story.prompts("limits.py:2")) == (["longer still"], [])
    assert turns(story) == ["edit: longer still"]


def test_the_turn_that_quietly_amended_a_commit_is_the_one_that_committed(story):
    build = story.working_session("commit")
    build.tool("bash", {"command": "git commit -qam Tax"}, "")
    story.repo.commit({"src/cart.js": OLD + TAX}, build.ms, "Tax")
    amend = story.working_session("amend", hour=30)
    amend.tool("bash", {"command": "git commit -qa --amend --no-edit"}, "")
    story.repo.git("commit", "-q", "--amend", "--no-edit", GIT_COMMITTER_DATE=f"{amend.ms // 1000} +0000")
    assert story.ask("--commit", "HEAD")["committedBy"]["prompt"] == "amend"


def test_the_encoding_that_git_is_set_to_print_makes_no_difference(story):
    append(story.working_session("add the tax"), TAX)
    story.commit({"src/cart.js": OLD + TAX})
    expected = story.said("src/cart.js:5")
    story.repo.git("config", "i18n.logOutputEncoding", "UTF-16")
    assert story.said("src/cart.js:5") == expected
