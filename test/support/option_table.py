"""The rows of engine/base/options/option_list.h, for the tests that audit it."""

import re
from dataclasses import dataclass
from pathlib import Path

ENGINE = Path(__file__).resolve().parents[2] / "engine"

_TEXT = r'(?:"[^"]*"\s*)+'
_ROW = re.compile(
    rf'OPTION\(\s*(\w+),\s*({_TEXT}),\s*(\w+),\s*(NULL|"[^"]*"),\s*(HONOURED|REFUSED|IGNORED|SERVES)(.*)', re.S
)


@dataclass(frozen=True)
class Option:
    id: str
    key: str
    type: str
    default: str | None
    fate: str
    old_keys: list[str]
    words: list[str]
    names: set[str]  # Its operations and traits, such as PM_READING and PM_IMMUTABLE.
    serves: str | None


def _joined(literals: str) -> str:
    return "".join(re.findall(r'"([^"]*)"', literals))


def _parse(row: str) -> Option:
    match = _ROW.match(row)
    assert match, row
    name, key, kind, default, fate, rest = match.groups()
    old_keys = re.search(r"OLD_KEYS\(([^)]*)\)", rest)
    words = re.search(rf"\.words =\s*({_TEXT})", rest)
    return Option(
        id=name,
        key=_joined(key),
        type=kind,
        default=None if default == "NULL" else _joined(default),
        fate=fate,
        old_keys=re.findall(r'"([^"]*)"', old_keys[1]) if old_keys else [],
        words=_joined(words[1]).split() if words else [],
        names=set(re.findall(r"\bPM_\w+", rest)),
        serves=rest.split('"')[1] if fate == "SERVES" else None,
    )


def _rows() -> list[str]:
    folder = ENGINE / "base/options"
    engines = re.findall(r'X\(\w+, "([^"]+)"', (folder / "merge_engines.h").read_text())
    text = (folder / "option_list.h").read_text().replace("PM_MERGE_ENGINE_NAMES", f'"{" ".join(engines)}"')
    return re.findall(r"^OPTION\(.*(?:\n +.*)*", text, re.M)


OPTIONS = [_parse(row) for row in _rows()]
BY_KEY = {option.key: option for option in OPTIONS}
