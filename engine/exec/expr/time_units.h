/* The units of dates, times and timestamps, for the functions that take them. */
#pragma once

#include "engine/data/text/calendar.h"
#include "engine/exec/expr/function.h"

#define PM_NANOS_PER_MINUTE (60 * PM_NANOS_PER_SECOND)
#define PM_NANOS_PER_HOUR (60 * PM_NANOS_PER_MINUTE)
/* Some programs round a time to milliseconds before they use it, and others truncate it. Within
 * this distance from the end of a second, they may disagree on which second it is. */
#define PM_ROUNDING_NANOS (PM_NANOS_PER_MILLI / 2 + 1000)

/* The nanoseconds in one stored unit. */
static inline int64_t pm_time_unit(const paimon_type *type) {
  return type->kind == PAIMON_DATE ? PM_NANOS_PER_DAY : pm_type_unit_nanos(type);
}

/* The grain of a function that depends on no unit finer than `nanos`. Seconds repeat too seldom to
 * be worth caching. */
static inline pm_grain pm_time_grain(const paimon_type *type, int64_t nanos) {
  if (type->kind == PAIMON_DATE) {
    return (pm_grain){.size = 1};
  }
  return (pm_grain){.size = nanos >= PM_NANOS_PER_MINUTE ? nanos / pm_time_unit(type) : 0};
}
