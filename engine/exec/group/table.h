/* A table of groups in memory, which one thread fills. Several may then read it.
 *
 * Groups move between tables, and to spill files, as batches of partial groups. Such a batch has a
 * column for each key, followed by one for each state (states.h). */
#pragma once

#include "engine/exec/group/key_index.h"
#include "engine/exec/group/states.h"
#include "engine/exec/group/string_ids.h"

/* What all the tables of one operator share. */
typedef struct pm_grouping {
  const pm_exec *exec;
  pm_group_plan plan;
  pm_state_plan states;
  uint64_t seed; /* Random, for all hashes. */
  /* Each key column becomes one word of a key: a number's bits, or a string's id. This random word
   * stands for NULL. A number that happens to equal it is declined. */
  uint64_t null_word;
  /* A table may always take `least_bytes`, and asks the budget for no more than `most_bytes`. */
  size_t least_bytes;
  size_t most_bytes;
} pm_grouping;

/* `out` must not move afterwards. */
paimon_status pm_grouping_init(pm_grouping *out, pm_arena *arena, const pm_exec *exec,
                               const pm_group_plan *plan, paimon_error *err);

typedef struct pm_group_table {
  const pm_grouping *grouping;
  size_t count;     /* The groups are numbered from 0. */
  size_t row_count; /* How many rows and partial groups they were made from. */
  /* Whether each row becomes a new group, without a search for its key. Change it only while the
   * table is empty. */
  bool keeps_rows_apart;
  pm_key_index keys;
  pm_string_ids *strings; /* One for each key column, which only those of strings use. */
  pm_states states;

  /* Scratch for one frame. */
  const uint64_t **words;
  uint64_t *word_storage;
  pm_row_groups *rows;
} pm_group_table;

/* Release the table even if this fails. */
paimon_status pm_group_table_init(pm_group_table *out, const pm_grouping *grouping,
                                  paimon_error *err);
/* Removes all groups and frees their memory. */
void pm_group_table_clear(pm_group_table *table);
/* Accepts a zeroed table. */
void pm_group_table_release(pm_group_table *table);
size_t pm_group_table_size(const pm_group_table *table);

/* Each of these takes 1 to PM_FRAME_ROWS rows. For the second, see pm_states_add_distinct. */
paimon_status pm_group_table_add_rows(pm_group_table *table, const paimon_vector *frame,
                                      paimon_error *err);
paimon_status pm_group_table_add_distinct(pm_group_table *table, size_t state,
                                          const paimon_vector *frame, paimon_error *err);
paimon_status pm_group_table_import(pm_group_table *table, const paimon_vector *partial,
                                    paimon_error *err);
/* For a plan without keys: makes its one group, even if there was no row. */
paimon_status pm_group_table_add_only_group(pm_group_table *table, paimon_error *err);

/* How many of the `count` listed groups should go into one batch; at least 1. */
size_t pm_group_table_batch_length(const pm_group_table *table, const uint32_t *groups,
                                   size_t count);
/* These give the listed groups as partial groups, or as a frame of finished ones. The result may
 * share the table's strings, so nothing may be added to the table until it is cleared. */
paimon_status pm_group_table_export(paimon_vector **out, const pm_group_table *table,
                                    const uint32_t *groups, size_t count, paimon_error *err);
paimon_status pm_group_table_finish(paimon_vector **out, const pm_group_table *table,
                                    const uint32_t *groups, size_t count, paimon_error *err);

/* A hash of a group's key that is the same in every table of the grouping. Each `level` gives an
 * independent one. */
uint64_t pm_group_table_hash(const pm_group_table *table, size_t group, size_t level);
