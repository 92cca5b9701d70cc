"""Paimon's types, from SQL text and from and to the JSON of a schema file."""

import re
from dataclasses import dataclass, replace
from typing import Any

INTEGERS = ("TINYINT", "SMALLINT", "INT", "BIGINT")
FLOATS = ("FLOAT", "DOUBLE")
STRINGS = ("CHAR", "VARCHAR", "STRING")
SHAPES = ("GEOMETRY", "GEOGRAPHY")
BINARIES = ("BINARY", "VARBINARY", "BYTES", "BLOB", *SHAPES)
LISTS = ("ARRAY", "VECTOR")
MAPS = ("MAP", "MULTISET")
NESTED = (*LISTS, *MAPS, "ROW", "VARIANT")

_LOCAL_ZONE = " WITH LOCAL TIME ZONE"
_NOT_NULL = " NOT NULL"


@dataclass(frozen=True)
class DataType:
    root: str  # The bare name; TIMESTAMP_LTZ for a local-zoned timestamp.
    parameters: tuple[int, ...] = ()  # Length, or precision and scale.
    children: tuple["DataType", ...] = ()  # Element; key and value; or fields.
    names: tuple[str, ...] = ()  # Of a ROW's fields.
    nullable: bool = True
    reference: str = ""  # What follows GEOMETRY or GEOGRAPHY, such as "(EPSG:3857)".

    @property
    def entry(self) -> tuple["DataType", "DataType"]:
        """The key and value types of a MAP, or of a MULTISET as a map to counts."""
        return self.children[0], self.children[1] if self.root == "MAP" else DataType("INT", nullable=False)

    def to_json(self) -> Any:
        """The form in a schema file, without field ids."""
        suffix = "" if self.nullable else _NOT_NULL
        children = [child.to_json() for child in self.children]
        head = {"type": self.root + suffix}
        if self.root == "ROW":
            return head | {"fields": [{"name": n, "type": t} for n, t in zip(self.names, children, strict=True)]}
        if self.root == "MAP":
            return head | {"key": children[0], "value": children[1]}
        if children:
            return head | {"element": children[0]} | ({"length": self.parameters[0]} if self.parameters else {})
        size = f"({', '.join(map(str, self.parameters))})" if self.parameters else self.reference
        return (f"TIMESTAMP{size}{_LOCAL_ZONE}" if self.root == "TIMESTAMP_LTZ" else self.root + size) + suffix


def from_json(form: Any) -> DataType:
    if isinstance(form, str):
        return parse(form)
    root = re.split(r"\W", form["type"])[0]
    fields = form.get("fields", [])
    parts = [field["type"] for field in fields] + [form[key] for key in ("element", "key", "value") if key in form]
    return DataType(
        root,
        parameters=(form["length"],) if "length" in form else (),
        children=tuple(map(from_json, parts)),
        names=tuple(field["name"] for field in fields),
        nullable=not form["type"].endswith(_NOT_NULL),
    )


def parse(text: str) -> DataType:
    """Reads a type such as `MAP<STRING, DECIMAL(10, 2)> NOT NULL` or `VECTOR<FLOAT, 3>`."""
    text = text.strip()
    if text.endswith(_NOT_NULL):
        return replace(parse(text.removesuffix(_NOT_NULL)), nullable=False)
    root = re.split(r"\W", text)[0]
    if root in SHAPES:
        return DataType(root, reference=text.removeprefix(root))
    if not text.endswith(">"):
        sizes = tuple(map(int, re.findall(r"\d+", text)))
        return DataType("TIMESTAMP_LTZ" if text.endswith(_LOCAL_ZONE) else root, sizes)
    inside = text[len(root) + 1 : -1]
    if root == "ROW":
        return parse_columns(inside)
    parts = _split_at_commas(inside)
    if root == "VECTOR":
        return DataType(root, (int(parts[1]),), (parse(parts[0]),))
    return DataType(root, children=tuple(map(parse, parts)))


def parse_columns(text: str) -> DataType:
    """Reads `id INT NOT NULL, tags ARRAY<STRING>` as a ROW. Backquotes go around an unusual name."""
    names, types = [], []
    for column in _split_at_commas(text):
        name, rest = column[1:].split("`", 1) if column.startswith("`") else column.split(None, 1)
        names.append(name)
        types.append(parse(rest))
    return DataType("ROW", children=tuple(types), names=tuple(names))


def _split_at_commas(text: str) -> list[str]:
    parts, depth = [""], 0
    for token in re.findall(r"`[^`]*`|.", text, re.DOTALL):
        depth += (token in ("<", "(")) - (token in (">", ")"))
        if token == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += token
    return [part.strip() for part in parts]
