import json
import os
import random
import re
import subprocess
import sys

import pytest

from pi_lsp.base.case_folding import fold
from pi_lsp.base.source import FileSource
from pi_lsp.features.fork.fork import fork
from pi_lsp.features.setup.index import unindexed_bytes
from pi_lsp.search import indexer, scanning, tokens
from pi_lsp.search.mapped_file import MappedFile
from pi_lsp.search.text import searchable_text
from pi_lsp.session import Kind
from pi_lsp.store import Store
from tests.support import synth, system, tools
from tests.support.build import Build, load, random_session
from tests.support.perform import perform

WORDS = [
    "getUserName",
    "snake_case",
    'say "hi"',
    "C:\\dir\\new",
    "a/b",
    "NEAR",
    "OR",
    "x*",
    "col:(1)",
    "登录逻辑",
    "检查login失败",
]
WORDS += [
    "Straße",
    "İstanbul",
    "ΟΔΟΣ",
    "😀",
    "\ud800",
    "tab\there",
    "nul\0byte",
    "9f3a77c",
    "%_",
    "\u212aelvin",
    "w" * 60,
]


def hits(pattern, **options):
    found = perform("search", pattern=pattern, limit=10_000, **options).data()["hits"]
    return [(hit["path"], hit["entry"], hit["turn"], hit["line"]) for hit in found]


def by_reading_everything(paths, matches):
    newest_first = reversed(paths)  # each starts an hour after the one before
    return [
        (session.path, entry.id, session.turn_name(entry), entry.line)
        for session in map(load, newest_first)
        for entry in session.entries
        if matches(searchable_text(session.message(entry)))
    ]


def build_index():
    perform("index")


@pytest.mark.parametrize("seed", range(4))
def test_the_index_gives_the_scans_answer(seed, sessions, monkeypatch):
    monkeypatch.setattr("pi_lsp.search.digest._CHUNK_BYTES", 600)
    monkeypatch.setattr(indexer, "_COMMIT_BYTES", 2000)
    monkeypatch.setattr(tokens, "_MAX_VOCABULARY", 5 if seed == 3 else 1000)
    monkeypatch.setattr("pi_lsp.search.index._FEW_CHUNKS", 5 if seed % 2 else 1000)
    monkeypatch.setattr("pi_lsp.search.index._FEW_FILES", 2)
    rng, files = random.Random(seed), {}
    for number in range(4):
        lines = random_session(seed * 10 + number, 30, WORDS).lines
        escaped = [
            json.dumps(json.loads(line)).replace("/", "\\/").replace("get", "\\u0067et").encode() + b"\n"
            for line in lines
        ]
        files[sessions / f"{number}.jsonl"] = b"".join(escaped if number % 2 else lines)
    for share in (0, 0.5, 0.8, 1):
        build_index()
        for path, data in files.items():
            with path.open("ab") as file:
                file.write(data[file.tell() : int(len(data) * (share or 0.3))])
        if share == 1:
            build_index()
        for _ in range(30):
            text = " ".join(rng.choices(WORDS, k=2))
            start = rng.randrange(len(text) - 1)
            pattern = rng.choice([str, str.upper])(text[start : start + rng.randint(2, 16)])
            if pattern.strip():
                expected = by_reading_everything(files, lambda text, pattern=pattern: fold(pattern) in fold(text))
                assert hits(pattern) == expected, pattern
    prompts = {(str(path), entry.id) for path in files for entry in load(path).of_kind(Kind.USER)}
    choices = (
        "login|stanbul",
        "(user(name|id)|9f3a7+c|straße) ",
        "(absent|)kelvin",
        "(absent)*(near|absent)+",
        "^(?!.*user)",
    )
    for regex in (r"username \w+", r"(?:x\*)? snake_?case\b", "ISTANBUL", *choices):
        assert hits(regex, regex=True) == by_reading_everything(files, re.compile(regex, re.I | re.M).search) != []
        assert hits(regex, regex=True, scope="user") == [hit for hit in hits(regex, regex=True) if hit[:2] in prompts]


@pytest.mark.parametrize("options", [{"pattern": r"\d{3}-\w+", "scope": "user"}, {"pattern": "(fern|moss)[a-z]"}])
def test_a_regex_reads_only_what_may_match(options, sessions, monkeypatch):
    for number in range(5):
        build = Build(number, hour=number).chat("fix 123-abc" if number == 2 else "look")
        build.tool("bash", {"command": "ls"}, "456-def " + ("ferns" if number == 2 else "trees"))
        build.save_in(sessions)
    build_index()
    opened = []
    monkeypatch.setattr("pi_lsp.search.child.run_in_child", lambda task, _: task())
    monkeypatch.setattr(scanning, "MappedFile", lambda card, index: opened.append(card) or MappedFile(card, index))
    assert len(hits(regex=True, **options)) == len(opened) == 1


def test_what_is_searched(sessions, cli):
    build = Build()
    root = build.user("needle one")
    build.assistant("needle abandoned")
    build.leaf = root
    build.message("user", content=[{"type": "image", "data": "needle"}])
    build.tool("bash", {"command": "NEEDLE needle"}, "a needle")
    build.add("compaction", summary="needle", firstKeptEntryId=root)
    build.save_in(sessions)
    other = Build(1, "/other", hour=1).chat("needle")
    other.save_in(sessions)

    def kinds(*flags):
        return [f"{hit['turn']} {hit['label']}" for hit in cli.json("search", "Needle", *flags)["hits"]]

    assert kinds("--in", build.id) == [
        "T000 user",
        "~T000 assistant",
        "T001 assistant",
        "T001 toolResult",
        "T002 compaction",
    ]
    assert kinds("--scope", "toolResult") == ["T001 toolResult"]
    assert kinds("--cwd", "/other") == ["T000 user", "T000 assistant"]
    limited = cli.json("search", "needle", "--limit", "2")
    assert ([hit["session"] for hit in limited["hits"]], limited["truncated"]) == ([other.id] * 2, True)
    assert cli.json("search", "absent")["hits"] == []


def test_a_hit_that_forks_copied_is_shown_once(sessions, cli):
    source = load(Build().chat("shared words").save_in(sessions))
    forks = [fork(source, source.leaf.id).id for _ in range(2)]
    (hit,) = cli.json("search", "shared words", "--limit", "1")["hits"]
    assert {hit["session"], *(copy["session"] for copy in hit["copies"])} == {source.id, *forks}
    assert len(hits("shared words")) == 2


def test_rewritten_and_deleted_text_is_never_found(sessions):
    build = Build().chat("original text")
    path = build.save_in(sessions)
    build_index()
    times = path.stat()
    path.write_bytes(path.read_bytes().replace(b"original", b"replaced"))
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert (len(hits("original")), len(hits("replaced"))) == (0, 2)
    build_index()
    build.chat("longer").save(path)
    assert (len(hits("original")), len(hits("replaced"))) == (2, 0)
    build_index()
    path.unlink()
    assert hits("original") == []


def test_an_edited_copy_that_also_grew_is_no_append(sessions):
    path = Build().grow(1e6).chat("hunter").grow(3e6).save_in(sessions)
    build_index()
    (edited := path.with_suffix(".tmp")).write_bytes(path.read_bytes().replace(b"hunter", b"masked") + b"\n")
    edited.replace(path)
    assert len(hits("re: masked")) == 1


def test_only_appended_bytes_are_read(sessions, monkeypatch):
    build = Build().grow(9e6)
    path = build.save_in(sessions)
    build_index()
    build.user("zebraquartz")
    with path.open("ab") as file:
        file.write(build.lines[-1])
    sizes, read = [], FileSource.read
    monkeypatch.setattr(FileSource, "read", lambda *given: sizes.append(len(data := read(*given))) or data)
    for _ in range(2):
        assert [hit[1] for hit in hits("zebraquartz")] == [build.leaf]
        build_index()
    assert sum(sizes) < build.size / 2
    assert unindexed_bytes(Store()) == 0


@pytest.mark.parametrize("fault", ["garbage", "truncated", "zeroed", "other version", "not a folder"])
def test_a_broken_cache_costs_no_answer(fault, sessions, tmp_path, cli):
    synth.store(sessions, 5, 0.5)
    cli("index")
    cache = tmp_path / "cache"
    assert system.are_private(cache, *cache.iterdir())
    for path in list(cache.iterdir()):
        data = path.read_bytes()
        broken = {"truncated": data[: len(data) // 2], "zeroed": data[:8192].ljust(len(data), b"\0")}
        path.write_bytes((broken | {"other version": data[:63] + b"\x63" + data[64:]}).get(fault, b"garbage" * 999))
        if fault == "not a folder":
            path.unlink()
    if fault == "not a folder":
        cache.rmdir()
        cache.write_text("")
    assert len(cli.json("search", "zebra3quartz")["hits"]) == 1
    assert len(cli.json("find")["sessions"]) == 5
    cli("index", status=int(fault == "not a folder"))
    assert len(cli.json("search", "zebra3quartz")["hits"]) == 1


def test_a_full_cache_says_so_and_search_goes_on(sessions, cli):
    synth.store(sessions, 5, 3)
    failed = cli("index", status=1, preexec_fn=system.file_size_limit(100_000))
    assert "Search still works" in failed.stderr
    assert len(cli.json("search", "zebra3quartz")["hits"]) == 1


def test_a_kill_during_indexing_and_rival_indexers(sessions, cli):
    synth.store(sessions, 12, 3)
    dies = (
        "import os, pi_lsp.search.indexer as i; i._COMMIT_BYTES = 1e5\n"
        "from pi_lsp.store.store import Store; store = Store()\n"
        "for done, total in i.update_index(store.cache_dir, [card.path for card in store.listing().files], ()):\n"
        "    if done > total / 2: os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", dies]).returncode == (9 if system.ON_WINDOWS else -9)
    assert 0 < unindexed_bytes(Store()) < 3e6
    rivals = [subprocess.Popen([tools.PI_LSP, "index", *flags]) for flags in ([], ["--rebuild"], [])]
    while any(rival.poll() is None for rival in rivals):
        assert len(hits("basalt is undefined")) == 12
    assert ([rival.returncode for rival in rivals], unindexed_bytes(Store())) == ([0, 0, 0], 0)


def test_loops_pipes_and_unreadable_files_cost_no_answer(sessions, cli):
    path = Build().chat("findable").save_in(sessions)
    system.symlink(sessions / "loop", sessions)
    system.symlink(sessions / "self.jsonl", sessions / "self.jsonl")
    system.symlink(sessions / "alias.jsonl", path)
    system.make_pipe(sessions / "pipe.jsonl")
    with open(sessions / "huge.jsonl", "wb") as file:
        file.truncate(5 << 30)
    cli("index")
    done = cli("search", "findable", "--json")
    assert [hit["path"] for hit in json.loads(done.stdout)["hits"]] == [str(path)] * 2
    assert "huge.jsonl is over the limit" in done.stderr


def test_a_runaway_regex_ends_at_its_deadline(sessions, cli):
    Build().chat("a" * 60 + "!").save_in(sessions)
    assert "time limit of 1 s" in cli("search", "--regex", "(a+)+$", "--timeout", "1", status=1).stderr
    assert "not a valid regular expression" in cli("search", "--regex", "(", status=2).stderr


def test_a_name_is_found_wherever_it_stands_and_follows_appends(sessions, cli):
    build = Build().chat("first prompt")
    build.add("session_info", name="Okapi name")
    path = build.grow(9e6).save_in(sessions)
    assert [found["name"] for found in cli.json("find", "okapi NAME")["sessions"]] == ["Okapi name"]
    cli("index")
    build.add("session_info", name="New name")
    build.save(path)
    assert cli.json("find", "okapi name")["sessions"] == []
    assert cli.json("find", "first prompt")["sessions"][0]["name"] == "New name"
