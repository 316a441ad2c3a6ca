"""Every command's text, JSON and exit status on the made-up samples. After `--snapshot-update`, read the diff."""

import json
import re
from pathlib import Path

import pytest

from tests.support import tools
from tests.support.build import records
from tests.support.snapshots import TextSnapshot, by_line, copy_samples, run_command, steady, transcript

SAMPLES = tools.ROOT / "tests" / "samples"
WHATS = ("user-messages", "commands", "files", "commits", "tool-results")
FAMILY = {"root": "94c662cd", "fork": "4792c102", "blog": "d2447cb9", "wiki": "b602ef1b", "nightly": "7b32fabb"}
COMMANDS = (
    "find search outline expand detail show context check fork extract export stats compare changes blame family"
    " workflow result index doctor tool complete serve review file files"
)


class OneForBothDecoders(TextSnapshot):
    @classmethod
    def get_snapshot_name(cls, **location):
        return re.sub(r"\[(?:msgspec|json)\]|(?<=\[)(?:msgspec|json)-", "", super().get_snapshot_name(**location))


@pytest.fixture
def pin(either_decoder, snapshot, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def check(text):
        assert steady(text, tmp_path) == snapshot(extension_class=OneForBothDecoders)

    return check


@pytest.fixture
def git():
    """Without it, an answer says that it is missing."""
    tools.program("git")


@pytest.fixture
def cart(sessions):
    copy_samples(tools.EXAMPLE, sessions)
    return [record["id"] for record in records(tools.EXAMPLE)]


@pytest.fixture
def family(tmp_path):
    return copy_samples(SAMPLES / "family", tmp_path / "agent")


def test_reading_the_example(cart, pin):
    commands = [
        *("outline cart", "outline cart --all-branches", "outline cart --granularity entry --turns T001-T002"),
        *("outline cart --budget 120", "expand cart T001", f"expand cart {cart[11]}", "detail cart T000-T004"),
        *("detail '#cart:T001' --tool-results --thinking", "show", "show cart", "show cart --trace --all"),
        *("show cart T002 --trace", "show cart --tail 3", f"show cart --since {cart[4]} --before {cart[8]}"),
        *("context cart", "context cart T001 --full", "check cart"),
    ]
    pin(transcript(commands))


def test_going_back_in_the_example(git, cart, pin):
    commands = [
        *("review cart", "review cart T001", "file cart cart.py", "file cart cart.py --at T001", "file cart none.py"),
        *("files cart", "changes cart --patch", "changes cart --stat", "changes cart --file cart.py"),
        *("changes cart --file none.py", "fork cart T001 --worktree w", "fork cart T001 --repo ."),
    ]
    pin(transcript(commands))


def test_each_entry_of_the_example(cart, pin):
    pin("\n".join(run_command("show", "cart", entry)[1] for entry in cart[1:]) + transcript([f"show cart {cart[4]}"]))


def test_digests_of_the_example(cart, pin):
    commands = [
        *(f"extract cart {what}" for what in WHATS),
        *("extract cart commands --tool bash --turns T001 --skip 1", "extract cart commands --tool zsh"),
        *("stats cart", "stats '#cart:T002'", "stats", "compare cart", "changes cart", "changes cart T002"),
        *("blame /home/dev/shop/cart.py", "blame /home/dev/shop/cart.py --limit 1", "find", "find rounding"),
        *("search round --limit 6", "search smells", "search 'mugs?' --regex --scope user", "search absent"),
        *("complete 'see #'", "complete '#cart:'", "complete '#cart:T001-'", "family cart", "workflow cart"),
    ]
    pin(transcript(commands))


def test_refusals(cart, pin):
    commands = [
        *("outline nothing", "outline cart --turns T009", "outline cart --turns T003-T001", "expand cart"),
        *("detail cart", "show cart zzz", "show cart id:1", "show --trace", f"show cart {cart[3]} --trace"),
        *("show cart --all --since T001", f"show cart --since {cart[11]}", "fork cart", f"fork cart {cart[4]}"),
        *("fork cart:T001 a b", "export cart -o -", "search ' '", "search '(' --regex", "blame missing.py:1"),
        *("workflow cart --run x", "result ,", "find --session-dir missing", "outline missing/s.jsonl", "tool {"),
    ]
    pin(transcript(commands))


def test_written_files(cart, pin):
    text = ""
    for flags in ("--format outline --all-branches", "--format full --tool-results --redact", "--format family"):
        text += transcript([f"export cart {flags} -o out.md"]) + Path("out.md").read_text("utf-8") + "\n"
    for number, flags in enumerate(([], ["--json"])):
        _, out, err = run_command("fork", "cart", cart[4], f"{number}.jsonl", "--anyway", *flags)
        text += (out + err).replace(records(f"{number}.jsonl")[0]["id"], "NEW")
    pin(text + re.sub(r"[\d.]+ KB|bytes: \d+", "SIZE", transcript(["index"])))


@pytest.mark.parametrize("name", FAMILY)
def test_a_member_of_a_family(name, family, pin):
    commands = ["outline {} --all-branches", "show {} --trace", "family {}", "workflow {}", "stats {}", "compare {}"]
    if name == "root":
        commands += ["family {} --recursive", "expand {} T001", "detail {} T001"]
    if name == "blog":
        commands += ["changes {}", *(f"extract {{}} {what}" for what in WHATS)]
    if name == "wiki":
        commands += ["show {}", "context {}", "outline {} --granularity entry"]
    pin(transcript(command.format(FAMILY[name]) for command in commands))


def test_a_store(family, pin):
    commands = [
        *("find", "find --source subagent --limit 2", "find --cwd /home/dev/wiki", "find nightly", "find bencher"),
        *("find 94c662cd", "find 'nothing like it'", "search cent --limit 8", "search cent --in 4792c102", "stats"),
        *("result 25ee8c4c,e0cb1e6b,sa-436f40f2,sa-a5c2948b,nope", "result f5bffffb --limit 60", "family faa30751"),
        *("outline 019eabdf", "outline 3f19711e", "complete 'see #cent'", "doctor", "doctor --subagents"),
    ]
    pin(transcript(commands))


def test_the_tool(family, pin):
    blog = {"session": FAMILY["blog"]}
    calls = [
        {"action": "find", "query": "nightly", "limit": "3", "session": "ignored"},
        {"action": "outline", **blog, "allBranches": True, "budget": 150},
        {"action": "outline", "session": "019eabdf"},
        {"action": "expand", **blog, "turns": 1},
        {"action": "detail", **blog, "turn": "T004", "includeToolResult": True, "includeThinking": True, "offset": 40},
        {"action": "search", **blog, "pattern": "feed|date", "scope": "user"},
        {"action": "search", "pattern": "line_tax(", "limit": 1},
        {"action": "extract", **blog, "what": "commands", "tool": "bash", "skip": 4},
        {"action": "export", **blog, "format": "full", "turns": "T001"},
        {"action": "family", **blog, "recursive": True},
        {"action": "workflow", "session": FAMILY["nightly"], "runId": "7nuy7k"},
        {"action": "result", "session": "25ee8c4c", "limit": 20},
        {"action": "doctor", "includeSubagents": True},
        *({"action": "read"}, {"action": "outline"}, {"action": "extract", **blog}, {"action": "detail", **blog}),
        *({"action": "find", "limit": 0}, {"action": "find", "source": "x"}, {"action": "find", "recursive": 1}),
    ]
    pin(transcript(f"tool '{json.dumps(call)}'" for call in calls))


def test_the_flags_and_the_tools_parameters(snapshot):
    flags = {}
    for name in COMMANDS.split():
        usage = run_command(name, "--help")[1].partition("\n\n")[0]
        flags[name] = " ".join(sorted(re.findall(r"(?<=\[)-[\w-]+", usage)))
    schema = json.loads(run_command("tool", "--schema")[1])
    shapes = {name: rule | {"description": bool(rule["description"])} for name, rule in schema["properties"].items()}
    text = by_line(flags) + by_line(dict(sorted(shapes.items()))) + by_line({"required": schema["required"]})
    assert text == snapshot(extension_class=TextSnapshot)


@pytest.mark.parametrize("name", sorted(path.stem for path in tools.DAMAGED.iterdir()))
def test_a_damaged_file(name, sessions, pin):
    copy_samples(tools.DAMAGED / f"{name}.jsonl", sessions)
    path = f"agent/sessions/{name}.jsonl"
    pin(transcript([f"outline {path} --all-branches", f"show {path} --trace --all", f"check {path}"]))


@pytest.mark.parametrize("name", sorted(path.stem for path in (SAMPLES / "wild").glob("*.jsonl")))
def test_a_session_from_the_wild(name, sessions, pin):
    copy_samples(SAMPLES / "wild" / f"{name}.jsonl", sessions)
    if name.endswith("prompt"):
        commands = ["outline {}", "extract {} user-messages", "find", "complete '#{}:'"]
    elif name == "ansi-output":
        commands = ["show {} --trace", "detail {} T000", "search 'Tests: 2 failed'", "extract {} tool-results"]
    else:
        commands = ["show {}", "changes {}", "extract {} files", "blame /home/dev/shop/src/limits.py"]
    pin(transcript(command.format(name) for command in commands))


@pytest.mark.parametrize("name", sorted(path.name for path in (SAMPLES / "wild").iterdir() if path.is_dir()))
def test_a_store_from_the_wild(name, sessions, pin):
    copy_samples(SAMPLES / "wild" / name, sessions)
    if name == "restamped":
        (sessions / "january.jsonl").rename(sessions / "restored.jsonl")
        copy_samples(SAMPLES / "wild" / name / "june.jsonl", sessions)
    pin(transcript(["find", "stats", "search done", r"find --cwd 'D:\Work\Kiosk'"]))
