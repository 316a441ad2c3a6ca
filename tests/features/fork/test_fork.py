import json
import os
import signal
import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from pi_lsp.base.quoting import quoted
from pi_lsp.errors import ForkRefusedError, PiLspError
from pi_lsp.features.fork.fork import fork
from pi_lsp.session.context import build_context
from pi_lsp.session.fork import last_safe_entry, obstacles
from tests.support import system, tools
from tests.support.build import Build, load, random_session, records


def test_a_fork_is_the_path_byte_for_byte_under_a_new_header(example, cli, tmp_path):
    example.write_bytes(example.read_bytes().replace(b"/home/dev/shop", tmp_path.as_posix().encode()))
    before = example.read_bytes()
    lines = before.split(b"\n")
    done = cli("fork", example, json.loads(lines[15])["id"][:6])
    path = Path(done.stdout.removesuffix("\n"))
    header, source = records(path)[0], records(example)[0]
    assert path.read_bytes().split(b"\n")[1:] == [*lines[1:16], b""]
    assert header == source | {"id": header["id"], "timestamp": header["timestamp"], "parentSession": str(example)}
    assert uuid.UUID(header["id"]).version == 7
    assert path == example.parent / f"{header['timestamp'].replace(':', '-').replace('.', '-')}_{header['id']}.jsonl"
    assert f"pi --session {quoted(str(path))}" in done.stderr
    assert example.read_bytes() == before
    assert system.ON_WINDOWS or path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("name", "accepted", "refused", "waivable"),
    [
        ("torn-last-line", [2, 3, 4, 5, 6], [7], False),
        ("glued-lines", range(2, 8), [], False),
        ("torn-then-glued", range(2, 8), [99], False),
        ("nul-run", range(2, 8), [], False),
        ("bom-crlf", [2, 3], [], False),
        ("title-before-header", range(3, 9), [], False),
        ("missing-header", [], range(1, 5), False),
        ("idless-last-line", range(2, 8), [], False),
        ("cycle", [2, 3, 6, 7], [4, 5, 8, 9], False),
        ("duplicate-id", [2, 3], [4, 5, 7], False),
        ("missing-parent", [2, 3, 6, 7], [4, 5, 8, 9], False),
        ("bad-escape", [2, 3, 4, 6, 7], [5, 8, 9], True),
        ("invalid-utf8", [2, 3, 6, 7], [4, 5, 8, 9], True),
        ("orphan-tool-result", [2, 3, 4, 6, 7], [5, 8, 9, 10], True),
        ("unknown-and-null", range(2, 10), [], False),
        ("odd-unicode", range(2, 8), [], False),
    ],
)
def test_only_damage_on_the_path_refuses(name, accepted, refused, waivable, tmp_path):
    session = load(tools.DAMAGED / f"{name}.jsonl")
    for number in accepted:
        fork(session, f"a{number:07d}", str(made := tmp_path / f"{number}.jsonl"))
        assert records(made)[-1]["id"] == f"a{number:07d}"
        assert all(line in session.source.read(0, 1 << 20) for line in made.read_bytes().split(b"\n")[1:])
    for number in refused:
        made = tmp_path / f"{number}.jsonl"
        for anyway in (False,) if waivable else (False, True):
            with pytest.raises(PiLspError, match=r"line \d"):
                fork(session, f"a{number:07d}", str(made), anyway=anyway)
        assert not made.exists()
        if waivable:
            assert fork(session, f"a{number:07d}", str(made), anyway=True).accepted
            assert records(made)[-1]["id"] == f"a{number:07d}"


def test_a_refusal_amid_calls_names_the_safe_entries_on_both_sides():
    build = Build()
    prompt = build.user("go")
    build.assistant(calls=[("a", "bash", {}), ("b", "bash", {})])
    first, second = build.result("a", "bash", ""), build.result("b", "bash", "")
    with pytest.raises(
        ForkRefusedError, match=f"(?s)between a call and its result.*after the result, at {second}.*{prompt}"
    ):
        fork(build.session(), first)


@pytest.mark.parametrize("fault", ["repeated-result", "late-result", "cut", "hidden"])
def test_results_that_a_provider_would_reject(fault):
    build = Build()
    build.user("go")
    reply = build.assistant(calls=[("a", "bash", {})])
    if fault == "late-result":
        build.user("hurry")
    result = build.result("a", "bash", "")
    if fault == "repeated-result":
        build.result("a", "bash", "")
    elif fault == "cut":
        build.add("compaction", summary="s", firstKeptEntryId=result)
    elif fault == "hidden":
        build.add("context_edit", targetId=reply, replacement=None)
    session = build.session()
    assert [one.problem.code for one in obstacles(session, session.leaf)] == [
        fault if "-" in fault else "orphan-result"
    ]


def test_the_last_safe_entry_is_the_nearest_one():
    for seed in range(60):
        session = random_session(seed).session()
        safe = [entry for entry in session.path_to(session.leaf) if not obstacles(session, entry)]
        assert last_safe_entry(session, session.leaf) is (safe[-1] if safe else None), seed


def test_a_lost_record_off_the_path_of_a_version_1_file_with_repeated_ids(sessions):
    def prompt(entry_id):
        return json.dumps({"type": "message", "id": entry_id, "message": {"role": "user", "content": "go"}})

    path = sessions / "old.jsonl"
    lines = ['{"type":"session","id":"s","cwd":"/"}', '{"type":"mess', prompt("a"), prompt("a"), prompt("b")]
    path.write_text("\n".join([*lines, ""]))
    session = load(path)
    assert {obstacle.since.line for obstacle in obstacles(session, session.leaf)} == {4}
    assert last_safe_entry(session, session.leaf) is None


def test_pi_opens_forks_with_the_context_of_their_entry(tmp_path):
    expected, paths = [], []
    for session in [load(tools.EXAMPLE), *(random_session(seed, 15).session() for seed in range(10))]:
        for entry in session.entries:
            if not obstacles(session, entry):
                paths.append(fork(session, entry.id, str(tmp_path / f"{len(paths)}.jsonl")).path)
                expected.append([one.id for one in build_context(session, entry).entries])
    assert len(paths) > 50
    assert [theirs["contextAt"][theirs["branch"][-1]] for theirs in tools.ask_pi(*paths)] == expected


def test_old_versions_are_upgraded_as_pi_would(tmp_path):
    build = Build().chat("one", "two")
    build.message("hookMessage", customType="hook", content="from a hook", display=True)
    build.add("compaction", summary="s", firstKeptEntryIndex=3, tokensBefore=1)
    old = [json.loads(line) for line in build.chat("three").lines]
    del old[0]["version"]
    for record in old[1:]:
        del record["id"], record["parentId"]
    source = tmp_path / "v1.jsonl"
    source.write_text("".join(json.dumps(record) + "\n" for record in old).replace('Before": 1', 'Before": 1e999'))
    made = fork(session := load(source), session.leaf.id).path
    migrated, forked = tools.ask_pi(source, made)
    assert forked["messages"] == migrated["messages"]
    assert (len(forked["messages"]), records(made)[0]["version"]) == (6, 3)


def test_a_real_version_1_session_forks_like_pis_migration(tmp_path):
    source = tools.others_sample("public/large-session.jsonl")
    made = fork(session := load(source), session.leaf.id, str(tmp_path / "fork.jsonl")).path
    migrated, forked = tools.ask_pi(source, made)
    assert forked["messages"] == migrated["messages"] != []


def test_never_over_an_existing_file_or_into_a_missing_folder(example, tmp_path, cli):
    before = example.read_bytes()
    for destination, cause in (
        (example, "exists"),
        (tmp_path / "a/b", "does not exist"),
        (f"{tmp_path}/new/", "names a folder"),
    ):
        assert cause in cli("fork", example, "T001", destination, "--anyway", status=1).stderr
    assert example.read_bytes() == before


def test_never_through_a_link_that_leads_nowhere(example, tmp_path, cli):
    system.symlink(tmp_path / "link", tmp_path / "nowhere")
    assert "exists" in cli("fork", example, "T001", tmp_path / "link", "--anyway", status=1).stderr
    assert not (tmp_path / "nowhere").exists()


def test_of_forks_racing_for_a_name_one_wins_whole(example, tmp_path):
    session, destination = load(example), tmp_path / "race.jsonl"

    def attempt(_):
        try:
            return fork(session, "T004", str(destination)).id
        except PiLspError:
            return None

    with ThreadPoolExecutor(8) as pool:
        winners = list(filter(None, pool.map(attempt, range(8))))
    assert winners == [load(destination).id]
    assert load(destination).leaf.id == session.leaf.id


def test_a_full_disk_or_a_kill_leaves_no_fork(example, tmp_path, cli):
    (folder := tmp_path / "out").mkdir()
    limit = system.file_size_limit(2000)
    assert "Nothing was written" in cli("fork", example, "T004", folder / "f.jsonl", status=1, preexec_fn=limit).stderr
    assert os.listdir(folder) == []
    fatal = "import signal; signal.signal(signal.SIGXFSZ, signal.SIG_DFL); import pi_lsp.__main__"
    killed = subprocess.run(
        [sys.executable, "-B", "-c", fatal, "fork", example, "T004", folder / "f.jsonl"], preexec_fn=limit
    )
    assert (killed.returncode, list(folder.glob("*.jsonl"))) == (-signal.SIGXFSZ, [])
