"""Where exports are written, and what a page holds."""

import re
import shlex
import sys
from pathlib import Path

import pytest

from pi_lsp.errors import PiLspError
from pi_lsp.session import Kind
from tests.support.build import Build, load, random_session
from tests.support.perform import data


def test_an_export_never_replaces_a_session(example, cli):
    before = example.read_bytes()
    assert "already exists" in cli("export", example, "-o", example, status=1).stderr
    assert example.read_bytes() == before


def test_two_sessions_with_one_id_get_a_file_each(sessions):
    paths = [Build(hour, f"/p{hour}", hour, id="nightly").chat("go").save_in(sessions) for hour in (0, 1)]
    assert len({data("export", path)["path"] for path in paths}) == 2


def exported(path, **options):
    return Path(data("export", path, format="html", **options)["path"]).read_text()


def test_a_page_has_previews_of_outputs_and_says_so(tmp_path):
    build = Build().chat("go")
    build.tool("bash", {"command": "./count 99"}, "".join(f"row {number}.\n" for number in range(99)))
    build.tool("read", {"path": "notes"}, "".join(f"text {number}.\n" for number in range(99)))
    path = build.save(tmp_path / "s.jsonl")
    brief, whole = exported(path), exported(path, tool_results=True)
    assert "row 87." in brief and "row 86." not in brief and "87 earlier lines" in brief and "are previews" in brief
    assert "text 11." in brief and "text 12." not in brief and "87 more lines" in brief
    assert "row 0." in whole and "are previews" not in whole


def test_a_page_has_nothing_that_needs_the_server(example):
    page = exported(example, all_branches=True, thinking=True)
    assert "Fourteen files." in page and "smells of rounding" in page
    assert 'data-command="' not in page and "Retry from here" not in page and str(example) not in page


@pytest.mark.parametrize("form", ["html", "full", "outline"])
def test_an_export_holds_only_the_turns_asked_for(form, tmp_path):
    """Each text is one word of its own, which tells whose it is."""
    for seed in range(15):
        path = random_session(seed, words=["§"]).save(tmp_path / f"{seed}.jsonl")
        lines = path.read_text().split("\n")
        path.write_text("\n".join(re.sub(r"§|\\u00a7", f"line{number}x", line) for number, line in enumerate(lines, 1)))
        session = load(path)
        for turns in (session.active_turns, session.active_turns[-1:]):
            name = "" if turns is session.active_turns else turns[0].name
            written = Path(data("export", path, format=form, turns=name, tool_results=True)["path"]).read_text()
            shown = set(map(int, re.findall(r"line(\d+)x", written)))
            assert shown <= {entry.line for turn in turns for entry in turn.entries}
            assert shown or not any(turn.first.kind is Kind.USER for turn in turns)


@pytest.mark.parametrize("form", ["html", "full"])
def test_thinking_and_abandoned_branches_come_on_request(form, example, cli):
    def written(*flags):
        text = Path(cli.json("export", example, "--format", form, *flags)["path"]).read_text()
        return "smells of rounding" in text, "Fourteen files." in text

    assert [written(), written("--thinking"), written("--all-branches")] == [(0, 0), (1, 0), (0, 1)]


def test_markdown_under_the_name_of_a_page_is_pointed_out(example, tmp_path, cli):
    assert "add --format html" in cli("export", example, "-o", tmp_path / "a.html").stderr


def test_a_page_points_to_no_branch_that_it_lacks(example, cli):
    def page(*flags):
        return Path(cli.json("export", example, "--format", "html", *flags)["path"]).read_text()

    assert "2 branches" in page("--all-branches") and "2 branches" not in page()


def test_one_turn_has_neither_the_first_prompt_nor_the_name_and_the_message_says_what_it_is(example, tmp_path, cli):
    said = cli("export", example, "T002", "--format", "html", "-o", tmp_path / "a.html").stderr
    page = (tmp_path / "a.html").read_text()
    assert "Keep the floats" in page and not re.search("three mugs|Switch everything|empty cart|Cart rounding", page)
    assert re.match(r"The session is “Cart rounding” \(\w+ · ~/shop\)\.", said)
    assert "The file holds turn T002: prompts, replies, tool calls" in said
    assert "replaced" not in said
    assert "replaced the earlier export a.html" in cli("export", example, "-o", tmp_path / "a.html").stderr


def test_a_confirmed_overwrite_happens_but_never_of_a_session(example, tmp_path):
    (tmp_path / "notes.md").write_text("mine")
    made = data("export", example, output=str(tmp_path / "notes.md"), overwrite=True)
    assert made["replaced"] and "replaced the file notes.md" in made["notes"][1]
    assert "T000" in (tmp_path / "notes.md").read_text()
    with pytest.raises(PiLspError, match="is a session"):
        data("export", example, output=str(example), overwrite=True)


def test_a_redacted_page_keeps_no_part_of_a_key_and_no_image(tmp_path):
    key = "sk-" + "a1B2" * 10
    build = Build(cwd="/home/dev/shop")
    build.message(
        "user",
        content=[{"type": "text", "text": "x " * 60 + key}, {"type": "image", "mimeType": "image/png", "data": "QUJD"}],
    )
    build.tool("bash", {"command": f"echo {key}"}, "y" * 1180 + f" {key}", error=True)
    page = exported(build.save(tmp_path / "s.jsonl"))
    assert "masked" in page and not re.search("sk-a1|QUJD|/home/dev", page)


def test_a_page_replaces_only_an_untouched_export_and_opens(example, tmp_path, cli, monkeypatch):
    page, seen = tmp_path / "page.html", tmp_path / "seen"
    browser = tmp_path / "browser.py"
    browser.write_text(f"import sys; open({str(seen)!a}, 'w').write(sys.argv[1])")
    monkeypatch.setenv("BROWSER", shlex.join([sys.executable, str(browser), "%s"]))
    cli("export", example, "--format", "html", "-o", page)
    cli("export", example, "--format", "html", "-o", page, "--open")
    assert seen.read_text().strip() == page.as_uri()
    page.write_bytes(page.read_bytes().replace(b"Cart rounding", b"My notes"))
    assert "already exists" in cli("export", example, "--format", "html", "-o", page, status=1).stderr


@pytest.mark.parametrize("folder", ["/home/dev/shop/", "C:\\Users\\dev\\shop\\"])
def test_a_masked_page_has_paths_from_the_project_and_counts_files_as_the_exact_one(tmp_path, folder):
    build = Build(cwd=folder[:-1]).chat("go")
    for name in (f"{folder}a.py", "a.py"):
        build.tool("edit", {"path": name, "edits": [{"oldText": "a", "newText": "b"}]})
    page = exported(build.save(tmp_path / "s.jsonl"))
    assert "1 file changed" in page and page.count("<bdi>a.py</bdi>") >= 2 and folder[:-6] not in page
