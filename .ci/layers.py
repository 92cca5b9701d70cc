"""Checks that each folder uses only the layers below it, and that the engine knows nothing of SQLite.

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
LAYERS = ("api", "upkeep", "write", "read", "merge", "scan", "meta", "format", "io", "data", "base")

_INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)')


def layer_of(path: PurePosixPath) -> int | None:
    in_layer = len(path.parts) > 2 and path.parts[0] == "engine" and path.parts[1] in LAYERS
    return LAYERS.index(path.parts[1]) if in_layer else None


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
        is_ours = include is not None and (include[1] == '"' or include[2].startswith(("engine/", "ext/")))
        if include and is_ours and (fault := include_fault(source, PurePosixPath(include[2]))):
            yield f"{source}:{number}: {fault}"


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


def main() -> int:
    (build,) = sys.argv[1:]
    paths = sorted(path for top in ("engine", "ext") for path in (ROOT / top).rglob("*.[ch]"))
    files = [PurePosixPath(path.relative_to(ROOT)) for path in paths]
    found = [fault for file in files for fault in text_faults(file, (ROOT / file).read_text("utf-8"))]
    compiled = [file for file in files if file.suffix == ".c" and file.parts[:2] != ("ext", "python")]
    found += symbol_faults(compiled, Path(build))
    print(*found, f"layers: {len(files)} files, {len(found)} faults", sep="\n")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
