"""What counts as a credential, and what does not."""

import json
import string
import time
from functools import partial
from timeit import timeit
from urllib.parse import quote

import pytest

from pi_lsp.masking.known import KnownValues
from pi_lsp.masking.redactor import Redactor
from tests.masking.made_up import HEX, in_base64, key_lines, marker, noise, password, tokens

# § is where the value stands.
PASSWORD_FORMS = [
    *("DB_PASSWORD=§", "export PGPASSWORD='§'", "MYSQL_PWD=§ mysql", "SMTP_PASS=§", "password: §", "password = §"),
    *('"password": "§",', r"{\"password\": \"§\"}", "password: str = '§'", ":password => '§'", 'pwd := "§"'),
    *('if password == "§":', 'if "§" == password:', 'config["secret"] = "§"', 'setPassword("§");', 'contraseña = "§"'),
    *("define('DB_PASSWORD', '§');", 'process.env.DB_PASSWORD || "§"', "the password is §.", "**Password:** `§`"),
    *("Server=db;Password=§;Encrypt=true", "https://h/login?user=a&password=§&next=1", "password_prod = '§'"),
    *("--password §", "--password=§ -v", "--db-password '§'", "-Dspring.datasource.password=§", "password: |\n  §\n"),
    *("password:\n  §\n", 'ssl_password "§";', 'api_key.assign("§");', 'char secret[] = "§";', 'passwordForDb = "§"'),
    *('{"type": "api_key", "key": "§"}', "secret_id=§", "gh secret set DEPLOY --body §", "get(u, auth=('me', '§'))"),
    *("<name>db.password</name>\n  <value>§</value>", "<key>ApiKey</key><string>§</string>"),
    *("STRIPE_KEY=§", "MAPS_KEY: §", "encryption_key = '§'", "SECRET_KEY_BASE=§", "GITHUB_TOKEN=§", "ENV API_KEY §"),
    *("curl -u admin:§ https://h", "curl -sSu 'admin:§' h", 'curl h \\\n  --user "me@h.org:§"', "http -a me:§ h"),
    *("mysql -u root -p§ shop", "mysqldump -p'§' shop", "docker exec db mysql -uroot -p§", "sshpass -p § ssh -p 22 h"),
    *("sshpass -p'§' scp a h:", "redis-cli -h h -a § ping", "docker login -u me -p § h", "mongosh -u me -p §"),
    *("echo § | sudo -S ls", "echo '§' | docker login -u me --password-stdin", "openssl rsa -passin pass:§"),
    *("sqlcmd -U sa -P §", "htpasswd -bc users me §", "CREATE USER a IDENTIFIED BY '§';", "requirepass §"),
    *("postgres://me:§@db/x", "redis://:§@h", "smtp://me@h.org:§@mail:587", "me:§@tcp(db:3306)/x"),
    *("<password>§</password>", '<a:Password Type="t">\n  §\n</a:Password>', "<secret><![CDATA[§]]></secret>"),
    *('<add key="ApiKey" value="§"/>', '<user password="§"/>', '<entry key="db.password">§</entry>'),
    *("machine h.org login me password §", "machine h\n  login me\n  password §\n", "db:5432:shop:me:§\n"),
    *("1\tmachine h\n2\tlogin me\n3\tpassword §", "- name: DB_PASSWORD\n  value: §", '{"name":"API_KEY","value":"§"}'),
    *("kind: Secret\ndata:\n  anything: §\ntype: Opaque", '{"data": {"a": "§"}, "kind": "Secret"}'),
    *("  4\tkind: Secret\n  5\tstringData:\n  6\t  a: '§'", "+kind: Secret\n+data:\n+  a: §"),
    *("Authorization: Bearer §", "authorization: token §", "-H 'Authorization: Basic §'", '"Authorization": "§"'),
    *(
        "Proxy-Authorization: ApiKey §",
        "Cookie: theme=dark; sid=§",
        "Set-Cookie: id=§; Path=/; HttpOnly",
        "curl -b 'a=§'",
    ),
]
KEY_FORMS = [
    *('{"auths": {"h": {"auth": "§"}}}', '"identitytoken": "§"', "client-key-data: §", "    token: §", "_auth=§"),
    *("x-api-key: §", "PRIVATE-TOKEN: §", "bearer §", '"refresh":"§"', '"key": "§"', "https://h/a?key=§&q=1"),
    *("https://h/a?sv=1&sig=§", "https://§@github.com/a", "curl -u §: https://h", "mapsKey: '§'", "my API key is §"),
    *("aws configure set aws_secret_access_key §", 'Authorization: Digest username="a", response="§"', "cl_pw=§"),
]
HARMLESS = [
    *("key = getKey()", "token: string", "password: Optional[str] = None", "password = os.environ['DB_PASSWORD']"),
    *("PASSWORD=${DB_PASSWORD}", "TOKEN=$GITHUB_TOKEN", "password: {{ vault_password }}", "SECRET=$(cat file)"),
    *("API_KEY=<your-key>", "API_KEY=your-api-key-here", "API_KEY=sk-ant-...", "password=********", "TOKEN="),
    *("primary_key=True", 'PRIMARY_KEY = "user_id"', 'CACHE_KEY = "users:v2:all"', "max_tokens=4096", "password: true"),
    *("connect(password=password)", "self.password = password", "password = args.password", "password = db_password"),
    *("token = Base.url_encode64(bytes)", "getAccessToken: (scopes: string[])", 'Token: "#d8dee9"', "a-key-1=a-val-1"),
    *("private_key: Ed25519PrivateKey,", "secret = base64.b64encode(raw)", 'ACCESS_TOKEN = "access_token"'),
    *(
        'hidden ? "password" : "text"',
        '"password": "Enter your password"',
        '"apiKey": "OPENAI_API_KEY"',
        "PWD=/srv/app",
    ),
    *(
        "PASSWORD_FILE=/run/secrets/db",
        "secretName: tls-2024-cert",
        "--- PASS: TestFetchV2Drains (0.00s)",
        '"key": "Enter"',
    ),
    *("Use the --password option here", "docker login --password-stdin", "mysql -u root -p shop", "mysql; mkdir -pv a"),
    *("ssh -p 2222 h", "docker run -u 1000:1000 -p 80:80 a", 'curl -u "$USER:$TOKEN" h', "git@github.com:a/b.git"),
    *("http://localhost:5173/@vite/client", "postgres://me:${PASSWORD}@db", "Authorization: Bearer $TOKEN"),
    *(
        "Bearer authentication is used",
        "Authorization: required",
        "Cookie: theme=dark",
        "sk-learn-compatible-estimator-v2",
    ),
    *("kind: ConfigMap\ndata:\n  level: debug\n---\nkind: Secret\ndata: {}", "ghp_" + "x" * 36),
    "if text.startswith('" + marker("BEGIN") + "'):\n    return parse(text)",
    *(f"commit {noise(40, HEX)}", f'"integrity": "sha512-{noise(86)}=="', f"key: {noise(64, HEX)}"),
    *("key: " + "-".join(noise(size, HEX) for size in (8, 4, 4, 4, 12)), f"PUBLIC_KEY={noise(44)}"),
    *(f'"id": "toolu_{noise(24)}"', f"nextPageToken: {noise(30)}", f"ssh-ed25519 {noise(68)} me@h"),
]


def masked(text):
    return Redactor("").mask(text)


def assert_only_the_value_goes(form, value):
    redactor = Redactor("")
    shown = redactor.mask(form.replace("§", value))
    assert shown in [form.replace("§", f"[masked: {kind}]") for kind in redactor.counts()]
    assert masked(shown) == shown


@pytest.mark.parametrize("form", PASSWORD_FORMS)
def test_a_password(form):
    for seed in range(20):
        assert_only_the_value_goes(form, password(seed))


@pytest.mark.parametrize("form", KEY_FORMS + PASSWORD_FORMS)
def test_a_key_without_a_shape(form):
    for seed in range(10):
        assert_only_the_value_goes(form, noise(40, seed=seed))
        assert_only_the_value_goes(form, noise(32, HEX, seed))


@pytest.mark.parametrize("form", ["§", "密钥是§。", r"a\n§\n", "x%3D§", "(§)"])
def test_a_token_by_its_shape(form):
    for seed in range(20):
        for kind, token in tokens(seed):
            if kind in ("Artifactory Credentials", "Discord Bot Token") and form[-2:] != "§)":
                continue  # their shapes are too vague to be trusted next to other letters
            assert masked(form.replace("§", token)) == form.replace("§", f"[masked: {kind}]")


@pytest.mark.parametrize("sign", "@#!$%&*/?+=:;^~")
@pytest.mark.parametrize("form", ["postgres://me:§@db/x", "PASSWORD=§", "password: §", "mysql -p'§'", '"secret": "§"'])
def test_a_password_with_a_sign_in_it(form, sign):
    assert_only_the_value_goes(form, password(1) + sign + password(2))


@pytest.mark.parametrize(
    "form", ["DB_PASSWORD=§", "password: §", 'password = "§"', "curl -u me:§", "x://me:§@h", "<password>§</password>"]
)
def test_a_password_that_is_a_word(form):
    assert_only_the_value_goes(form, "swordfish")


@pytest.mark.parametrize(
    ("form", "value"), [("user=me\npassword=§\n", "secret"), ("  password: §", "root"), ("password: §", "my_secret_pw")]
)
def test_a_weak_password_in_configuration(form, value):
    assert_only_the_value_goes(form, value)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", r"\n", "\n+", "\n  12\t", '\\n" +\n  "'])
@pytest.mark.parametrize("part", [slice(None), slice(None, 4), slice(2, None)])
def test_a_private_key_whole_or_cut(line_end, part):
    lines = [marker("BEGIN"), *key_lines(), marker("END")][part]
    assert masked(f"Before: {line_end.join(lines)} and after") == "Before: [masked: Private Key] and after"


def test_a_private_key_in_base64_and_puttys():
    encoded = in_base64("\n".join([marker("BEGIN"), *key_lines()]))
    assert masked(f"tls: {encoded}") == "tls: [masked: Private Key]"
    assert masked("\n".join(["Private-Lines: 5", *key_lines()])) == "[masked: Private Key]"


@pytest.mark.parametrize("text", HARMLESS)
def test_ordinary_text_survives(text):
    assert masked(text) == text


@pytest.mark.parametrize("form", ["SECRET_KEY=§", "SECRET_KEY = '§'", "password: §", '"token": "§",'])
def test_a_generated_value_full_of_signs_is_masked_whole(form):
    alphabet = string.ascii_lowercase + string.digits + "!@#$%^&*(-_=+)"
    for seed in range(300):
        masked = Redactor("").mask(form.replace("§", noise(50, alphabet, seed)))
        assert masked == form.replace("§", "[masked: Secret Keyword]")


def test_the_home_folder_is_masked_in_the_names_that_agents_make_of_paths():
    masked = Redactor("/Users/kim/shop").mask("/tmp/-Users-kim-shop/x --Users-kim-shop-- -Users-kimberly-shop")
    assert masked == "/tmp/~-shop/x -~-shop-- -Users-kimberly-shop"


def test_a_fields_name_gives_its_value_away():
    value = noise(24)
    harmless = {"data": "a body", "task": "count the tokens in task-management-overview-page", "key": "Enter"}
    for fields in ({"token": value}, {"Authorization": value}, {"name": "DB_PASSWORD", "value": value}):
        shown = Redactor("").masked(harmless | fields)
        assert value not in json.dumps(shown) and harmless.items() <= shown.items()


def after_meeting(text):
    redactor = Redactor("")
    redactor.mask(text)
    assert redactor.refresh_if_stale()
    return redactor


def test_a_value_is_known_in_its_other_spellings():
    value = f'{password(1)}"/é<&{password(2)}'
    redactor = after_meeting(f"password = '{value}'")
    escaped = json.dumps(value)[1:-1]
    for spelling in (value, escaped, json.dumps(escaped)[1:-1], quote(value, safe=""), in_base64(value)):
        assert redactor.mask(f"a {spelling} b") == "a [masked: Secret Keyword] b"
    assert redactor.counts() == {"Secret Keyword": 1}


def test_the_password_within_basic_authentication_is_known():
    redactor = after_meeting(f"Authorization: Basic {in_base64('me:' + password())}")
    assert redactor.mask(f"me, {password()}") == "me, [masked: Authorization]"


def test_a_value_is_known_when_cut_short_or_wrapped():
    value = noise(60)
    redactor = after_meeting(f"TOKEN={value}")
    mask = "[masked: Secret Keyword]"
    assert redactor.mask(f"a {value[:7]}… {value[:9]}... {value[:9]}") == f"a {mask}… {mask}... {mask}"
    assert redactor.mask(f"{value[:30]}\n{value[30:]}") == f"{mask}\n{mask}"


def test_a_short_value_is_not_sought_within_a_hash():
    redactor = after_meeting("password=" + "abc" + "123")
    assert redactor.mask("0fabc123e abc123") == "0fabc123e [masked: Secret Keyword]"


@pytest.mark.parametrize(
    "unit",
    [
        *("a", "A1", " ", "key", "token=", "token=a(", 'secret="', r"secret=\"", "password: ", "<key>", "eyJ-", "sk-"),
        *(
            "://a:",
            "://a:b/",
            "curl -u ",
            "mysql '",
            "echo a",
            "Cookie: a=",
            "bearer ",
            "machine password ",
            "\x1b[0mab",
        ),
        *("kind: Secret\ndata:\n", '"a"==secret', marker("BEGIN"), marker("END"), "authorization: digest "),
        *("a,password\n", "| key ", "key\t'\n", "API key: `", "$ echo $KEY\n", "echo key \\\n", "cat > key <<A\n"),
        *('["key","a"],', "insert into a (key) values (", "a secret. It is ", "AKIA" + "A1" * 8 + " "),
    ],
)
def test_a_long_line_takes_no_quadratic_time(unit):
    """A line that is four times as long would take 16 times the processor time."""
    kind, token = tokens()[2]

    def mask(size):
        assert masked(f"{unit * (size // len(unit))}\n\n. {token}").endswith(f"[masked: {kind}]")

    mask(100)  # the first use compiles patterns
    short, long = (timeit(partial(mask, size), timer=time.process_time, number=1) for size in (20_000, 80_000))
    assert long < 10 * short + 0.1


def test_many_values_take_no_quadratic_time():
    """Seeking each of them in each text would take 900 million searches."""
    values = [f"shared-start-of-all-{noise(12, seed=seed)}" for seed in range(30_000)]
    known = KnownValues({value: value for value in values})
    assert [next(known.occurrences(f"a {value} b")).value for value in values] == values
