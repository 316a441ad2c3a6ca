"""The provider's own count beside the estimate."""

from tests.support.perform import data


def test_the_count_is_the_next_replys_and_never_from_across_a_compaction(example):
    def recorded(entry):
        found = data("context", example, entry=entry)
        return found["recordedBy"], found["recordedTokens"]

    assert recorded("5be6128e") == ("9a8dca03", 5435)
    assert recorded("b74d0fb1")[0] == "386ecbe0"  # on its own, abandoned branch
    assert recorded("142c3fe8") == ("f91e1d4c", 6144)  # a compaction follows, so the last reply's
    assert recorded("d453dd32")[0] == "b45ed1f0"
