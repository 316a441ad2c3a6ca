import re

from tests.support import tools

POSSESSIVE_GROUP = re.compile(r"(?<!\\)\)(?:[*+?]|\{[\d,]+\})\+")


def test_no_pattern_has_a_group_that_debian_12s_python_matches_wrongly():
    assert POSSESSIVE_GROUP.search("(?:a|b)*+") and not POSSESSIVE_GROUP.search("(?>(?:a++|b)*)")
    sources = (tools.ROOT / "pi_lsp").rglob("*.py")
    assert [path.name for path in sources if POSSESSIVE_GROUP.search(path.read_text(encoding="utf-8"))] == []
