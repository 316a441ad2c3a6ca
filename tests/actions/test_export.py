"""Where exports are written, and what a page holds."""

import re
import shlex
import sys
from pathlib import Path

from tests.support.build import Build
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
    build.tool("bash", {"command": "seq 99"}, "".join(f"row {number}.\n" for number in range(99)))
    build.tool("read", {"path": "notes"}, "".join(f"text {number}.\n" for number in range(99)))
    path = build.save(tmp_path / "s.jsonl")
    brief, whole = exported(path), exported(path, tool_results=True)
    assert "row 87." in brief and "row 86." not in brief and "87 earlier lines" in brief and "are previews" in brief
    assert "text 11." in brief and "text 12." not in brief and "87 more lines" in brief
    assert "row 0." in whole and "are previews" not in whole


def test_a_page_has_every_branch_and_nothing_that_needs_the_server(example):
    page = exported(example)
    assert "Fourteen files." in page and "smells of rounding" in page
    assert 'data-command="' not in page and "Retry from here" not in page and str(example) not in page


def test_a_page_of_some_turns_holds_no_other(example):
    page = exported(f"{example}:T002")
    assert "Keep the floats" in page and not re.search("three mugs|Switch everything|empty cart", page)


def test_a_redacted_page_keeps_no_part_of_a_key_and_no_image(tmp_path):
    key = "sk-" + "a1B2" * 10
    build = Build(cwd="/home/dev/shop")
    build.message(
        "user",
        content=[{"type": "text", "text": "x " * 60 + key}, {"type": "image", "mimeType": "image/png", "data": "QUJD"}],
    )
    build.tool("bash", {"command": f"echo {key}"}, "y" * 1180 + f" {key}", error=True)
    page = exported(build.save(tmp_path / "s.jsonl"), redact=True)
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
