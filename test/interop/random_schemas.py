"""A random but valid table definition: columns with their sources of values, keys, and options."""

import random
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from support.datatypes import BINARIES, FLOATS, STRINGS, DataType, parse
from support.random_values import random_value

_SCALARS = (
    *("BOOLEAN", "TINYINT", "SMALLINT", "INT", "BIGINT", "FLOAT", "DOUBLE"),
    *("DECIMAL(5, 2)", "DECIMAL(18, 0)", "DECIMAL(19, 4)", "DECIMAL(38, 10)"),
    *("CHAR(4)", "VARCHAR(8)", "STRING", "STRING", "BINARY(3)", "BYTES", "DATE", "TIME(0)", "TIME(3)"),
    *("TIMESTAMP(0)", "TIMESTAMP(3)", "TIMESTAMP(6)", "TIMESTAMP(9)"),
    *("TIMESTAMP(3) WITH LOCAL TIME ZONE", "TIMESTAMP(6) WITH LOCAL TIME ZONE"),
)
_CODECS = {
    "parquet": ("zstd", "snappy", "gzip", "lz4", "none"),
    "orc": ("zstd", "snappy", "zlib", "lz4", "lzo", "none"),
    "avro": ("zstd", "snappy", "deflate", "bzip2", "xz"),
}
_ANY_TYPE_FUNCTIONS = ("last_value", "last_non_null_value", "first_value", "first_non_null_value")
_RETRACTING_FUNCTIONS = ("sum", "product", "collect", "merge_map", "nested_update", "last_value", "last_non_null_value")


@dataclass
class Column:
    name: str
    type: DataType
    draw: Callable[[], Any] | None = None  # Any value of the type when None.
    fixed: bool = False  # Keys and options name it, so schema changes leave it alone.
    becomes: DataType | None = None  # The type that its values were chosen to survive a cast to.


@dataclass
class RandomSchema:
    rng: random.Random
    writer_is_in_utc: bool
    columns: list[Column] = field(default_factory=list)
    primary_key: list[str] = field(default_factory=list)
    partitioned_by: list[str] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)
    unordered: list[str] = field(default_factory=list)  # ARRAY columns whose order Java leaves open.
    retracts: bool = False  # Rows may be -U and -D.
    selector: str = ""  # In an append table, a column of the numbers 0 to 9 to delete by.
    _names_used: int = 0

    def __post_init__(self) -> None:
        self.file_format = self.rng.choice(("parquet", "parquet", "orc", "orc", "avro"))
        has_key = self.chance(0.7)
        self._choose_storage()
        self._choose_partitions(nullable=not has_key)
        self.columns += [self.free_column() for _ in range(self.rng.randint(1, 5))]
        if has_key:
            self._choose_key()
        else:
            self._choose_append_layout()
        self._choose_indexes()
        self.rng.shuffle(self.columns)

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def new_name(self) -> str:
        self._names_used += 1
        return f"c{self._names_used}"

    def row_type(self) -> DataType:
        return DataType("ROW", children=tuple(c.type for c in self.columns), names=tuple(c.name for c in self.columns))

    def value(self, column: Column) -> Any:
        return column.draw() if column.draw else random_value(self.rng, column.type)

    def scalar(self, *excluded_roots: str) -> DataType:
        kinds = [parse(text) for text in _SCALARS if text != "TIMESTAMP(9)" or self.file_format != "avro"]
        return self.rng.choice([kind for kind in kinds if kind.root not in excluded_roots])

    def any_type(self, depth: int = 2) -> DataType:
        root = self.rng.choice(("ARRAY", "MAP", "ROW", "MULTISET")) if depth and self.chance(0.25) else None
        if root is None:
            return self.scalar()
        if root == "ARRAY":
            return DataType(root, children=(self.any_type(depth - 1),))
        if root == "ROW":
            children = tuple(self.any_type(depth - 1) for _ in range(self.rng.randint(2, 3)))
            return DataType(root, children=children, names=tuple(self.new_name() for _ in children))
        # Java cannot write any other MULTISET to Avro.
        only_text = root == "MULTISET" and self.file_format == "avro"
        key = DataType("STRING") if only_text else self.scalar(*FLOATS, *BINARIES, "CHAR")
        return DataType(root, children=(key, self.any_type(depth - 1)) if root == "MAP" else (key,))

    def free_column(self) -> Column:
        """One that schema changes may rename, drop or cast."""
        if self.file_format == "parquet" and self.chance(0.05):
            return Column(self.new_name(), DataType("VARIANT"))
        column = Column(self.new_name(), self.any_type())
        if column.type.children:
            return column
        column.becomes = target = self.scalar()
        if column.type.root in STRINGS and target.root not in (*STRINGS, *BINARIES):
            column.type = DataType("STRING")
            column.draw = lambda: None if self.chance(0.1) else str(self._finite(target))
        elif column.type.root in FLOATS and target.root == "DECIMAL":
            source = column.type
            column.draw = lambda: self._finite(source)
        elif column.type.root == "BIGINT" and target.root.startswith("TIMESTAMP"):
            # Seconds that overflow wrap around in Java; the extension refuses them.
            column.draw = lambda: random_value(self.rng, DataType("INT"))
        elif column.type.root in BINARIES and target.root in STRINGS:
            column.draw = lambda: bytes(self.rng.choices(b"abc ", k=3)).hex()
        return column

    def _finite(self, kind: DataType) -> Any:
        while (value := random_value(self.rng, kind, 0)) in ("NaN", "Infinity", "-Infinity"):
            pass
        return value

    def _add_fixed(self, kind: DataType | str, draw: Callable[[], Any] | None = None) -> str:
        self.columns.append(Column(self.new_name(), parse(kind) if isinstance(kind, str) else kind, draw, fixed=True))
        return self.columns[-1].name

    def _add_pooled(self, kind: DataType, size: int) -> str:
        """A column with few values, so that rows meet."""
        pool = [random_value(self.rng, kind) for _ in range(size)]
        return self._add_fixed(kind, lambda: self.rng.choice(pool))

    def _choose_storage(self) -> None:
        self.options |= {
            "file.format": self.file_format,
            "file.compression": self.rng.choice(_CODECS[self.file_format]),
            "manifest.merge-min-count": self.rng.choice((2, 30)),
            "metadata.stats-mode": self.rng.choice(("truncate(16)", "truncate(2)", "full", "counts", "none")),
            "metadata.stats-dense-store": self.chance(0.7),
        }
        if self.chance(0.3):
            self.options |= {"source.split.target-size": "1 b"}
        if self.file_format == "parquet":
            self.options |= {"parquet.enable.dictionary": self.chance(0.6)}
        if self.chance(0.5):
            self.options |= {"parquet.page.row.count.limit": 7, "parquet.page.size.row.check.min": 7}
            self.options |= {"orc.row.index.stride": 1000, "file.block-size": "2 kb"}
        elif self.file_format == "parquet":  # Java fails to read its own version 2 strings from several pages.
            self.options["parquet.writer.version"] = self.rng.choice(("v1", "v2"))

    def _choose_partitions(self, nullable: bool) -> None:
        legacy = self.options["partition.legacy-name"] = self.chance(0.5)
        # Java names a binary partition by an object's address, and a local-zoned one by its own zone.
        excluded = (*BINARIES, *(() if legacy or self.writer_is_in_utc else ("TIMESTAMP_LTZ",)))
        for _ in range(self.rng.choice((0, 0, 1, 1, 2))):
            self.partitioned_by.append(self._add_pooled(replace(self.scalar(*excluded), nullable=nullable), 2))

    def _choose_deletion_vectors(self) -> None:
        if self.chance(0.3):
            self.options |= {"deletion-vectors.enabled": True, "deletion-vectors.bitmap64": self.chance(0.5)}

    def _choose_fixed_buckets(self, candidates: list[str]) -> None:
        bucket_key = self.rng.sample(candidates, self.rng.randint(1, len(candidates)))
        self.options["bucket"] = self.rng.choice((1, 2, 3, 5, 7))
        if not self.primary_key or self.chance(0.3):
            self.options["bucket-key"] = ",".join(bucket_key)
            roots = [column.type.root for column in self.columns if column.name in bucket_key]
            if roots in (["INT"], ["BIGINT"]):
                self.options["bucket-function.type"] = self.rng.choice(("default", "mod", "hive"))

    def _choose_append_layout(self) -> None:
        self.selector = self._add_fixed("INT", lambda: self.rng.randrange(10))
        if self.chance(0.4):
            self._choose_fixed_buckets([self.selector, self._add_pooled(self.scalar(), 12)])
        elif self.chance(0.3):
            self.options["row-tracking.enabled"] = True
            return
        self._choose_deletion_vectors()

    def _choose_key(self) -> None:
        width = self.rng.choice((1, 1, 2, 3))
        key = [self._add_pooled(replace(self.scalar(), nullable=False), (40, 7, 4)[width - 1]) for _ in range(width)]
        self.primary_key = key + self.partitioned_by
        self.rng.shuffle(self.primary_key)
        engine = self.rng.choice(("deduplicate",) * 3 + ("partial-update", "aggregation") * 2 + ("first-row",))
        self.options |= {
            "merge-engine": engine,
            "write-only": self.chance(0.5),
            "data-file.thin-mode": self.chance(0.2),
        }
        self.options["num-sorted-run.compaction-trigger"] = self.rng.choice((2, 3, 5))
        mode = self.rng.choice(("fixed",) * 3 + ("dynamic", "cross-partition", "postpone"))
        if mode == "fixed":
            self._choose_fixed_buckets(key)
        elif mode == "postpone" and engine == "deduplicate" and self.file_format == "avro":
            self.options["bucket"] = -2  # Rows wait in Avro files, so only Avro's types and codecs will do.
        else:
            self.options |= {"bucket": -1, "dynamic-bucket.target-row-num": 10}
        if mode == "cross-partition" and engine == "deduplicate":
            self.primary_key = key
        self._choose_engine(engine, may_order=mode != "cross-partition")

    def _choose_engine(self, engine: str, may_order: bool) -> None:
        if engine == "first-row":
            self.options |= {"write-only": False}
            self.retracts = self.options["ignore-delete"] = self.chance(0.5)
            return
        self._choose_deletion_vectors()
        if engine == "partial-update" and self.chance(0.5):
            self._add_sequence_groups()
            return
        if may_order and self.chance(0.3):
            fields = [self._add_pooled(self.scalar(), 4) for _ in range(self.rng.randint(1, 2))]
            self.options["sequence.field"] = ",".join(fields)
            self.options["sequence.field.sort-order"] = self.rng.choice(("ascending", "descending"))
        self.retracts = self.chance(0.7)
        if engine == "aggregation":
            for _ in range(self.rng.randint(1, 6)):
                self._add_aggregate()
            if not any(option.endswith(".ignore-retract") for option in self.options):
                self.options["aggregation.remove-record-on-delete"] = self.chance(0.5)
        elif engine == "partial-update" and self.retracts:
            self.options[self.rng.choice(("ignore-delete", "partial-update.remove-record-on-delete"))] = True

    def _add_sequence_groups(self) -> None:
        self.retracts = self.chance(0.6)
        for _ in range(self.rng.randint(1, 2)):
            sequences = [self._add_pooled(self.scalar(), 4) for _ in range(self.rng.randint(1, 2))]
            members = [self._add_aggregate() if self.chance(0.5) else self._add_fixed(self.any_type()) for _ in "ab"]
            self.options[f"fields.{','.join(sequences)}.sequence-group"] = ",".join(members)
        if self.chance(0.3):
            self.options["partial-update.remove-record-on-sequence-group"] = sequences[0]

    def _add_aggregate(self) -> str:
        function, kind, draw, extra = self._aggregate()
        name = self._add_fixed(kind, (lambda: None if self.chance(0.15) else draw()) if draw else None)
        if self.retracts and (function not in _RETRACTING_FUNCTIONS or self.chance(0.2)):
            extra["ignore-retract"] = True
        if extra.get("distinct") or "nested-key" in extra:
            self.unordered.append(name)
        self.options |= {
            f"fields.{name}.{key}": value for key, value in (extra | {"aggregate-function": function}).items()
        }
        return name

    def _aggregate(self) -> tuple[str, DataType | str, Callable[[], Any] | None, dict[str, Any]]:
        """A function, a type that it takes, values that cannot overflow it, and its options."""
        rng = self.rng

        def some_keys() -> list[int]:
            return rng.sample(range(4), rng.randrange(3))

        def pairs() -> list[Any]:
            return [[key, rng.choice(("x", "y", None))] for key in some_keys()]

        numeric = rng.choice(("SMALLINT", "INT", "BIGINT", "FLOAT", "DOUBLE", "DECIMAL(12, 2)", "DECIMAL(30, 4)"))
        choices: list[tuple[str, DataType | str, Callable[[], Any] | None, dict[str, Any]]] = [
            ("sum", numeric, lambda: rng.randint(-50, 50), {}),
            ("product", numeric, lambda: rng.choice((1, -1, 2, 0.5) if numeric in FLOATS else (1, -1)), {}),
            (rng.choice(("min", "max")), self.scalar("BOOLEAN"), None, {}),
            (rng.choice(_ANY_TYPE_FUNCTIONS), self.any_type(), None, {}),
            (rng.choice(("bool_and", "bool_or")), "BOOLEAN", None, {}),
            ("listagg", "STRING", None, {"list-agg-delimiter": rng.choice((",", "--"))}),
            ("collect", "ARRAY<INT>", some_keys, {"distinct": self.chance(0.5)}),
            ("merge_map", "MAP<INT, STRING>", pairs, {}),
            ("nested_update", "ARRAY<ROW<k INT, v STRING>>", pairs, {"nested-key": "k"} if self.chance(0.5) else {}),
        ]
        return rng.choice(choices)

    def _choose_indexes(self) -> None:
        indexable = ("TINYINT", "SMALLINT", "INT", "BIGINT", "DATE", "TIMESTAMP", "TIMESTAMP_LTZ")
        kinds = {
            "bloom-filter": (*indexable, *STRINGS, *FLOATS, "BYTES", "TIME"),
            "bitmap": (*indexable, *STRINGS, *FLOATS, "BOOLEAN", "TIME"),
            "range-bitmap": ("TINYINT", "SMALLINT", "INT", "DATE", *STRINGS, *FLOATS, "BOOLEAN"),
            "bsi": ("TINYINT", "SMALLINT", "INT", "DATE", "TIME"),
        }
        for kind, roots in kinds.items():
            columns = [c for c in self.columns if c.type.root in roots and c.name not in self.partitioned_by]
            if columns and self.chance(0.2):
                column = self.rng.choice(columns)
                column.fixed = True
                self.options[f"file-index.{kind}.columns"] = column.name
                if kind == "bloom-filter":
                    self.options[f"file-index.{kind}.{column.name}.items"] = 100
