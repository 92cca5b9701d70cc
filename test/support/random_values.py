"""Seeded values of any Paimon type, rich in edge cases, spelled as support/values.py says."""

import json
import random
import struct
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

from support.datatypes import BINARIES, FLOATS, INTEGERS, MAPS, STRINGS, DataType

_BITS = dict(zip(INTEGERS, (8, 16, 32, 64), strict=True))
_TEXTS = ("", " ", "a", "A", "abcdefg", "abcdefgh", "10", "-1.5", "it's", 'a"b\\c', "a/b=c%d", "naïve", "日本語", "😀")
_LONG_PREFIX = "more than sixteen code points "
_EPOCH = datetime(1970, 1, 1)
_SECONDS = (0, -86_400, -2_208_988_800, 951_782_400, 1_767_225_599, 2_147_483_648, 4_102_444_800)


def random_row(rng: random.Random, row: DataType, null_share: float = 0.15) -> list[Any]:
    return [random_value(rng, child, null_share) for child in row.children]


def random_value(rng: random.Random, kind: DataType, null_share: float = 0.15) -> Any:
    if kind.nullable and rng.random() < null_share:
        return None
    if kind.root == "ROW":
        return random_row(rng, kind, null_share)
    if kind.root == "ARRAY":
        return [random_value(rng, kind.children[0], null_share) for _ in range(rng.randrange(4))]
    if kind.root == "VECTOR":
        is_float = kind.children[0].root in FLOATS
        return [rng.randint(-64, 64) / 8 if is_float else rng.randint(-64, 64) for _ in range(kind.parameters[0])]
    if kind.root in MAPS:
        keys, items = kind.entry
        distinct = dict.fromkeys(random_value(rng, keys, 0) for _ in range(rng.randrange(4)))
        is_map = kind.root == "MAP"
        return [[key, random_value(rng, items, null_share) if is_map else rng.randint(1, 3)] for key in distinct]
    if kind.root == "VARIANT":
        return json.dumps(_document(rng, 2), ensure_ascii=False)
    return _scalar(rng, kind)


def _scalar(rng: random.Random, kind: DataType) -> Any:
    size = kind.parameters[0] if kind.parameters else None
    if kind.root == "BOOLEAN":
        return rng.random() < 0.5
    if kind.root in INTEGERS:
        limit = 2 ** (_BITS[kind.root] - 1)
        return rng.choice((rng.choice((-limit, limit - 1)), rng.randint(-9, 9), rng.randrange(-limit, limit)))
    if kind.root in FLOATS:
        return _float(rng, kind.root == "FLOAT")
    if kind.root == "DECIMAL":
        precision, scale = kind.parameters
        digits = rng.choice((0, 10**precision - 1, *(rng.randrange(10 ** rng.randint(1, precision)) for _ in range(4))))
        return f"{Decimal(f'{rng.choice((-1, 1)) * digits}e-{scale}'):f}"
    if kind.root in STRINGS:
        word = "".join(rng.choices("abcxyz", k=rng.randint(1, 9)))
        return rng.choice((rng.choice(_TEXTS), rng.choice(_TEXTS), word, _LONG_PREFIX + word))[:size]
    if kind.root in BINARIES:
        length = size if kind.root == "BINARY" and size else rng.choice((0, 1, 7, 8, 20))
        return rng.choice((rng.randbytes(length), rng.randbytes(length), b"\xff" * length))[:size].hex().upper()
    if kind.root == "DATE":
        days = rng.choice((-719_162, -1, 0, 2_932_896, *(rng.randint(-30_000, 30_000) for _ in range(8))))
        return (date(1970, 1, 1) + timedelta(days=days)).isoformat()
    if kind.root == "TIME":
        second = rng.choice((0, 86_399, rng.randrange(86_400), rng.randrange(86_400)))
        return f"{_EPOCH + timedelta(seconds=second):%H:%M:%S}{_fraction(rng, min(size or 0, 3))}"
    second = rng.choice((rng.choice(_SECONDS), rng.randint(-2_000_000_000, 4_000_000_000)))
    return f"{_EPOCH + timedelta(seconds=second)}{_fraction(rng, 6 if size is None else size)}"


def _float(rng: random.Random, single: bool) -> float | str:
    if rng.random() < 0.1:
        return rng.choice(("NaN", "Infinity", "-Infinity"))
    special = rng.choice((0.0, -0.0, 0.1, 1e10, 1e-4, -3.4e38, 1.4e-45))
    number = rng.choice((special, rng.randint(-40, 40) / 4, rng.uniform(-1e6, 1e6)))
    return float(struct.unpack("f", struct.pack("f", number))[0]) if single else number


def _fraction(rng: random.Random, precision: int) -> str:
    digits = "".join(rng.choices("0123456789", k=rng.choice((0, precision, rng.randint(0, precision)))))
    return f".{digits}".rstrip("0").rstrip(".")


def _document(rng: random.Random, depth: int) -> Any:
    shape = rng.randrange(5) if depth else 0
    if shape >= 3:
        return {name: _document(rng, depth - 1) for name in rng.sample(("a", "b", "é", "list"), rng.randrange(4))}
    if shape == 2:
        return [_document(rng, depth - 1) for _ in range(rng.randrange(4))]
    return rng.choice((None, True, False, 7, -70_000, 2**40, 12.25, 1e300, "x", _LONG_PREFIX * 3, rng.choice(_TEXTS)))
