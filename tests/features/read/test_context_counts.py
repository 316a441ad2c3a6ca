"""The provider's own count beside the estimate."""

from tests.support.build import Build
from tests.support.perform import data, text


def test_the_count_is_the_next_replys_and_never_from_across_a_compaction(example):
    def recorded(entry):
        found = data("context", example, entry=entry)
        return found["recordedBy"], found["recordedTokens"]

    assert recorded("5be6128e") == ("9a8dca03", 5435)
    assert recorded("b74d0fb1")[0] == "386ecbe0"  # on its own, abandoned branch
    assert recorded("142c3fe8") == ("f91e1d4c", 6144)  # a compaction follows, so the last reply's
    assert recorded("d453dd32")[0] == "b45ed1f0"


def test_the_system_prompt_that_a_compaction_carries_has_its_own_row():
    build = Build().chat("audit the shop")
    kept = build.user("fix it")
    system = {"role": "system", "content": "", "sections": {"preamble": "Be careful. " * 100}}
    build.add("compaction", summary="Two bugs.", firstKeptEntryId=kept, tokensBefore=9, systemMessage=system)
    found = data("context", build.session())
    assert [(row["chars"], row.get("systemPromptChars")) for row in found["entries"]] == [(9, 1200), (6, None)]
    assert found["estimatedTokens"] == 1215 // 4
    shown = text("context", build.session())
    assert shown.index("system prompt · 1,200 characters") < shown.index("compaction · 9 characters")
