"""A log of Claude Code or Codex that grows costs only its new lines, and gives what a first reading would."""

import random

import pytest

from pi_lsp.formats import assembled, assembler
from pi_lsp.formats.claude_code.entries import ClaudeCodeAssembler
from pi_lsp.formats.codex.entries import CodexAssembler
from pi_lsp.session import Entry
from pi_lsp.session import format as format_module
from pi_lsp.store import Store, cards
from tests.audit.claude_shapes import ClaudeShapes
from tests.audit.codex_shapes import CodexShapes, PaginatedCodexShapes
from tests.audit.words import Words
from tests.support.build import load
from tests.support.other_agents import ClaudeLog, CodexLog, busy_claude_log, busy_codex_log
from tests.support.perform import data

WRITERS = {"claude": ClaudeShapes, "codex": CodexShapes, "paginated": PaginatedCodexShapes}


@pytest.fixture(autouse=True)
def small_logs_are_resumed(monkeypatch):
    monkeypatch.setattr(format_module, "SMALLEST_LOG_WITH_STATE", 0)
    monkeypatch.setattr(cards, "_RESUME_FROM_BYTES", 1)


def generated(folder, agent, seed):
    if seed == 0:
        return (busy_claude_log() if agent == "claude" else busy_codex_log()).save_in(folder)
    words = Words(seed)
    writer = WRITERS[agent](folder, words)
    for shape in ["plain_turn", *words.rng.choices(writer.SHAPES, k=10)]:
        getattr(writer, shape)()
    return writer.save()[-1]


def growing(path, rng, longest_step):
    """Rewrites the file a few lines at a time, and sometimes stops within a line or just before its newline."""
    whole = path.read_bytes()
    ends = [at + 1 for at, byte in enumerate(whole) if byte == ord("\n")]
    position = 1
    path.write_bytes(whole[: ends[position]])
    while position < len(ends) - 1:
        yield
        position = min(position + rng.randint(1, longest_step), len(ends) - 1)
        end = ends[position] - (rng.choice([0, 0, 0, 1, 9]) if position < len(ends) - 1 else 0)
        with path.open("ab") as file:
            file.write(whole[path.stat().st_size : end])
    yield


def described(session):
    fields = [field for field in Entry.__slots__ if field not in ("length", "assembly")]  # these may count a newline
    entries = [[session.message(entry), *(getattr(entry, field) for field in fields)] for entry in session.entries]
    return entries, session.line_problems, [(turn.name, len(turn.entries)) for turn in session.turns]


@pytest.mark.parametrize("drafts_saved", [2, 12, 400])
@pytest.mark.parametrize("agent", WRITERS)
def test_a_session_is_the_same_however_it_grew(tmp_path, monkeypatch, agent, drafts_saved):
    monkeypatch.setattr(assembler, "DRAFTS_SAVED", drafts_saved)
    for seed in range(4):
        path, cache, earlier = generated(tmp_path / str(seed), agent, seed), Store().sessions, None
        for _ in growing(path, random.Random(seed), 3):
            session = cache.load(str(path))
            assert described(session) == described(load(path))
            assert earlier is None or described(earlier[0]) == earlier[1]  # a snapshot never changes
            earlier = session, described(load(path))


def answers():
    recalled = [data("recall", query=query, limit=200)["hits"] for query in ("text", "yes", "timer cart ship")]
    return (
        [data("search", pattern=pattern, limit=500)["hits"] for pattern in ("text", "Done.", "ship")],
        [data("search", pattern=pattern, scope="user", limit=500)["hits"] for pattern in ("e", "text")],
        [sorted((hit["path"], hit["turn"], hit["entry"]) for hit in hits) for hits in recalled],
        data("stats")["tokens"],
        data("find")["sessions"],
    )


@pytest.mark.parametrize("operation", ["stats", "brief"])
def test_a_command_assembles_its_session_once(operation, tmp_path, monkeypatch):
    path = generated(tmp_path, "codex", 0)
    readings = []
    assemble = assembled._AssembledReader._assemble
    monkeypatch.setattr(assembled._AssembledReader, "_assemble", lambda *given: readings.append(1) or assemble(*given))
    data(operation, path)
    assert len(readings) == 1


@pytest.mark.parametrize("agent", WRITERS)
def test_the_index_answers_as_a_scan_however_the_log_grew(tmp_path, monkeypatch, agent):
    monkeypatch.setattr(assembler, "DRAFTS_SAVED", 12)
    data("agents", on="claude-code,codex")
    for seed in range(2):
        folder = tmp_path / str(seed)
        monkeypatch.setenv("CLAUDE_CONFIG_DIR" if agent == "claude" else "CODEX_HOME", str(folder))
        for _ in growing(generated(folder, agent, seed), random.Random(seed), 9 if seed == 0 else 30):
            monkeypatch.setenv("PI_LSP_CACHE_DIR", str(folder / "never-written"))
            scanned = answers()
            monkeypatch.setenv("PI_LSP_CACHE_DIR", str(folder / "cache"))
            assert answers() == scanned
            data("index")
            assert answers() == scanned


@pytest.mark.parametrize(("log_type", "assembler_type"), [(ClaudeLog, ClaudeCodeAssembler), (CodexLog, CodexAssembler)])
def test_only_new_lines_are_read(tmp_path, monkeypatch, log_type, assembler_type):
    for variable in ("CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        monkeypatch.setenv(variable, str(tmp_path))
    data("agents", on="claude-code,codex")
    log, cache = log_type(), Store().sessions
    for number in range(assembler.DRAFTS_SAVED):
        log.turn(f"prompt {number}", "Done.")
    path = log.save_in(tmp_path)
    cache.load(str(path))
    data("index")
    known_lines, lines_read, take = log.line, set(), assembler_type.take
    monkeypatch.setattr(assembler_type, "take", lambda *given: (lines_read.add(given[1].line), take(*given)))
    log.turn("and the quokka", "Fed.").save_in(tmp_path)

    assert len(cache.load(str(path)).active_turns) == assembler.DRAFTS_SAVED + 1
    assert len(data("search", pattern="quokka")["hits"]) == 1
    data("index")
    assert len(data("recall", query="quokka")["hits"]) == len(data("find", query="quokka")["sessions"]) == 1
    assert lines_read == set(range(known_lines + 1, log.line + 1))
