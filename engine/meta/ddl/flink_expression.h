/* Whether one of Flink's SQL expressions outlives a change of the table's columns.
 *
 * Flink resolves each stored expression whenever it opens the table. We cannot resolve one, so we
 * find the columns that it names, and let those change only in ways that no function can mind. */
#pragma once

#include "engine/data/type/type.h"

typedef struct pm_flink_expression {
  const char *text;
  const char *owner;    /* For messages, as in "computed column 'total'". */
  bool gives_watermark; /* Flink is strict about the types from which a watermark comes. */
} pm_flink_expression;

/* Adds to the map `names` each top-level name in the expression. */
paimon_status pm_flink_expression_names(pm_map *names, pm_arena *arena, const char *text,
                                        paimon_error *err);

/* Fails if the expression might not hold once the columns `before` have become those `after`. */
paimon_status pm_flink_expression_check(const pm_flink_expression *expression, pm_arena *arena,
                                        const paimon_type *before, const paimon_type *after,
                                        paimon_error *err);
