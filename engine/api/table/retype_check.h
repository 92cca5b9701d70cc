/* Checks that a change of a column's type, or of its nullability, keeps every stored value. No file
 * is rewritten by such a change: readers cast each one from the schema that it was written with. */
#pragma once

#include "engine/meta/store.h"

/* The caller sets the first four members and keeps them alive, and leaves the rest zero. */
typedef struct pm_retype_check {
  const pm_store *store;
  const pm_schema *latest; /* The schema before the change. */
  /* The position in `latest` of the changed column, or of the one that holds the changed field. */
  size_t column;
  const paimon_type *type; /* The column's type after the change. */
  pm_map passed;           /* The names of the files that have passed the check. */
} pm_retype_check;

/* Checks the files of the latest snapshot. A file is read only if its types alone do not prove that
 * its values are kept. Fails with PAIMON_INVALID, naming the column and a value. A later call reads
 * only the files that have been committed since. */
paimon_status pm_retype_check_run(pm_retype_check *check, paimon_error *err);

void pm_retype_check_release(pm_retype_check *check);
