"""Where credentials come from, where they go, and where they never show."""

import json
import sqlite3
import ssl
import subprocess
import sys
import time

import pytest

from cloud.proxy import Proxy, Reply
from cloud.s3_server import ACCESS_KEY, BUCKET, SECRET_KEY, configure, key_of
from support import EXTENSION, connect, open_table
from support.writing import create, one, rows

KEYS = f"aws_access_key_id = {ACCESS_KEY}\naws_secret_access_key={SECRET_KEY}\n"
WRONG_KEYS = "aws_access_key_id = other\naws_secret_access_key = wrong\n"


@pytest.fixture(scope="module")
def url(s3):
    db = configure(connect(), s3.settings())
    made = create(db, s3.new_url(), "x INT")
    db.execute("INSERT INTO t VALUES (1)")
    return made


def read(url, settings):
    db = configure(connect(), settings)
    return rows(db, open_table(db, url))


def test_variables(s3, url, monkeypatch):
    keys = s3.temporary_keys()
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", s3.endpoint)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", keys["s3.access-key"])
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", keys["s3.secret-key"])
    with pytest.raises(sqlite3.Error, match="check the keys from the AWS_ variables"):
        read(url, {})
    monkeypatch.setenv("AWS_SESSION_TOKEN", keys["s3.session-token"])
    assert read(url, {}) == [(1,)]
    assert read(url, s3.settings()) == [(1,)]  # The token does not join keys from elsewhere.


def test_profiles(s3, url, monkeypatch, tmp_path):
    (tmp_path / ".aws").mkdir()
    (tmp_path / ".aws/credentials").write_text(f"[default]\n{WRONG_KEYS}\n# A comment\n[ lake ]\r\n{KEYS}")
    (tmp_path / ".aws/config").write_text("[profile lake]\nregion = eu-west-7\n[profile role]\nrole_arn = arn\n")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("AWS_SHARED_CREDENTIALS_FILE")
    monkeypatch.delenv("AWS_CONFIG_FILE")
    with Proxy(s3.port) as proxy:
        endpoint = {"s3.endpoint": proxy.endpoint}
        assert read(url, endpoint | {"s3.profile": "lake"}) == [(1,)]
        assert "/eu-west-7/s3/" in proxy.log[0].headers["authorization"]
        for profile, message in [("", "AWS profile 'default'"), ("no", "no AWS profile 'no'"), ("role", "role_arn")]:
            with pytest.raises(sqlite3.Error, match=message):
                read(url, endpoint | {"s3.profile": profile})
        monkeypatch.setenv("AWS_PROFILE", "lake")
        assert read(url, endpoint) == [(1,)]


def test_keys_that_rotate_are_picked_up(db, s3, url, monkeypatch, tmp_path):
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "keys"))
    (tmp_path / "keys").write_text(f"[default]\n{WRONG_KEYS}")
    with pytest.raises(sqlite3.Error, match="InvalidAccessKeyId"):
        open_table(configure(db, {"s3.endpoint": s3.endpoint}), url)
    (tmp_path / "keys").write_text(f"[default]\n{KEYS}")
    time.sleep(1.1)
    assert rows(db, open_table(db, url)) == [(1,)]


def test_anonymous_access(s3, proxy, url):
    with pytest.raises(sqlite3.Error, match=r"AccessDenied.*anonymous: set s3\.access-key"):
        read(url, {"s3.endpoint": s3.endpoint})
    resources = ["arn:aws:s3:::open", "arn:aws:s3:::open/*"]
    allowed = {"Effect": "Allow", "Principal": "*", "Action": ["s3:GetObject", "s3:ListBucket"], "Resource": resources}
    s3.request("PUT", "/open")
    s3.request("PUT", "/open", {"policy": ""}, json.dumps({"Version": "2012-10-17", "Statement": [allowed]}).encode())
    db = configure(connect(), s3.settings())
    create(db, "s3://open/t", "x INT")
    db.execute("INSERT INTO t VALUES (7)")
    assert read("s3://open/t", s3.settings(proxy.endpoint) | {"s3.anonymous": "true"}) == [(7,)]
    assert not any("authorization" in request.headers for request in proxy.log)


def test_virtual_host_style(s3, proxy, url):
    """libcurl takes every name under localhost for loopback, with no look-up."""
    assert read(url, s3.settings(f"http://localhost:{proxy.port}") | {"s3.path.style.access": "false"}) == [(1,)]
    assert {request.headers["host"] for request in proxy.log} == {f"{BUCKET}.localhost:{proxy.port}"}


def test_other_schemes_and_spellings(s3, url):
    hadoop = {"fs.s3a.endpoint": s3.endpoint, "fs.s3a.access.key": ACCESS_KEY, "fs.s3a.secret.key": SECRET_KEY}
    oss = {"fs.oss.endpoint": s3.endpoint, "fs.oss.accessKeyId": ACCESS_KEY, "fs.oss.accessKeySecret": SECRET_KEY}
    for scheme, settings in [("s3a", hadoop), ("oss", oss), ("oss", hadoop), ("cosn", hadoop)]:
        assert read(f"{scheme}://{BUCKET}//{key_of(url)}/", settings) == [(1,)]
    with pytest.raises(sqlite3.Error, match="anonymous"):  # One store's keys do not go to another.
        read(f"oss://{BUCKET}/{key_of(url)}", hadoop | {"fs.oss.endpoint": s3.endpoint})


def test_tls_is_verified(s3, url, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*request.split(), *names], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    trust = {"http.ca-file": str(certificate)}
    with Proxy(s3.port, tls) as proxy:
        with pytest.raises(sqlite3.Error, match=r"certificate.*set http\.ca-file"):
            read(url, s3.settings(proxy.endpoint))
        with pytest.raises(sqlite3.Error, match="subject name"):
            read(url, s3.settings(f"https://localhost:{proxy.port}") | trust)
        assert proxy.log == []
        db = configure(connect(), s3.settings(f"127.0.0.1:{proxy.port}") | trust)
        create(db, s3.new_url(), "b BYTES")
        db.execute("INSERT INTO t VALUES (randomblob(2000000))")
        assert one(db, "SELECT length(b) FROM t") == 2_000_000
        assert "UNSIGNED-PAYLOAD" in {request.headers["x-amz-content-sha256"] for request in proxy.log}


def test_a_redirect_is_not_followed(s3, proxy, url):
    with Proxy(s3.port) as other:
        proxy.rule = lambda request: Reply(307, headers={"location": other.endpoint + request.target})
        with pytest.raises(sqlite3.Error, match="redirects are not followed"):
            read(url, s3.settings(proxy.endpoint))
        assert other.log == []
    proxy.rule = lambda request: Reply(301, headers={"x-amz-bucket-region": "eu-north-1"})
    with pytest.raises(sqlite3.Error, match="set s3.region to 'eu-north-1'"):
        read(url, s3.settings(proxy.endpoint))


def test_a_table_cannot_choose_the_endpoint(s3_db, s3, proxy, url, tmp_path):
    schema = s3.download(url, tmp_path) / "schema/schema-0"
    options = {"s3.endpoint": proxy.endpoint, "fs.s3a.endpoint": proxy.endpoint}
    schema.write_text(json.dumps(json.loads(schema.read_text()) | {"options": options}))
    assert rows(s3_db, open_table(s3_db, s3.upload(tmp_path))) == [(1,)]
    for key in options:
        with pytest.raises(sqlite3.Error, match="set with paimon_config"):
            open_table(s3_db, url, options={key: proxy.endpoint})
    for location in (f"s3://127.0.0.1:{proxy.port}/t", f"s3://{BUCKET}/../t", "s3:///t", "s3://a?b/t"):
        with pytest.raises(sqlite3.Error, match="bucket's name|may not hold"):
            open_table(s3_db, location)
    assert proxy.log == []


def test_settings(db):
    assert one(db, "SELECT paimon_config('s3.region')") is None
    assert one(db, "SELECT paimon_config('fs.s3a.endpoint.region', 'eu-west-1')") == "eu-west-1"
    assert one(db, "SELECT paimon_config('s3.region')") == "eu-west-1"
    assert one(db, "SELECT paimon_config('s3.region', '')") is None
    bad = {"s3.region": "a/b", "s3.endpoint": "ftp://h", "http.retries": -1, "http.timeout": 0, "s3.anonymous": "2"}
    for key, value in (bad | {"s3.multipart.size": "1 mb", "token": "a\r\nb"}).items():
        with pytest.raises(sqlite3.Error, match=f"'{key}' must be"):
            configure(db, {key: value})


def test_the_secret_shows_nowhere(s3, proxy, tmp_path):
    keys = s3.temporary_keys()
    secret, token = keys["s3.secret-key"], keys["s3.session-token"]
    db = configure(connect(tmp_path / "local.db"), {"s3.endpoint": proxy.endpoint, "token": secret} | keys)
    url = create(db, s3.new_url(), "x INT")
    db.execute("INSERT INTO t VALUES (1)")
    db.execute("SELECT paimon_sync('t', 'copy')")
    said = [one(db, "SELECT paimon_config(?)", key) for key in [*keys, "token"]]
    assert said == ["(hidden)"] * 4
    statements = [
        f"CREATE VIRTUAL TABLE u USING paimon('{url}', 's3.secret-key'='{secret}')",
        f"CREATE VIRTUAL TABLE u USING paimon('{url}2', x INT, 'fs.oss.accessKeySecret'='{secret}')",
        f"CREATE VIRTUAL TABLE u USING paimon('{url}2', x INT, token='{token}')",
        f"CREATE VIRTUAL TABLE u USING paimon('s3://key:{secret}@{BUCKET}/t')",
        f"SELECT paimon_alter('t', 'SET (''s3.secret-key'' = ''{secret}'')')",
        f"SELECT paimon_config('s3.secret-key', '{secret} ')",
        f"SELECT paimon_config('s3.endpoint', 'http://key:{secret}@127.0.0.1')",
        f"SELECT paimon_config('s3.secret', '{secret}')",
        "SELECT * FROM t",
    ]
    for sql in statements:
        if sql == statements[-1]:
            echo = f"<Error><Code>Odd</Code><Message>{secret} {token}</Message></Error>".encode()
            proxy.rule = lambda request, echo=echo: Reply(403, echo)
        with pytest.raises(sqlite3.Error) as failure:
            db.execute(sql).fetchall()
        said.append(str(failure.value))
    assert "HTTP 403 Odd (****" in said[-1]
    db.close()
    s3.download(url, tmp_path / "table")
    places = [text.encode() for text in said] + [file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()]
    assert not [place for place in places if secret[:12].encode() in place or token[:12].encode() in place]
    assert not [request for request in proxy.log if secret in repr(request)]


def test_libcurl_is_loaded_by_the_first_request(s3):
    script = f"""
import sqlite3
db = sqlite3.connect(":memory:")
db.enable_load_extension(True)
db.load_extension({str(EXTENSION)!r})
db.execute("SELECT paimon_config('s3.endpoint', '{s3.endpoint}')")
print("libcurl" in open("/proc/self/maps").read())
try:
    db.execute("CREATE VIRTUAL TABLE t USING paimon('s3://{BUCKET}/none')")
except sqlite3.Error:
    print("libcurl" in open("/proc/self/maps").read())
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["False", "True"]
