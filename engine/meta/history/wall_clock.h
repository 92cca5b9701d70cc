/* The time as Java's LocalDateTime.now() has it, which files and tags are stamped with. */
#pragma once

#include <time.h>

#include "engine/base/unique.h"

/* Since midnight before 1970 in this process's time zone. */
static inline int64_t pm_wall_clock_millis(void) {
  const int64_t now = pm_now_millis();
  const time_t seconds = now / 1000;
  struct tm local;
  return localtime_r(&seconds, &local) == NULL ? now : now + local.tm_gmtoff * 1000;
}
