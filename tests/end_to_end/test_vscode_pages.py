"""In a real VS Code: the pages beside the reader, the Sessions list and hovers."""

import re

from playwright.sync_api import expect

from tests.support.build import Build
from tests.support.other_agents import ClaudeLog
from tests.support.window import EDITOR, InOneWindow


class TestPagesInOneWindow(InOneWindow):
    def test_the_periods_of_cost_share_one_tab(self, code):
        Build(1, hour=-3 * 365 * 24).chat("long ago").save_in(code.folder.parent / "agent" / "sessions")
        code.palette("Pi: Show Cost of All Sessions")
        code.page_with("Cost of each month").get_by_role("button", name="Today").click()
        code.page_with("No session matches").get_by_role("button", name="All time").click()
        expect(code.page_with("Cost of each month").locator("figcaption")).to_contain_text("2023-05")
        code.palette("Pi: Show Cost of All Sessions")  # the tab is known by its new address
        code.page_with("Cost of each month").get_by_role("button", name="7 days").click()
        code.page_with("No session matches")
        expect(code.page.locator(".tab")).to_have_count(1)

    def test_whole_titles_a_copied_brief_and_a_failed_subagent(self, code):
        code.session_row("checkout rewrite, with decimals")
        code.page.locator(".monaco-list-row .label-name").get_by_text("checkout rewrite", exact=True).click()
        code.page_with("With tools")
        code.palette("Pi: Show Family")
        expect(code.page_with("(this one)").locator(".remark")).to_contain_text(["Starting the test run."])
        code.palette("Pi: Show Brief")
        code.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        code.page_with("quoted from the record").get_by_role("button", name="Copy").click()
        code.shows(".statusbar-item", "Copied")
        assert code.page.evaluate("navigator.clipboard.readText()").startswith("Brief of #019eabdf")

    def test_a_hover_on_a_failed_edit_shows_the_error_without_its_tags(self, code):
        log = ClaudeLog()
        log.user("fix it")
        edit = {"file_path": "/home/dev/shop/a.py", "old_string": "old\n" * 60, "new_string": "new"}
        log.run("Edit", edit, "<tool_use_error>File has not been read yet.</tool_use_error>", is_error=True)
        log.write(code.folder / "failed.jsonl")
        code.open("failed.jsonl")
        code.shows(".codelens-decoration", "Read this session")  # lenses move the lines down, which closes any hover
        code.shows(f"{EDITOR} .view-line", "parentUuid")
        assert "tool_use_error" not in code.hover(2)
        expect(code.shows(".monaco-hover code", "File has not been read yet.")).to_be_in_viewport()

    def test_the_system_prompt_in_the_context_comparing_with_any_session_and_status_colours(self, code):
        build = Build(2, hour=1).chat("audit the shop")
        system = {"role": "system", "content": "", "sections": {"preamble": "Be careful. " * 500}}
        build.add("compaction", summary="Two bugs.", firstKeptEntryId=build.leaf, systemMessage=system)
        build.chat("go on").save(code.folder / "compacted.jsonl")
        code.open("compacted.jsonl")
        code.palette("Pi: Read Session")
        code.page_with("go on").locator("main").get_by_text("go on", exact=True).click()
        code.palette("Pi: Show Context")
        largest = code.page_with("Largest").locator("tbody tr").first
        expect(largest).to_contain_text(re.compile(r"system prompt.*6,0\d\d"))
        code.palette("Pi: Compare Branches")
        code.choose("Compare with what?", "", "Another session")
        code.choose("Words from", "nightly jobs", "nightly jobs")
        code.page_with("Last answer")
        code.session_row("nightly jobs").click()
        code.page_with("With tools")
        code.palette("Pi: Show Workflow Runs")
        runs = code.page_with("sync-prices")
        badges = (runs.locator(".badge").get_by_text(status).first for status in ("completed", "paused", "failed"))
        assert len({badge.evaluate("badge => getComputedStyle(badge).color") for badge in badges}) == 3
