"""Everything that looks like a credential is generated here, so that the repository holds none."""

import base64
import random
import string

import pytest

from review_agent.rule import TextFile
from review_agent_checks.security.hardcoded_secret import HardcodedSecret
from support.reviewing import PASSWORD, reviewed

RULE = HardcodedSecret()
BASE62 = string.ascii_letters + string.digits
HEX = "0123456789abcdef"


def noise(length, alphabet=BASE62, seed=1):
    return "".join(random.Random(seed).choices(alphabet, k=length))


SECRET = noise(20)
KEY_LINES = [noise(64, seed=seed) for seed in range(4)] + [noise(10) + "=="]


def armour(lines=KEY_LINES, label="RSA PRIVATE KEY", separator="\n"):
    return separator.join([f"-----BEGIN {label}-----", *lines, f"-----END {label}-----"])


def found(text, path="app.py", role="source"):
    return [detection for detection in RULE.check(TextFile(path, text, role)) if not detection.doubt]


def severities(text, path="app.py", role="source"):
    return [detection.severity for detection in found(text, path, role)]


def redacted(text, path="app.py"):
    return RULE.redact(TextFile(path, text))


@pytest.mark.parametrize(
    ("path", "template"),
    [
        ("app.py", 'DB_PASSWORD = "@"'),
        ("setup.ps1", "$DbPassword = '@'"),
        ("deploy/dev/app.env", "DB_PASSWORD=@"),
        ("app.py", "smtp_password: Final[str] = '@'"),
        ("app.py", 'BROKER = {"user": "kiosk", "password": "@"}'),
        ("app.py", 'connect(host, password="@")'),
        ("app.py", 'def connect(host, api_key="@"): ...'),
        ("app.py", 'app.config["SECRET_KEY"] = b"@"'),
        ("app.py", 'SECRET_KEY = (\n    "@"\n)'),
        ("app.py", 'x = os.environ.get("DB_PASSWORD", "@")'),
        ("app.py", 'x = os.getenv("DB_PASSWORD") or "@"'),
        ("app.py", 'password = os.getenv("DB", default="@")'),
        ("app.py", 'password = os.getenv("DB_PASSWORD", "@")'),
        ("app.py", 'api_key: str = field(default="@")'),
        ("app.py", 'USER, PASSWORD = "bob", "@"'),
        ("app.py", 'password, port = ("@", 5432)'),
        ("shop/product_specs.py", 'API_KEY = "@"'),
        ("docs_service/client.py", 'API_KEY = "@"'),
        ("fake_news.py", 'API_KEY = "@"'),
        ("app.py", 'token: SecretStr = SecretStr("@")'),
        ("app.py", 'parser.add_argument("--password", type=str, default="@")'),
        ("app.py", 'if given_password == "@": pass'),
        ("app.py", 'get(url, auth=("deploy", "@"))'),
        ("app.py", 'smtp.login(sender, "@")'),
        ("app.py", 'admin.set_password("@")'),
        ("app.py", 'headers = {"Authorization": "Bearer @"}'),
        ("app.py", 'headers = {"X-Api-Key": "@"}'),
        ("app.py", 'connect("host=db user=shop password=@ sslmode=require")'),
        ("app.py", 'connect("Server=db;Uid=shop;Pwd=@;")'),
        ("app.py", 'get("https://api.shop.io/v1?api_key=@&page=1")'),
        ("app.py", '# AWS_SECRET_ACCESS_KEY = "@"'),
        ("app.js", 'const apiKey = process.env.API_KEY || "@";'),
        ("app.go", 'clientSecret := "@"'),
        ("app.php", "define('DB_PASSWORD', '@');"),
        ("app.c", '#define WIFI_PASSWORD "@"'),
        ("users.sql", "CREATE USER shop IDENTIFIED BY '@';"),
        ("users.sql", "CREATE USER shop WITH PASSWORD '@';"),
        ("values.yaml", "db:\n  password: @  # rotate\n"),
        ("values.yaml", "db:\r\n  password: @\r\n"),
        ("values.yaml", "password: >-\n  @\n"),
        ("pod.yaml", "- name: DB_PASSWORD\n  value: @\n"),
        ("compose.yaml", "environment:\n  - DB_PASSWORD=${DB_PASSWORD:-@}\n"),
        ("app.toml", 'client-secret = "@"'),
        ("app.ini", "[db]\npassword = @"),
        ("app.properties", "spring.datasource.password=@"),
        ("app.properties", "api.key=@"),
        ("app.json", '{"accessToken":"@"}'),
        ("app.xml", "<password>@</password>"),
        ("web.config", '<add key="ApiKey" value="@" />'),
        (".env", "MAIL_PASS=@"),
        (".npmrc", "//packages.shop.io/:_authToken=@"),
        ("deploy.sh", "export PGPASSWORD=@ && psql"),
        ("deploy.sh", "tool --password @ run"),
        ("deploy.sh", "curl -s -u deploy:@ https://shop.io"),
        ("redis.conf", "port 1\nrequirepass @\n"),
        ("Dockerfile", "ENV API_TOKEN @\n"),
    ],
)
def test_a_bound_value_is_found_once_and_masked(path, template):
    text = template.replace("@", SECRET)
    (detection,) = found(text, path)
    site = detection.site
    assert text.split("\n")[site.line - 1][site.column : site.end_column] == SECRET
    assert SECRET not in repr(detection)
    assert redacted(text, path) == template.replace("@", "*" * len(SECRET))


@pytest.mark.parametrize(
    ("prefix", "body"),
    [
        ("AKIA", noise(16, string.ascii_uppercase + "234567")),
        ("ghp_", noise(36)),
        ("github_pat_", noise(22) + "_" + noise(59)),
        ("glpat-", noise(20)),
        ("xoxb-", f"{noise(12, string.digits)}-{noise(12, string.digits)}-{noise(24)}"),
        ("https://hooks.slack.com/services/", f"T{noise(9)}/B{noise(9)}/{noise(24)}"),
        ("sk_live_", noise(24)),
        ("sk-ant-api03-", noise(95)),
        ("sk-proj-", noise(120)),
        ("sk-", noise(48)),
        ("hf_", noise(34, string.ascii_letters)),
        ("SG.", noise(22) + "." + noise(43)),
        ("npm_", noise(36)),
        ("dop_v1_", noise(64, HEX)),
        ("", noise(32, HEX) + "-us12"),
        ("https://api.telegram.org/bot", noise(9, string.digits) + ":AA" + noise(33)),
        ("AccountName=shop;AccountKey=", noise(86) + "=="),
    ],
)
def test_a_providers_token_needs_no_name(prefix, body):
    for text in (f'use("{prefix}{body}")', f'api_key = "{prefix}{body}"', prefix + body):
        assert severities(text) == ["critical"]
        assert body[-20:-5] not in redacted(text)


@pytest.mark.parametrize(
    "line",
    [
        'password = "<your-password>"',
        'password = "changeme123"',
        'password = "${DB_PASSWORD}"',
        'password = "{{ vault_db_password2 }}"',
        'password = f"{prefix}Xy7{suffix}9aB"',
        "connect(user, password=new_Password2x9)",
        "Cookie(key=session.api_key, value=a1B2x9Z)",
        'NEW_PASSWORD = "new_password"',
        'PAD_TOKEN = "<pad>"',
        'token = "Keyword.Namespace.Declaration"',
        'grant_token = "urn:ietf:params:oauth2"',
        'password = "Mot de passe oublié"',
        'password_reset_url = "/a9/Xk2/p0Q"',
        'secret = "/run/secrets/db1"',
        'SECRET_KEY = "APP_SECRET_KEY"',
        'VIEW_SESSION_KEY = "passed_restrictions"',
        f'password = "$2b$12${noise(53)}"',
        f'password = "pbkdf2_sha256$600000${noise(40)}"',
        f'public_key = "{noise(40)}"',
        f'cache_key = "{noise(40)}"',
        f'next_page_token = "{noise(40)}"',
        f'hashes = {{"npm/web_token": "{noise(16, HEX)}"}}',
        'url = "amqp://guest:guest@mq.shop.io"',
        'url = "postgres://user:password@localhost/db"',
        'url = "postgres://shop:%s@db.shop.io" % password',
        'pattern = r"https?://(?:[a-z]|[0-9]|[$_@.&+-])+"',
        'key = "AKIA' + 'IOSFODNN7EXAMPLE"',
        f'key = "ghp_{"x" * 36}"',
        f'key = "sk-{string.ascii_lowercase}0123456789"',
        f'css = "task-{noise(40)}"',
        f'def f():\n    """Use it so:\n\n    >>> login(password="{SECRET}")\n    """',
        armour(["..."]),
        armour(label="PUBLIC KEY"),
        armour(label="CERTIFICATE"),
    ],
)
def test_look_alikes_are_silent(line):
    assert found(line) == []


def test_severity_follows_certainty():
    assert severities(f'DB_PASSWORD = "{SECRET}"') == ["critical"]
    assert severities(f'url = "mysql://shop:{SECRET}@db.shop.io"') == ["critical"]
    assert severities(f'url = "mysql://shop:{SECRET}@localhost"') == ["high"]
    assert severities(f'API_KEY = "{SECRET}"') == ["high"]
    assert severities(f'key = "AIza{noise(35)}"') == ["high"]
    assert severities('DB_PASSWORD = "Winter2024!"') == ["medium"]
    assert severities('app.secret_key = "supersecretkey"') == ["high"]
    assert severities("secret_key: supersecretkey", "settings.yml") == []
    assert severities("password: Winter2024!", "compose.yaml") == []


@pytest.mark.parametrize(
    ("path", "role"), [("check.py", "test"), ("docs/setup.md", "source"), (".env.example", "source")]
)
def test_tests_and_samples_report_only_a_providers_token(path, role):
    assert found(f'password = "{SECRET}"\n{armour()}', path, role) == []
    assert severities(f'token = "ghp_{noise(36)}"', path, role) == ["high"]


@pytest.mark.parametrize(
    "text",
    [
        armour(),
        armour(label="OPENSSH PRIVATE KEY", separator="\r\n    "),
        '{"private_key": "' + armour(label="PRIVATE KEY", separator="\\n") + '\\n"}',
        'KEY = (\n    "' + armour(separator='\\n"\n    "') + '"\n)',
    ],
)
def test_every_line_of_a_private_key_is_masked(text):
    assert severities(text) == ["critical"]
    assert found(text)[0].site.code == found(armour())[0].site.code
    shown = redacted(text)
    assert not any(line in shown for line in KEY_LINES)
    assert shown.count("\n") == text.count("\n")


def test_encoded_credentials():
    def encoded(text):
        return base64.b64encode(text.encode()).decode()

    assert severities(f"tls.key: {encoded(armour())}", "secret.yaml") == ["critical"]
    assert severities(f'h = "Basic {encoded("shop:" + SECRET)}"') == ["critical"]
    assert severities(f'h = "Basic {encoded("user:password")}"') == []


def test_identity_is_the_value():
    def identity(text):
        return found(text)[0].site.code

    assert identity(f'password = "{SECRET}"') == identity(f"\n\nconnect(db_password='{SECRET}')")
    assert identity(f'password = "{SECRET}"') != identity(f'password = "{noise(20, seed=2)}"')


def test_columns_count_bytes():
    first, second = found(f'İ = "é"; password = "{SECRET}"; secret = "{SECRET}"')
    assert (first.site.column, second.site.column) == (23, 56)


def test_masks_more_than_it_reports_but_leaves_code_and_messages():
    assert redacted('login(password="hunter")') == 'login(password="******")'
    assert SECRET not in redacted(f'password = "{SECRET}"\n# was {SECRET}')
    assert KEY_LINES[1] not in redacted("\n".join(KEY_LINES))
    for text in (
        'password = request.form["password"]',
        "`api_token` is compared with `==`",
        found(armour())[0].message,
    ):
        assert redacted(text) == text


@pytest.mark.parametrize(
    "alphabet", [BASE62, HEX, BASE62 + "+/", string.ascii_lowercase + string.digits + "!@#$%^&*(-_=+)"]
)
def test_generated_secrets_are_seldom_taken_for_placeholders(alphabet):
    missed = [seed for seed in range(300) if not found(f'SECRET_KEY = "{noise(32, alphabet, seed)}"')]
    assert len(missed) <= 3


def test_a_scanners_report_in_a_test_holds_specimens_and_in_the_product_secrets():
    report = f'{{"rule_id": "github", "match": "ghp_{noise(36)}"}}'
    assert found(report, "tests/scan.json", "test") == []
    assert severities(report, "scan.json") == ["critical"]


def test_a_recorded_exchange_reports_its_token_once():
    twice = f'token = "ghp_{noise(36)}"\n' * 2
    assert len(found(twice, "check.py", "test")) == 1
    assert len(found(twice)) == 2


def test_a_list_of_the_names_of_secrets_holds_none():
    assert found('secret_keys = [\n    "remote_backup_store_password",\n]') == []


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("pyproject.toml", 'reset-password = "shop.oauth2.reset_password:main"'),
        ("Dialog.qml", "password: field_1.text"),
        ("app.py", 'PASSWORD_SECRET_KEY = "password"'),
        ("app.py", 'client_secret = config.get("auth", "oauth2_client_secret")'),
        ("app.ts", "const IDS_STORAGE_KEY = 'shop:dismissedUploadSourceIds';"),
        ("page.tpl", "password: $scope.form1.password,"),
        ("users.yml", f"password: {noise(190, HEX)}"),
        ("app.env", "SECRET_KEY=#SITE_KEY_2#"),
        ("start.sh", f'PASSWORD="{SECRET}"$RANDOM'),
        ("app.py", f'SECRET_KEY = "{SECRET}" * 4'),
        ("app.py", f'SIGNING_KEY = "{noise(40, HEX).upper()}"'),
        ("app.py", 'secret_key = "application-" + digest'),
        ("app.py", f'consumer_key = "{SECRET}"'),
        (".gitleaks.toml", f'secret = "{SECRET}"'),
        ("schema.graphql", "password: String!"),
        ("app.py", 'def unlock(passphrase: "StrongPassphrase"): ...'),
        ("app.py", 'reply["password"] = "$hidden$"'),
        ("setup.ps1", "$DbPassword = $Decoder.GetString($Bytes[0..15])"),
        ("setup.ps1", f"<#\n.EXAMPLE\n  Connect -Password '{SECRET}'\n#>"),
        ("task.yaml", "script: |\n  $password = $row2.Value\n  token = Reader.NextToken64(stream)\n  pwd = parts[-1]"),
        ("task.yaml", 'args: "Server=db;Password=$DbPassword;Timeout=5"'),
        ("mail.conf.default", f"password = {SECRET}"),
        ("dev/keys/signing", armour()),
        ("testproject/settings.py", f'SECRET_KEY = "{SECRET}"'),
        ("settings/development.py", f'SECRET_KEY = "{SECRET}"'),
        ("app.py", f"import os\noptions_example = dict(\n    user='a',\n    client_secret='{SECRET}',\n)"),
    ],
)
def test_a_slot_a_part_and_an_example_are_no_secrets(path, text):
    assert found(text, path) == []


@pytest.mark.parametrize(
    ("path", "template", "value"),
    [
        ("start.sh", 'PASSWORD="@"$RANDOM', SECRET),
        ("app.py", "import os\noptions_example = dict(\n    client_secret='@',\n)", SECRET),
        ("users.yml", "password: @", noise(190, HEX)),
    ],
)
def test_what_is_not_worth_reporting_is_still_masked(path, template, value):
    assert value not in redacted(template.replace("@", value), path)


def test_a_token_in_a_comments_example_is_a_hint():
    token = f"eyJ{noise(30)}.eyJ{noise(60, seed=2)}.{noise(43, seed=3)}"
    assert found(f'/**\n * @example {{\n *   "access_token": "{token}"\n * }}\n */\n', "api.d.ts") == []
    assert found(f'/**\n * @example 1\n */\nconst token = "{token}";\n', "api.ts") != []


def test_a_list_of_secret_fields_does_not_garble_a_message():
    code = 'import logging\nFIELDS = {"secret": ["password"]}\ndef show(it):\n    logging.info("%s", it.password)\n'
    assert "`password` is written to the log" in [it.message for it in reviewed({}, {"app.py": code}).findings]
    assert '["password"]' not in redacted(code)


def test_a_host_in_the_pw_domain_is_no_password():
    assert list(RULE.check(TextFile("blocklist", "shop.pw:8888/Kq72mZx9.txt\n"))) == []
    assert list(RULE.check(TextFile("settings", f"shop.pw:{SECRET}\n"))) != []


def test_one_word_of_a_name_gives_a_hint_and_a_whole_folder_nothing():
    text = f'API_KEY = "{SECRET}"'
    assert [bool(it.doubt) for it in RULE.check(TextFile("sample_rates.py", text))] == [True]
    for path in ("samples/rates.py", "cart.spec.js", "cart_spec.rb"):
        assert found(text, path) == []
    assert list(RULE.check(TextFile("samples/rates.py", text))) == []


def test_a_name_in_a_list_takes_only_its_own_value():
    assert found(f'revision, password = "{SECRET}", None') == []


def test_one_credential_in_several_manifests_is_one_finding():
    files = {f"{part}/secrets.yml": f"DB_PASSWORD: {SECRET}\n" for part in ("app", "worker")}
    (finding,) = reviewed({}, files).findings
    assert [(step.path, step.line) for route in finding.other_routes for step in route] == [("worker/secrets.yml", 1)]
    assert SECRET not in repr(finding)


@pytest.mark.parametrize("template", ['jwt.encode({"a": 1}, "@")', 'KEY = "@"\njwt.encode({"a": 1}, KEY)'])
def test_a_key_that_is_known_by_its_use_is_masked(template):
    (finding,) = reviewed({}, "import jwt\n" + template.replace("@", SECRET)).findings
    assert (finding.rule, finding.severity) == ("constant-signing-key", "critical")
    assert SECRET not in repr(finding)


@pytest.mark.parametrize("gap", [" ", "\n    "])
def test_a_password_that_the_environment_replaces_does_not_block(gap):
    text = f'import os\nDB_PASSWORD = os.getenv({gap.strip(" ")}"DB_PASSWORD",{gap}"{PASSWORD}")\n'
    assert [it.severity.value for it in reviewed({}, {"app.py": text}).findings] == ["high"]
    assert reviewed({}, {"app.py": f'DB_PASSWORD = "{PASSWORD}"\n'}).verdict == "block"
