"""The committed fixtures, with what Java reads from them."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from support.extension import FIXTURES, fixture_table
from support.values import Dump

FIXTURE_NAMES = sorted(path.parent.name for path in FIXTURES.glob("*/expected.json"))


@dataclass(frozen=True)
class Read:
    options: dict[str, Any]
    dump: Dump


@dataclass(frozen=True)
class Fixture:
    table: Path
    reads: list[Read]  # The first is of the latest state, with no options.
    unordered: list[str]  # ARRAY columns whose order Java leaves open.

    @property
    def latest(self) -> Dump:
        return self.reads[0].dump


@cache
def load_fixture(name: str) -> Fixture:
    expected = json.loads((FIXTURES / name / "expected.json").read_text(encoding="utf-8"))
    reads = [Read(read["options"], Dump.from_json(read)) for read in expected["reads"]]
    return Fixture(fixture_table(name), reads, expected["unordered"])
