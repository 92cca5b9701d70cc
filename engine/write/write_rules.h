/* The rules that a table's schema and options set for written rows: types, NOT NULL, defaults, row
 * kinds and merging. */
#pragma once

#include "engine/merge/engine.h"
#include "engine/merge/record_age.h"
#include "engine/meta/store.h"

/* The rules never change once they are made, so threads may share them. */
typedef struct pm_write_rules {
  pm_arena arena;
  const pm_schema *schema;
  size_t width;
  const pm_engine *engine; /* NULL without a primary key. */
  pm_sequence_rule sequence;
  bool input_changelog;
  bool ignored[PM_DELETE + 1]; /* By row kind: whether the options drop such rows. */
  size_t kind_field;           /* The column that `rowkind.field` names, or PM_ABSENT. */
  pm_columns required;         /* The columns that must not be NULL. */
  /* NULL if no column has a default. Otherwise a batch of one row, in which the vector of each
   * column without a default is NULL. */
  paimon_vector *defaults;
} pm_write_rules;

/* The rules borrow the store's schema. A failure leaves `*out` zeroed, which is safe to release. */
paimon_status pm_write_rules_init(pm_write_rules *out, const pm_store *store, paimon_error *err);
void pm_write_rules_release(pm_write_rules *rules);

enum { PM_LEAST_WRITE_MEMORY = 16 << 10 };
/* Gives the most bytes that one write may buffer. It is at least PM_LEAST_WRITE_MEMORY. */
paimon_status pm_write_memory(size_t *out, const pm_store *store, paimon_error *err);

/* A range of rows in vectors that hold the schema's columns. */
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
/* Copies the rows with defaults in place of NULLs. `*out` is NULL if that would change nothing. */
paimon_status pm_rules_fill_defaults(paimon_vector **out, const pm_write_rules *rules, pm_rows rows,
                                     paimon_error *err);
paimon_status pm_rules_read_kinds(int8_t *kinds, const pm_write_rules *rules, pm_rows rows,
                                  paimon_error *err);

/* Merges the two rows of `pair`, the first as an insert and the second as a record of `kind`.
 * `*merged` is a batch of one row, which the caller releases. */
paimon_status pm_rules_merge_pair(paimon_vector **merged, int8_t *merged_kind,
                                  const pm_write_rules *rules, const paimon_vector *pair,
                                  int8_t kind, paimon_error *err);
