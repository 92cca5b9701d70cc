/* How near a name is to another, for "did you mean". */
#pragma once

#include "engine/base/bytes.h"

/* Levenshtein's distance, in which the case of ASCII letters does not count. Only the first 255
 * bytes of `name` are looked at. */
size_t pm_edits_between(pm_slice name, pm_slice typed);

/* Whether so many edits of `typed` look like a slip of the hand rather than another word. */
static inline bool pm_is_slip(size_t edits, pm_slice typed) {
  return edits <= (typed.size + 1) / 3;
}
