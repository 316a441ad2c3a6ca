"""Blame across clones, with git's word on when each line came."""

import json
import shutil
from contextlib import chdir

import pytest

from pi_lsp.activity.edits.line_match import MAX_LINES
from pi_lsp.features.fork.fork import fork
from tests.support.build import Build, load
from tests.support.perform import perform
from tests.support.repository import Repo
from tests.support.snapshots import run_command
from tests.support.synth import START_MS
from tests.support.system import symlink

HOUR = 3_600_000
OLD = "function total(items) {\n  return items.reduce((sum, item) => sum + item.price, 0);\n}\n"
TAX = "function taxOf(region, net) {\n  return net * RATES[region.toUpperCase()];\n}\n"
ROUND = "function rounded(amount) {\n  return Math.round(amount * 100) / 100;\n}\n"


class Story:
    """A repository, and sessions of another machine that worked on it."""

    def __init__(self, tmp_path, sessions, cli, is_indexed):
        self.repo, self.sessions, self.cli, self.is_indexed = Repo(tmp_path / "checkout"), sessions, cli, is_indexed
        self.repo.commit({"src/cart.js": OLD, "README.md": "# Shop\n\n## Usage\n"}, START_MS - HOUR)
        self.builds = []

    def session(self, prompt, hour=0, cwd="/Users/dev/shop"):
        build = Build(len(self.builds), cwd, hour)
        self.builds.append(build)
        build.user(prompt)
        return build

    def working_session(self, prompt, hour=0):
        build = self.session(prompt, hour)
        build.tool("read", {"path": "src/cart.js"}, OLD)
        return build

    def commit(self, files, hour=1, **more):
        return self.repo.commit(files, START_MS + hour * HOUR, **more)

    def ask(self, *arguments):
        for build in self.builds:
            build.save_in(self.sessions)
        if self.is_indexed:
            perform("index")
        with chdir(self.repo.top):
            status, out, err = run_command("blame", *arguments, "--json")
        assert status == 0, err
        return json.loads(out)

    def said(self, *arguments):
        self.ask(*arguments)
        return self.cli("blame", *arguments, cwd=self.repo.top).stdout

    def prompts(self, place):
        found = self.ask(place)
        return [one["prompt"] for one in found["edits"]] + [
            f"{one['rule']}: {one['prompt']}" for one in found["likely"]
        ]


def append(build, text, after=OLD, path="src/cart.js"):
    return build.tool("edit", {"path": path, "oldText": after, "newText": after + text})[0]


@pytest.fixture(params=[False, True], ids=["scanned", "indexed"])
def story(request, tmp_path, sessions, cli):
    return Story(tmp_path, sessions, cli, request.param)


def test_a_line_is_found_in_any_clone_and_under_a_new_name(story, tmp_path):
    build = story.session("add the tax")
    entry = append(build, TAX)
    story.commit({"src/cart.js": OLD + TAX})
    fork(load(build.save_in(story.sessions)), build.leaf)
    story.repo = Repo(tmp_path / "second", story.repo)
    (edit,) = story.ask("src/cart.js:5")["edits"]
    assert (edit["session"], edit["turn"], edit["entry"], edit["lines"]) == (build.id, "T000", entry, [5])
    story.commit({"src/cart.js": None, "lib/basket.js": OLD + TAX}, hour=2)
    assert story.prompts("lib/basket.js:5") == story.prompts("lib/basket.js") == ["add the tax"]
    assert story.prompts("src/cart.js") == ["add the tax"]
    story.repo.git("mv", "lib/basket.js", "lib/staged.js")
    assert story.prompts("lib/staged.js:5") == ["add the tax"]


def test_each_closing_brace_has_its_own_author_and_old_lines_have_none(story):
    build = story.session("add the tax")
    append(build, TAX)
    build.user("round it")
    append(build, ROUND, after=TAX)
    story.commit({"src/cart.js": OLD + TAX + ROUND})
    story.session("write it all again", hour=2).tool("write", {"path": "src/cart.js", "content": OLD + TAX + ROUND})
    assert [story.prompts(f"src/cart.js:{line}") for line in (2, 3, 6, 9)] == [[], [], ["add the tax"], ["round it"]]
    found = story.ask("src/cart.js:2-8")["edits"]
    assert [(one["prompt"], one["lines"]) for one in found] == [("round it", [7, 8]), ("add the tax", [4, 5, 6])]
    assert "The logs do not show who wrote lines 2-3." in story.said("src/cart.js:2-8")


def test_uncommitted_and_amended_lines(story):
    append(story.session("add the tax"), TAX)
    story.repo.write({"src/cart.js": OLD + TAX})
    assert story.prompts("src/cart.js:5") == ["add the tax"]
    append(story.session("round it", hour=2), ROUND, after=TAX)
    story.commit({"src/cart.js": OLD + TAX + ROUND}, committed_ms=START_MS + 3 * HOUR)
    assert story.prompts("src/cart.js:8") == ["round it"]


def test_another_projects_readme_is_no_match(story):
    usage = "Run `npm install`, and then `npm start`.\n"
    blog = story.session("document the blog", cwd="/Users/dev/blog")
    blog.tool("write", {"path": "README.md", "content": f"# Blog\n\n## Usage\n{usage}"})
    story.commit({"README.md": f"# Shop\n\n## Usage\n{usage}"})
    assert story.prompts("README.md:4") == story.prompts("README.md") == []
    append(story.working_session("document the shop"), usage, "## Usage\n", "README.md")
    assert story.prompts("README.md:4") == ["document the shop"]


def test_text_that_was_moved_or_reformatted_is_likely(story):
    build = story.working_session("draft the tax")
    build.tool("write", {"path": "/tmp/draft.js", "content": TAX})
    build.user("list the regions")
    append(build, "const REGIONS = ['northern_region', 'southern_region']\n")
    regions = 'const REGIONS = [\n  "northern_region",\n  "southern_region",\n];\n'
    story.commit({"src/tax.js": TAX, "src/cart.js": OLD + regions})
    assert story.prompts("src/tax.js:2") == ["other-file: draft the tax"]
    assert story.ask("src/tax.js:2")["likely"][0]["basis"] == "it wrote the same text to /tmp/draft.js"
    assert story.prompts("src/cart.js:5") == ["reformatted: list the regions"]


def test_a_command_that_wrote_the_file_in_its_commits_time_is_likely(story):
    story.working_session("too early", hour=-3).tool("bash", {"command": "sed -i 's/price/cost/' src/cart.js"})
    build = story.working_session("say cost")
    build.tool("bash", {"command": "cd src && sed -i 's/price/cost/' cart.js"})
    for prompt, command in (("look", "grep cost src/cart.js"), ("other words", "sed -i s/total/gross/ src/cart.js")):
        build.user(prompt)
        build.tool("bash", {"command": command})
    story.working_session("too late", hour=2).tool("bash", {"command": "sed -i 's/price/cost/' src/cart.js"})
    story.commit({"src/cart.js": OLD.replace("price", "cost")}, committed_ms=START_MS + 5 * HOUR)
    assert (story.prompts("src/cart.js:2"), story.prompts("src/cart.js:1")) == (["command: say cost"], [])


def test_a_command_with_a_pattern_is_not_named_for_lines_unlike_it(story):
    story.working_session("shorten").tool("bash", {"command": "sed -i 's/item.price/price/' src/*.js"})
    story.commit({"src/cart.js": OLD.replace("item.price", "price") + TAX})
    assert (story.prompts("src/cart.js:2"), story.prompts("src/cart.js:5")) == (["command: shorten"], [])
    story.commit({"src/later.js": "const price = item.price;\n"}, hour=50)
    assert story.prompts("src/later.js:1") == []


def test_one_line_that_another_file_got_too_counts_only_if_it_is_long_and_fresh(story):
    idiom, own = "for (const item of items) {\n", "const discountOfTheSeason = ratesByRegion.winter;\n"
    draft = f"{idiom}  sketch();\n{own}"
    story.working_session("draft").tool("write", {"path": "src/draft.js", "content": draft})
    story.commit({"src/soon.js": f"{own}other();\n{idiom}"})
    story.commit({"src/late.js": f"different();\n{own}more();\n"}, hour=50)
    places = ("src/soon.js:1", "src/soon.js:3", "src/late.js:2")
    assert list(map(story.prompts, places)) == [["other-file: draft"], [], []]


@pytest.mark.parametrize("by_a_command", [False, True])
def test_a_later_copy_of_an_idiom_is_not_given_to_the_turn_that_wrote_the_first(story, by_a_command):
    first, second = (f"if (key === '{key}') {{\n  editor.clearSelection();\n  return;\n}}\n" for key in "ab")
    build = story.working_session("handle a")
    if by_a_command:
        build.tool("bash", {"command": f"cat >> src/cart.js <<'END'\n{first}END"})
    else:
        append(build, first.replace("'a'", "'old'"))
    story.commit({"src/cart.js": OLD + first + TAX})
    story.commit({"src/cart.js": OLD + first + TAX + second}, hour=5)
    assert (len(story.prompts("src/cart.js:5")), story.prompts("src/cart.js:12")) == (1, [])


def test_a_session_that_only_ran_commands_counts_if_its_folder_has_the_repositorys_name(story):
    story.session("elsewhere", cwd="/Users/dev/blog").tool("bash", {"command": "./generate > rates.txt"})
    story.commit({"rates.txt": "north 7\n"})
    assert story.prompts("rates.txt:1") == []
    story.session("generate", cwd="/Users/dev/checkout").tool("bash", {"command": "./generate > rates.txt"})
    assert story.prompts("rates.txt:1") == ["command: generate"]


def test_a_commit_leads_to_its_turns_whoever_committed(story):
    build = story.working_session("add the tax")
    append(build, TAX)
    build.user("try something")
    append(build, "const ABANDONED_IDEA = true;\n")
    build.user("shorten the readme")
    build.tool("edit", {"path": "README.md", "oldText": "## Usage\n", "newText": ""})
    build.user("generate the rates")
    build.tool("bash", {"command": "node generate.js > rates.json"})
    files = {"src/cart.js": OLD + TAX, "README.md": "# Shop\n\n", "rates.json": '{"north": 7}\n'}
    by_hand = story.commit(files, committed_ms=START_MS + 9 * HOUR)
    later = story.session("round it", hour=2)
    append(later, ROUND, after=TAX)
    later.user("commit")
    printed = "[main abc1234] Round amounts\nerror: failed to push some refs"
    later.tool("bash", {"command": "git commit -am 'Round amounts' && git push"}, printed, error=True)
    story.repo.commit({"src/cart.js": OLD + TAX + ROUND}, later.ms, "Round amounts")
    turns = story.ask("--commit", by_hand[:8])["turns"]
    assert [(one["turn"], one["rule"], one["files"]) for one in turns] == [
        ("T000", "edit", ["src/cart.js"]),
        ("T002", "edit", ["README.md"]),
        ("T003", "command", ["rates.json"]),
    ]
    said = story.cli("blame", "--commit", by_hand, cwd=story.repo.top).stdout
    assert "3 turns made changes in it. 3 new lines: 2 by recorded edits, 1 likely." in said
    rebased = story.ask("--commit", "HEAD")
    assert ([one["prompt"] for one in rebased["turns"]], rebased["committedBy"]["prompt"]) == (["round it"], "commit")
    assert story.ask("--commit", "HEAD~2")["turns"] == []


def test_without_git_only_the_very_path_is_matched(story, tmp_path, monkeypatch):
    append(story.session("here", cwd=str(story.repo.top)), TAX)
    append(story.session("elsewhere"), TAX)
    story.commit({"src/cart.js": OLD + TAX})
    monkeypatch.setenv("PATH", str(tmp_path))
    assert story.prompts("src/cart.js:5") == ["here"]
    assert "Git is not installed" in story.cli("blame", "src/cart.js:5", cwd=story.repo.top).stdout


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        ((), 2, "FILE[:LINE[-LINE]] is missing"),
        (("src/carts.js",), 1, "There is no file"),
        (("src/cart.js:two",), 1, "There is no file"),
        (("src",), 2, "is a folder"),
        (("src/cart.js", "2", "3"), 2, "blame src/cart.js:2-3"),
        (("src/cart.js", "README.md"), 2, "one file"),
        (("src/cart.js:3-2",), 2, "backwards"),
        (("src/cart.js:2-9",), 1, "from 1 to 3"),
        (("README.md:2",), 1, "is blank"),
        (("--commit", "nowhere"), 1, "has no commit 'nowhere'"),
        (("--commit=--all",), 1, "has no commit"),
        (("README.md", "--commit", "HEAD"), 2, "not both"),
    ],
)
def test_refusals(arguments, status, said, tmp_path, sessions, cli):
    top = Story(tmp_path, sessions, cli, False).repo.top
    assert said in cli("blame", *arguments, cwd=top, status=status).stderr


def test_a_commit_needs_a_repository_but_a_file_needs_no_commit(tmp_path, sessions, cli):
    story = Story(tmp_path, sessions, cli, False)
    shutil.rmtree(story.repo.top / ".git")
    assert "in no git repository" in cli("blame", "--commit", "HEAD", cwd=story.repo.top, status=1).stderr
    story.repo.git("init", "-q")
    story.session("start").tool("write", {"path": "src/cart.js", "content": OLD})
    assert story.prompts("src/cart.js:2") == ["start"]


def test_a_file_that_was_amended_into_a_commit(story):
    build = story.working_session("add the tax")
    authored = build.ms
    build.ms += 600_000
    build.user("and round")
    build.tool("write", {"path": "src/late.js", "content": ROUND})
    build.tool("bash", {"command": "git add -A; git commit --amend --no-edit"})
    story.repo.commit({"src/late.js": ROUND}, authored, committed_ms=build.ms)
    assert story.prompts("src/late.js:1-3") == ["and round"]
    assert story.ask("--commit", "HEAD")["recordedLines"] == 3


def test_a_byte_order_mark_does_not_make_the_first_line_new(story, cli):
    made = story.commit({"bom.cs": "\ufeffusing System;\n"})
    assert f"Commit {made[:8]}" in cli("blame", "bom.cs:1", cwd=story.repo.top).stdout


def test_a_fork_that_is_not_indexed_yet_does_not_take_the_credit(story, cli):
    build = story.working_session("say cost")
    diff = " 1 function total(items) {\n-2 " + "\n+2 ".join(
        OLD.replace("price", one).split("\n")[1] for one in ("price", "cost")
    )
    build.tool("edit", {"path": "src/cart.js", "oldText": "price", "newText": "cost"}, details={"diff": diff})
    story.commit({"src/cart.js": OLD.replace("price", "cost")})
    story.ask("src/cart.js:2")
    fork(load(build.save_in(story.sessions)), build.leaf)
    assert [one["session"] for one in cli.json("blame", "src/cart.js:2", cwd=story.repo.top)["edits"]] == [build.id]


def test_the_first_commit_of_a_shallow_clone_is_refused(story, cli, tmp_path):
    story.commit({"src/cart.js": OLD + TAX})
    story.repo.git("clone", "-q", "--depth=1", story.repo.top.as_uri(), tmp_path / "shallow")
    assert "--unshallow" in cli("blame", "--commit", "HEAD", cwd=tmp_path / "shallow", status=1).stderr


@pytest.mark.parametrize(
    ("link", "target", "edited"), [("till.js", "src/cart.js", "till.js"), ("lib", "src", "lib/cart.js")]
)
def test_an_edit_through_a_link_counts_for_its_target(story, link, target, edited):
    symlink(story.repo.top / link, target)
    story.commit({}, hour=-1)
    append(story.working_session("add the tax"), TAX, path=edited)
    commit = story.commit({"src/cart.js": OLD + TAX})
    assert story.prompts("src/cart.js:5") == ["add the tax"]
    assert story.ask("--commit", commit)["recordedLines"] == 2


def test_an_edit_from_before_a_file_became_a_link_is_no_edit_of_its_target(story):
    story.working_session("write the till").tool("write", {"path": "till.js", "content": TAX})
    story.commit({"till.js": TAX})
    (story.repo.top / "till.js").unlink()
    symlink(story.repo.top / "till.js", "src/cart.js")
    story.commit({}, hour=2)
    assert story.ask("src/cart.js")["edits"] == []


def test_a_commit_says_that_it_did_not_look_at_the_end_of_a_long_file(story):
    story.working_session("look around")
    long = "".join(f"row {number}\n" for number in range(MAX_LINES))
    story.commit({"rows.txt": long}, hour=-1)
    said = story.said("--commit", story.commit({"rows.txt": long + TAX}))
    assert "No session" not in said and "the end of 1 file" in said
