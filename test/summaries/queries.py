"""Random aggregate queries over the tables of tables.py.

Every query has one right answer. SQLite reads a single table in a fixed order, which settles ties, bare columns and
the like. A join has no such order, so its queries leave out whatever would depend on one.
"""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from summaries.expressions import KINDS, MARK, Expr, Expressions, Scope, columns_of, literal
from summaries.tables import ORDINARY_TABLE, PAIMON_TABLES, VIEW, Value

Parameters = Sequence[Value] | dict[str, Value]

_SHARED_COLUMNS = ("id", "k", "s", "day", "k, flag")


@dataclass(frozen=True)
class Output:
    expr: Expr
    # For a sum whose last digits may vary: the same sum of absolute values, which bounds the error.
    magnitude: str | None = None


@dataclass
class Select:
    """The clauses of a SELECT, whose constants are still marks."""

    outputs: list[Output]
    rest: str
    is_ordered: bool  # Whether the order of the rows is settled.
    is_distinct: bool = False
    aliases: dict[int, str] = field(default_factory=dict)

    def sql(self, magnitudes: bool = False) -> str:
        items = [
            (output.magnitude if magnitudes and output.magnitude else output.expr.sql)
            + (f" AS {self.aliases[position]}" if position in self.aliases else "")
            for position, output in enumerate(self.outputs)
        ]
        return f"SELECT {'DISTINCT ' * self.is_distinct}{', '.join(items)} {self.rest}"


@dataclass(frozen=True)
class Query:
    sql: str
    parameters: Parameters
    literal_sql: str  # The same with no parameters.
    magnitudes_sql: str  # The same rows, with the magnitude of each inexact column in its place.
    inexact: Sequence[bool]
    is_ordered: bool


@dataclass
class _From:
    sql: str
    scope: list[Expr]
    where: list[str]
    is_ordered: bool


class _Writer:
    """Writes one query."""

    def __init__(self, rng: random.Random, is_large: bool) -> None:
        self.rng, self.is_large = rng, is_large
        self.expressions = Expressions(rng, rng.choice([0, 0, 0.03, 0.15]))
        self.common_tables: list[str] = []
        self.names = 0

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def name(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def table(self, ordinary_share: float, must_qualify: bool = True) -> _From:
        table = ORDINARY_TABLE if self.chance(ordinary_share) else self.rng.choices(PAIMON_TABLES, (5, 3, 1))[0]
        if not must_qualify and self.chance(0.7):
            spelled = self.rng.choice([table, table, table.upper(), f'"{table}"', f"main.{table}", f"[{table}]"])
            return _From(spelled, columns_of(table, ""), [], True)
        alias = self.name("t")
        scope = columns_of(table, f"{alias}.")
        if self.chance(0.1):
            filtered = f"(SELECT * FROM {table} WHERE {self.expressions.condition(columns_of(table, ''), 1)})"
            table = self.rng.choice([VIEW, filtered, "p(1)"]) if table == "p" else filtered
        return _From(f"{table} {self.rng.choice(['', 'AS '])}{alias}", scope, [], True)

    def derived_table(self, depth: int) -> _From:
        """A subquery in FROM, or a common table expression."""
        select = self.summary(depth - 1, is_inner=True) if self.chance(0.7) else self.projection()
        select.aliases = {position: f"c{position}" for position in range(len(select.outputs))}
        alias = self.name("d")
        scope = [replace(output.expr, sql=f"{alias}.c{position}") for position, output in enumerate(select.outputs)]
        if self.chance(0.6):
            return _From(f"({select.sql()}) AS {alias}", scope, [], False)
        hint = self.rng.choice(["", "", "MATERIALIZED ", "NOT MATERIALIZED "])
        self.common_tables.append(f"{alias} AS {hint}({select.sql()})")
        read_again = f"{scope[0].sql} >= (SELECT min(c0) FROM {alias})"
        return _From(alias, scope, [read_again] * self.chance(0.3), False)

    def projection(self) -> Select:
        source = self.table(0)
        outputs = [Output(column) for column in source.scope[:2]]
        outputs += [Output(self.expressions.value(source.scope, kind)) for kind in KINDS[:4]]
        rest = f"FROM {source.sql} WHERE {self.expressions.condition(source.scope)}"
        if self.chance(0.2):
            rest += f" ORDER BY {self.settled(source.scope, True).sql} DESC, 1 LIMIT {self.expressions.one_of(2, 20)}"
        elif self.chance(0.2):
            odd_rows = f"{Select(outputs, rest, False).sql()} AND {source.scope[0].sql} % 2"
            rest += f" {self.rng.choice(['UNION ALL', 'UNION ALL', 'EXCEPT'])} {odd_rows}"
        return Select(outputs, rest, False)

    def link(self, inner: Scope, outer: Scope) -> str:
        """A condition that joins two sets of columns. On large tables it is one that matches few rows."""
        if self.is_large or self.chance(0.4):
            sides = [inner[0], self.rng.choice(outer[:2])]
        else:
            kind = self.expressions.any_kind()
            sides = [self.expressions.value(scope, kind, int(self.chance(0.2))) for scope in (inner, outer)]
        self.rng.shuffle(sides)
        operator = self.rng.choice(["IS", "<"]) if not self.is_large and self.chance(0.08) else "="
        return f"{sides[0].sql} {operator} {sides[1].sql}"

    def sources(self, depth: int, must_qualify: bool = False) -> _From:
        count = self.rng.choices([1, 2, 3], (12, 5, 1))[0]
        has_derived = depth > 0 and self.chance(0.12)
        if has_derived and (self.is_large or self.chance(0.5)):
            return self.derived_table(depth)
        joined = self.table(0.1 * (count > 1), must_qualify or count > 1 or has_derived)
        for position in range(1, max(count, 1 + has_derived)):
            new = self.derived_table(depth) if has_derived and position == 1 else self.table(0.25)
            terms = [self.link(new.scope, joined.scope)]
            terms += [self.link(new.scope, joined.scope)] * self.chance(0.15)
            if self.chance(0.3):
                terms.append(self.expressions.condition(self.rng.choice([new.scope, new.scope + joined.scope]), 1))
            kind = self.rng.choice([",", "JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN"])
            if self.expressions.is_odd() and not self.is_large:
                kind = self.rng.choice(["CROSS JOIN", "LEFT OUTER JOIN", "RIGHT JOIN", "FULL JOIN"])
            if kind == ",":
                joined.sql += f", {new.sql}"
                joined.where += terms
            elif count == 2 and not has_derived and self.chance(0.1):
                joined.sql += f" {kind} {new.sql} USING ({'id' if self.is_large else self.rng.choice(_SHARED_COLUMNS)})"
            else:
                joined.sql += f" {kind} {new.sql} ON {' AND '.join(terms)}"
            joined.scope += new.scope
            joined.where += new.where
            joined.is_ordered = False
        return joined

    def subquery_condition(self, outer: Scope) -> str:
        expressions = self.expressions
        inner = self.table(0.1)
        kind = self.rng.choice(["integer", "integer", "real", "text", "time"])
        negation = self.rng.choice(["", "NOT "])

        def body(is_correlated: bool) -> str:
            terms = [self.link(inner.scope, outer)] if is_correlated else []
            if is_correlated and self.chance(0.25):
                terms.append(f"{expressions.column(inner.scope, kind).sql} <> {expressions.column(outer, kind).sql}")
            terms += [expressions.condition(inner.scope, 1)] * self.chance(0.6)
            return f"FROM {inner.sql}" + f" WHERE {' AND '.join(terms)}" * bool(terms)

        def membership() -> str:
            tested, listed = expressions.value(outer, kind, 1), expressions.value(inner.scope, kind, 1)
            grouping = " GROUP BY 1 HAVING count(*) > 1" * (self.chance(0.2) and not listed.has_twins)
            return f"{tested.sql} {negation}IN (SELECT {listed.sql} {body(self.chance(0.15))}{grouping})"

        def scalar() -> str:
            result = self.aggregate(inner.scope, is_ordered=False, must_be_exact=True).expr
            tested = expressions.value(outer, result.kind, 1)
            return f"{tested.sql} {self.rng.choice(['<', '=', '>='])} (SELECT {result.sql} {body(self.chance(0.5))})"

        shapes: list[Callable[[], str]] = [
            lambda: f"{negation}EXISTS (SELECT {self.rng.choice(['*', '1'])} {body(self.chance(0.9))})",
            membership,
            scalar,
        ]
        found = self.rng.choice(shapes)()
        return f"({found} OR {expressions.condition(outer, 0)})" if self.chance(0.1) else found

    def settled(self, scope: Scope, is_ordered: bool) -> Expr:
        """A value that is fit to stand for its equals: as a key, a minimum or a distinct value."""
        for _ in range(10):
            found = self.expressions.value(scope, self.expressions.any_kind())
            if is_ordered or not found.has_twins:
                return found
        return Expr("(1 + 1)", "integer", True)

    def aggregate(self, scope: Scope, is_ordered: bool, must_be_exact: bool) -> Output:
        rng, expressions = self.rng, self.expressions
        function = rng.choice(["count", "count", "sum", "sum", "sum", "total", "avg", "min", "max", "distinct"])
        only = f" FILTER (WHERE {expressions.condition(scope, 1)})" if self.chance(0.1) else ""
        if is_ordered and expressions.is_odd():
            function = rng.choice(["group_concat", "json_group_array"])
            return Output(Expr(f"{function}({expressions.column(scope, 'text').sql}){only}", "text"))
        if function in ("min", "max"):
            argument = self.settled(scope, is_ordered)
            return Output(replace(argument, sql=f"{function}({argument.sql}){only}"))
        if function in ("sum", "total", "avg"):
            argument = expressions.value(scope, rng.choice(KINDS[:2]))
            distinct = "DISTINCT " * (self.chance(0.08) and not argument.has_twins)
            kind = argument.kind if function == "sum" else "real"
            summed = Expr(f"{function}({distinct}{argument.sql}){only}", kind, has_twins=kind != "integer")
            if argument.sums_exactly:
                return Output(replace(summed, has_twins=argument.has_twins))
            if not must_be_exact:
                return Output(summed, f"total(abs({argument.sql} * 1.0)){only}")
        counted = expressions.value(scope, expressions.any_kind()).sql
        counted = f"DISTINCT {counted}" if function == "distinct" else rng.choice(["*", "*", counted])
        return Output(Expr(f"count({counted}){only}", "integer", True))

    def computed(self, scope: Scope, is_ordered: bool) -> Expr:
        """An exact aggregate, or an expression over some."""
        first = self.aggregate(scope, is_ordered, must_be_exact=True).expr
        if self.chance(0.6):
            return first
        second = self.aggregate(scope, is_ordered, must_be_exact=True).expr
        template = self.rng.choice(
            ["({} + {})", "({} / {})", "coalesce({}, {})", "({} > {})", "round({} * 1.0 / {}, 2)"]
        )
        return Expr(template.format(first.sql, second.sql), first.kind, has_twins=True)

    def over_groups(self, scope: Scope, keys: Sequence[Expr]) -> Expr:
        """A result that is computed from finished groups: by a window function, or by a subquery."""
        inner = self.table(0.2)
        shapes = ["sum(count(*)) OVER ()", f"rank() OVER (ORDER BY count({self.rng.choice(scope).sql}))"]
        shapes.append(f"(SELECT count(*) FROM {inner.sql} WHERE {self.expressions.condition(inner.scope, 1)})")
        if keys and not self.is_large:
            compared = self.expressions.column(inner.scope, keys[0].kind)
            if "." in keys[0].sql and not keys[0].has_twins:  # An unqualified name would mean the inner table's column.
                shapes.append(f"(SELECT count(*) FROM {inner.sql} WHERE {compared.sql} = {keys[0].sql})")
        return Expr(self.rng.choice(shapes), "integer", True)

    def joined_rows(self) -> Select:
        """Rows that are filtered and joined, but not grouped."""
        source = self.sources(1)
        outputs = [Output(self.expressions.value(source.scope, self.expressions.any_kind())) for _ in range(3)]
        where = [*source.where, self.expressions.condition(source.scope)]
        return Select(outputs, f"FROM {source.sql} WHERE {' AND '.join(where)}", source.is_ordered)

    def summary(self, depth: int, is_inner: bool = False) -> Select:
        rng, expressions = self.rng, self.expressions
        has_subquery = depth > 0 and self.chance(0.15)
        # In a subquery, an unqualified name means the inner table's column. On large tables that may match all rows.
        source = self.sources(depth, must_qualify=has_subquery and (self.is_large or self.chance(0.8)))
        scope, is_ordered = source.scope, source.is_ordered
        where = source.where + [expressions.condition(scope) for _ in range(rng.choice([0, 0, 0, 1, 1, 1, 2]))]
        if has_subquery:
            where.append(self.subquery_condition(scope))
            is_ordered = False  # An IN can drive lookups, which come in the order of its values.

        keys = [self.settled(scope, is_ordered) for _ in range(rng.choice([0, 0, 1, 1, 1, 2, 2, 3]))]
        is_distinct = self.chance(0.06)
        is_grouped = not (is_distinct and keys and self.chance(0.7))
        outputs = [Output(key) for key in keys if not is_grouped or self.chance(0.9)]
        for _ in range(rng.choice([1, 1, 2, 3, 5]) * is_grouped):
            if self.chance(0.1):
                outputs.append(Output(self.computed(scope, is_ordered)))
            else:
                outputs.append(self.aggregate(scope, is_ordered, must_be_exact=is_inner or is_distinct))
        if is_ordered and is_grouped and self.chance(0.06):
            outputs.append(Output(expressions.value(scope, expressions.any_kind(), 1)))  # A bare column.
        if is_grouped and not is_distinct and self.chance(0.06):
            outputs.append(Output(self.over_groups(scope, keys)))
        if self.chance(0.2):
            rng.shuffle(outputs)
        aliases = {position: f"c{position}" for position in range(len(outputs)) if self.chance(0.3)}

        def reference(expr: Expr) -> str:
            """Names an output by its position, its alias or its text."""
            for position, output in enumerate(outputs):
                if output.expr is expr:
                    return rng.choice([str(position + 1), aliases.get(position, expr.sql)])
            return expr.sql

        rest = f"FROM {source.sql}" + f" WHERE {' AND '.join(where)}" * bool(where)
        if keys and is_grouped:
            rest += f" GROUP BY {', '.join(map(reference, keys))}"
        if is_grouped and self.chance(0.2):
            tested = self.computed(scope, is_ordered)
            rest += f" HAVING {tested.sql} {rng.choice(['>', '>', '<=', '<>'])} {expressions.constant(tested.kind).sql}"
            rest += f" AND {keys[0].sql} IS NOT NULL" * self.chance(0.2) if keys else ""

        if self.chance(0.45):
            terms = [output.expr for output in outputs if not output.magnitude and self.chance(0.5)]
            rng.shuffle(terms)
            if not is_distinct and self.chance(0.15):
                terms.append(self.computed(scope, is_ordered))
            if not is_ordered:
                # Ordering by all that tells the rows apart leaves no ties.
                terms += [output.expr for output in outputs] if is_distinct else keys
                is_ordered = not any(term.has_twins for term in terms) or not is_distinct
            directions = ["", "", " ASC", " DESC", " DESC"] + [" NULLS LAST", " DESC NULLS FIRST"] * self.chance(0.2)
            if terms:
                rest += f" ORDER BY {', '.join(reference(term) + rng.choice(directions) for term in terms)}"
        if is_ordered and self.chance(0.25):
            rest += f" LIMIT {expressions.one_of(0, 1, 2, 3, 3, 10, -1)}"
            rest += f" OFFSET {expressions.one_of(0, 1, 4)}" if self.chance(0.3) else ""
        return Select(outputs, rest, is_ordered, is_distinct, aliases)

    def top_rows(self) -> Select:
        """The first few rows of one table in some order."""
        source = self.table(0, must_qualify=False)
        expressions, scope = self.expressions, source.scope
        outputs = [Output(scope[0]), Output(expressions.value(scope, expressions.any_kind()))]
        terms = [self.settled(scope, True).sql + self.rng.choice(["", " DESC"]) for _ in range(self.rng.choice([1, 2]))]
        where = f" WHERE {expressions.condition(scope)}" * self.chance(0.6)
        limit = expressions.one_of(1, 3, 10)
        return Select(outputs, f"FROM {source.sql}{where} ORDER BY {', '.join(terms)} LIMIT {limit}", True)


def _spelled(text: str, spell: Callable[[int], str]) -> str:
    """Replaces each mark by what `spell` makes of its number."""
    return "".join(spell(int(piece)) if position % 2 else piece for position, piece in enumerate(text.split(MARK)))


def _with_parameters(rng: random.Random, text: str, constants: Sequence[Value]) -> tuple[str, Parameters]:
    """Makes some of the constants parameters, all in one style."""
    style = rng.choice(["none", "none", "?", "?", "numbered", "named"])
    chosen = {number for number in range(len(constants)) if style != "none" and rng.random() < 0.6}
    listed: list[Value] = []
    named: dict[str, Value] = {}
    places: dict[int, int] = {}

    def spell(number: int) -> str:
        if number not in chosen:
            return literal(constants[number])
        if style == "named":
            named[f"v{number}"] = constants[number]
            return f"{':@$'[number % 3]}v{number}"
        if style == "?" or number not in places:
            listed.append(constants[number])
            places[number] = len(listed)
        return "?" if style == "?" else f"?{places[number]}"

    sql = _spelled(text, spell)
    return sql, named if style == "named" else listed


def random_query(rng: random.Random, is_large: bool) -> Query:
    writer = _Writer(rng, is_large)
    shapes: list[Callable[[], Select]] = [lambda: writer.summary(2), writer.top_rows, writer.joined_rows]
    select = rng.choices(shapes, (22, 1, 2))[0]()
    start = f"WITH {', '.join(writer.common_tables)} " if writer.common_tables else ""
    start = rng.choice(["", "", "", "", "/* it's a ? */ ", "-- SELECT\n"]) + start
    constants = writer.expressions.constants

    def with_literals(text: str) -> str:
        return _spelled(start + text, lambda number: literal(constants[number]))

    sql, parameters = _with_parameters(rng, start + select.sql(), constants)
    return Query(
        sql + rng.choice(["", "", "", ";", " -- the end"]),
        parameters,
        with_literals(select.sql()),
        with_literals(select.sql(magnitudes=True)),
        [output.magnitude is not None for output in select.outputs],
        select.is_ordered,
    )
