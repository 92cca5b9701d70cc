/* What a table's schema and options ask of the rows that are written to it. */
#pragma once

#include "engine/merge/engine.h"
#include "engine/merge/record_age.h"
#include "engine/meta/store.h"

/* Never changes once it is made, so threads may share it. */
typedef struct pm_write_rules {
  pm_arena arena;
  const pm_schema *schema;
  size_t width;
  const pm_engine *engine; /* NULL without a primary key. */
  pm_sequence_rule sequence;
  bool input_changelog;
  bool ignored[PM_DELETE + 1]; /* By kind. */
  size_t kind_field;           /* Or PM_ABSENT. */
  pm_columns required;         /* NOT NULL. */
  /* NULL if no column has a default; else a batch with a row for those that have, and NULL for the
   * other columns. */
  paimon_vector *defaults;
} pm_write_rules;

/* The caller releases `*out` even after a failure. It borrows the store's schema. */
paimon_status pm_write_rules_init(pm_write_rules *out, const pm_store *store, paimon_error *err);
void pm_write_rules_release(pm_write_rules *rules);

/* What one write may buffer. */
paimon_status pm_write_memory(size_t *out, const pm_store *store, paimon_error *err);

/* Some rows of the schema's columns. */
typedef struct pm_rows {
  const paimon_vector *const *columns;
  size_t start;
  size_t count;
} pm_rows;

static inline pm_rows pm_rows_of(const paimon_vector *batch, size_t start, size_t count) {
  return (pm_rows){(const paimon_vector *const *)batch->children, start, count};
}

/* Fails unless a vector from the caller has the column's layout and at least `rows` rows. */
paimon_status pm_rules_check_shape(const pm_write_rules *rules, size_t column,
                                   const paimon_vector *vector, size_t rows, paimon_error *err);
paimon_status pm_rules_check_nulls(const pm_write_rules *rules, pm_rows rows, paimon_error *err);
/* The rows with defaults in the place of NULLs; `*out` is NULL if that changes nothing. */
paimon_status pm_rules_fill_defaults(paimon_vector **out, const pm_write_rules *rules, pm_rows rows,
                                     paimon_error *err);
/* The kinds that `rowkind.field` gives. */
paimon_status pm_rules_read_kinds(int8_t *kinds, const pm_write_rules *rules, pm_rows rows,
                                  paimon_error *err);

/* What the engine makes of a batch of two rows: an insert, then a record of `kind`. The caller
 * releases `*merged`, a batch of one row, in any case. */
paimon_status pm_rules_merge_pair(paimon_vector **merged, int8_t *merged_kind,
                                  const pm_write_rules *rules, const paimon_vector *pair,
                                  int8_t kind, paimon_error *err);
