"""The append table in another format, or with deletion vectors, beside our own time on the plain Parquet one."""

from bench import readers
from bench.data import Data
from bench.harness import OURS, Row, within
from bench.query import EVERY_COLUMN, Q6, SUM
from bench.readers import DUCKDB

PARQUET = "ours on Parquet"
NO_VECTORS = "ours without vectors"

_QUESTIONS: list[tuple[str, str, readers.Question]] = [
    ("sum", "`sum(l_partkey)`", SUM),
    ("q6", "TPC-H Q6", Q6),
    ("all", "Every column", EVERY_COLUMN),
]


def format_rows(file_format: str, label: str, factor: float) -> list[Row]:
    return [
        Row(
            f"{file_format}-{name}",
            f"{title}, {label}",
            {
                OURS: readers.ours_cold(lambda data: data.append(file_format), question),
                PARQUET: readers.ours_cold(Data.append, question),
            },
            [within(PARQUET, factor)],
        )
        for name, title, question in _QUESTIONS
    ]


def _deletion_rows() -> list[Row]:
    return [
        Row(
            f"deletions-{name}",
            f"{title}, 5% deleted by vectors",
            {
                **readers.ours(Data.with_deletions, question),
                DUCKDB: readers.duck(Data.append, question, lambda data: f"l_suppkey > {data.last_deleted_supplier}"),
                NO_VECTORS: readers.baseline(readers.ours_cold(Data.append, question)),
            },
            [within(NO_VECTORS, 1.2)],
        )
        for name, title, question in _QUESTIONS[:2]
    ]


def rows(_: Data) -> list[Row]:
    return format_rows("orc", "ORC", 1.5) + _deletion_rows()
