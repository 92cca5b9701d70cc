/* Asks SQLite what a name in a FROM clause stands for. */
#pragma once

#include "ext/query/syntax/tree.h"

typedef struct catalog_view {
  const char *sql;    /* Its CREATE VIEW statement, or NULL if the source is no view. */
  const char *schema; /* The schema that holds it. */
} catalog_view;

/* Looks up the source's name, and sets its columns, and its `table` if it is a Paimon table.
 * Whatever it allocates belongs to `arena`. */
paimon_status catalog_find(catalog_view *view, sql_source *source, connection *c,
                           paimon_arena *arena, paimon_error *err);

/* Declines if the application's authorizer turns a column of the named source into NULL, either in
 * a plain SELECT or within `context`. That is the name of a view or common table expression, or
 * NULL. */
paimon_status catalog_check_visible(const sql_source *source, const char *context, sqlite3 *db,
                                    paimon_error *err);
