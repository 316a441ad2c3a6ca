"""Sessions that a provider rejects: the cause is named, retries leave it out, and a fork repairs it."""

import base64
import json
import re
import shlex
import struct
from pathlib import Path

import pytest

from pi_lsp.base.images import image_header
from pi_lsp.errors import ForkRefusedError, PiLspError
from pi_lsp.session.fork import obstacles
from pi_lsp.session.problems import REPAIRABLE
from tests.support import tools
from tests.support.build import copied, load, random_session, records
from tests.support.other_agents import ClaudeLog, CodexLog
from tests.support.perform import data, text
from tests.support.stuck import FIVE_MB, Stuck, nameless, png, started

HUGE = png(chars=FIVE_MB + 4)
NOT_A_PNG = png() | {"data": "bm90IGFuIGltYWdl"}


def late(build):
    build.assistant(calls=[("a", "bash", {}), ("b", "bash", {})])
    build.result("a", "bash", "on time")
    build.user("hurry")
    build.result("b", "bash", "worth keeping")


def orphan_amid_a_batch(build):
    build.assistant(calls=[("a", "bash", {}), ("b", "bash", {})])
    for call_id in "axb":
        build.result(call_id, "bash", "")


def in_a_context_edit(build):
    build.add("context_edit", targetId=build.user("look"), replacement={"content": [HUGE]})


# Each has the line of the cause, its code, and the last line that a retry may keep.
FLAWS = {
    "no name": (lambda b: b.calls(("a", "read"), ("b", "")), 5, "nameless-call", 4),
    "blank name": (lambda b: b.calls(("a", " ")), 5, "nameless-call", 4),
    "null name": (lambda b: b.calls(("a", None)), 5, "nameless-call", 4),
    "command as name": (lambda b: b.calls(("a", "psql -c 'select 1'" * 20)), 5, "invalid-tool-name", 4),
    "no ids": (lambda b: b.calls(("", "read"), ("", "read")), 5, "no-call-id", 4),
    "twins": (lambda b: b.calls(("a", "read"), ("a", "read"), ("a", "ls")), 5, "repeated-call-id", 4),
    "reused id": (lambda b: b.calls(("a", "read")).calls(("a", "read")), 7, "repeated-call-id", 6),
    "image in a result": (lambda b: b.reads(png(), HUGE), 6, "oversized-image", 4),
    "image in a prompt": (lambda b: b.shows(HUGE), 5, "oversized-image", 4),
    "custom image": (lambda b: b.add("custom_message", customType="x", content=[HUGE]), 5, "oversized-image", 4),
    "image in an edit": (in_a_context_edit, 5, "oversized-image", 4),
    "tall image": (lambda b: b.reads(png(100, 8001)), 6, "oversized-image", 4),
    "orphan": (lambda b: b.result("x", "bash", ""), 5, "orphan-result", 4),
    "orphan amid a batch": (orphan_amid_a_batch, 7, "orphan-result", 4),
    "repeated": (lambda b: b.calls(("a", "read")).result("a", "read", ""), 7, "repeated-result", 4),
    "late": (late, 8, "late-result", 4),
    "no result": (lambda b: (b.assistant(calls=[("a", "bash", {})]), b.user("hello?")), 5, "no-result", 4),
}


def problems(session):
    return [(problem["line"], problem["code"]) for problem in data("check", session)["problems"]]


def repaired(source, **more):
    made = data("fork", source, entry=load(source).leaf.id, repair=True, **more)
    assert problems(made["path"]) == []
    return made


def exchanges(path, api):
    """What Pi would send, as ("call", id, name), ("result", id) and ("other",)."""
    request = tools.request_of_pi(path, api)
    for message in request.get("messages") or request["input"]:
        blocks = message.get("content") if api == "anthropic-messages" else [message, *message.get("tool_calls", ())]
        for block in blocks if isinstance(blocks, list) else [{}]:
            if block.get("type") in ("tool_use", "function", "function_call"):
                yield "call", block.get("call_id", block.get("id")), block.get("function", block).get("name")
            elif keys := block.keys() & {"tool_use_id", "tool_call_id", "call_id"}:
                yield "result", block[keys.pop()]
            else:
                yield ("other",)


def is_accepted(path, api, reuses_ids=False):
    """The providers' rules, applied to the request that Pi makes."""
    waiting, seen = [], []
    for kind, *names in exchanges(path, api):
        if kind == "call":
            if names[0] in (waiting if reuses_ids else seen) or not all(
                re.fullmatch(r"[\w-]{1,64}", name or "") for name in names
            ):
                return False
            waiting.append(names[0])
            seen.append(names[0])
        elif kind == "result" and names[0] in waiting:
            waiting.remove(names[0])
        elif kind == "result" or waiting:
            return False
    images = re.findall(r"iVBOR[\w+/]+", json.dumps(tools.request_of_pi(path, api)))
    return not waiting and all(len(one) <= FIVE_MB and max(image_header(one)[1:]) <= 8000 for one in images)


@pytest.mark.parametrize("name", FLAWS)
def test_the_cause_is_named_left_out_of_retries_and_repaired(name, sessions):
    add_flaw, line, code, last_kept = FLAWS[name]
    add_flaw(build := started())
    source = Path(build.rejected().save_in(sessions))
    before = source.read_bytes()
    assert set(problems(source)) == {(line, code)}
    review = data("review", source)
    assert review["repair"]["entry"] == data("check", source)["repair"]["entry"] == build.leaf
    errors = [finding for finding in review["findings"] if finding["kind"] == "provider-error"]
    assert [(one["causes"][0]["line"], one["retry"]["line"]) for one in errors] == [(line, last_kept)] * 2
    with pytest.raises(ForkRefusedError, match=f"(?s)line {line}: .*--repair.*--anyway"):
        data("fork", source, entry=build.leaf)
    forced = data("fork", source, entry=build.leaf, anyway=True)
    assert set(problems(forced["path"])) == {(line, code)} and forced["repairs"] == []

    made = repaired(source)
    old_errors = [one for one in data("review", made["path"])["findings"] if one["kind"] == "provider-error"]
    assert [(one["state"], one["retry"]) for one in old_errors] == [("unknown", None)] * 2
    assert {repair["line"] for repair in made["repairs"]} == {line} and source.read_bytes() == before
    assert {record["id"] for record in records(source)[1:]} <= {record["id"] for record in records(made["path"])}
    assert b"".join(build.lines[-2:]) in Path(made["path"]).read_bytes()
    for api in ("anthropic-messages", "openai-completions", "openai-responses"):
        assert is_accepted(made["path"], api)
    assert is_accepted(source, "anthropic-messages") == (code == "no-result")  # Pi makes up that result itself


def test_only_the_flaw_changes(sessions):
    build = started().calls(("a", "read"), ("a", "read"))
    late(build)
    made = repaired(build.reads(png(), HUGE).rejected().save_in(sessions))
    messages = tools.ask_pi(made["path"])[0]["messages"]
    paths = {block["id"]: block["arguments"]["path"] for block in messages[3]["content"]}
    assert [(paths[one["toolCallId"]], one["content"][0]["text"]) for one in messages[4:6]] == [
        ("0.py", "output 0"),
        ("1.py", "output 1"),
    ]
    assert [one["content"][0]["text"] for one in messages[7:10]] == ["on time", "worth keeping", "hurry"]
    caption, small, note = messages[11]["content"]
    assert (caption["text"], small) == ("the shelf", png()) and "was removed" in note["text"]


@pytest.mark.parametrize("name", ["no name", "no ids", "twins", "reused id", "image in a result", "tall image"])
def test_what_the_provider_then_accepted_is_no_problem(name, sessions):
    FLAWS[name][0](build := started())
    flawed = build.leaf
    build.rejected("529 overloaded", times=1).assistant("fine")
    source = build.chat("more").rejected("400 unknown parameter", times=1).save_in(sessions)
    assert problems(source) == [] and data("review", source)["repair"] is None
    assert data("fork", source, entry=flawed)["accepted"] == []


def test_an_answer_counts_only_for_its_provider(sessions):
    build = started().reads(HUGE).rejected()
    build.provider = "lenient"
    source = build.chat("go on", "and on").save_in(sessions)
    assert problems(source) == []
    assert [finding["retry"]["line"] for finding in data("review", source)["findings"]] == [4, 4]
    assert [repair["line"] for repair in repaired(source)["repairs"]] == [6]
    build.provider = "demo"
    build.user("back again")
    assert problems(build.rejected(times=1).session()) == [(6, "oversized-image")]


@pytest.mark.parametrize(
    "error",
    ["429 rate limit", "Connection error.", "empty or malformed response", "400 prompt is too long", "401 bad API key"],
)
def test_other_errors_blame_nothing(error):
    session = started().calls(("a", "a.b")).calls(("a", "c.d")).rejected(error).session()
    assert problems(session) == []
    assert [finding["retry"]["line"] for finding in data("review", session)["findings"]] == [8, 10]


def test_a_provider_that_accepted_reused_ids_is_not_stuck_on_the_next():
    assert problems(started().calls(("a", "ls")).calls(("a", "ls")).calls(("a", "ls")).rejected().session()) == []


def test_a_repeated_rejection_of_unknown_cause_is_retried_from_before_it_began():
    review = data("review", started().calls(("a", "ls")).rejected(times=3).session())
    assert [finding["retry"]["line"] for finding in review["findings"]] == [4, 4, 4] and review["repair"] is None


def test_the_limits_themselves_are_allowed():
    assert problems(started().reads(png(8000, 8000, FIVE_MB)).rejected().session()) == []


@pytest.mark.parametrize("name", ["no name", "image in a result", "no result"])
def test_what_is_not_sent_is_no_cause(name, sessions):
    FLAWS[name][0](build := started())
    stuck = build.rejected("400 image too large").leaf
    build.add("compaction", summary="so far", firstKeptEntryId=stuck, tokensBefore=1)
    assert problems(build.session()) == []
    source = build.chat("free again").save_in(sessions)
    assert repaired(source)["repairs"] == []
    with pytest.raises(ForkRefusedError):
        data("fork", source, entry=stuck)


def test_a_failed_reply_is_never_sent():
    build = started()
    build.assistant(calls=[("", "", {})], stop="aborted")
    assert problems(build.rejected().session()) == []


def test_a_wide_image_is_a_cause_only_among_many(sessions):
    build = started().reads(png(4832, 2756)).reads(*[png()] * 19)
    assert problems(started().reads(png(4832, 2756)).rejected().session()) == []
    source = build.reads(png()).rejected("400 image dimensions exceed max allowed size: 2000 pixels").save_in(sessions)
    assert problems(source) == [(6, "oversized-image")]
    assert data("check", source)["lastSafeEntry"] == load(source).entries[6].id
    assert [repair["line"] for repair in repaired(source)["repairs"]] == [6]


@pytest.mark.parametrize(
    ("error", "images", "kept"),
    [
        ("413 failed to parse request", [png(), png()], 1),
        ("400 image exceeds 3 MB", [png()], 1),
        ("400 Could not process image", [png(), NOT_A_PNG], 2),
        ("400 Image does not match the media type", [png() | {"mimeType": "image/jpeg"}, png()], 2),
    ],
)
def test_an_error_about_images_blames_the_new_ones(error, images, kept, sessions):
    source = started().reads(png()).reads(*images).rejected(error).save_in(sessions)
    assert set(problems(source)) == {(8, "rejected-image")}
    assert Path(repaired(source)["path"]).read_text().count('"type":"image"') == kept


def test_a_request_that_text_made_too_large_blames_the_largest_image(sessions):
    source = started().reads(png(chars=400)).reads(png()).calls(("a", "ls")).rejected("413 too large").save_in(sessions)
    assert [repair["line"] for repair in repaired(source)["repairs"]] == [6]


def test_a_flawed_call_does_not_hide_a_rejected_image(sessions):
    source = started().calls(("a", "")).shows(NOT_A_PNG).rejected("400 Could not process image").save_in(sessions)
    assert [repair["line"] for repair in repaired(source)["repairs"]] == [5, 7]


def test_pointers_to_a_removed_result_still_hold(sessions):
    build = started().calls(("a", "ls"))
    result = build.leaf
    build.add("label", targetId=result, label="mark")
    build.user("kept")
    build.add("compaction", summary="so far", firstKeptEntryId=result, tokensBefore=1)
    made = repaired(build.rejected().save_in(sessions))
    assert [(entry.id, label) for entry, label in load(made["path"]).labels.items()] == [(result, "mark")]
    assert is_accepted(made["path"], "anthropic-messages")
    assert tools.ask_pi(made["path"])[0]["messages"][1]["content"][0]["text"] == "kept"


def test_a_version_1_session(tmp_path):
    late(build := started().calls(("", "")))
    build.assistant(calls=[("c", "bash", {})])
    build.add("compaction", summary="so far", firstKeptEntryIndex=3, tokensBefore=1)
    old = [json.loads(line) for line in build.rejected().lines]
    del old[0]["version"]
    for record in old[1:]:
        del record["id"], record["parentId"]
    (source := tmp_path / "v1.jsonl").write_text("".join(json.dumps(record) + "\n" for record in old))
    made = repaired(source)
    assert [repair["line"] for repair in made["repairs"]] == [5, 5, 10, 11]
    assert is_accepted(made["path"], "anthropic-messages")


def test_any_mess_of_calls_and_results_is_repaired(tmp_path):
    count = 0
    for seed in range(150):
        session = load(random_session(seed, 25).save(tmp_path / f"{seed}.jsonl"))
        found = obstacles(session, session.leaf)
        if found and all(obstacle.problem.code in REPAIRABLE for obstacle in found):
            count += 1
            assert is_accepted(repaired(session.path)["path"], "anthropic-messages", reuses_ids=True), seed
    assert count > 30


def test_nothing_to_repair(sessions):
    source = started().reads(HUGE).chat("accepted").save_in(sessions)
    made = repaired(source)
    assert made["repairs"] == [] and "Nothing needed repair." in made["notes"]
    assert copied(made["path"]) == records(source)[1:]
    with pytest.raises(PiLspError, match="nothing that a fork can repair"):
        data("fork", source, repair=True)


def test_other_damage_still_needs_anyway(sessions):
    build = nameless()
    build.lines[1] = build.lines[1].replace(b"the rye", b"C:\\q")
    source = build.save_in(sessions)
    assert f"{build.leaf} --repair --anyway" in text("check", source)
    with pytest.raises(ForkRefusedError, match="line 2"):
        data("fork", source, repair=True)
    assert repaired(source, anyway=True)["accepted"]


@pytest.mark.parametrize(("command", "status"), [("check", 1), ("review", 0)])
def test_the_printed_command_works_and_costs_count_once(command, status, sessions, cli):
    source = nameless().save_in(sessions)
    cost = cli.json("stats")["cost"]
    printed = re.search(r"pi-lsp (fork .* --repair)", cli(command, source, status=status).stdout)[1]
    assert "Repaired line 5: tool call without a name: given a valid name." in cli(*shlex.split(printed)).stderr
    assert cli.json("stats")["cost"] == cost


def test_a_claude_code_session_goes_on_in_pi(tmp_path):
    log = ClaudeLog()
    log.turn("price the rye", "A rounding slip.")
    log.user([{"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": HUGE["data"]}}])
    log.say("API Error: 400 image exceeds 5 MB maximum", model="<synthetic>", isApiErrorMessage=True)
    log.user("continue")
    goes_on_in_pi(log.save_in(tmp_path / "other"))


def test_a_codex_session_goes_on_in_pi(tmp_path):
    log = CodexLog()
    log.turn("price the rye", "A rounding slip.")
    image = {"type": "input_image", "image_url": f"data:image/png;base64,{HUGE['data']}"}
    log.item("message", role="user", content=[{"type": "input_text", "text": "look"}, image])
    log.prompt("continue")
    goes_on_in_pi(log.save_in(tmp_path / "other"))


def goes_on_in_pi(source):
    ((line, code),) = problems(source)
    assert code == "oversized-image"
    with pytest.raises(ForkRefusedError, match="--repair"):
        data("fork", source, entry=load(source).leaf.id)
    made = repaired(source)
    assert [repair["line"] for repair in made["repairs"]] == [line]
    assert is_accepted(made["path"], "anthropic-messages")
    assert tools.ask_pi(made["path"])[0]["messages"][-2]["content"][0]["text"] == "continue"  # then the move


def test_an_image_in_the_first_prompt(sessions):
    source = Stuck().shows(HUGE).rejected().save_in(sessions)
    assert [finding["retry"] for finding in data("review", source)["findings"]] == [None, None]
    assert data("fork", source, entry="T000", before=True)["entry"] is None
    assert len(repaired(source)["repairs"]) == 1


@pytest.mark.parametrize(
    ("media_type", "start"),
    [
        ("jpeg", b"\xff\xd8\xff\xe0\0\x04..\xff\xff\xc2\0\x11\x08" + struct.pack(">HH", 300, 9000)),
        ("gif", b"GIF89a" + struct.pack("<HH", 9000, 300)),
        ("webp", b"RIFF....WEBPVP8 " + bytes(10) + struct.pack("<HH", 9000, 300)),
        ("webp", b"RIFF....WEBPVP8L" + bytes(5) + struct.pack("<I", 8999 | 299 << 14)),
        ("webp", b"RIFF....WEBPVP8X" + bytes(8) + (8999).to_bytes(3, "little") + (299).to_bytes(3, "little")),
    ],
)
def test_the_size_of_each_type_of_image(media_type, start):
    assert image_header(base64.b64encode(start).decode()) == (f"image/{media_type}", 9000, 300)
    assert image_header(base64.b64encode(start[:7]).decode()) is None
