"""Checks that each folder uses only the layers below it, that the engine knows nothing of SQLite, and that only
engine/base/os/ uses the operating system.

    python .ci/layers.py BUILD   # after make, which puts the objects in BUILD

Includes alone would miss a call to a public function that a higher layer defines, so the symbols of the objects are
checked too.
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

ROOT = Path(__file__).resolve().parents[1]
PUBLIC = PurePosixPath("engine/include/paimonlite")
# A layer may use itself and those after it.
LAYERS = ("api", "upkeep", "write", "exec", "read", "merge", "scan", "meta", "format", "io", "data", "base")

PLATFORM = PurePosixPath("engine/base/os")
# The Python package's glue is built apart from the module and the library, and cannot call the platform layer.
PYTHON = PurePosixPath("ext/python")

# What code outside PLATFORM may use: the parts of standard C that are the same everywhere, and our dependencies.
PORTABLE_HEADERS = re.compile(
    r"(assert|ctype|errno|float|inttypes|limits|math|std(align|arg|atomic|bool|def|int|io|lib)|string|immintrin"
    r"|bzlib|cjson/cJSON|curl/curl|lz4|lzma|roaring/roaring|snappy-c|sqlite3ext|xxhash|zlib|zstd|zstd_errors)\.h"
)
PORTABLE_SYMBOLS = re.compile(
    r"[cm]alloc|realloc|aligned_alloc|free|abort|bsearch|qsort|getenv|l?l?abs|v?snprintf|fprintf|fputs|fputc|fwrite|stderr"
    r"|mem(chr|cmp|cpy|move|set)|str(chr|cmp|cpy|cspn|dup|len|ncmp|pbrk|rchr|spn|str)|strto(d|f|l|ll|ul|ull)"
    r"|(ceil|copysign|fabs|floor|fmax|fmin|fmod|frexp|ldexp|log|log2|log10|nextafter|pow|l?l?round|rint|sqrt|trunc)f?"
    r"|to(lower|upper)"
    r"|(BZ2_|cJSON_|LZ4_|lzma_|roaring_|snappy_|XXH|ZSTD_|crc32|deflate|inflate).*"
    # Compilers add these by themselves.
    r"|_.*|bcmp|stpcpy"
)

_INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)')


def layer_of(path: PurePosixPath) -> int | None:
    in_layer = len(path.parts) > 2 and path.parts[0] == "engine" and path.parts[1] in LAYERS
    return LAYERS.index(path.parts[1]) if in_layer else None


def must_be_portable(source: PurePosixPath) -> bool:
    return PLATFORM not in source.parents and PYTHON not in source.parents


def use_fault(source: PurePosixPath, target: PurePosixPath) -> str | None:
    """Why `source` may not use a private name of `target`, if it may not."""
    if source.parts[0] == "ext":
        return None if target.parts[0] == "ext" else "ext/ may use only what engine/include/ declares"
    own, other = layer_of(source), layer_of(target)
    if own is None or other is None:
        return f"it may not use {target}"
    return f"{LAYERS[own]} may not use the higher layer {LAYERS[other]}" if other < own else None


def include_fault(source: PurePosixPath, target: PurePosixPath) -> str | None:
    if source.parent == PUBLIC:
        return None if len(target.parts) == 1 else "an installed header may include only those beside it"
    if ".." in target.parts or target.parts[0] not in ("engine", "ext", "paimonlite"):
        return "an include must start with engine/, ext/ or paimonlite/"
    return None if target.parts[0] == "paimonlite" else use_fault(source, target)


def text_faults(source: PurePosixPath, text: str) -> Iterator[str]:
    in_engine = source.parts[0] == "engine"
    if in_engine and layer_of(source) is None and PUBLIC not in source.parents:
        yield f"{source}:1: it is in no layer"
    for number, line in enumerate(text.splitlines(), 1):
        if in_engine and "sqlite3" in line.lower():
            yield f"{source}:{number}: the engine may not mention sqlite3"
        include = _INCLUDE.match(line)
        if include is None:
            continue
        if include[1] == '"' or include[2].startswith(("engine/", "ext/")):
            if fault := include_fault(source, PurePosixPath(include[2])):
                yield f"{source}:{number}: {fault}"
        elif must_be_portable(source) and not PORTABLE_HEADERS.fullmatch(include[2]):
            yield f"{source}:{number}: only {PLATFORM}/ may include <{include[2]}>"


def symbol_faults(sources: list[PurePosixPath], build: Path) -> Iterator[str]:
    objects = {str(build / source.with_suffix(".o")): source for source in sources}
    listing = subprocess.check_output(
        ["nm", "--print-file-name", "--extern-only", "--portability", *objects], text=True
    )
    homes: dict[str, PurePosixPath] = {}
    uses: list[tuple[PurePosixPath, str]] = []
    for line in listing.splitlines():
        file, _, rest = line.rpartition(": ")
        symbol, kind = rest.split()[:2]
        if kind == "U":
            uses.append((objects[file], symbol))
        else:
            homes[symbol] = objects[file]
    for source, symbol in uses:
        is_public_call = source.parts[0] == "ext" and symbol.startswith("paimon_")
        if symbol in homes and not is_public_call and (fault := use_fault(source, homes[symbol])):
            yield f"{source}: {symbol} is in {homes[symbol]}: {fault}"
        if symbol not in homes and must_be_portable(source) and not PORTABLE_SYMBOLS.fullmatch(symbol):
            yield f"{source}: only {PLATFORM}/ may use {symbol}"


def main() -> int:
    (build,) = sys.argv[1:]
    paths = sorted(path for top in ("engine", "ext") for path in (ROOT / top).rglob("*.[ch]"))
    files = [PurePosixPath(path.relative_to(ROOT)) for path in paths]
    found = [fault for file in files for fault in text_faults(file, (ROOT / file).read_text("utf-8"))]
    compiled = [file for file in files if file.suffix == ".c" and PYTHON not in file.parents]
    found += symbol_faults(compiled, Path(build))
    print(*found, f"layers: {len(files)} files, {len(found)} faults", sep="\n")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
