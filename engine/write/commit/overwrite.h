/* Describes which partitions an overwrite replaces. */
#pragma once

#include "engine/data/vector/value.h"
#include "engine/meta/store.h"

/* Reference-counted (engine/base/object.h). */
typedef struct pm_overwrite {
  pm_object object;
  pm_arena arena;
  pm_options partition;   /* The column names and values, as the caller gave them. */
  bool dynamic;           /* Whether only the partitions that get new files are replaced. */
  const bool *given;      /* For each partition column, whether the caller fixed its value. */
  const pm_value *values; /* For each partition column, that value. */
} pm_overwrite;

paimon_status pm_overwrite_new(pm_overwrite **out, const pm_store *store,
                               const paimon_option *partition, size_t count, paimon_error *err);
bool pm_overwrite_equal(const pm_overwrite *a, const pm_overwrite *b, const pm_store *store);
/* Whether `partition`, a BinaryRow of the type `row`, has every value that the caller fixed. */
bool pm_overwrite_matches(const pm_overwrite *overwrite, const paimon_type *row,
                          pm_slice partition);
/* Fails unless the overwrite, which may be NULL, allows rows in `partition`. */
paimon_status pm_overwrite_check_partition(const pm_overwrite *overwrite, const pm_store *store,
                                           pm_slice partition, paimon_error *err);
