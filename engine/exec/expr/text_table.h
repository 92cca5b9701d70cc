/* A text table holds the texts that a step makes, and grows as frames arrive. Later operators get a
 * copy of it as their dictionary. That stays the same until the table grows, so they too can work
 * once for each entry. */
#pragma once

#include "engine/exec/expr/program.h"

/* A zeroed one is empty. */
typedef struct pm_text_table {
  paimon_vector *entries;
  paimon_vector *copy;
  size_t rows_since_copy;
} pm_text_table;

static inline size_t pm_text_table_count(const pm_text_table *table) {
  return table->entries != NULL ? table->entries->length : 0;
}

/* Whether it has grown so large that its owner should clear it before the next frame. */
bool pm_text_table_is_full(const pm_text_table *table, const pm_program *program);
/* Adds an entry at the end, without looking for an equal one. */
paimon_status pm_text_table_add(pm_text_table *table, pm_slice text, paimon_error *err);
void pm_text_table_clear(pm_text_table *table);

/* `indexes` is a BYTES vector from pm_program_vector, whose values are positions of entries. This
 * gives it the dictionary, or makes plain strings if copying the dictionary would not pay. */
paimon_status pm_text_table_attach(const paimon_vector **out, pm_text_table *table,
                                   paimon_vector *indexes, pm_program *program, paimon_error *err);
/* The same, but it always makes plain strings. */
paimon_status pm_text_table_decode(const paimon_vector **out, pm_text_table *table,
                                   const paimon_vector *indexes, pm_program *program,
                                   paimon_error *err);

/* Declines a size of text that is too much to make for one frame. A long constant or dictionary
 * entry takes memory again for each row that it is copied to. */
static inline paimon_status pm_check_text_size(size_t size, paimon_error *err) {
  return size <= (size_t)64 << 20
             ? PAIMON_OK
             : pm_unsupported(err, "an expression makes over 64 MiB of text for one batch");
}
