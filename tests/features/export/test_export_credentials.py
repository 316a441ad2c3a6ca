"""A masked export shows a credential nowhere, and one that is not masked warns."""

import html
import json
import re
from pathlib import Path

import pytest

from pi_lsp.editor import pickers
from pi_lsp.features.export import content
from pi_lsp.features.export.export import FORMATS
from pi_lsp.store import Store
from tests.masking.made_up import noise, password, tokens
from tests.support.build import Build
from tests.support.perform import data

SECRET = noise(32)
"""Nothing but a name gives it away."""


def exported(path, form, **options):
    """The answer, and the file both as it is and without the tags that highlighting puts within words."""
    answer = data("export", path, format=form, **options)
    text = Path(answer["path"]).read_text()
    return answer, text + html.unescape(re.sub(r"<[^>]*>", "", text))


def named_only_at_the_end(build):
    build.tool("bash", {"command": "cat .env"}, f"BILLING_KEY={SECRET}\n")
    return build


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("tool_results", [False, True])
def test_a_value_that_is_named_once_is_masked_everywhere(form, tool_results, sessions):
    build = Build(id=f"try-{SECRET}")
    for length in range(0, 420, 7):  # every view cuts somewhere
        build.chat(f"use {'w' * length} {SECRET} now")
    thinking = {"type": "thinking", "thinking": f"So it is {SECRET}."}
    build.message("assistant", content=[thinking, {"type": "text", "text": f"```py\nx = 1{SECRET}\n```"}])
    build.tool("edit", {"path": f"{SECRET}.py", "edits": [{"oldText": "a", "newText": f"a{SECRET}"}]}, "ok")
    build.tool("other", {SECRET: [{"deep": json.dumps({"a": f"\n{SECRET}"})}]}, f"{SECRET[:9]}\x1b[1m{SECRET[9:]}")
    build.add("label", targetId=build.leaf, label=f"at {SECRET}")
    build.add("compaction", summary=f"We used {SECRET}", firstKeptEntryId=build.leaf, tokensBefore=9)
    build.add("session_info", name=f"{'w' * 45} {SECRET}")
    path = named_only_at_the_end(build).save_in(sessions)
    answer, text = exported(path, form, tool_results=tool_results, thinking=True)
    pieces = {SECRET[start : start + 5] for start in range(len(SECRET) - 4)}
    assert [piece for piece in pieces if piece in text + answer["path"]] == []
    assert answer["masked"] == {"Secret Keyword": 1}


def test_a_value_is_known_from_a_turn_that_is_not_exported(tmp_path):
    path = named_only_at_the_end(Build().chat(f"try {SECRET}").chat("next")).save(tmp_path / "s.jsonl")
    _, text = exported(path, "full", turns="T000")
    assert "try [masked: Secret Keyword]" in text and "BILLING_KEY" not in text


def test_a_relatives_title_is_masked_by_what_its_own_session_tells(sessions):
    build = Build().chat("go")
    parent = build.save_in(sessions)
    named_only_at_the_end(build.forked(parent).chat(f"try {SECRET}")).save_in(sessions)
    _, text = exported(parent, "family")
    assert "try [masked: Secret Keyword]" in text


def test_a_value_that_only_a_view_gives_away_is_masked_before_that_too(tmp_path):
    """An outline joins the lines of a prompt."""
    build = Build().chat(f"try {password()}").chat(f"password:\n\n{password()}")
    _, text = exported(build.save(tmp_path / "s.jsonl"), "outline")
    assert password() not in text


def test_a_weak_value_spoils_no_ordinary_word(tmp_path):
    build = Build().chat("run the test, it is true").chat("DB_PASSWORD=test and USE_PASSWORD=true")
    answer, text = exported(build.save(tmp_path / "s.jsonl"), "full")
    assert "run the test, it is true" in text and "DB_PASSWORD=[masked: Secret Keyword] and USE_PASSWORD=true" in text
    assert answer["notes"][2:] == [
        "Masked: Secret Keyword ×1.",
        "Masked only where named as a credential: 1 short or ordinary value.",
        "Images are not examined, and are left out. This is best effort: read the file before you share it.",
    ]


@pytest.mark.parametrize("form", FORMATS)
def test_an_export_without_masking_warns(form, tmp_path, cli):
    path = named_only_at_the_end(Build().chat(f"try {SECRET}")).save(tmp_path / "s.jsonl")
    done = cli("export", path, "--no-redact", "--format", form, "-o", tmp_path / "out")
    assert "Not masked: the file holds what looks like 1 credential (Secret Keyword ×1)." in done.stderr
    assert "without --no-redact" in done.stderr and SECRET not in done.stderr
    assert SECRET in (tmp_path / "out").read_text()


def test_the_warning_is_about_the_file_and_not_the_session(tmp_path):
    build = Build().chat("go")
    kind, token = tokens()[2]
    build.tool("bash", {"command": "env"}, f"{token}\n{token}")
    path = build.save(tmp_path / "s.jsonl")
    outline = data("export", path, redact=False)
    assert "unmasked" not in outline and len(outline["notes"]) == 2
    assert data("export", path, format="full", redact=False, tool_results=True)["unmasked"] == {kind: 1}


def test_the_warning_about_a_huge_session_reads_only_what_is_exported(tmp_path, monkeypatch):
    build = Build().chat(f"use {SECRET}", f"and password={password()}", "later")
    build.tool("bash", {"command": "env"}, f"HOME=/\nAPI_KEY={SECRET}")
    path = build.save(tmp_path / "s.jsonl")
    assert sum(data("export", path, format="full", redact=False, turns="T000-T001")["unmasked"].values()) == 2
    monkeypatch.setattr(content, "_BYTES_READ_FOR_A_WARNING", 100)
    assert sum(data("export", path, format="full", redact=False, turns="T000-T001")["unmasked"].values()) == 1


def test_the_editor_offers_masking_first_and_a_name_without_the_value(tmp_path):
    assert [bool(choice.arguments.get("redact")) for choice in pickers.exports()] == [True] * 5 + [False] * 2
    store = Store()
    path = named_only_at_the_end(Build().chat(f"try {SECRET} on billing")).save(tmp_path / "s.jsonl")
    assert pickers.export_name(store, store.sessions.load(str(path))) == "try-on-billing"
