"""No credential reaches a redacted export."""

import random

import pytest

from pi_lsp.masking.redactor import Redactor
from pi_lsp.masking.rules.cues import RareEndings, find_all
from tests.masking.made_up import marker
from tests.support.build import Build


@pytest.mark.parametrize("form", ["outline", "full", "family"])
def test_redaction(form, tmp_path, cli):
    secrets = ["ghp_" + "Zq7" * 12, "AKIA" + "ZQ7X" * 4, "sk-ant-" + "Zq7x" * 12, "Zq7xhunter2", "Zq7xpass"]
    build = Build().chat("a long start so that the outline cuts the token: " + secrets[0])
    build.user(
        f"{secrets[1]} {secrets[2]} in /home/dev/shop/.env\npassword = '{secrets[3]}'\npostgres://me:{secrets[4]}@db/x"
    )
    key = f"{marker('BEGIN')}\nZq7xKEYBODY\n{marker('END')}"
    build.tool("login", {"api_key": "Zq7xargument"}, f"{key}\nDB_PASSWORD=Zq7xenvvalue")
    done = cli(
        "export",
        build.save(tmp_path / "s.jsonl"),
        "--format",
        form,
        "--redact",
        "--tool-results",
        "-o",
        tmp_path / "out.md",
    )
    exported = (tmp_path / "out.md").read_text()
    assert "zq7" not in exported.lower() and "/home/dev" not in exported and "a long start" in exported
    assert "GitHub Token" in done.stderr and "best effort" in done.stderr


@pytest.mark.parametrize(
    "text",
    [
        *("GITHUB_TOKEN={}", '"access_token": "{}"', r"\"password\": \"{}\"", '"refresh":"{}"', "--password {}"),
        *("x-api-key: {}", "Authorization: Basic {}", "bearer {}", "redis://:{}@host", "gsk_{}", "xai-{}"),
        *("密钥是sk-{}", "\x1b[32msk-{}", r"\nsk-{}", "x" * 985 + ' DB_PASSWORD="{}"', "{}\n" + marker("END", "")),
    ],
)
def test_credentials_in_their_usual_forms(text):
    redactor, secret = Redactor(""), "Zq7x" * 6
    assert "Zq7x" not in redactor.mask(text.format(secret))
    harmless = {"data": "a body", "task": "count the tokens in task-management-overview-page", "key": "Enter"}
    assert Redactor("").masked(harmless | {"token": secret}) == harmless | {"token": "[masked: Secret Keyword]"}


@pytest.mark.parametrize(
    "coloured", ["value\x1b[32msk-{0}{0}\x1b[0m", "sk-{0}\x1b[31m{0}\x1b[0m", "\x1b[1ma\x1b[0m\x1b[1mb\x1b[0msk-{0}{0}"]
)
def test_a_colour_code_hides_no_credential(coloured):
    masked = Redactor("").mask(coloured.format("Zq7x" * 6) + " end")
    assert masked in ("value[masked: API Key] end", "[masked: API Key] end", "ab[masked: API Key] end")


def test_one_pass_finds_what_a_search_for_each_literal_finds():
    rng = random.Random(0)
    for _ in range(300):
        literals = {"".join(rng.choices("ab_.", k=rng.randint(1, 4))) for _ in range(5)}
        text = "".join(rng.choices("ab_.", k=30))
        assert RareEndings(literals).find_all(text) == find_all(text, literals)


def test_a_text_is_masked_anew_once_more_is_known():
    redactor, text = Redactor(), "it was Tr0ub4dor&3 again"
    assert redactor.mask(text) == text
    redactor.learn_from("DB_PASSWORD=Tr0ub4dor&3")
    assert "Tr0ub4dor" not in redactor.mask(text)
