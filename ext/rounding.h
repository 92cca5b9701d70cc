/* Where a decimal may become one of SQLite's numbers. A read may round far behind the point, but
 * never loses a digit before it. A statement that writes a Paimon table takes no rounded decimal at
 * all: it is exact, or fails and names decimals=text. */
#ifndef PAIMON_EXT_ROUNDING_H
#define PAIMON_EXT_ROUNDING_H

#include "ext/plan.h"

/* Whether the table has decimals, and the statement that runs `p` writes a Paimon table. */
bool rounding_matters(const table *t, plan *p);
/* For such a statement: fails if SQLite has rounded a term's value, or is about to. */
paimon_status rounding_check_terms(const table *t, plan *p, sqlite3_value **values,
                                   paimon_error *err);
/* Before SQLite is given a cell that has a `loss`. */
paimon_status rounding_check_read(const table *t, size_t column, const cell *value,
                                  bool writes_lake, paimon_error *err);
/* After `real` has become the last row of `builder`, a decimal of `type`. Gives the reason alone.
 */
paimon_status rounding_check_stored(table *t, const paimon_type *type, paimon_builder *builder,
                                    sqlite3_value *real, paimon_error *err);

#endif
