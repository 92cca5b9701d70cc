/* The public face of a predicate. */
#pragma once

#include "engine/base/held.h"
#include "engine/data/predicate/predicate.h"
#include "paimonlite/paimon_read.h"

/* Shared (engine/base/object.h). */
struct paimon_predicate {
  pm_object object;
  pm_arena arena;
  pm_held parts;
  const pm_predicate *root; /* Over the columns of a table. */
};

/* One that holds for every row, for the caller to fill. */
paimon_status pm_filter_new(paimon_predicate **out, paimon_error *err);
/* `a` or `b`, which may be NULL and then is left out. The result keeps neither alive, so that a
 * long series of these leaves no chain. */
paimon_status pm_filter_unite(paimon_predicate **out, const paimon_predicate *a,
                              const paimon_predicate *b, paimon_error *err);

/* Fails unless every leaf suits a column of `row`. */
paimon_status pm_filter_check(const pm_predicate *filter, const paimon_type *row,
                              paimon_error *err);
