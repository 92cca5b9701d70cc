/* Aggregate functions, such as sum. The merge engine gives each record a "step" from the enum
 * below, which says what to do with its value. To retract is to undo, as a delete does. A function
 * then folds each group, which is the records of one key, into one value, starting from NULL. */
#pragma once

#include "engine/merge/engine.h"

enum {
  PM_SKIP,
  PM_ADD,
  PM_ADD_OLDER, /* Adds a record that is older than those before it, so the operands swap. */
  PM_RETRACT,
  /* A flag to OR with a step: first replace the result so far with this record's value. */
  PM_SEED = 4,
};

static inline int pm_step_action(uint8_t step) {
  return step & (PM_SEED - 1);
}

typedef enum pm_function {
  PM_KEY_VALUE, /* The function "primary-key": the last value, even that of a retraction. */
  PM_LAST_VALUE,
  PM_LAST_NON_NULL,
  PM_FIRST_VALUE,
  PM_FIRST_NON_NULL,
  PM_SMALLEST,
  PM_LARGEST,
  PM_BOOL_AND,
  PM_BOOL_OR,
  PM_SUM,
  PM_PRODUCT,
  PM_LISTAGG,
  PM_RBM32,
  PM_RBM64,
  PM_SKETCH,
  PM_COLLECT,
  PM_MERGE_MAP,
  PM_MERGE_MAP_BY_TIME,
  PM_NESTED_UPDATE,
  PM_NESTED_PARTIAL_UPDATE,
} pm_function;

typedef enum pm_null_keys {
  PM_NULL_KEYS_MERGE,
  PM_NULL_KEYS_IGNORE,
  PM_NULL_KEYS_ERROR,
} pm_null_keys;

/* A function on one column, with its `fields.<column>.*` options. */
typedef struct pm_aggregate {
  const pm_field *field;
  const char *name;
  pm_function function;
  bool can_retract;
  bool ignore_retract;
  bool distinct;
  bool fail_on_overflow; /* Otherwise a sum or product of integers wraps around. */
  pm_slice delimiter;
  pm_columns nested_key;
  pm_columns nested_sequence;
  pm_null_keys null_keys;
  int64_t count_limit;
  size_t time_field;
} pm_aggregate;

/* The name of the column's own function, or of the table's default function, or NULL. */
const char *pm_aggregate_name(const pm_options *options, const pm_field *field);
/* Fails if the function is unknown or does not suit the column. `options` may be NULL. */
paimon_status pm_aggregate_init(pm_aggregate *out, pm_arena *arena, const pm_options *options,
                                const pm_field *field, const char *name, paimon_error *err);

typedef struct pm_fold {
  const pm_aggregate *aggregate;
  const paimon_vector *column;
  const uint8_t *steps; /* One for each record. */
  const uint32_t *group_starts;
  size_t group_count;
} pm_fold;

/* Gives a value for each group. The caller releases `*out`, even on failure. */
paimon_status pm_aggregate_fold(paimon_vector **out, const pm_fold *fold, paimon_error *err);

/* pm_aggregate_fold calls one of these. It first refuses or skips any PM_RETRACT steps that the
 * function does not support, or that its option `ignore-retract` turns off. */
paimon_status pm_fold_picks(paimon_vector **out, const pm_fold *fold, paimon_error *err);
paimon_status pm_fold_numbers(paimon_vector **out, const pm_fold *fold, paimon_error *err);
paimon_status pm_fold_bytes(paimon_vector **out, const pm_fold *fold, paimon_error *err);
paimon_status pm_fold_collections(paimon_vector **out, const pm_fold *fold, paimon_error *err);
