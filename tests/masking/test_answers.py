"""No answer to an agent shows a credential, however it cuts and rearranges the log."""

import json
import re

import pytest

from pi_lsp.editor.mentions import REPLACEMENTS, Referent
from pi_lsp.errors import PiLspError
from pi_lsp.masking import tracing
from pi_lsp.operation.caller import Caller
from pi_lsp.store import Store
from pi_lsp.tool.session_read import session_read
from tests.masking.made_up import key_lines, marker, noise, password, tokens
from tests.support.build import Build
from tests.support.other_agents import ClaudeLog, CodexLog
from tests.support.perform import data, text
from tests.support.repository import Repo
from tests.support.synth import START_MS
from tests.support.system import symlink
from tests.support.work import Work

TOKEN = tokens()[2][1]
PRINTED, LISTED, TYPED, PHRASE = noise(32), noise(24), password(), "correct-horse-battery-staple"
"""Each is named once, in the last turn."""
STRONG = (TOKEN, PRINTED, LISTED, TYPED, PHRASE)
CALLS = [
    *({"action": action} for action in ("brief", "outline", "review", "changes", "stats", "family", "result")),
    *({"action": "extract", "what": what} for what in ("user-messages", "commands", "tool-results", "files")),
    *({"action": action, "turns": f"T00{turn}"} for action in ("detail", "expand", "entry") for turn in (1, 2)),
    {"action": "outline", "granularity": "entry"},
    {"action": "detail", "turns": "T001-T002", "includeToolResult": True},
    {"action": "changes", "patch": True},
    {"action": "file", "file": "run.sh"},
    {"action": "search", "pattern": "deploy", "limit": 200},
    {"action": "search", "pattern": PRINTED[10:14]},
    {"action": "recall", "query": "deploy"},
    {"action": "find"},
]


@pytest.fixture(params=["learned whole", "traced"], autouse=True)
def either_way(request, monkeypatch):
    if request.param == "traced":
        monkeypatch.setattr(tracing, "BYTES_LEARNED_WHOLE", 0)


@pytest.fixture
def path(sessions):
    build = Build().chat(f"deploy {'w' * 35} {PRINTED}")
    build.user(f"deploy with {TYPED} and {PHRASE}")
    for length in range(0, 130, 13):  # every view cuts somewhere
        for value in STRONG:
            said = f"{value} {'w' * (length // 4)} deploy {'w' * length} {value}"
            build.tool("bash", {"command": f"./run {said}"}, f"{said} {'w' * length}", error=length == 26)
    build.tool("write", {"path": "run.sh", "content": "\n".join(STRONG)})
    build.assistant(f"Deployed with {LISTED}.")
    build.user(f"the db password is {TYPED}, and the wifi password is {PHRASE}")
    build.tool("bash", {"command": "echo $MAIL_API_KEY"}, PRINTED)
    build.tool("bash", {"command": "cat users.csv"}, "user,api_key\n" + "a,none\n" * 300 + f"b,{LISTED}")
    build.assistant("Done.")
    return build.save_in(sessions)


def answer(**call):
    return session_read(Caller(Store()), call)


def pieces_in(shown, values=STRONG):
    return [value for value in values if any(value[at : at + 8] in shown for at in range(len(value) - 7))]


def test_no_action_shows_a_part_of_one(path):
    for call in CALLS:
        if call["action"] == "entry":
            call = {"action": "entry", "entry": call["turns"]}
        given = answer(session=str(path), **call)
        assert pieces_in(given.text + json.dumps(given.data()), STRONG[:4]) == [] and PHRASE not in given.text, call
        assert ("[masked: " in given.text) == bool(re.search(r"\[\d+ credentials? w\w+ masked\.", given.text)), call


def test_no_page_shows_a_part_of_one_and_each_fits(path):
    offset, pages = 0, []
    while offset is not None:
        pages.append(answer(action="file", session=str(path), file="run.sh", budget=70, offset=offset).text)
        offset = int(more[1]) if (more := re.search(r'"offset": (\d+)', pages[-1])) else None
    assert len(pages) > 1 and pieces_in("".join(pages)) == [] and max(map(len, pages)) <= 280
    whole = answer(action="file", session=str(path), file="run.sh", offset=1).text
    for offset in range(100, len(whole) - 150, 7):
        assert pieces_in(answer(action="file", session=str(path), file="run.sh", offset=offset).text) == []


def test_an_answer_without_one_is_as_it_was(example):
    assert answer(action="outline", session=str(example)).text == text("outline", example)


@pytest.mark.parametrize("log_kind", [ClaudeLog, CodexLog])
def test_another_agents_log(log_kind, tmp_path):
    log = log_kind()
    log.turn(f"try {PRINTED}", "ok")
    log.turn("and now", "ok")
    if log_kind is ClaudeLog:
        log.run("Bash", {"command": "printenv MAIL_TOKEN"}, PRINTED)
    else:
        log.run("printenv MAIL_TOKEN", PRINTED)
    log.write(path := tmp_path / "log.jsonl")
    for call in ({"action": "outline"}, {"action": "search", "pattern": "try"}):
        assert "try [masked: Secret Keyword]" in answer(session=str(path), **call).text


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("printenv DB_PASSWORD", "swordfish\n"),
        ("cat users.csv", "user,password\nadmin,swordfish\n"),
        ("cat db.yaml", "db:\n  password: swordfish\n  host: a\n"),
    ],
)
def test_a_password_that_is_a_word_is_masked_there_alone(command, output, sessions):
    build = Build().chat("a swordfish is a fish")
    build.tool("bash", {"command": command}, output)
    session = str(build.save_in(sessions))
    for call in ({"action": "expand"}, {"action": "detail"}, {"action": "search", "pattern": "sword"}):
        shown = answer(session=session, turns="T000", **call).text
        assert shown.count("swordfish") == shown.count("a swordfish is") > 0 and "[masked: " in shown


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("SECRET_KEY", "x!7$q@3v(k#m^2w&z+9p=r5t_b8n-c4d)f6g*h1j%l0s"),
        ("DB_SECRET", "Grüße2024-Köln!9"),
        *(("DB_SECRET", value) for value in ("8402957163", "Marmalade#1987", "Liverpool_2019")),
        ("BORG_PASSPHRASE", "purple monkey dishwasher 42"),
    ],
)
def test_a_value_of_any_shape_is_masked_where_nothing_names_it(name, value, sessions):
    session = Build().chat(f"{name}='{value}'", f"I tried {value} there").save_in(sessions)
    assert "I tried [masked: Secret Keyword] there" in answer(action="entry", session=str(session), entry="T001").text


@pytest.mark.parametrize("value", ["Z8qwLmXokePaxvRt", "k#9Lq$v2&Zp(x7)Wm", "qzvk rhwt xmpl bdgj", PHRASE])
def test_a_snippet_starts_with_no_long_end_of_one(value, sessions):
    prompts = (f"I logged in using {value} {'.' * length} needle" for length in range(1, 32))
    session = Build().chat(f"the password is {value}", *prompts).save_in(sessions)
    shown = answer(action="search", session=str(session), pattern="needle", limit=50).text
    assert "…[masked" in shown and value[-3:] not in shown


@pytest.mark.parametrize("value", ["Z8qwLmXokePaxvRt", "k#9Lq$v2&Zp(x7)Wm", "qzvk rhwt xmpl bdgj", PHRASE])
@pytest.mark.parametrize("side", ["start", "end"])
def test_a_single_snippet_shows_at_most_two_characters_of_one(value, side, sessions):
    """Here no other snippet shows enough of the value to lead to it."""
    gaps = ["." * length for length in (range(60, 68) if side == "start" else range(20, 28))]
    prompts = [f"pin{len(gap)} {gap} {value}" if side == "start" else f"{value} {gap} pin{len(gap)}" for gap in gaps]
    session = str(Build().chat(f"the password is {value}", *prompts).save_in(sessions))
    shown = [answer(action="search", session=session, pattern=f"pin{len(gap)}").text for gap in gaps]
    assert any("]…" in one or "…[masked" in one for one in shown)
    assert [line for one in shown for line in one.split("\n") if value[:3] in line or value[-3:] in line] == []


@pytest.mark.parametrize("action", ["expand", "detail"])
def test_a_table_that_starts_right_after_a_wrappers_tag(action, tmp_path):
    log = ClaudeLog()
    log.user("load the users")
    log.run(
        "Bash", {"command": "make"}, f"<tool_use_error>user,password\nbob,{PRINTED}</tool_use_error>", is_error=True
    )
    log.write(path := tmp_path / "log.jsonl")
    shown = answer(action=action, session=str(path), turns="T000").text
    assert "[masked: " in shown and not pieces_in(shown)


def test_what_was_typed_at_a_prompt(sessions):
    build = Build().chat(f"try {TYPED}", "go on")
    build.tool("bash", {"command": "ssh box"}, "deploy@box's password: ")
    build.tool("write_stdin", {"chars": f"{TYPED}\n"})
    assert "try [masked" in answer(action="entry", session=str(build.save_in(sessions)), entry="T000").text


def test_a_key_in_a_title_that_looks_like_a_sessions_id(sessions):
    key = "889968e5-fd93-d1d5-be84-f910ecba47fe"
    Build().chat(f"try {key}", f"Use this API key: {key}").save_in(sessions)
    assert "try [masked" in answer(action="find").text


def test_a_value_that_only_a_parent_names_which_has_moved(sessions):
    parent = Build(1).chat(f"try {PRINTED}")
    child = parent.forked(f"/old/place/{parent.name}").save_in(sessions)
    parent.chat(f"API_KEY={PRINTED}").save_in(sessions)
    assert "try [masked" in answer(action="outline", session=str(child)).text


def test_a_title_in_a_table_of_sessions(sessions):
    Build(1).chat(f"try {PRINTED} on the box", f"API_KEY={PRINTED}").save_in(sessions)
    Build(2).chat(f"please deploy the shop to staging now, use {LISTED} as the password").save_in(sessions)
    for call in ({"action": "find"}, {"action": "stats", "by": "session"}):
        shown = answer(**call).text
        assert "try [masked" in shown and pieces_in(shown) == []


def test_a_value_that_only_the_parent_names(sessions):
    parent = Build(1).chat(f"try {PRINTED}")
    child = parent.forked(parent.save_in(sessions)).save_in(sessions)
    parent.chat(f"API_KEY={PRINTED}").save_in(sessions)
    assert "try [masked" in answer(action="outline", session=str(child)).text
    with open(data("export", child)["path"]) as file:
        assert "try [masked" in file.read()


def test_candidates_and_errors_are_masked(sessions):
    for number in (1, 2):
        Build(number, id=f"abc12345-{number}").chat(f"{'w' * 45} {PRINTED}", f"API_KEY={PRINTED}").save_in(sessions)
    assert "w [masked: Secret Keyword]" in answer(action="outline", session="abc12345").text
    with pytest.raises(PiLspError, match=r"\[masked: GitHub Token\]"):
        answer(action="outline", session=TOKEN)


def test_an_agent_cannot_opt_out(path, cli):
    with pytest.raises(PiLspError, match="is not a parameter"):
        answer(action="export", session=str(path), redact=False)
    cli("tool", "--no-redact", json.dumps({"action": "brief", "session": str(path)}), status=2)
    exported = answer(action="export", session=str(path), format="full", includeToolResult=True).data()["path"]
    with open(exported) as file:
        assert pieces_in(file.read()) == []


def test_a_brief_is_masked_within_its_budget_unless_a_person_says_no(path, cli):
    for budget in (150, 300, 1000):
        shown = text("brief", path, budget=budget)
        assert pieces_in(shown) == [] and len(shown) <= budget * 4 and "masked." in shown
    assert pieces_in(json.dumps(data("brief", path))) == []
    assert TYPED in cli("brief", path, "--no-redact").stdout


@pytest.mark.parametrize("replace", REPLACEMENTS.values())
def test_what_takes_the_place_of_a_reference_is_masked(replace, path, store):
    shown = replace(Caller(store), Referent(store.sessions.load(str(path)), None, "T001"))
    assert pieces_in(shown, STRONG[:4]) == [] and PHRASE not in shown and "masked." in shown


def test_a_fork_and_what_the_user_reads_stay_exact(path):
    with open(data("fork", path, entry="T002")["path"]) as fork:
        assert pieces_in(fork.read()) == pieces_in(text("detail", path, turns="T001")) == list(STRONG)


@pytest.fixture
def project(tmp_path, monkeypatch):
    repo = Repo(tmp_path / "shop")
    key = "\n".join([marker("BEGIN"), *key_lines(), marker("END")])
    files = {"src/a.py": "x = 1\n", "secrets/db": "swordfish\n", "id": key, "users.csv": f"user,token\na,{LISTED}\n"}
    repo.commit(files, START_MS - 3_600_000)
    monkeypatch.chdir(repo.top / "src")
    return repo


@pytest.mark.parametrize(("file", "line"), [("secrets/db", 1), ("id", 3), ("users.csv", 2)])
def test_a_line_of_a_file_is_masked_by_what_the_file_tells(project, file, line):
    shown = answer(action="blame", file=f"../{file}", line=line).text
    assert "[masked: " in shown and not any(value in shown for value in ("swordfish", key_lines()[1], LISTED))


def test_an_agent_gets_no_line_from_outside_the_project(project, home, sessions, monkeypatch):
    notes = home / "notes"
    notes.write_text("private words\n")
    symlink(project.top / "link", notes)
    work = Work(cwd=str(project.top))
    work.user("note it")
    work.write(str(notes), "recorded words\n")
    work.save_in(sessions)
    for name in ("~/notes", "../link", "../../home/notes", notes.as_uri(), "~/missing"):
        with pytest.raises(PiLspError, match="outside the project"):
            answer(action="blame", file=name, line=1)
    shown = answer(action="blame", file="~/notes").text
    assert "recorded words" in shown and "private" not in shown
    assert "private words" in text("blame", file="~/notes", line=1)
    for folder in (home, home.parent):
        monkeypatch.chdir(folder)
        with pytest.raises(PiLspError, match="outside the project"):
            answer(action="blame", file=str(notes), line=1)
