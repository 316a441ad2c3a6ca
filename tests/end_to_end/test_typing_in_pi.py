"""Enter in the real Pi sends what was typed, unless the user meant a row of the `#` list."""

from tests.support.build import Build


def test_enter_takes_only_a_row_that_was_meant(pi, tui, tmp_path, sessions):
    named = Build(cwd=str(tmp_path)).named("Cart rounding").chat("ask in general about the pelican")
    named.save_in(sessions)
    tui.start()

    def listed(text):
        tui.press("-l", text)
        tui.sees("→ Cart rounding")

    def is_sent(text):
        tui.press("-l", "next")
        screen = tui.sees("─ next ─")  # alone in the input, between its borders
        assert text in map(str.strip, screen.splitlines())
        tui.press("C-u")

    listed("Ask in #general")
    tui.press("Enter")
    is_sent("Ask in #general")
    listed("see #cart")
    tui.press("oon", "Enter")  # before the list has caught up
    is_sent("see #cartoon")

    for typed, keys in [("by name #cart", ["Enter"]), ("chosen #pelican", ["Down", "Enter"])]:
        listed(typed)
        tui.press(*keys)
        tui.sees(f"─ {typed.partition('#')[0]}#{named.id} ─")
        tui.press("C-u")
