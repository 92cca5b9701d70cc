"""Builds the wheel and the source archive (PEP 517): make compiles, and this packs what it made.

CC, CPPFLAGS, CFLAGS, LDFLAGS and BUILD are honoured as make honours them.
"""

import base64
import hashlib
import io
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import zipfile
from pathlib import Path
from typing import Any

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

ROOT = Path(__file__).resolve().parents[2]
PACKAGE = ROOT / "ext" / "python" / "sqlite_paimon"
LIBRARIES = ("paimon.so", "libpaimonlite.so", "paimon-python.so")
SOURCES = (".ci/packages", ".packaging", "LICENSE", "Makefile", "README.md", "engine", "ext", "pyproject.toml")
# The Debian package of each header that the build includes.
HEADERS = {
    "stdio.h": "libc6-dev",
    "sqlite3ext.h": "libsqlite3-dev",
    "zstd.h": "libzstd-dev",
    "lz4.h": "liblz4-dev",
    "snappy-c.h": "libsnappy-dev",
    "zlib.h": "zlib1g-dev",
    "bzlib.h": "libbz2-dev",
    "lzma.h": "liblzma-dev",
    "xxhash.h": "libxxhash-dev",
    "roaring/roaring.h": "libroaring-dev",
    "cjson/cJSON.h": "libcjson-dev",
    "curl/curl.h": "libcurl4-openssl-dev",
}

Files = dict[str, bytes]


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    check_build_packages()
    build = ROOT / os.environ.get("BUILD", "build")
    self_contained = shutil.which("apt-get") is not None and _make("dist")
    if not self_contained:
        print("warning: `make dist` does not work here, so the wheel will use this system's libraries", file=sys.stderr)
        _make_all()
    return pack_wheel(Path(wheel_directory), build / "dist" if self_contained else build)


def build_editable(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    check_build_packages()
    _make_all()
    return _write_wheel(Path(wheel_directory), "any", {"sqlite_paimon.pth": f"{PACKAGE.parent}\n".encode()})


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    files = {"PKG-INFO": _metadata().encode()}
    for source in SOURCES:
        files |= _files(ROOT / source, ROOT)
    name = f"{_stem()}.tar.gz"
    with tarfile.open(Path(sdist_directory, name), "w:gz") as archive:
        for path, content in files.items():
            entry = tarfile.TarInfo(f"{_stem()}/{path}")
            entry.size = len(content)
            entry.mtime = int((ROOT / "pyproject.toml").stat().st_mtime)
            entry.mode = 0o755 if content.startswith(b"#!") else 0o644
            archive.addfile(entry, io.BytesIO(content))
    return name


def check_build_packages() -> None:
    """Stops, before a wall of compiler errors, with the packages to install."""
    compiler = shlex.split(os.environ.get("CC", "cc"))
    missing = [package for tool, package in ((compiler[0], "gcc"), ("make", "make")) if not shutil.which(tool)]
    probe = [*compiler, *shlex.split(os.environ.get("CPPFLAGS", "")), "-E", "-x", "c", "-"]
    for header, package in HEADERS.items():
        source = f"#include <{header}>\n".encode()
        if "gcc" in missing or subprocess.run(probe, input=source, capture_output=True).returncode != 0:
            missing.append(package)
    if missing:
        sys.exit(
            "sqlite-paimon is compiled from C, and build packages are missing. On Debian or Ubuntu, run\n\n"
            f"    sudo apt-get install {' '.join(missing)}\n\n"
            "or `.ci/packages` in a checkout. Elsewhere, install your system's equivalents."
        )


def pack_wheel(directory: Path, libraries: Path) -> str:
    """Packs the package with the libraries in a folder. If that has third-party notices, they are self-contained."""
    built = {f"{PACKAGE.name}/{name}": (libraries / name).read_bytes() for name in LIBRARIES}
    platform = re.sub(r"[-.]", "_", sysconfig.get_platform())
    files = _files(PACKAGE, PACKAGE.parent) | built
    notices = libraries / "THIRD-PARTY-NOTICES"
    if notices.exists():
        files[f"{_stem()}.dist-info/licenses/{notices.name}"] = notices.read_bytes()
        versions = [int(minor) for content in built.values() for minor in re.findall(rb"\0GLIBC_2\.(\d+)", content)]
        if versions:
            platform = platform.replace("linux", f"manylinux_2_{max(17, *versions)}")
    return _write_wheel(directory, platform, files)


def _make(target: str) -> bool:
    return subprocess.run(["make", f"-j{os.cpu_count() or 1}", target], cwd=ROOT).returncode == 0


def _make_all() -> None:
    if not _make("all"):
        sys.exit("sqlite-paimon did not compile; the reason is above")


def _files(top: Path, base: Path) -> Files:
    paths = [top] if top.is_file() else sorted(top.rglob("*"))
    wanted = (path for path in paths if path.is_file() and "__pycache__" not in path.parts)
    return {str(path.relative_to(base)): path.read_bytes() for path in wanted}


def _project() -> dict[str, Any]:
    project: dict[str, Any] = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    return project


def _version() -> str:
    return str(
        re.findall(
            r'#define PAIMON_VERSION "(.*)"', (ROOT / "engine/include/paimonlite/paimon_base.h").read_text("utf-8")
        )[0]
    )


def _stem() -> str:
    return f"{PACKAGE.name}-{_version()}"


def _metadata() -> str:
    project = _project()
    lines = [
        "Metadata-Version: 2.4",
        f"Name: {project['name']}",
        f"Version: {_version()}",
        f"Summary: {project['description']}",
        f"License-Expression: {project['license']}",
        "License-File: LICENSE",
        f"Requires-Python: {project['requires-python']}",
        "Description-Content-Type: text/markdown",
        *(f"Classifier: {classifier}" for classifier in project["classifiers"]),
    ]
    for extra, requirements in project["optional-dependencies"].items():
        lines.append(f"Provides-Extra: {extra}")
        lines += [f'Requires-Dist: {requirement}; extra == "{extra}"' for requirement in requirements]
    return "\n".join([*lines, "", (ROOT / project["readme"]).read_text("utf-8")])


def _entry_points() -> str:
    groups = _project().get("entry-points", {})
    return "".join(
        f"[{group}]\n" + "".join(f"{name} = {target}\n" for name, target in entries.items())
        for group, entries in groups.items()
    )


def _write_wheel(directory: Path, platform: str, files: Files) -> str:
    # The libraries are reached through ctypes and SQLite, so one wheel serves every version of Python.
    tag = f"py3-none-{platform}"
    info = f"{_stem()}.dist-info"
    files = files | {
        f"{info}/METADATA": _metadata().encode(),
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nGenerator: sqlite-paimon\nRoot-Is-Purelib: false\nTag: {tag}\n".encode(),
        f"{info}/entry_points.txt": _entry_points().encode(),
        f"{info}/licenses/LICENSE": (ROOT / "LICENSE").read_bytes(),
    }
    record = "".join(f"{path},sha256={_digest(content)},{len(content)}\n" for path, content in files.items())
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()
    name = f"{_stem()}-{tag}.whl"
    with zipfile.ZipFile(directory / name, "w") as wheel:
        for path, content in files.items():
            entry = zipfile.ZipInfo(path)
            entry.external_attr = (0o100755 if path.endswith(".so") else 0o100644) << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return name


def _digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
