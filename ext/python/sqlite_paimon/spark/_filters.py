"""Translates Spark's filters into ours, where both choose exactly the same rows.

NULL passes no comparison in either. NaN differs: to Spark it equals itself and is above every number.
"""

from __future__ import annotations

import math
import operator

from pyspark.sql import datasource as spark

from sqlite_paimon import Filter, Table, col

_COMPARISONS = {
    spark.EqualTo: operator.eq,
    spark.EqualNullSafe: operator.eq,
    spark.LessThan: operator.lt,
    spark.LessThanOrEqual: operator.le,
    spark.GreaterThan: operator.gt,
    spark.GreaterThanOrEqual: operator.ge,
}


def translated(given: spark.Filter, table: Table) -> Filter | None:
    """Returns our equivalent of the filter, or None if Spark must apply it itself."""
    negated = isinstance(given, spark.Not)
    test = given.child if negated else given
    path: tuple[str, ...] = getattr(test, "attribute", ())
    kinds = {column.name: column.kind for column in table.columns}
    if len(path) != 1 or path[0] not in kinds:
        return None
    try:
        ours = _test(test, negated, col(path[0]), kinds[path[0]] in ("FLOAT", "DOUBLE"))
        if ours is not None:
            table.read(where=ours)
    except TypeError:  # A nested column, NULL as a value, or a value of another type.
        return None
    return ours


def _test(test: spark.Filter, negated: bool, column: col, is_real: bool) -> Filter | None:
    if isinstance(test, spark.IsNull | spark.IsNotNull):
        return column.is_null() if isinstance(test, spark.IsNull) != negated else column.is_not_null()
    if isinstance(test, spark.StringStartsWith):
        ours = column.starts_with(test.value)
    elif isinstance(test, spark.In) and not is_real:  # Spark's IN may tell the two zeros apart.
        ours = column.is_in(test.value)
    elif type(test) in _COMPARISONS and not (is_real and math.isnan(test.value)):
        ours = _COMPARISONS[type(test)](column, test.value)
    else:
        return None
    if negated:
        ours = ~ours | column.is_null() if isinstance(test, spark.EqualNullSafe) else ~ours
    passes_nan = isinstance(test, spark.GreaterThan | spark.GreaterThanOrEqual) != negated
    return ours | column.is_nan() if is_real and passes_nan else ours
