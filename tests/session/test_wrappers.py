"""The tags that a harness puts around text are put into words, and nothing else is touched."""

from pathlib import Path

import pytest

from pi_lsp.session.wrappers import unwrapped
from tests.support.build import Build
from tests.support.other_agents import ClaudeLog
from tests.support.perform import perform, text

NOTIFICATION = (
    "<task-notification>\n<task-id>a1</task-id>\n<status>completed</status>\n<summary>Agent finished</summary>\n"
    "<result>Use </result> and <b>.</result>\n<usage><tool_uses>2</tool_uses></usage>\n</task-notification>"
)


@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        ("<tool_use_error>No such file.</tool_use_error>", "No such file."),
        (
            "Done.\n\n<read-files>\na.py\n</read-files>\n\n<modified-files>\n__init__.py\nb.py\n</modified-files>",
            "Done.\n\nFiles read:\n\n- `a.py`\n\nFiles modified:\n\n- `__init__.py`\n- `b.py`",
        ),
        (
            NOTIFICATION,
            "Agent finished\n\nUse </result> and <b>.\n\nTask id: a1\n\nStatus: completed\n\nUsage: tool uses 2",
        ),
        ("  1→x\n\n<system-reminder>\nTake care.\n</system-reminder>\n", "  1→x\n\nReminder to the model: Take care."),
        ("<system-reminder>A part.</system-reminder>\n\n  1→x", "Reminder to the model: A part.\n\n  1→x"),
        ("<retrieval_status>ok</retrieval_status>\n\n<output>\nhi\n</output>", "Retrieval: ok\n\nOutput: hi"),
        ("Here:\n<proposed_plan>\n# Plan\n- a\n</proposed_plan>", "Here:\n\nProposed plan:\n\n# Plan\n- a"),
        (
            '<subagent_notification>\n{"agent_path":"01","status":{"errored":"no\\nquota"}}\n</subagent_notification>',
            "Subagent errored:\n\nno\nquota\n\nAgent path: 01",
        ),
        ('<subagent_notification>{"status":"shutdown"}</subagent_notification>', '{"status":"shutdown"}'),
        ("<task-notification>\n<result>a &amp;&amp; b &lt; c</result>\n</task-notification>", "a && b < c"),
        ("<task-notification>\n<result>write < as &lt;</result>\n</task-notification>", "write < as &lt;"),
        ("a\n<read-files>b</read-files><usage>c</usage>", "a\n\nFiles read:\n\n- `b`\n\nUsage: c"),
        ("<persisted-output>\nToo large.\n<div>\n</persisted-output>", "Too large.\n<div>"),
    ],
)
def test_a_wrapper_is_put_into_words(stored, shown):
    assert unwrapped(stored) == shown


@pytest.mark.parametrize(
    "content",
    [
        "<div>\n<output>1</output>\n</div>",
        "<usage>a manual</usage> follows",
        "a.py:3: if text.startswith('<tool_use_error>'): drop('</tool_use_error>')",
        "before\n<system-reminder>quoted</system-reminder>\nafter",
        "<tool_use_error>cut off",
        '<skill name="a">x</skill>',
        "ends with </usage>",
    ],
)
def test_a_tag_in_content_stays(content):
    assert unwrapped(content) == content


def test_no_view_shows_a_wrapper_but_the_model_and_search_keep_it(tmp_path):
    log = ClaudeLog()
    log.user("<turn_aborted>typed by me</turn_aborted>")
    error = "<tool_use_error>File has not been read yet.</tool_use_error>"
    log.run("Edit", {"file_path": "/home/dev/shop/a.py", "old_string": "a", "new_string": "b"}, error, is_error=True)
    log.user(NOTIFICATION)
    path = log.write(tmp_path / "log.jsonl")
    for view, values in (
        ("trace", {}),
        ("review", {}),
        ("expand", {"turn": "T000"}),
        ("extract", {"what": "tool-results"}),
    ):
        shown = text(view, path, **values)
        assert "File has not been read yet." in shown and "tool_use_error" not in shown and "<task-" not in shown, view
    assert "<turn_aborted>typed by me</turn_aborted>" in text("dialogue", path)
    assert error in text("context", path, full=True)
    assert "File has not been read yet." in text("search", pattern="tool_use_error", within=str(path))
    assert "tool_use_error" not in text("search", pattern="been read", within=str(path))
    fork = Path(perform("fork", path, entry="T000").path)
    assert error in fork.read_text(encoding="utf-8")


def test_a_summary_lists_its_files_in_words():
    build = Build()
    kept = build.user("go")
    summary = "Done.\n\n<modified-files>\na.py\n</modified-files>"
    build.add("compaction", summary=summary, firstKeptEntryId=kept, tokensBefore=9)
    assert "Files modified:\n\n- `a.py`" in text("brief", build.session())
