/* A table as the public API shows it: a store, and a way of looking at it. */
#pragma once

#include "engine/read/read.h"
#include "engine/read/system/system.h"

typedef enum pm_table_view {
  PM_VIEW_ROWS,
  PM_VIEW_AUDIT_LOG,      /* With each record's kind, retractions included. */
  PM_VIEW_BINLOG,         /* The same, with each value in an array. */
  PM_VIEW_CHANGES,        /* The stream, with each record's snapshot and kind. */
  PM_VIEW_READ_OPTIMIZED, /* The top level alone. */
  PM_VIEW_ROW_TRACKING,   /* With row ids and sequence numbers. */
  PM_VIEW_METADATA,       /* `system` gives the rows. */
} pm_table_view;

/* Shared (engine/base/object.h). */
struct paimon_table {
  pm_object object;
  pm_arena arena;
  const char *name;
  bool from_catalog;
  const pm_store *store;
  const pm_store *fallback; /* Another branch that fills in partitions, or NULL. */
  pm_table_view view;
  const pm_snapshot *since; /* For paimon_table_difference; otherwise NULL. */
  const pm_system_table *system;
  const paimon_type *type;
  const size_t *slots; /* What each column is made from; NULL for metadata. */
  /* What lookups have learned (engine/read/lookup/): a shared object, or NULL. It alone changes. */
  struct pm_key_directory *_Atomic directory;
};

/* Making a table in steps: an empty one; then its name, view and stores; then its columns. */
paimon_status pm_table_new(paimon_table **out, paimon_error *err);
/* `name` is that of a system table, without the $. */
paimon_status pm_table_choose_view(paimon_table *table, const char *name, paimon_error *err);
paimon_status pm_table_describe(paimon_table *table, paimon_error *err);
/* Ends a constructor: returns `status`, and frees the table if that is a failure. */
paimon_status pm_table_opened(paimon_table **table, paimon_status status);

/* The name that chose its view; NULL for the rows. */
const char *pm_table_view_name(const paimon_table *table);

/* A table that shows the rows of `store`, which it retains, and those that `fallback` fills in. */
paimon_status pm_table_of_store(paimon_table **out, const pm_store *store, const pm_store *fallback,
                                paimon_error *err);

/* Whether it has a row for each that merging leaves of its splits, and no other. */
static inline bool pm_table_shows_rows(const paimon_table *table) {
  return table->view == PM_VIEW_ROWS || table->view == PM_VIEW_READ_OPTIMIZED ||
         table->view == PM_VIEW_ROW_TRACKING;
}

/* Whether the column shows its slot's values as they are, so that a filter on it applies to them.
 */
static inline bool pm_table_column_is_plain(const paimon_table *table, size_t column) {
  return table->slots != NULL && table->slots[column] != PM_SLOT_KIND &&
         table->slots[column] != PM_SLOT_SNAPSHOT &&
         (table->view != PM_VIEW_BINLOG || table->slots[column] == PM_SLOT_SEQUENCE);
}

/* The $changes of `table`, narrowed to how its files differ from those of `since`. */
paimon_status pm_table_since(paimon_table **out, const paimon_table *table,
                             const pm_snapshot *since, paimon_error *err);
/* A field of the ROW `then` that `now` has, by id, with another type; or NULL. */
const pm_field *pm_retyped_field(const paimon_type *then, const paimon_type *now);

/* Turns the values of a column's slot into the column's. The caller releases `*out` in any case. */
paimon_status pm_table_present(paimon_vector **out, const paimon_table *table, size_t column,
                               const paimon_vector *values, paimon_error *err);
