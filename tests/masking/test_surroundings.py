"""Values that only their surroundings name: a sentence, a command, a path, a heading or a prompt."""

import re
import uuid

import pytest

from pi_lsp.masking.redactor import Redactor
from pi_lsp.masking.texts import texts_in
from tests.masking.made_up import ALNUM, HEX, UPPER, noise, password
from tests.support.build import Build

KEYS = [noise(24), noise(40, HEX), noise(32, HEX), str(uuid.UUID(noise(32, HEX))), noise(42, ALNUM + "+/") + "=="]
PASSWORDS = [*KEYS, password(), "Summer2024!", "Tr0ub4dor&3", "correct-horse-battery-staple"]
AWS_ID = "AKIA" + noise(16, UPPER)

# § is where the value stands.
KEY_TEXTS = [
    *("Here are the API keys:\n- staging: §\n- prod: §", "API keys:\nstaging: §\nprod: §\n\nbuild: a1b2c3d4e5f6"),
    "┏━━━┳━━━┓\n┃ Name ┃ API Key ┃\n┡━━━╇━━━┩\n│ acme │ § │",
    "INSERT INTO `a` (`name`, `client_secret`) VALUES ('O\\'Neil',NULL),('b','§');",
    "CREATE TABLE `a` (\n  `id` int,\n  `client_secret` text\n);\nINSERT INTO `a` VALUES (2,'§');",
    "Leave blank normally.\nclient_secret> §\n",
    *("◇  Enter your API key\n│  §\n│", "✔ API key … §", "sed -i 's|YOUR_API_KEY|§|' a.js"),
    *("creds: qa@shop.test / §", "ansible-vault encrypt_string '§' --name ldap_password"),
    *("Use this API key: §", "my API key is §, and it is new", "Here is the access token for CI:\n\n§\n"),
    *("The deploy key:\n```\n§\n```", "the client secret of the staging app should be `§`", "use § as the API key"),
    *("AWS Secret Access Key [None]: §", "? Paste your token › §", "? What's the value of OCR_API_KEY? §"),
    *("I rotated the API key. The new one is §.", "The token that they sent for the EU account is §"),
    *("echo § | vercel env add PAYMENT_API_KEY production", "printf '%s' '§' | wrangler secret put STRIPE"),
    *("gh secret set DEPLOY <<< '§'", "echo -n § > /run/secrets/mail", "cat > api_token.txt <<EOF\n§\nEOF"),
    *("aws ssm put-parameter --name /prod/mail \\\n  --value § --type SecureString", "vault kv put secret/a value=§"),
    *("Run `echo § | base64 | docker secret create mail -` now", "$ printenv MAPS_KEY\n§\n$ ls"),
    *(
        " id | api_key | calls\n----+---------+---\n  1 | § | 7\n(1 row)",
        "| Service | API key |\n|---|---|\n| a | `§` |",
    ),
    *("| MAIL_TOKEN | § |", "id\ttoken\n1\t§", '"id","client secret"\n"1","§"', "NAME   TOKEN   AGE\na   §   2d"),
    *("     1\tname;api_key\n     2\ta;§", '{"columns": ["id", "token"], "rows": [[1, "§"]]}'),
    "│ feed │ access_token │\n├──────┼──────┤\n│ a │ § │",
]
PASSWORD_TEXTS = [
    *("The passwords:\n1. admin: §", "| Env | Password |\n|-|-|\n| a | § (temporary) |"),
    *("page.getByLabel('Password').fill('§');", 'find_element(By.ID, "password").send_keys("§")'),
    *('expect "password:"\nsend "§\\r"', 'User has answered: "What is the db password?"="§".'),
    *("@@ -1 +1,2 @@\n user,password\n+bob,§\n", "printf 'user,password\\nbob,§\\n' > u.csv"),
    *("the password for the staging db is §", "I changed the root password to § yesterday", "§ is the admin password"),
    *("Password for 'https://ci@example.org': §", "[sudo] password for dev: §", "Das Passwort ist §", "密码是§。"),
    *("var.db_password\n  The cluster's\n\n  Enter a value: §\n", "echo 'deploy:§' | sudo chpasswd"),
    *("chpasswd <<EOF\ndeploy:§\nEOF", "echo '§' | passwd --stdin deploy", "user,password\nadmin,§\n"),
    *("INSERT INTO users (name, password) VALUES ('a', '§');", "COPY users (id, password) FROM stdin;\n1\t§\n\\."),
    *("+user,password,role\n+admin,§,owner", "+---+---+\n| user | passwd |\n+---+---+\n| a | § |"),
    *("the password's §. Be quick", " What is the SMTP password?:\n > §\n"),
    'variable "db_password" {\n  default = "§"\n}',
    'variable "db_password" {\n  description = "For the app"\n  type        = string\n  default     = "§"\n}',
    '{"db_password": {"sensitive": true, "type": "string", "value": "§"}}',
    "DBPassword:\n  Type: String\n  NoEcho: true\n  Default: §\n",
    'parser.add_argument("--password", help="of the db", default="§")',
]
OUTPUTS = [
    *(("ssh box 'echo $MAIL_TOKEN'", "§"), ('cat "$HOME/db_password"', "§")),
    ('echo "[$DB_PASSWORD]"', "[§]"),
    ("az storage account keys list -o tsv", "key1\tFULL\t§\n"),
    *(("echo $X_API_KEY", "§\n"), ("printenv DB_HOST DB_PASSWORD", "db.example.org\n§"), ("gh auth token", "§")),
    *(("cat /run/secrets/db", "§"), ("gcloud auth print-access-token", "§"), ("op read op://a/b/c", "§")),
    *(('echo "it is $MAIL_TOKEN"', "it is §"), ("grep API_KEY .env | cut -d= -f2", "§"), ("pass show mail", "§\nu: a")),
    ("kubectl get secret db -o jsonpath='{.data.a}' | base64 -d", "§"),
    ("aws ssm get-parameter --name /a --with-decryption", '{"Parameter": {"Type": "SecureString", "Value": "§"}}'),
    ("az keyvault secret show --name a", f'{{\n  "id": "{noise(32, HEX, 1)}",\n  "value": "§"\n}}'),
    ("vault kv get -format=json kv/mail", '{"data": {"data": {"value": "§"}}}'),
]
HARMLESS_TEXTS = [
    *("password = random_password.db01.result", "{ password: Sha256Hash; }", "the password is wrong!"),
    *("arn:aws:secretsmanager:eu-west-1:123456789012:secret:db-Xk29dL", "The secrets:\n- name: shop2024db"),
    "interface Login {\n  secretKey: Uint8Array;\n}",
    f"…6527 tokens truncated…{noise(40, HEX)}: not permitted",
    *("The password is `1Password`'s to keep", "the password is sent with each call", "sed -i 's/token/item/' a.go"),
    *("page.getByLabel('Name').fill('Summer2024!')", f"the login broke at commit:{noise(40, HEX)}"),
    *("The password is required.", "The password is incorrect, try again", "the token count is 120k"),
    *("The password is hashed with Argon2id; the signing key is RSA-4096.", "pass the token to `storeV2FetchPack`"),
    *(f"The API key was removed in commit {noise(40, HEX)}.", f"The ID of the API key is {KEYS[3]}."),
    *(f"The token expired, request id: {KEYS[3]}", f"the cache key is {noise(32, HEX)}", "all tests pass: 120ms"),
    *(
        "| password | string |\n| username | string |",
        "key,tokens\nsonnet,120000",
        "| Secret | Use |\n|-|-|\n| DB_URL | a |",
    ),
    *("\tPassword  string\n\tEndpoint  Address", "connect(\n  user, password, host\n  options, timeout, retries\n)"),
    'variable "db_password" {\n  type = string\n}\nvariable "region" {\n  default = "europe2west"\n}',
    'output "db_password" {\n  value = var.db_password\n}',
    "DBPassword:\n  Type: String\nRegion:\n  Default: europe2west\n",
    "- name: DB_PASSWORD\n  type: secret\n- name: REGION\n  value: europe2west\n",
    *('case "password":\ndefault: return nil', "--- PASS: TestZZDump2 (0.02s)"),
    *("The password is hashed with PBKDF2-HMAC-SHA256 first.", "For the password, use feature/AUTH-2291-reset"),
    *("echo $TOKEN | vercel env add TOKEN", "echo hunter2 | grep password", 'echo "${API_KEY:-unset}"'),
]
HARMLESS_OUTPUTS = [
    ("docker run -d -e POSTGRES_PASSWORD=$DB_PASSWORD postgres:16", noise(64, HEX)),
    ('curl -H "Authorization: Bearer $TOKEN" https://example.org/deploy', "dpl_" + noise(16)),
    ("vercel deploy --token $VERCEL_TOKEN", "dpl_" + noise(16)),
    *(("pwd", "/srv/app2024x"), ("git log --grep token --format=%H", noise(40, HEX)), ("echo $TOKEN | wc -c", "41")),
    *(
        ("ls /run/secrets", "db_password\nmail2024key"),
        ("cat token.go", "Token2Value"),
        ("sha256sum token.txt", KEYS[1]),
    ),
    *(
        ("docker secret ls -q", noise(25)),
        ("grep -rn token src", f"a.go:1: // see {noise(24)}"),
        ("cat /etc/passwd", "a:x:1"),
    ),
    ("aws secretsmanager get-secret-value --secret-id a --query VersionId", KEYS[3]),
    ("kubectl get secret db -o jsonpath='{.metadata.uid}'", KEYS[3]),
    ("kubectl get secrets -o name", "secret/sh.helm.release.v1.shop.v12"),
    ("kubectl get secrets", "NAME           TYPE     DATA\nweb-tls-2025   Opaque   2\n"),
]


def masked(build):
    session, redactor = build.session(), Redactor()
    messages = list(map(session.message, session.entries))
    redactor.learn(messages)
    return "\n".join(text for message in messages for text, _ in texts_in(redactor.mask_message(message)))


def ran(command, output):
    build = Build()
    build.tool("bash", {"command": command}, output)
    return build


def assert_only_the_value_goes(form, values):
    for value in values:
        assert Redactor().mask(form.replace("§", value)) == form.replace("§", "[masked: Secret Keyword]")


@pytest.mark.parametrize("form", KEY_TEXTS)
def test_a_key_that_its_text_names(form):
    assert_only_the_value_goes(form, KEYS)


@pytest.mark.parametrize("form", PASSWORD_TEXTS)
def test_a_password_that_its_text_names(form):
    assert_only_the_value_goes(form, PASSWORDS)


@pytest.mark.parametrize(
    "form", ["the password for the db is §.", "user,password\na,§", "echo 'a:§' | chpasswd", "$ echo $DB_PASSWORD\n§"]
)
def test_a_password_that_is_a_word(form):
    assert_only_the_value_goes(form, ["swordfish"])


@pytest.mark.parametrize("form", ["{id},§", "{id}\n§", "§ {id}", "{id}:§", "id {id}, and with it § too"])
def test_the_secret_beside_an_aws_id(form):
    for seed in range(50):
        shown = Redactor().mask(form.format(id=AWS_ID).replace("§", noise(40, ALNUM + "/+", seed)))
        assert shown == form.format(id="[masked: AWS Access Key]").replace("§", "[masked: AWS Secret Key]")


@pytest.mark.parametrize(("command", "output"), OUTPUTS)
def test_what_a_command_that_names_a_credential_prints(command, output):
    for value in KEYS:
        assert output.replace("§", "[masked: Secret Keyword]") in masked(ran(command, output.replace("§", value)))


@pytest.mark.parametrize("value", [*PASSWORDS, "swordfish"])
def test_a_file_or_a_tool_that_names_a_credential(value):
    builds = [Build() for _ in range(5)]
    builds[0].tool("read", {"path": "secrets/db.txt"}, f"     1\t{value}\n")
    builds[1].tool("write", {"path": "config/db_password", "content": f"{value}\n"})
    builds[2].tool("mcp__vault__get_secret", {"name": "db"}, f'{{"value": "{value}"}}')
    builds[3].tool("set_secret", {"name": "db", "value": value})
    builds[4].message("bashExecution", command="printenv DB_PASSWORD", output=value)
    assert [number for number, build in enumerate(builds) if value in masked(build)] == []


def test_the_answer_to_a_question_and_its_correction():
    build = Build()
    build.assistant("What is the database password?")
    build.user(password(1))
    build.assistant("That password was refused.")
    build.user(f"oops, {password(2)}")
    build.assistant("Shall I go on with the password reset?")
    build.user("absolutely")
    shown = masked(build)
    assert password(1) not in shown and password(2) not in shown and "absolutely" in shown


@pytest.mark.parametrize(("question", "is_masked"), [("Which commit shall I use?", False), ("What is it?", True)])
def test_an_answer_counts_by_its_question(question, is_masked):
    build = Build()
    build.assistant(f"I need the API key for that. {question}")
    build.user(KEYS[1])
    assert (KEYS[1] not in masked(build)) == is_masked


def test_a_prompt_after_talk_of_a_password_is_no_answer():
    assert "[masked" not in masked(Build().chat("reset the password", "the limit is 128000 for gpt-4o-2024-08-06"))


@pytest.mark.parametrize(
    ("form", "value"),
    [
        ("the gmail app password is §", "qzvk rhwt xmpl bdgj"),
        ('the passphrase for the disk is "§"', "purple monkey dishwasher"),
        ('{"password": "§"}', "Pa ss'w0rd"),
        ('DB_PASSWORD="§"', "Purple monkey dishwasher"),
        ("restic --password '§' backup", "Purple monkey dishwasher"),
        ('server.login("bob@example.org", "§")', password()),
        ("basic auth is admin:§", "Summer2024!"),
        ("user qa_bot, pass §", password()),
        ("| Site | Credentials |\n|-|-|\n| a | admin / § |", password()),
        ("the password is §", "Marmalade!"),
        ("use § as the password", "BlueFalconRidge"),
        ("user,password\nbob,§", "purple monkey dish42washer"),
        ("rabbitmqctl add_user shop §", password()),
    ],
)
def test_other_passwords(form, value):
    assert re.fullmatch(re.escape(form).replace("§", r"\[masked: [\w ]+\]"), Redactor().mask(form.replace("§", value)))


def test_what_is_typed_into_a_field_or_after_a_prompt_or_replaces_a_placeholder():
    builds = [Build(), ran("ssh box", "deploy@box's password: "), Build(), ran("make", "Go on? ")]
    builds[0].tool("browser_type", {"element": "Password field", "text": password()})
    builds[1].tool("write_stdin", {"chars": f"{password()}\n"})
    builds[2].tool("edit", {"path": ".env", "oldText": "YOUR_SECRET", "newText": password()})
    builds[3].tool("write_stdin", {"chars": f"{password()}\n"})
    assert [password() in masked(build) for build in builds] == [False, False, False, True]


def test_a_mask_is_no_credential():
    shown = Redactor().mask(f"echo -n {KEYS[0]} > api_token")
    assert Redactor().mask(shown) == shown == "echo -n [masked: Secret Keyword] > api_token"


@pytest.mark.parametrize("text", HARMLESS_TEXTS)
def test_ordinary_text_survives(text):
    assert Redactor().mask(text) == text


@pytest.mark.parametrize(("command", "output"), HARMLESS_OUTPUTS)
def test_ordinary_output_survives(command, output):
    assert "[masked" not in masked(ran(command, output))


def test_the_other_columns_survive():
    table = f"id,checksum,token\n{KEYS[3]},{KEYS[2]},§\n"
    assert_only_the_value_goes(table, [KEYS[0]])
