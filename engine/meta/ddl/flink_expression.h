/* Checks that a Flink SQL expression stays valid when the table's columns change.
 *
 * Flink type-checks each stored expression whenever it opens the table. We cannot do that, so we
 * find the columns that an expression names, and allow only those changes to them that are safe
 * whichever functions it calls. */
#pragma once

#include "engine/data/type/type.h"

typedef struct pm_flink_expression {
  const char *text;
  const char *owner; /* For messages, as in "computed column 'total'". */
  /* Whether it is part of a watermark, for which Flink accepts fewer types. */
  bool gives_watermark;
} pm_flink_expression;

/* Adds to the map `names` each top-level name in the expression. */
paimon_status pm_flink_expression_names(pm_map *names, pm_arena *arena, const char *text,
                                        paimon_error *err);

/* Fails if the expression might be invalid once the columns `before` have become those `after`. */
paimon_status pm_flink_expression_check(const pm_flink_expression *expression, pm_arena *arena,
                                        const paimon_type *before, const paimon_type *after,
                                        paimon_error *err);
