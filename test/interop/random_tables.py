"""Has Java Paimon take a random table through a random life: writes, compactions, deletes and schema changes."""

import contextlib
import random
import warnings
from dataclasses import replace
from pathlib import Path

from interop import java_paimon
from interop.java_paimon import JavaError, JavaPaimon
from interop.random_schemas import Column, RandomSchema


class RandomTable:
    """`log` says what was done, for the message of a failure."""

    def __init__(
        self, java: JavaPaimon, path: Path, seed: int, writer_is_in_utc: bool, manifests: str = "avro"
    ) -> None:
        self.rng = random.Random(seed)
        self.schema = schema = RandomSchema(self.rng, writer_is_in_utc)
        if manifests != "avro":
            schema.options["manifest.format"] = manifests
        self.log = [
            f"columns {schema.row_type().to_json()['fields']}",
            f"key {schema.primary_key}, partitions {schema.partitioned_by}, options {schema.options}",
        ]
        self.table = java.create(
            path,
            schema.row_type(),
            primary_key=schema.primary_key,
            partitioned_by=schema.partitioned_by,
            options=schema.options,
        )

    def live(self) -> None:
        steps = [self._write] * 5 + [self._compact, self._overwrite, self._delete, self._cast, self._cast]
        steps += [self._add_column, self._drop_column, self._rename_column, self._change_nested]
        try:
            self._write()
            if self.schema.options.get("bucket") == -2:
                self._compact()
            for _ in range(self.rng.randint(2, 7)):
                self.rng.choice(steps)()
        except JavaError as error:
            # Java fails on about one table in a hundred, as when it compacts a cast that overflows.
            warnings.warn(f"Java gave up at '{self.log[-1]:.80}', so the table ends there: {error}", stacklevel=1)

    def _rows(self) -> list[list[object]]:
        count = self.rng.choice((1, 5, 30, 60, 150))
        return [[self.schema.value(column) for column in self.schema.columns] for _ in range(count)]

    def _write(self) -> None:
        rows = self._rows()
        kinds = self.rng.choices(("+I", "+U", "-U", "-D"), (6, 2, 1, 2), k=len(rows)) if self.schema.retracts else []
        self.log.append(f"write {len(rows)} rows")
        self.table.write(rows, kinds=kinds)

    def _overwrite(self) -> None:
        if not self.schema.primary_key or self.schema.options["bucket"] > 0:
            self.log.append("overwrite")
            self.table.write(self._rows(), overwrite={})

    def _compact(self) -> None:
        if not self.schema.options.get("row-tracking.enabled"):
            self.log.append("compact")
            self.table.compact(full=self.schema.chance(0.6), postpone_buckets=3)

    def _delete(self) -> None:
        if not self.schema.primary_key and self.schema.options.get("deletion-vectors.enabled"):
            self.log.append("delete by vectors")
            self.table.delete_rows((self.schema.selector, "in", self.rng.sample(range(10), 3)))

    def _alter(self, change: java_paimon.Change) -> None:
        self.table.alter(change)
        self.log.append(f"alter {change}")

    def _free_columns(self) -> list[Column]:
        return [column for column in self.schema.columns if not column.fixed]

    def _add_column(self) -> None:
        column = self.schema.free_column()
        self._alter(java_paimon.add_column(column.name, column.type))
        self.schema.columns.append(column)

    def _drop_column(self) -> None:
        """Sometimes adds a new column of the same name, which must not show the old values."""
        if len(self._free_columns()) < 2:
            return
        column = self.rng.choice(self._free_columns())
        self._alter(java_paimon.drop_column(column.name))
        self.schema.columns.remove(column)
        if self.schema.chance(0.5):
            self._alter(java_paimon.add_column(column.name, column.type))
            self.schema.columns.append(column)

    def _rename_column(self) -> None:
        """Sometimes hands the old name on to another column."""
        columns = self._free_columns()
        name = self.schema.new_name()
        for column in self.rng.sample(columns, min(len(columns), self.rng.randint(1, 2))):
            self._alter(java_paimon.rename_column(column.name, name))
            column.name, name = name, column.name

    def _cast(self) -> None:
        for column in self._free_columns():
            if column.becomes and self.schema.chance(0.7):
                with contextlib.suppress(JavaError):  # Java has no cast between many pairs of types.
                    self._alter(java_paimon.retype_column(column.name, column.becomes))
                    column.type, column.draw = column.becomes, None
                column.becomes = None

    def _change_nested(self) -> None:
        """Drops the first field of a ROW, renames the second, and adds one."""
        for column in self._free_columns():
            if column.type.root == "ROW":
                first, second, *others = column.type.names
                added, kind = self.schema.new_name(), self.schema.scalar()
                self._alter(java_paimon.drop_column([column.name, first]))
                self._alter(java_paimon.rename_column([column.name, second], first))
                self._alter(java_paimon.add_column([column.name, added], kind))
                names, children = (first, *others, added), (*column.type.children[1:], kind)
                column.type = replace(column.type, names=names, children=children)
