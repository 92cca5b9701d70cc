/* Changes the declared type of decimal columns in an ordinary table, which ALTER TABLE cannot do.
 * The table is rebuilt from its own definition, and keeps its rowids, its other columns, its
 * indexes and its triggers. No trigger fires, and no foreign key action runs. */
#pragma once

#include "ext/values/values.h"

typedef struct retyped_column {
  const char *name;
  form shown; /* A decimal form. */
  const paimon_type *type;
} retyped_column;

/* Call it inside a savepoint, which the caller rolls back on failure. */
paimon_status retype_columns(sqlite3 *db, const char *schema, const char *name,
                             const retyped_column *columns, size_t count, paimon_error *err);
