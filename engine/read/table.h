/* The paimon_table of the public API: a store, and a pm_table_view that says whether to show its
 * rows or one of its system tables. */
#pragma once

#include "engine/read/read.h"
#include "engine/read/system/system.h"

typedef enum pm_table_view {
  PM_VIEW_ROWS,
  PM_VIEW_AUDIT_LOG,      /* $audit_log: with each record's kind, retractions included. */
  PM_VIEW_BINLOG,         /* $binlog: the same, with each value in an array. */
  PM_VIEW_CHANGES,        /* $changes: each change, with its snapshot and kind. */
  PM_VIEW_READ_OPTIMIZED, /* $ro (read-optimized): only the highest level's files. */
  PM_VIEW_ROW_TRACKING,   /* $row_tracking: with row ids and sequence numbers. */
  PM_VIEW_METADATA,       /* Another system table; `system` gives its rows. */
} pm_table_view;

/* Reference-counted (engine/base/object.h). */
struct paimon_table {
  pm_object object;
  pm_arena arena;
  const char *name;
  bool from_catalog;
  const pm_store *store;
  const pm_store *fallback; /* The branch that supplies missing partitions, or NULL. */
  pm_table_view view;
  const pm_snapshot *since; /* Set by pm_table_since; otherwise NULL. */
  const pm_system_table *system;
  const paimon_type *type;
  const size_t *slots; /* Each column's slot (read.h). NULL with PM_VIEW_METADATA. */
  /* A reference to the cache for lookups by key (engine/read/lookup/key_directory.h), or NULL. It
   * is the only member that changes after the table is opened. */
  struct pm_key_directory *_Atomic directory;
};

/* A table is made in steps: pm_table_new; then the caller sets its name, view and stores; then
 * pm_table_describe works out its columns. */
paimon_status pm_table_new(paimon_table **out, paimon_error *err);
/* `name` is that of a system table, without the $. */
paimon_status pm_table_choose_view(paimon_table *table, const char *name, paimon_error *err);
paimon_status pm_table_describe(paimon_table *table, paimon_error *err);

/* The name of its system table, without the $; NULL for PM_VIEW_ROWS. */
const char *pm_table_view_name(const paimon_table *table);

/* Makes a table of the rows of `store` and of `fallback`, which may be NULL. It retains both. */
paimon_status pm_table_of_store(paimon_table **out, const pm_store *store, const pm_store *fallback,
                                paimon_error *err);

/* Whether the table shows merged rows, and not changes or metadata. */
static inline bool pm_table_shows_rows(const paimon_table *table) {
  return table->view == PM_VIEW_ROWS || table->view == PM_VIEW_READ_OPTIMIZED ||
         table->view == PM_VIEW_ROW_TRACKING;
}

/* Whether the column has its slot's values unchanged, so that a filter on the column can be applied
 * to the files. */
static inline bool pm_table_column_is_plain(const paimon_table *table, size_t column) {
  return table->slots != NULL && table->slots[column] != PM_SLOT_KIND &&
         table->slots[column] != PM_SLOT_SNAPSHOT &&
         (table->view != PM_VIEW_BINLOG || table->slots[column] == PM_SLOT_SEQUENCE);
}

/* Makes a $changes table of how `table` differs from its snapshot `since`: the records that it has
 * lost, as deletes, and then those that it has gained. */
paimon_status pm_table_since(paimon_table **out, const paimon_table *table,
                             const pm_snapshot *since, paimon_error *err);
/* Returns a field of the ROW `then` whose id has another type in `now`, or NULL. */
const pm_field *pm_retyped_field(const paimon_type *then, const paimon_type *now);

/* Turns the values of a column's slot into the values of the column. The caller releases `*out`,
 * even on failure. */
paimon_status pm_table_present(paimon_vector **out, const paimon_table *table, size_t column,
                               const paimon_vector *values, paimon_error *err);
