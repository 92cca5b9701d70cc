/* Reads as much XML as S3's replies need. It assumes that no element contains another element of
 * the same name. */
#pragma once

#include "engine/base/arena.h"

/* Returns the content of the next whole element `name` in `*rest`, and moves `*rest` past it. If
 * there is none, `data` is NULL. */
pm_slice pm_xml_next(pm_slice *rest, const char *name);

static inline pm_slice pm_xml_first(pm_slice text, const char *name) {
  return pm_xml_next(&text, name);
}

/* Returns the unescaped text of the first element `name`, or "" if there is none. Returns NULL when
 * out of memory. */
const char *pm_xml_text(pm_arena *arena, pm_slice text, const char *name);
