/* Turns a LIKE or GLOB pattern into a predicate. */
#pragma once

#include "engine/data/predicate/predicate.h"
#include "paimonlite/sys/pattern.h"

/* Makes a leaf that holds where the BYTES in `column` match the pattern, or with `is_negated` where
 * they do not. It never holds for NULL. Unless it is negated, statistics rule out whatever lacks
 * the pattern's prefix in every letter case. */
paimon_status pm_predicate_pattern(const pm_predicate **out, pm_arena *arena, size_t column,
                                   const paimon_pattern *pattern, bool is_negated,
                                   paimon_error *err);
