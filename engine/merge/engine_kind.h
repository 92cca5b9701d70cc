/* What the files of engines/ implement. The registry is engine/base/options/merge_engines.h. */
#pragma once

#include "engine/merge/aggregate/aggregate.h"

typedef struct pm_sequence_group {
  pm_columns sequence; /* The columns by which the group tells newer records from older ones. */
  bool removes_row;    /* A delete that is not older in this group removes the whole row. */
} pm_sequence_group;

typedef struct pm_column_rule {
  pm_aggregate aggregate;
  bool key;
  size_t sequence_group; /* The index of the column's group, or PM_ABSENT. */
  /* The column is in a sequence group and has no function, so older records leave it alone. */
  bool overwritten;
} pm_column_rule;

/* A merge engine with the options of one table. */
struct pm_engine {
  const struct pm_engine_kind *kind;
  unsigned flags; /* A set of pm_merge_flag. */
  const pm_schema *schema;
  bool ignore_delete;
  bool remove_on_delete;
  bool as_java_2_0;      /* The table's records were written for the rules of Java Paimon 2.0. */
  pm_column_rule *rules; /* One for each column, or NULL if the engine keeps whole records. */
  pm_sequence_group *sequence_groups;
  size_t sequence_group_count;
};

/* The steps of the columns of one sequence group. Both arrays are NULL if none of them is read. */
typedef struct pm_group_steps {
  const pm_sequence_group *group;
  uint32_t newest;      /* The newest record so far, by the group's sequence columns. */
  uint8_t *steps;       /* For the columns that have a function. */
  uint8_t *newer_steps; /* For the columns that are overwritten. */
} pm_group_steps;

/* The plan for a batch of records: a step (see aggregate.h) for each, which starts as PM_SKIP. */
typedef struct pm_merge_plan {
  const pm_engine *engine;
  const pm_records *records;
  uint8_t *steps; /* For the columns outside any sequence group. NULL if the engine has no rules. */
  pm_group_steps *groups;
} pm_merge_plan;

typedef struct pm_engine_kind {
  /* Reads the engine's options, and gives each of `engine->rules` its aggregate function. It is
   * NULL for an engine that keeps whole records. */
  paimon_status (*read_rules)(pm_engine *engine, pm_arena *arena, const pm_options *options,
                              paimon_error *err);
  /* Plans the records of one key, from `start` up to `end`. It sets the row kind of the result, and
   * may change `*source`, which starts as the last record. An engine with rules also sets each
   * record's step; for any other, the record `*source` is the result. A key's only record
   * usually passes without a plan. A column that the read does not need is NULL in `m->records`. */
  paimon_status (*plan)(int8_t *kind, uint32_t *source, const pm_merge_plan *m, uint32_t start,
                        uint32_t end, paimon_error *err);
} pm_engine_kind;

/* Plans that every column starts over from its value in the record `row`. */
void pm_merge_seed(const pm_merge_plan *m, uint32_t row);
