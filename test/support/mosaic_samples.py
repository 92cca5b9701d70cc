"""Random Mosaic schemas, data and options, and the reference package to write and read them."""

import io
import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Context, Decimal
from typing import Any

import mosaic
import pyarrow as pa

_REFERENCE_OPTIONS = {
    "bucket_count": "num_buckets",
    "compression": "compression",
    "zstd_level": "zstd_level",
    "row_group_bytes": "row_group_max_size",
    "dictionary_bytes": "max_dict_total_bytes",
    "dictionary_entries": "max_dict_entries",
    "page_threshold_bytes": "page_size_threshold",
}
_PLAIN_TYPES = (
    *(pa.bool_(), pa.int8(), pa.int16(), pa.int32(), pa.int64(), pa.float32(), pa.float64()),
    *(pa.date32(), pa.time32("ms"), pa.string(), pa.string(), pa.binary()),
)
_WORDS = ("sensor", "temperature", "status", "value", "a", "Z", "_", "007", "north east")


def reference_write(
    schema: pa.Schema, batches: Iterable[pa.RecordBatch], statistics: Sequence[str] = (), **options: int
) -> bytes:
    """Takes options under our names."""
    renamed = {_REFERENCE_OPTIONS[name]: value for name, value in options.items()}
    file = io.BytesIO()
    with mosaic.MosaicWriter(file, schema, mosaic.WriterOptions(stats_columns=list(statistics), **renamed)) as writer:
        for batch in batches:
            writer.write(batch)
    return file.getvalue()


def reference_reader(data: bytes) -> Any:
    return mosaic.MosaicReader.from_input_file(lambda offset, size: data[offset : offset + size], len(data))


def _scalar_type(rng: random.Random) -> pa.DataType:
    choice = rng.random()
    if choice < 0.15:
        precision = rng.choice((1, 9, 18, 19, 38))
        return pa.decimal128(precision, rng.randint(0, precision))
    if choice < 0.3:
        return pa.timestamp(rng.choice(("ms", "us", "ns")), rng.choice((None, "UTC", "Asia/Shanghai")))
    return rng.choice(_PLAIN_TYPES)


def _field(rng: random.Random, name: str, depth: int = 0) -> pa.Field:
    choice = rng.random() + (depth == 3)
    if choice < 0.15:
        kind = pa.list_(_field(rng, rng.choice(("item", "element")), depth + 1))
    elif choice < 0.25:
        kind = pa.map_(_scalar_type(rng), _field(rng, "value", depth + 1))
    else:
        kind = _scalar_type(rng)
    return pa.field(name, kind, nullable=rng.random() < 0.8)


def _scalar(rng: random.Random, kind: pa.DataType) -> object:
    if kind == pa.bool_():
        return rng.random() < 0.5
    if pa.types.is_floating(kind):
        return rng.choice((rng.uniform(-1e6, 1e6), rng.random(), rng.random(), float("inf"), -1.5))
    if pa.types.is_decimal(kind):
        bound = 10 ** rng.randint(1, kind.precision) - 1
        return Decimal(rng.randint(-bound, bound)).scaleb(-kind.scale, Context(prec=38))
    if kind in (pa.string(), pa.binary()):
        size = rng.choice((0, 1, 3, 7, 8, 20, 33, 127, 128, 300))
        return (
            rng.randbytes(size) if kind == pa.binary() else "".join(rng.choices(rng.choice(("ab", "aé€😀\0")), k=size))
        )
    if kind == pa.time32("ms"):
        return rng.randrange(86_400_000)
    bound = 1 << rng.choice((3, kind.bit_width - 1))
    return rng.choice((-bound, bound - 1, rng.randrange(-bound, bound), rng.randrange(-bound, bound)))


def _values(rng: random.Random, field: pa.Field, count: int) -> list[Any]:
    """Each column, at each depth, leans to one of the encodings."""
    kind = field.type
    null_share = rng.choice((0, 0, 0.1, 0.9, 1)) if field.nullable else 0
    if pa.types.is_nested(kind):
        choices = rng.choice(((0,), (2,), (0, 1, 2, 3)))
        sizes = [rng.choice(choices) for _ in range(count)]
        parts = [kind.key_field, kind.item_field] if pa.types.is_map(kind) else [kind.value_field]
        columns = [_values(rng, part, sum(sizes)) for part in parts]
        items = iter(columns[0]) if len(parts) == 1 else zip(*columns, strict=True)
        values: list[Any] = [[next(items) for _ in range(size)] for size in sizes]
    else:
        pool = [_scalar(rng, kind) for _ in range(min(rng.choice((1, 2, 5, 70, 200, 1000)), count))]
        values = rng.choices(pool, k=count) if pool else []
    return [None if rng.random() < null_share else value for value in values]


def _has_statistics(kind: pa.DataType) -> bool:
    return not (pa.types.is_nested(kind) or kind == pa.binary() or (pa.types.is_decimal(kind) and kind.precision > 18))


@dataclass(frozen=True)
class Sample:
    schema: pa.Schema
    batches: Sequence[pa.RecordBatch]
    statistics: Sequence[str]
    options: Mapping[str, int]

    @property
    def table(self) -> pa.Table:
        return pa.Table.from_batches(self.batches, self.schema)


def sample(seed: int) -> Sample:
    rng = random.Random(seed)
    words = (*_WORDS, "größe", "größer", "温度") if rng.random() < 0.3 else _WORDS
    width = rng.choice((1, 3, 12, 40))
    names = dict.fromkeys("_".join(rng.choices(words, k=rng.randint(1, 6))) for _ in range(width))
    schema = pa.schema(_field(rng, name) for name in names)
    batches = []
    for rows in rng.choices((0, 1, 9, 64, 100, 3000 // width), k=rng.randint(0, 4)):
        start = rng.choice((0, 0, 3))
        columns = [pa.array(_values(rng, field, start + rows), field.type) for field in schema]
        batches.append(pa.record_batch(columns, schema=schema).slice(start))
    options = {
        "bucket_count": rng.choice((0, 1, 2, 7)),
        "compression": rng.choice((0, 1, 1)),
        "zstd_level": rng.choice((-1, 1, 3)),
        "row_group_bytes": rng.choice((1, 5000, 1 << 28, 1 << 28)),
        "dictionary_bytes": rng.choice((64, 32768, 1 << 20)),
        "dictionary_entries": rng.choice((2, 255, 255, 1000)),
        "page_threshold_bytes": rng.choice((1, 200, 32768)),
    }
    return Sample(schema, batches, [f.name for f in schema if _has_statistics(f.type) and rng.random() < 0.5], options)
