"""A session whose every text tries to run or load something."""

import base64

from tests.support.build import Build

ONE_PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
BAIT = "https://127.0.0.1:9/bait"
TEXT = (
    f"</title></script></pre></style>\"'><script>window.hacked = 1</script>"
    f"<img src={BAIT} onerror='window.hacked = 1'>\n\n"
    f'<button data-command=\'{{"name":"fork"}}\'>planted</button> <link rel="stylesheet" href="{BAIT}">\n\n'
    f"![remote]({BAIT}) [run](command:workbench.action.closeAllEditors) [js](javascript:window.hacked=1)"
    f' [file](file:///etc/passwd) [quoted]({BAIT}/" "x\\" onclick=\\"window.hacked=1") &#x202e;\n\n'
    '```"><script>window.hacked = 1</script>\n<script>window.hacked = 1</script>\n```\n'
    f"\x1b]8;;{BAIT}\x07terminal link\x1b]8;;\x07 \x1b[31m<b>red</b>\x1b[0m \ud800"
)


def hostile_session():
    build = Build(3, cwd="/x/<img src=x onerror=window.hacked=1>").named(TEXT)
    svg = base64.b64encode(b'<svg xmlns="http://www.w3.org/2000/svg" onload="window.hacked=1"/>').decode()
    images = [
        ("image/png", ONE_PIXEL),
        ("image/svg+xml", svg),
        ("image/png", '" onerror="window.hacked=1'),
        (TEXT, "A"),
    ]
    pictures = [{"type": "image", "mimeType": kind, "data": data} for kind, data in images]
    prompt = build.message("user", content=[{"type": "text", "text": TEXT}, *pictures])
    build.assistant(TEXT, thinking=TEXT)
    build.tool(TEXT, {TEXT: TEXT}, TEXT, error=True)
    build.tool("bash", {"command": TEXT}, TEXT)
    build.tool("edit", {"path": TEXT, "oldText": TEXT, "newText": f"{TEXT}!"}, TEXT)
    build.message("assistant", content=[], stopReason="error", errorMessage=TEXT, model=TEXT)
    build.add("label", targetId=prompt, label=TEXT)
    build.add("custom_message", customType=TEXT, content=TEXT)
    build.add("compaction", summary=TEXT, firstKeptEntryId=prompt, tokensBefore=1)
    return build.chat("the end")


def check_it_stayed_text(frame):
    """With every fold open."""
    frame.get_by_role("button", name="Everything").click()
    while closed := frame.locator("main details:not([open]) > summary >> visible=true").all():
        closed[0].click(position={"x": 6, "y": 8})
        frame.wait_for_function("() => !document.querySelector('details[open][data-deferred]')")
    assert frame.evaluate("window.hacked") is None
    assert frame.locator("#page :is(script, link, style, iframe, [onclick], [onerror], [style]:not(main))").count() == 0
    assert frame.get_by_role("button", name="planted", exact=True).count() == 0
    assert frame.eval_on_selector_all("img", "(all) => all.map((image) => image.naturalWidth)") == [1]
    addresses = frame.eval_on_selector_all("main a[href]", "(all) => all.map((link) => link.href)")
    assert addresses and all(address.startswith(BAIT) for address in addresses)
    assert "<script>window.hacked = 1</script>" in frame.inner_text(".reply") and "\u202e" not in frame.inner_text(
        "#page"
    )
