"""Checks the direction of every #include, and that the engine knows nothing of SQLite."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

# A layer may include itself and those after it.
LAYERS = ("upkeep", "write", "read", "scan", "meta", "format", "io", "data", "base")

_INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)')


def is_public(path: PurePosixPath) -> bool:
    return path.parent == PurePosixPath("engine") and path.match("paimon*.h")


def layer_of(path: PurePosixPath) -> int | None:
    in_layer = len(path.parts) > 2 and path.parts[0] == "engine" and path.parts[1] in LAYERS
    return LAYERS.index(path.parts[1]) if in_layer else None


def include_fault(source: PurePosixPath, target: PurePosixPath) -> str | None:
    if is_public(source) and is_public(source.parent / target):
        return None  # Public headers are installed side by side.
    if ".." in target.parts or target.parts[0] not in ("engine", "ext"):
        return "an include must give the path from the root, into engine/ or ext/"
    if is_public(target):
        return None
    if source.parts[0] == "ext":
        return None if target.parts[0] == "ext" else "ext/ may use only the engine's public headers"
    own, other = layer_of(source), layer_of(target)
    if own is None or other is None:
        return f"it may not include {target}"
    return f"{LAYERS[own]} may not include the higher layer {LAYERS[other]}" if other < own else None


def faults(source: PurePosixPath, text: str) -> Iterator[str]:
    in_engine = source.parts[0] == "engine"
    if in_engine and layer_of(source) is None and not is_public(source):
        yield f"{source}:1: it is in no layer"
    for number, line in enumerate(text.splitlines(), 1):
        if in_engine and "sqlite3" in line.lower():
            yield f"{source}:{number}: the engine may not mention sqlite3"
        include = _INCLUDE.match(line)
        is_ours = include is not None and (include[1] == '"' or include[2].startswith(("engine/", "ext/")))
        if include and is_ours and (fault := include_fault(source, PurePosixPath(include[2]))):
            yield f"{source}:{number}: {fault}"


def main() -> int:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parents[1]
    files = sorted(path for top in ("engine", "ext") for path in (root / top).rglob("*.[ch]"))
    found = [
        fault for path in files for fault in faults(PurePosixPath(path.relative_to(root)), path.read_text("utf-8"))
    ]
    print(*found, f"layers: {len(files)} files, {len(found)} faults", sep="\n")
    return 1 if found or not files else 0


if __name__ == "__main__":
    sys.exit(main())
