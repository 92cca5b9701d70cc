"""Random scalar expressions and conditions over the tables of tables.py."""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from summaries.tables import COLUMNS, LARGEST, ORDINARY_TABLE, SMALLEST, Value

KINDS = ("integer", "real", "text", "time", "other")
# A constant that may become a parameter is its position among the query's constants, between two of these.
MARK = "\1"


@dataclass(frozen=True)
class Expr:
    sql: str
    kind: str
    sums_exactly: bool = False
    # Whether values that compare equal can differ, as 1 and 1.0 do, or 'a' and 'A' under NOCASE. Which of them stands
    # for a group then depends on the order of the rows.
    has_twins: bool = False


Scope = Sequence[Expr]  # The columns that an expression may use.

_CONSTANTS: dict[str, Sequence[Value]] = {
    "integer": (0, 1, 1, 2, 3, 5, 7, -1, 100),
    "real": (0.0, 0.25, 0.5, 1.0, 2.5, -1.5, 3.0),
    "text": ("", "a", "A", "ab", "abc", "b", "N", "3", "12", "é", "a "),
    "time": ("2026-01-02", "2026-01-03", "2026-01", "2026-01-02 03:04:00", "2026-01-02T04:04+01:00", "03:04", "1970"),
    "other": (b"a", b"", "[1]"),
}
_ODD_CONSTANTS = (
    None,
    LARGEST,
    SMALLEST,
    2**53 + 1,
    2.0**53,
    0.1,
    0.07,
    19.99,
    1e308,
    -0.0,
    math.inf,
    "2.5",
    " 1",
    2026,
)
_LIKE_PATTERNS = (
    "a%",
    "%b",
    "%a%b%",
    "_",
    "a_c",
    "%",
    "",
    "A%C",
    "%é%",
    "na_ve",
    "2026-01%",
    "1%",
    "a\\%b",
    "%\\",
    "__%",
)
_GLOB_PATTERNS = ("a*", "*b*", "?", "A*", "[a-b]*", "*", "2026-0?-*", "*ï*", "[^a]")
_TIME_FORMATS = ("%Y", "%Y-%m", "%m", "%d", "%H", "%H:%M:%S", "%j", "%w", "%W", "%s", "%f", "%J", "%Y%%", "week %W", "")
_MODIFIERS = ("start of day", "start of month", "start of year", "weekday 0", "weekday 5", "+1 day", "-40 days")
_MODIFIERS_OF_TIME = ("+90 minutes", "-1 hour", "+1 second", "+1 month", "-1 year", "+0.5 days")
_COMPARISONS = ("=", "=", "<", "<=", ">", ">=", "<>", "IS", "IS NOT")


def columns_of(table: str, prefix: str) -> list[Expr]:
    found = [Expr(f"{prefix}{name}", "integer") for name in ("id", "ref")]
    for column in COLUMNS:
        has_twins = column.name in ("x", "f")
        if table == ORDINARY_TABLE:
            has_twins |= column.name in ("odd", "bin") or column.kind == "time"
        found.append(Expr(f"{prefix}{column.name}", column.kind, column.sums_exactly, has_twins))
    return found


def literal(value: Value) -> str:
    if value is None:
        return "NULL"
    if isinstance(value, bytes):
        return f"x'{value.hex()}'"
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    text = "9e999" if value == math.inf else repr(value)
    return f"({text})" if text.startswith("-") else text


class Expressions:
    """Writes the expressions of one query. With a low `oddness`, most are ones that the engine can take over."""

    def __init__(self, rng: random.Random, oddness: float) -> None:
        self.rng, self.oddness = rng, oddness
        self.constants: list[Value] = []
        self._open_values = 0  # How many values are being written, one inside the other.

    def is_odd(self) -> bool:
        return self.rng.random() < self.oddness

    def any_kind(self) -> str:
        return self.rng.choices(KINDS, (5, 3, 4, 3, 0.4))[0]

    def marked(self, value: Value) -> str:
        self.constants.append(value)
        return f"{MARK}{len(self.constants) - 1}{MARK}"

    def one_of(self, *values: Value) -> str:
        return self.marked(self.rng.choice(values))

    def constant(self, kind: str) -> Expr:
        if self.is_odd():
            return Expr(self.one_of(*_ODD_CONSTANTS, *_CONSTANTS[self.any_kind()]), kind, has_twins=True)
        return Expr(self.one_of(*_CONSTANTS[kind]), kind, kind in ("integer", "real"), kind == "time")

    def column(self, scope: Scope, kind: str) -> Expr:
        return self.rng.choice([column for column in scope if column.kind == kind] or scope)

    def value(self, scope: Scope, kind: str, depth: int = 2) -> Expr:
        """An expression that usually gives values of this kind."""
        self._open_values += 1
        found = self._value(scope, kind, depth)
        self._open_values -= 1
        return found

    def _value(self, scope: Scope, kind: str, depth: int) -> Expr:
        if self.is_odd():
            kind = self.any_kind()
        if depth == 0 or kind == "other" or self.rng.random() < 0.5:
            found = self.column(scope, kind)
        elif self.rng.random() < 0.25:
            found = self._choice(scope, kind, depth - 1)
        else:
            makers = {"integer": self._integer, "real": self._real, "text": self._text, "time": self._time}
            found = makers[kind](scope, depth - 1)
        if self.rng.random() < self.oddness / 2:
            collation = self.rng.choice(["NOCASE", "RTRIM", "BINARY"])
            return replace(found, sql=f"({found.sql} COLLATE {collation})", has_twins=True)
        return found

    def _operand(self, scope: Scope, kind: str, depth: int) -> Expr:
        return self.constant(kind) if self.rng.random() < 0.5 else self.value(scope, kind, depth)

    def _pick(self, usual: Sequence[Callable[[], Expr]], odd: Sequence[Callable[[], Expr]]) -> Expr:
        return self.rng.choice(odd if self.is_odd() else usual)()

    def _choice(self, scope: Scope, kind: str, depth: int) -> Expr:
        """An expression that gives one of two values."""
        first, second = self.value(scope, kind, depth), self._operand(scope, kind, depth)
        if kind == "real" and self.rng.random() < 0.3:
            second = Expr("0", "integer", True)
        a, b = first.sql, second.sql
        shapes: list[Callable[[], str]] = [
            lambda: f"CASE WHEN {self.condition(scope, depth)} THEN {a} ELSE {b} END",
            lambda: f"CASE WHEN {self.condition(scope, 0)} THEN {a} WHEN {self.condition(scope, 0)} THEN {b} END",
            lambda: f"CASE {self.column(scope, 'integer').sql} WHEN 1 THEN {a} WHEN {self.one_of(0, 2)} THEN {b} END",
            lambda: f"iif({self.condition(scope, depth)}, {a}, {b})",
            lambda: f"{self.rng.choice(['coalesce', 'ifnull', 'nullif', 'min', 'max'])}({a}, {b})",
        ]
        return Expr(self.rng.choice(shapes)(), kind, first.sums_exactly and second.sums_exactly, has_twins=True)

    def _arithmetic(self, left: Expr, operator: str, right: Expr) -> Expr:
        are_integers = left.kind == right.kind == "integer"
        is_exact = left.sums_exactly and right.sums_exactly and (operator != "/" or are_integers)
        # A product of reals can be -0.0, and an integer that overflows becomes a real.
        has_twins = not (are_integers and is_exact) or left.has_twins or right.has_twins
        return Expr(f"({left.sql} {operator} {right.sql})", "integer" if are_integers else "real", is_exact, has_twins)

    def _call(self, template: str, argument: Expr, kind: str, sums_exactly: bool = False) -> Expr:
        return Expr(template.replace("@", argument.sql), kind, sums_exactly, argument.has_twins)

    def _keeping(self, template: str, argument: Expr) -> Expr:
        """A function that leaves a number as exact as it was, but may give -0.0."""
        return replace(argument, sql=template.replace("@", argument.sql), has_twins=True)

    def _integer(self, scope: Scope, depth: int) -> Expr:
        def of(kind: str) -> Expr:
            return self.value(scope, kind, depth)

        def arithmetic(operators: Sequence[str]) -> Expr:
            right = self._operand(scope, "integer", depth)
            return self._arithmetic(of("integer"), self.rng.choice(operators), right)

        usual: list[Callable[[], Expr]] = [
            lambda: arithmetic("+-*"),
            lambda: arithmetic("+-*/%"),
            lambda: arithmetic("/%"),
            lambda: self._keeping(self.rng.choice(["abs(@)", "(- @)", "(+@)"]), of("integer")),
            lambda: Expr(f"({self.condition(scope, depth)})", "integer", True),
            lambda: self._call("length(@)", of("text"), "integer", True),
            lambda: self._call("sign(@)", of(self.rng.choice(KINDS[:2])), "integer", True),
            lambda: self._call(f"unixepoch(@{self._modifiers()})", of("time"), "integer"),
            lambda: self._call(f"instr(@, {self.constant('text').sql})", of("text"), "integer", True),
            lambda: self._call("CAST(@ AS INTEGER)", of(self.rng.choice(["real", "real", "text"])), "integer"),
            lambda: self._call(f"CAST(strftime('%{self.rng.choice('YmdHjws')}', @) AS INT)", of("time"), "integer"),
        ]
        odd: list[Callable[[], Expr]] = [
            lambda: arithmetic(["&", "|", ">>"]),
            lambda: self._call(self.rng.choice(["unicode(@)", "length(@)", "sign(@)"]), of(self.any_kind()), "integer"),
            lambda: self._keeping("CAST(@ AS NUMERIC)", of(self.any_kind())),
        ]
        return self._pick(usual, odd)

    def _real(self, scope: Scope, depth: int) -> Expr:
        def arithmetic(operators: str) -> Expr:
            sides = [self.value(scope, "real", depth), self._operand(scope, self.rng.choice(KINDS[:2]), depth)]
            self.rng.shuffle(sides)
            return self._arithmetic(sides[0], self.rng.choice(operators), sides[1])

        def function(*templates: str) -> Expr:
            return self._keeping(self.rng.choice(templates), self.value(scope, "real", depth))

        usual: list[Callable[[], Expr]] = [
            lambda: arithmetic("+-*"),
            lambda: arithmetic("+-*/"),
            lambda: function("abs(@)", "(- @)", "floor(@)", "ceil(@)", "round(@)"),
            lambda: replace(function(f"round(@, {self.one_of(1, 2, 4)})"), sums_exactly=False),
            lambda: replace(self._keeping("CAST(@ AS REAL)", self.value(scope, "integer", depth)), kind="real"),
        ]
        odd: list[Callable[[], Expr]] = [
            lambda: arithmetic("%"),
            lambda: replace(function("round(@, 9)", "sqrt(@)"), sums_exactly=False),
            lambda: self._call("julianday(@)", self.value(scope, "time", depth), "real"),
        ]
        return self._pick(usual, odd)

    def _text(self, scope: Scope, depth: int) -> Expr:
        def call(kind: str, *templates: str) -> Expr:
            return self._call(self.rng.choice(templates), self.value(scope, kind, depth), "text")

        def concatenation() -> Expr:
            right = self._operand(scope, self.rng.choice(["text", "text", "integer"]), depth)
            return replace(call("text", f"(@ || {right.sql})"), has_twins=True)

        start, length = (1, 1, 2, 4, -1, -3, 0, 20), (1, 2, 4, 7, 0, -1)
        usual: list[Callable[[], Expr]] = [
            lambda: call("text", "lower(@)", "upper(@)", "trim(@)", "ltrim(@)", "rtrim(@)"),
            lambda: call(
                self.rng.choice(["text", "time"]), f"substr(@, {self.one_of(*start)}, {self.one_of(*length)})"
            ),
            lambda: call("text", f"substr(@, {self.one_of(*start)})"),
            lambda: call("time", f"strftime({self.one_of(*_TIME_FORMATS)}, @)"),
            lambda: call("time", "date(@)", "date(@)", "datetime(@)", "time(@)"),
            lambda: call("time", f"{self.rng.choice(['date', 'datetime'])}(@{self._modifiers()})"),
            lambda: call("integer", f"datetime(@, 'unixepoch'{self._modifiers()})"),
            lambda: call(self.rng.choice(["integer", "time"]), "CAST(@ AS TEXT)"),
            concatenation,
        ]
        odd: list[Callable[[], Expr]] = [
            lambda: call(self.any_kind(), "typeof(@)", "hex(@)", "quote(@)", "CAST(@ AS TEXT)", "CAST(@ AS BLOB)"),
            lambda: call("text", "replace(@, 'a', 'b')", "trim(@, 'a')", "printf('%3s', @)", "date(@)"),
            lambda: call("time", "date(@, 'start of month')", "date(@, '+1 day')", "strftime('%Y', @, '-1 hour')"),
        ]
        return self._pick(usual, odd)

    def _modifiers(self) -> str:
        count = self.rng.choice([0, 1, 1, 2])
        return "".join(f", {self.one_of(*_MODIFIERS, *_MODIFIERS_OF_TIME)}" for _ in range(count))

    def _time(self, scope: Scope, depth: int) -> Expr:
        return self._call(self.rng.choice(["date(@)", "datetime(@)", "(+@)"]), self.value(scope, "time", depth), "time")

    def condition(self, scope: Scope, depth: int = 2) -> str:
        rng = self.rng
        if depth > 0 and rng.random() < 0.25:
            left, right = self.condition(scope, depth - 1), self.condition(scope, depth - 1)
            return rng.choice(
                [f"({left} AND {right})", f"({left} OR {right})", f"(NOT {left})", f"({left} OR {right})"]
            )
        kind = self.any_kind()
        value = self.value(scope, kind, min(depth, 1))
        tested = value.sql
        # In a group's results, SQLite's IN turns a whole real into an integer in place, even on an ordinary table.
        # Other results then see the integer, so there we test a copy.
        member = f"({tested} * 1)" if self._open_values > 0 and value.kind == "real" else tested
        negation = rng.choice(["", "", "NOT "])

        def constant() -> str:
            return self.constant(rng.choice(KINDS[:2]) if kind in KINDS[:2] else kind).sql

        def text() -> str:
            return self.value(scope, "text", min(depth, 1)).sql

        shapes: list[Callable[[], str]] = [
            lambda: f"{tested} {rng.choice(_COMPARISONS)} {constant()}",
            lambda: f"{tested} {rng.choice(['<', '>=', '<>'])} {constant()}",
            lambda: f"{constant()} {rng.choice(_COMPARISONS)} {tested}",
            lambda: f"{tested} {rng.choice(_COMPARISONS)} {self.value(scope, kind, min(depth, 1)).sql}",
            lambda: f"{tested} {rng.choice(['IS NULL', 'IS NOT NULL', 'NOTNULL', 'IS NOT NULL'])}",
            lambda: f"{member} {negation}IN ({', '.join(constant() for _ in range(rng.choice([0, 1, 2, 3, 3, 6])))})",
            lambda: f"{tested} {negation}BETWEEN {constant()} AND {constant()}",
            lambda: f"{text()} {negation}LIKE {self.one_of(*_LIKE_PATTERNS)}" + rng.choice(["", "", " ESCAPE '\\'"]),
            lambda: f"{text()} {negation}GLOB {self.one_of(*_GLOB_PATTERNS)}",
            lambda: self.value(scope, "integer", 0).sql + rng.choice(["", " IS TRUE", " IS NOT FALSE"]),
        ]
        return f"({rng.choice(shapes)()})"
