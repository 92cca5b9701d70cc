/* Saves a paimon_query table from rewriting its SELECT each time that a statement runs. */
#pragma once

#include "ext/query/rewrite/rewrite.h"

/* The SELECT as it was rewritten for one plan. SQLite makes a new plan when a function, a
 * collation, the authorizer or a pragma changes, but it watches only the schemas that it knows to
 * be read. */
typedef struct kept_rewrite {
  int plan;
  char *schema_versions; /* NULL if nothing is kept. */
  char *sql;             /* NULL if the SELECT runs as written. */
  group_keys keys;
  bool has_same_columns; /* The table sets this once it has checked the SELECT's columns. */
} kept_rewrite;

/* Replaces what is kept. The caller frees `*report`, even after a failure. */
paimon_status kept_rewrite_make(kept_rewrite *kept, char **report, connection *c, const char *sql,
                                int plan, paimon_error *err);
bool kept_rewrite_holds(const kept_rewrite *kept, connection *c, int plan);
void kept_rewrite_release(kept_rewrite *kept);
