/* As much of XML as S3's replies use: no element that we look for lies within one of its name. */
#pragma once

#include "engine/base/arena.h"

/* The content of the next whole element `name` in `*rest`, which moves past it. If there is none,
 * `data` is NULL. */
pm_slice pm_xml_next(pm_slice *rest, const char *name);

static inline pm_slice pm_xml_first(pm_slice text, const char *name) {
  return pm_xml_next(&text, name);
}

/* The text of the first element `name`, unescaped; empty if there is none. NULL when out of
 * memory. */
const char *pm_xml_text(pm_arena *arena, pm_slice text, const char *name);
