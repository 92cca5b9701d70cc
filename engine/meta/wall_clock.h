/* The time as Java's LocalDateTime.now() has it, which files and tags are stamped with. */
#ifndef PAIMON_META_WALL_CLOCK_H
#define PAIMON_META_WALL_CLOCK_H

#include <time.h>

#include "engine/base/unique.h"

/* Since midnight before 1970 in this process's time zone. */
static inline int64_t pm_wall_clock_millis(void) {
  const int64_t now = pm_now_millis();
  const time_t seconds = now / 1000;
  struct tm local;
  return localtime_r(&seconds, &local) == NULL ? now : now + local.tm_gmtoff * 1000;
}

#endif
