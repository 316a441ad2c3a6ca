"""Measures pi-lsp against its baselines, all in one run. Linux; needs git, rg, Node 22.19+ and `npm ci`.

python benchmarks/run.py DATA_FOLDER
"""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import closing
from datetime import datetime, timedelta
from functools import partial
from itertools import pairwise
from pathlib import Path

from keystrokes import Typist
from measure import Server, median, paired, process, seconds, timer

ROOT = Path(__file__).resolve().parent.parent
PI_LSP = Path(sys.executable).with_name("pi-lsp")
BASELINE = "import json, sys\nfor path in sys.argv[1:]:\n    records = [json.loads(line) for line in open(path, 'rb')]"
RARE, COMMON = "zebra777quartz", "return"
OTHER_SEARCHES = {
    "absent English word": ["constellation"],
    "two Chinese characters": ["登录"],
    "regex": ["--regex", "otter777\\w+"],
}
ABSENT_PHRASE = "if the not self"
PROMPT_REGEX = r"\b(don'?t|never|stop)\s+\w+"
QUESTIONS = {
    "a rare word": RARE,
    "a word of tool output": "otter777basalt",
    "five vague words": "invalid theme crash on startup",
    "four very common words": "return value file name",
}
EDITED = "a line that an edit wrote"
OTHER_LINES = {
    "a line that no session wrote": "shipping_rate = lookup_tariff(parcel, destination)",
    "a line that many sessions wrote elsewhere": "raise NotImplementedError",
}
TYPED = {
    "in prose": "Go on from where these sessions left off, and keep to what was decided in them. ",
    "in the words after a #": "#theme-crash #login-page #zebra777quartz #invalid-config ",
}
KEYSTROKE_SECONDS = 0.02
PROMPT = "file:///benchmark/prompt.md"


def main() -> None:
    data = Path(sys.argv[1]).resolve()
    for name, arguments in {"s40.jsonl": (40,), "s400.jsonl": (400,), "store/sessions": (2000, 1000)}.items():
        if not (data / name).exists():
            kind = "session" if name.endswith(".jsonl") else "store"
            process([sys.executable, ROOT / "tests/support/synth.py", kind, data / name, *arguments])
    use_store_in(data)
    print("| work | measured | ratio | target | |\n|---|---|---|---|---|")
    one_session(data)
    cold_store(data)
    build_index(data)
    indexed_store(data)
    typing(data)


def use_store_in(data: Path) -> None:
    (data / "config.toml").write_text("auto_index = false\n")
    os.environ.update(PI_CODING_AGENT_DIR=str(data / "store"), PI_LSP_CACHE_DIR=str(data / "cache"))
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ.update(PI_LSP_CONFIG=str(data / "config.toml"))


def row(work: str, value: float, base: float, unit: str, target: float | None) -> None:
    shown = f"{value / 1e6:.0f} MB" if value > 1e5 else f"{value:.1f} s" if value >= 10 else f"{value * 1000:.1f} ms"
    verdict = "" if target is None else "met" if value / base <= target else "MISSED"
    print(f"| {work} | {shown} | {value / base:.3f} {unit} | {target or ''} | {verdict} |", flush=True)


def one_session(data: Path) -> None:
    example = timer(PI_LSP, "outline", ROOT / "examples/cart-rounding.jsonl")
    row("outline, a small file", *paired(example, timer(sys.executable, "-c", "pass")), "× bare Python", 4.5)
    small, large = data / "s40.jsonl", data / "s400.jsonl"
    outline = timer(PI_LSP, "outline", small)
    took, baseline = paired(outline, timer(sys.executable, "-c", BASELINE, small))
    row("outline, 40 MB", took, baseline, "× parse", 0.5)
    row("outline, 400 MB", *paired(timer(PI_LSP, "outline", large), outline, 5), "× 40 MB", 11)
    row("its memory", process([PI_LSP, "outline", large])[1], large.stat().st_size, "× file", 0.5)
    text, uri = small.read_text(encoding="utf-8"), small.as_uri()
    lines, last = text.count("\n"), json.loads(text[text.rindex("\n", 0, -1) :])
    with closing(Server([PI_LSP])) as server:
        server.open(uri, "jsonl", text)
        server.request("textDocument/documentSymbol", {"textDocument": {"uri": uri}})
        row("hover", median(lambda: server.at("hover", uri, lines // 2, 0), 21), baseline, "× parse", 0.02)

        def append_and_hover() -> float:
            nonlocal lines, last
            time.sleep(0.5)
            last = last | {"id": f"new{lines}", "parentId": last["id"]}
            end = {"line": lines, "character": 0}
            change = {"range": {"start": end, "end": end}, "text": json.dumps(last) + "\n"}
            server.notify(
                "textDocument/didChange", {"textDocument": {"uri": uri, "version": lines}, "contentChanges": [change]}
            )
            lines += 1
            return server.at("hover", uri, lines - 1, 0)

        row("hover after an append", median(append_and_hover), baseline, "× parse", 0.1)


def list_all() -> float:
    return float(subprocess.check_output(["node", ROOT / "benchmarks/list_all.mjs"]))


def cold_store(data: Path) -> None:
    process(["rg", "-l", RARE, data / "store"])  # into the page cache, for everyone alike
    listing = list_all()
    row("Pi's listAll", listing, listing, "× listAll", None)

    def find(*query: str) -> float:
        shutil.rmtree(data / "cache", ignore_errors=True)
        return process([PI_LSP, "find", *query])[0]

    def complete() -> float:
        shutil.rmtree(data / "cache", ignore_errors=True)
        with closing(Server([PI_LSP])) as server:
            server.open(PROMPT, "markdown", "see #")
            return server.at("completion", PROMPT, 0, 5)

    row("first # completion, empty cache", median(complete, 3), listing, "× listAll", 0.1)
    row("find, empty cache", median(find, 3), listing, "× listAll", 0.1)
    row("find of a word in no prompt, empty cache", *paired(partial(find, "nosuchname"), list_all, 3), "× listAll", 0.1)
    row("search for a rare word, no index", seconds([PI_LSP, "search", RARE], 3), listing, "× listAll", None)


def build_index(data: Path) -> None:
    files = list((data / "store").rglob("*.jsonl"))
    baseline = seconds([sys.executable, "-c", BASELINE, *files], 3)
    shutil.rmtree(data / "cache", ignore_errors=True)
    took, memory = process([PI_LSP, "index"])
    row("parse, 1 GB", baseline, baseline, "× parse", None)
    row("building the index", took, baseline, "× parse", 6)
    stored = sum(file.stat().st_size for file in (data / "cache").iterdir())
    row("its size", stored, sum(file.stat().st_size for file in files), "× files", 0.15)
    row("its memory", memory, 300e6, "× 300 MB", 1)


def indexed_store(data: Path) -> None:
    ripgrep = timer("rg", "-l", RARE, data / "store")
    with closing(Server([PI_LSP])) as server:
        server.open(PROMPT, "markdown", "see #the")
        for name, word in (("rare", RARE), ("common", COMMON)):
            request = partial(server.request, "workspace/symbol", {"query": word})
            row(f"workspace/symbol, {name} word", *paired(request, ripgrep), "× rg", 0.3)
        row("# completion", *paired(partial(server.at, "completion", PROMPT, 0, 8), ripgrep), "× rg", 0.3)
        for name, query in QUESTIONS.items():
            request = partial(server.request, "pi-lsp/search", {"query": query, "quick": True})
            row(f"Search Sessions, {name}", *paired(request, ripgrep), "× rg", 1)
    for name, query in QUESTIONS.items():
        row(f"recall, {name}", *paired(timer(PI_LSP, "recall", query), ripgrep), "× rg", 3)
    row("review --recurring", *paired(timer(PI_LSP, "review", "--recurring"), ripgrep), "× rg", 10)
    row("stats", *paired(timer(PI_LSP, "stats"), ripgrep), "× rg", 4)
    week = timer(PI_LSP, "stats", "--since", "2026-07-01", "--until", "2026-07-07")
    row("stats of a week, a row per session", *paired(week, ripgrep), "× rg", 4)
    row("search, absent phrase of common words", *paired(timer(PI_LSP, "search", ABSENT_PHRASE), ripgrep), "× rg", 8)
    in_prompts = timer(PI_LSP, "search", "--regex", PROMPT_REGEX, "--scope", "user", "--limit", 100)
    row("search, a regex in prompts", *paired(in_prompts, ripgrep), "× rg", 15)
    search = timer(PI_LSP, "search", RARE)
    row("search, rare word", *paired(search, ripgrep), "× rg", 2.5)
    row("search, common word", *paired(timer(PI_LSP, "search", COMMON), ripgrep), "× rg", 2.5)
    for name, arguments in OTHER_SEARCHES.items():
        row(f"search, {name}", *paired(timer(PI_LSP, "search", *arguments), ripgrep, 3), "× rg", None)
    blame(data)


def typing(data: Path) -> None:
    largest = sorted((data / "store").rglob("*.jsonl"), key=lambda file: file.stat().st_size)[-9:]
    with closing(Server([PI_LSP])) as server:
        typist = Typist(server, [file.stem.partition("Z_")[2] for file in largest])
        for name, text in TYPED.items():
            latency = typist.type(text)
            row(f"a keystroke, {name}", latency.mean, KEYSTROKE_SECONDS, "× 20 ms", 1)
            row("the slowest of them", latency.slowest, KEYSTROKE_SECONDS, "× 20 ms", None)


def blame(data: Path) -> None:
    search = timer(PI_LSP, "search", RARE)
    row("blame of a file", *paired(timer(PI_LSP, "blame", "/home/dev/project3/src/mod7.py"), search), "× search", 3)
    file, numbers = second_clone(data)
    answer = json.loads(subprocess.check_output([PI_LSP, "blame", f"{file}:{numbers[EDITED]}", "--json"]))
    if not answer["edits"]:
        raise SystemExit(f"blame found no edit: {answer}")
    for name, number in numbers.items():
        row(f"blame in a clone, {name}", *paired(timer(PI_LSP, "blame", f"{file}:{number}"), search), "× search", 5)


def second_clone(data: Path) -> tuple[Path, dict[str, int]]:
    """A file that one session edited in another folder, and some of its lines. All 20 projects have one of its name."""
    path, text, when = last_long_edit(data / "store/sessions/--home-dev-project3--")
    lines = [*text.split("\n"), *OTHER_LINES.values()]
    top = data / "clone"
    shutil.rmtree(top, ignore_errors=True)
    (top / path).parent.mkdir(parents=True)
    git = ["git", "-C", top, "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"]
    process([*git, "init"])
    for content, after in (("", timedelta(days=-7)), ("\n".join(lines), timedelta(hours=1))):
        (top / path).write_text(content, encoding="utf-8")
        process([*git, "add", path])
        process([*git, "commit", "-m", "Work", "--date", (when + after).isoformat()])
    asked = {EDITED: max(text.split("\n"), key=lambda line: len(line.strip())), **OTHER_LINES}
    return top / path, {name: lines.index(line) + 1 for name, line in asked.items()}


def last_long_edit(folder: Path) -> tuple[str, str, datetime]:
    """Its path, its new text and its time."""
    for session in sorted(folder.iterdir(), reverse=True):
        records = [json.loads(line) for line in session.read_bytes().splitlines()]
        for record, result in pairwise(records[1:]):
            call = record["message"]["content"][-1]
            if call.get("name") == "edit" and not result["message"]["isError"]:
                text = call["arguments"]["edits"][0]["newText"]
                if len(text) > 1000:
                    return call["arguments"]["path"], text, datetime.fromisoformat(record["timestamp"])
    raise SystemExit(f"{folder} has no long edit.")


if __name__ == "__main__":
    main()
