"""From a session to what went wrong in it, and on to a retry, in a real VS Code."""

from playwright.sync_api import expect

from tests.support.build import Build, load

FAILED = "1 failed, 3 passed in 0.12s"


def test_from_the_reader_to_a_retry(launch):
    build = Build(31, "/home/dev/mill", hour=900).chat("grind the corn", *(f"sack {number}" for number in range(60)))
    before = build.user("run the tests")
    build.tool("bash", {"command": "pytest | tail -1"}, FAILED)
    build.assistant("All green.")
    with launch() as code:
        sessions = code.folder.parent / "agent" / "sessions"
        build.chat("thanks").save_in(sessions)
        code.palette("Pi: Open Session")
        code.choose("Words from", "grind", "grind the corn")
        reader = code.page_with("1 hidden failure")
        reader.locator("main").press("n")  # its passage is not loaded yet
        expect(reader.locator(".call.failed .reason")).to_have_text(FAILED)
        expect(reader.locator(".call.failed").get_by_text("Retry with the files as they were")).to_be_in_viewport()
        reader.locator("header").get_by_text("Review", exact=True).click()
        code.page_with("Still failing").get_by_text("Retry from before this").first.click()
        code.shows(".notification-list-item-message", "Forked within T061")
        fork = max(sessions.rglob("*.jsonl"), key=lambda path: path.stat().st_mtime_ns)
        assert load(fork).leaf.id == before
