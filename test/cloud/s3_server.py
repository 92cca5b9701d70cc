"""A real S3 server on loopback, and a small client for looking into it."""

import fcntl
import hashlib
import hmac
import http.client
import os
import socket
import sqlite3
import subprocess
import threading
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from unittest import mock
from urllib.parse import quote, unquote_plus, urlencode
from xml.etree import ElementTree

PACKAGE = "minio-server=2025.01.20.14.49.07"
ACCESS_KEY = "TESTKEY7QZ3XW9"
SECRET_KEY = "s3cr3t/Vq81+zKpXw47LmNd"
BUCKET = "lake"


def minio_program() -> Path:
    """Installs MinIO from conda-forge the first time."""
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "sqlite-paimon"
    prefix = cache / PACKAGE.replace("=", "-")
    cache.mkdir(parents=True, exist_ok=True)
    with (cache / "minio.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / "bin" / "minio").exists():
            subprocess.run(["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", PACKAGE], check=True)
    return prefix / "bin" / "minio"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port: int = listener.getsockname()[1]
        return port


@contextmanager
def loopback_environment() -> Iterator[None]:
    """Hides the machine's credentials and proxies. A connection that is given no endpoint finds a closed port."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith("AWS_") and not k.lower().endswith("_proxy")}
    files = {"AWS_SHARED_CREDENTIALS_FILE": os.devnull, "AWS_CONFIG_FILE": os.devnull}
    with mock.patch.dict(os.environ, kept | files, clear=True, AWS_ENDPOINT_URL=f"http://127.0.0.1:{free_port()}"):
        yield


def configure(db: sqlite3.Connection, settings: Mapping[str, object]) -> sqlite3.Connection:
    for key, value in settings.items():
        db.execute("SELECT paimon_config(?, ?)", (key, value))
    return db


def key_of(url: str) -> str:
    return url.split("/", 3)[3]


@dataclass(frozen=True)
class Stored:
    size: int
    etag: str
    modified: float


class S3Server:
    """Its methods take URLs in BUCKET, and go straight to the server."""

    def __init__(self, port: int) -> None:
        self.port = port
        self.endpoint = f"http://127.0.0.1:{port}"
        self._local = threading.local()

    def settings(self, endpoint: str | None = None) -> dict[str, str]:
        """For `configure`; pass a proxy's endpoint to go through it."""
        return {"s3.endpoint": endpoint or self.endpoint, "s3.access-key": ACCESS_KEY, "s3.secret-key": SECRET_KEY}

    def new_url(self) -> str:
        return f"s3://{BUCKET}/{uuid.uuid4().hex[:12]}"

    def request(
        self,
        method: str,
        path: str,
        query: Mapping[str, str] | None = None,
        body: bytes = b"",
        headers: Mapping[str, str] | None = None,
        service: str = "s3",
    ) -> tuple[int, bytes]:
        now = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        digest = hashlib.sha256(body).hexdigest()
        sent = {"host": f"127.0.0.1:{self.port}", "x-amz-content-sha256": digest, "x-amz-date": now, **(headers or {})}
        names = ";".join(sorted(sent))
        parameters = urlencode(sorted((query or {}).items()), quote_via=quote)
        lines = [method, quote(path), parameters, *(f"{name}:{sent[name]}" for name in sorted(sent)), "", names, digest]
        scope = f"{now[:8]}/us-east-1/{service}/aws4_request"
        text = f"AWS4-HMAC-SHA256\n{now}\n{scope}\n" + hashlib.sha256("\n".join(lines).encode()).hexdigest()
        key = f"AWS4{SECRET_KEY}".encode()
        for part in [*scope.split("/"), text]:
            key = hmac.digest(key, part.encode(), "sha256")
        sent["authorization"] = (
            f"AWS4-HMAC-SHA256 Credential={ACCESS_KEY}/{scope}, SignedHeaders={names}, Signature={key.hex()}"
        )
        # The server closes connections that idle.
        if time.monotonic() > getattr(self._local, "fresh_until", 0):
            self._local.connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
            self._local.fresh_until = time.monotonic() + 5
        self._local.connection.request(method, quote(path) + (f"?{parameters}" if query else ""), body, sent)
        reply = self._local.connection.getresponse()
        content = reply.read()
        if reply.status >= 300:
            self._local.connection.close()  # The server may, without saying so.
        return reply.status, content

    def _succeed(self, method: str, path: str, query: Mapping[str, str] | None = None, body: bytes = b"") -> bytes:
        status, reply = self.request(method, path, query, body)
        if status == 404:
            raise FileNotFoundError(path)
        assert status < 300, (method, path, status, reply)
        return reply

    def put(self, url: str, content: bytes) -> None:
        self._succeed("PUT", f"/{BUCKET}/{key_of(url)}", body=content)

    def get(self, url: str) -> bytes:
        return self._succeed("GET", f"/{BUCKET}/{key_of(url)}")

    def delete(self, url: str) -> None:
        self._succeed("DELETE", f"/{BUCKET}/{key_of(url)}")

    def objects(self, url: str) -> dict[str, Stored]:
        """Everything under a folder, by relative path."""
        prefix = key_of(url) + "/"
        query = {"list-type": "2", "encoding-type": "url", "prefix": prefix}
        found = {}
        while True:
            page = ElementTree.fromstring(self._succeed("GET", f"/{BUCKET}", query))
            for item in page.iterfind("{*}Contents"):
                key, size, etag, when = (item.findtext("{*}" + n, "") for n in ("Key", "Size", "ETag", "LastModified"))
                stored = Stored(int(size), etag, datetime.fromisoformat(when).timestamp())
                found[unquote_plus(key).removeprefix(prefix)] = stored
            if not (token := page.findtext("{*}NextContinuationToken")):
                return found
            query["continuation-token"] = token

    def unfinished_uploads(self, url: str) -> list[str]:
        page = ElementTree.fromstring(self._succeed("GET", f"/{BUCKET}", {"uploads": ""}))
        keys = [key.text or "" for key in page.iterfind("{*}Upload/{*}Key")]
        return [key for key in keys if key.startswith(key_of(url))]

    def upload(self, folder: Path, url: str | None = None) -> str:
        """Copies a folder to `url`, or to a new place, and returns that."""
        url = url or self.new_url()
        for file in sorted(folder.rglob("*")):
            if file.is_file():
                self.put(f"{url}/{file.relative_to(folder)}", file.read_bytes())
        return url

    def download(self, url: str, folder: Path) -> Path:
        for name in self.objects(url):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(self.get(f"{url}/{name}"))
        return folder

    def temporary_keys(self) -> dict[str, str]:
        """Settings with a session token, from the server's AssumeRole."""
        form = b"Action=AssumeRole&Version=2011-06-15&DurationSeconds=3600"
        headers = {"content-type": "application/x-www-form-urlencoded"}
        status, reply = self.request("POST", "/", body=form, headers=headers, service="sts")
        assert status == 200, reply
        names = {"s3.access-key": "AccessKeyId", "s3.secret-key": "SecretAccessKey", "s3.session-token": "SessionToken"}
        return {key: ElementTree.fromstring(reply).findtext(".//{*}" + name, "") for key, name in names.items()}


def _make_bucket(server: S3Server, process: subprocess.Popen[bytes]) -> bool:
    deadline = time.monotonic() + 180
    while process.poll() is None and time.monotonic() < deadline:
        try:
            if S3Server(server.port).request("PUT", f"/{BUCKET}")[0] in (200, 409):
                return True
        except (OSError, http.client.HTTPException):
            pass
        time.sleep(0.1)
    return False


@contextmanager
def running_server(folder: Path) -> Iterator[S3Server]:
    """MinIO on a free port, with its data in `folder`. It makes no connection of its own."""
    server = S3Server(free_port())
    environment = {
        "HOME": str(folder),
        "MINIO_ROOT_USER": ACCESS_KEY,
        "MINIO_ROOT_PASSWORD": SECRET_KEY,
        "MINIO_DOMAIN": "localhost",
        "MINIO_UPDATE": "off",
        "MINIO_BROWSER": "off",
        "MINIO_CALLHOME_ENABLE": "off",
        "MINIO_SCANNER_SPEED": "slowest",
        "MINIO_API_ODIRECT": "off",
        "MINIO_CI_CD": "on",
    }
    command = [str(minio_program()), "server", "--quiet", "--address", f"127.0.0.1:{server.port}", str(folder / "data")]
    with (folder / "minio.log").open("wb") as log:
        process = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
    try:
        assert _make_bucket(server, process), (folder / "minio.log").read_text()
        puts = [server.request("PUT", f"/{BUCKET}/once", headers={"if-none-match": "*"})[0] for _ in range(2)]
        assert puts == [200, 412], "the server must honour If-None-Match"
        yield server
    finally:
        process.kill()
        process.wait()
