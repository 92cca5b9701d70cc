/* What each group remembers for its aggregates. A state is an array with one accumulator for each
 * group, in which all zeros mean that nothing has been added. Aggregates share states: for example,
 * the count of a column is the count of rows less the count of the column's NULLs. */
#pragma once

#include "engine/base/arena.h"
#include "engine/exec/group/accumulate.h"
#include "engine/exec/group/group.h"

typedef enum pm_state_kind {
  PM_STATE_ROWS,
  PM_STATE_NULLS,    /* It takes no memory or time until a NULL arrives. */
  PM_STATE_DISTINCT, /* Only pm_states_add_distinct adds to it. */
  PM_STATE_INTEGER_SUM,
  PM_STATE_REAL_SUM,
  PM_STATE_NUMBER_EXTREME,
  PM_STATE_STRING_EXTREME,
} pm_state_kind;

typedef struct pm_state {
  pm_state_kind kind;
  size_t input;
  paimon_domain domain;
  bool is_minimum;
  /* For a sum of integers, all threads keep these bounds on the values' magnitudes. */
  _Atomic uint64_t largest;
  _Atomic uint64_t total;
  atomic_bool total_overflows;
} pm_state;

/* The states of a group plan, which all its tables share. */
typedef struct pm_state_plan {
  const pm_group_plan *group;
  pm_state *states;
  size_t count;
  size_t passes; /* How many of them look at every row. */
} pm_state_plan;

paimon_status pm_state_plan_init(pm_state_plan *out, pm_arena *arena, const pm_group_plan *group,
                                 paimon_error *err);

/* The accumulators of one table. Initialise it with zeros and a `plan`. */
typedef struct pm_states {
  const pm_state_plan *plan;
  pm_buffer *arrays; /* One for each state. */
  size_t group_count;
  pm_buffer strings; /* The bytes of the extremes that are strings. */
  size_t longest;    /* The size of the longest of them. */
  uint64_t *scratch; /* A word for each row of a frame. */
} pm_states;

/* Adds empty groups until there are `group_count`. Call it before any function below. */
paimon_status pm_states_grow(pm_states *states, size_t group_count, paimon_error *err);
paimon_status pm_states_add_rows(pm_states *states, const pm_row_groups *rows,
                                 const paimon_vector *frame, paimon_error *err);
/* Counts the rows of `frame` for one state of distinct values. No value comes twice for a group. */
void pm_states_add_distinct(pm_states *states, size_t state, const pm_row_groups *rows,
                            const paimon_vector *frame);

/* Makes one column for each state, from the listed groups. The caller releases them, even after a
 * failure. */
paimon_status pm_states_export(paimon_vector **columns, const pm_states *states,
                               const uint32_t *groups, size_t count, paimon_error *err);
/* Combines such columns, from another table of the same plan, with the groups of `rows`. */
paimon_status pm_states_import(pm_states *states, const pm_row_groups *rows,
                               paimon_vector *const *columns, paimon_error *err);
/* Sets the aggregates' variables in `frame`, which has a row for each listed group. */
paimon_status pm_states_finish(paimon_vector *frame, const pm_states *states,
                               const uint32_t *groups, paimon_error *err);

/* The bytes of memory that all groups take, and the bytes of one group's strings. */
size_t pm_states_size(const pm_states *states);
size_t pm_states_string_size(const pm_states *states, uint32_t group);
/* Frees everything. It may then be used again. */
void pm_states_release(pm_states *states);

/* ---- For the files that implement the above ---- */

/* An extreme that is a string, in `strings`. There is none yet if `capacity` is 0. */
typedef struct pm_string_extreme {
  size_t offset;
  uint32_t size;
  uint32_t capacity;
} pm_string_extreme;

/* The position of the state that holds an aggregate's own accumulator, or of another state that it
 * needs. */
size_t pm_state_of_aggregate(const pm_state_plan *plan, const pm_group_aggregate *aggregate);
size_t pm_state_of_kind(const pm_state_plan *plan, pm_state_kind kind, size_t input);

#define PM_SIGN_BIT (UINT64_C(1) << 63)
