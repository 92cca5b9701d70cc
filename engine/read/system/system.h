/* The system tables that show a table's metadata, such as $snapshots and $files. Each is small
 * enough to build whole in memory. The caller then filters and projects it. */
#pragma once

#include "engine/meta/manifest/manifest.h"

typedef struct pm_table_builder pm_table_builder;

typedef struct pm_system_table {
  const char *name;    /* Without the $. */
  const char *columns; /* The table's type: a ROW, in the syntax of pm_type_parse. */
  paimon_status (*fill)(pm_table_builder *builder); /* Adds every row. */
  bool needs_no_snapshot; /* Whether it can be read when the newest snapshot is damaged. */
} pm_system_table;

/* Returns NULL if `index` is past the last table. */
const pm_system_table *pm_system_table_at(size_t index);

/* Appends every row to `batch`, which is an empty vector of the table's type. */
paimon_status pm_system_table_fill(paimon_vector *batch, const pm_system_table *table,
                                   const pm_store *store, paimon_error *err);
