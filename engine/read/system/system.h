/* System tables that show a table's metadata. Each is small enough to build in memory; the caller
 * filters and projects. */
#pragma once

#include "engine/meta/manifest/manifest.h"

typedef struct pm_system_table {
  const char *name;    /* Without the $. */
  const char *columns; /* A ROW, as pm_type_parse reads it. */
  /* Appends every row to `batch`, an empty vector of that type. */
  paimon_status (*fill)(paimon_vector *batch, const pm_store *store, paimon_error *err);
  bool needs_no_snapshot; /* It can then be read although the newest one is damaged. */
} pm_system_table;

/* NULL past the last. */
const pm_system_table *pm_system_table_at(size_t index);
