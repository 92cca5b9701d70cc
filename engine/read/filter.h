/* The public face of a predicate. */
#ifndef PAIMON_READ_FILTER_H
#define PAIMON_READ_FILTER_H

#include "engine/base/held.h"
#include "engine/data/predicate.h"
#include "engine/paimon_read.h"

/* Shared (engine/base/object.h). */
struct paimon_predicate {
  pm_object object;
  pm_arena arena;
  pm_held parts;
  const pm_predicate *root; /* Over the columns of a table. */
};

/* Fails unless every leaf suits a column of `row`. */
paimon_status pm_filter_check(const pm_predicate *filter, const paimon_type *row,
                              paimon_error *err);

#endif
