/* The interface that each merge engine in engines/ implements. An engine gives each record a "step"
 * (aggregate/aggregate.h): to skip, add or retract its values. Callers use engine.h, and
 * engine/base/options/merge_engines.h lists the engines. */
#pragma once

#include "engine/merge/aggregate/aggregate.h"

typedef struct pm_sequence_group {
  pm_columns sequence; /* The columns that tell newer records from older ones. */
  bool removes_row;    /* A delete that is the newest in this group removes the whole row. */
} pm_sequence_group;

typedef struct pm_column_rule {
  pm_aggregate aggregate;
  bool key;
  size_t sequence_group; /* The index of the column's group, or PM_ABSENT. */
  /* It is in a sequence group and has no aggregate function, so the newest record sets it. */
  bool overwritten;
} pm_column_rule;

/* A merge engine with the options of one table. */
struct pm_engine {
  const struct pm_engine_kind *kind;
  unsigned flags; /* A set of pm_merge_flag. */
  const pm_schema *schema;
  bool ignore_delete;
  bool remove_on_delete;
  bool as_java_2_0;      /* Any record brings back a deleted row, as in Java Paimon 2.0. */
  pm_column_rule *rules; /* One for each column, or NULL if the engine keeps whole records. */
  pm_sequence_group *sequence_groups;
  size_t sequence_group_count;
};

/* The records' steps for one sequence group's columns. The arrays are NULL if none is read. */
typedef struct pm_group_steps {
  const pm_sequence_group *group;
  uint32_t newest;      /* The newest record so far, by the group's sequence columns. */
  uint8_t *steps;       /* For the columns that have an aggregate function. */
  uint8_t *newer_steps; /* For the `overwritten` columns. Older records are skipped. */
} pm_group_steps;

/* The plan for a batch of records: a step for each, which starts as PM_SKIP. */
typedef struct pm_merge_plan {
  const pm_engine *engine;
  const pm_records *records;
  uint8_t *steps; /* For the columns outside any sequence group. NULL if the engine has no rules. */
  pm_group_steps *groups;
} pm_merge_plan;

typedef struct pm_engine_kind {
  /* Reads the engine's options, and gives each of `engine->rules` its aggregate function. An engine
   * that keeps whole records leaves this pointer NULL. */
  paimon_status (*read_rules)(pm_engine *engine, pm_arena *arena, const pm_options *options,
                              paimon_error *err);
  /* Plans the merge of one key's records, from `start` up to `end`. It sets the result's row kind,
   * and may change `*source`, which starts as the last record. An engine with `rules` also sets
   * each record's step; for any other, the record `*source` is the result. It is usually not called
   * for a key with one record. A column that the read does not need is NULL in `m->records`. */
  paimon_status (*plan)(int8_t *kind, uint32_t *source, const pm_merge_plan *m, uint32_t start,
                        uint32_t end, paimon_error *err);
} pm_engine_kind;

/* Makes every column start over from the values of record `row`, discarding earlier records. */
void pm_merge_seed(const pm_merge_plan *m, uint32_t row);
