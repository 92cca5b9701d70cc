/* What an engine makes of a table's options. */
#pragma once

#include "engine/merge/aggregate.h"

typedef enum pm_engine_kind {
  PM_DEDUPLICATE,
  PM_FIRST_ROW,
  PM_PARTIAL_UPDATE,
  PM_AGGREGATION,
} pm_engine_kind;

typedef struct pm_sequence_group {
  pm_columns sequence;
  bool removes_row; /* A delete that is not older in this group removes the whole row. */
} pm_sequence_group;

typedef struct pm_column_rule {
  pm_aggregate aggregate;
  bool key;
  size_t sequence_group; /* Or PM_ABSENT. */
  /* In a sequence group, but with no function of its own: older records leave it alone. */
  bool overwritten;
} pm_column_rule;

struct pm_engine {
  pm_engine_kind kind;
  const pm_schema *schema;
  bool ignore_delete;
  bool remove_on_delete;
  bool any_record_revives; /* In Java 2.0, any later record brings back a row that was removed. */
  pm_column_rule *rules;   /* For each column, if the engine merges columns. */
  pm_sequence_group *sequence_groups;
  size_t sequence_group_count;
};
