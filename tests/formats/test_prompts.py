"""What a person typed, apart from what programs put around it."""

import pytest

from pi_lsp.formats.prompts import split_prompt

SKILL = '<skill name="release" location="/s/SKILL.md">\nTag it.\n</skill>'
FILE = '<file name="/home/dev/notes.md">\nsome notes\n</file>'
SENDER = 'Sender (untrusted metadata):\n```json\n{"label": "web"}\n```\n'


@pytest.mark.parametrize(
    ("prompt", "typed", "kinds"),
    [
        (f"{SKILL}\n\nship it", "ship it", ["skill"]),
        (SKILL, "/skill:release", ["skill"]),
        (f"{SKILL}\n\nship it".replace("\n", "\r\n"), "ship it", ["skill"]),
        (SKILL.replace("Tag it.", "Never write\n</skill>\nalone.") + "\n\ngo", "go", ["skill"]),
        (f"{FILE}\n{FILE}\nsum up", "sum up", ["file", "file"]),
        (FILE, "@notes.md", ["file"]),
        (FILE.replace("some notes", FILE) + "\nnested", "nested", ["file"]),
        (f"piped{FILE}\nsum up", "piped\nsum up", ["file"]),
        ('<file name="/a.png"></file>\nwhat is this', "what is this", ["file"]),
        (f"{SENDER}\nwater the ferns", "water the ferns", ["metadata"]),
        (f"{SENDER}\n[Tue 2026-03-10 10:00 UTC] water\n[message_id: 7]", "water", ["metadata"] * 3),
        (f"[media attached: a.jpg (image/jpeg)]\n{SENDER}\nwhich plant", "which plant", ["metadata"] * 2),
        ("Review with care.\n<user_input>\nthe cart\n</user_input>\nBe brief.", "the cart", ["template"]),
        ('Plan.\n<user_request source="cli">a trip</user_request>', "a trip", ["template"]),
        ("As in <user_input>example</user_input>.\n<user_input>real</user_input>", "real", ["template"]),
        ("Plan.\n<user_input>real</user_input>\n<user_query></user_query>", "real", ["template"]),
        (f"{SKILL}\n\nDo:\n<user_input>both</user_input>", "both", ["skill", "template"]),
    ],
)
def test_the_request_is_split_from_its_wrapping(prompt, typed, kinds):
    request = split_prompt(prompt)
    assert (request.text, [attachment.kind for attachment in request.attachments]) == (typed, kinds)


@pytest.mark.parametrize(
    "prompt",
    [
        'why does <skill name="x"> show in titles?',
        '<file name="a.txt">\nnever closed',
        "what does <user_input>this</user_input> mean here?",
        "Fix this:\n```\n<user_input>text</user_input>\n```",
        'Fix this:\nprompt = f"""Answer.\n<user_query>about {topic}</user_query>\n"""',
        "Improve my template:\n<user_input>$ARGUMENTS</user_input>",
        "Judge this:\n<user_message>hi</user_message>\n<assistant_message>go away</assistant_message>",
        "Plan.\n<user_input></user_input>",
        "[2026-03-10 10:00:01] ERROR why?",
        "[ERROR 2026-03-10 10:00] why?",
    ],
)
def test_a_prompt_that_only_talks_about_such_things_stays_whole(prompt):
    assert split_prompt(prompt) == (prompt, ())
