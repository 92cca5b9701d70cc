/* Extracts typed values at paths within variants, as Java's variantGet does in UTC. */
#pragma once

#include "engine/data/vector/vector.h"

/* A member of an object, or, with a NULL `key`, an item of an array. */
typedef struct pm_variant_step {
  const char *key;
  size_t index;
} pm_variant_step;

typedef struct pm_variant_path {
  const char *text;
  const pm_variant_step *steps;
  size_t step_count;
  bool lenient; /* Whether a value that cannot be cast is NULL, and not an error. */
} pm_variant_path;

/* Parses a path such as $.a[0]['b c']. The result borrows `text`. Fails with PAIMON_INVALID. */
paimon_status pm_variant_path_parse(pm_variant_path *out, pm_arena *arena, const char *text,
                                    paimon_error *err);

/* Gives the value at `path` in each row of a VARIANT vector, cast to `type`. Every part of that
 * type must be nullable, and its maps must have string keys. */
paimon_status pm_variant_get(paimon_vector **out, const paimon_vector *variants,
                             const pm_variant_path *path, const paimon_type *type,
                             paimon_error *err);
