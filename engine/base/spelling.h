/* Measures how close one name is to another, for "did you mean" in messages. */
#pragma once

#include "engine/base/bytes.h"

/* The Levenshtein distance, ignoring the case of ASCII letters. Only the first 255 bytes of `name`
 * are used. */
size_t pm_edits_between(pm_slice name, pm_slice typed);

/* Whether so few `edits` make `typed` a typo of the name, and not a different word. */
static inline bool pm_is_slip(size_t edits, pm_slice typed) {
  return edits <= (typed.size + 1) / 3;
}
