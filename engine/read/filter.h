/* Builds the paimon_predicate of the public API, which owns a tree of pm_predicate. */
#pragma once

#include "engine/base/held.h"
#include "engine/data/predicate/predicate.h"
#include "paimonlite/paimon_read.h"

/* Reference-counted (engine/base/object.h). */
struct paimon_predicate {
  pm_object object;
  pm_arena arena;
  pm_held parts;
  const pm_predicate *root; /* Its columns are positions in a table's type. */
};

/* Makes a predicate that is true for every row, whose `root` the caller then sets. */
paimon_status pm_filter_new(paimon_predicate **out, paimon_error *err);
/* Makes `a OR b`, or a copy of `a` if `b` is NULL. It copies both instead of retaining them, so
 * that repeated calls do not build a long chain of objects. */
paimon_status pm_filter_unite(paimon_predicate **out, const paimon_predicate *a,
                              const paimon_predicate *b, paimon_error *err);

/* Fails unless each condition in `filter` is on a column that `row` has, with the same layout. */
paimon_status pm_filter_check(const pm_predicate *filter, const paimon_type *row,
                              paimon_error *err);
