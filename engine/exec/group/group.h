/* The operator that groups rows and aggregates them, with the rules of paimonlite/sys/select.h.
 * Groups that do not fit in the memory budget go to a spill file. */
#pragma once

#include "engine/exec/operator.h"

/* A variable of the incoming frames, in its domain's layout, and the one that it gives. */
typedef struct pm_group_key {
  size_t input;
  size_t output;
  paimon_domain domain;
} pm_group_key;

typedef struct pm_group_aggregate {
  paimon_aggregate_op op;
  size_t input; /* PAIMON_NO_VARIABLE to count rows. Several aggregates may have one input. */
  size_t output;
  paimon_domain domain; /* The input's. */
} pm_group_aggregate;

typedef struct pm_group_plan {
  const pm_group_key *keys;
  size_t key_count;
  const pm_group_aggregate *aggregates;
  size_t aggregate_count;
  bool is_partial;
} pm_group_plan;

paimon_status pm_group_new(pm_operator **out, const pm_exec *exec, const pm_group_plan *plan,
                           paimon_error *err);
/* Call it once, after the last push. It pushes one row for each group to `next`, in no particular
 * order, and perhaps from several threads. */
paimon_status pm_group_finish(pm_operator *group, pm_operator *next, paimon_error *err);
