/* Time zones, from the system's TZif files. Nothing depends on the process's own zone. */
#pragma once

#include "engine/base/bytes.h"
#include "engine/base/object.h"
#include "engine/base/status.h"

/* Reference-counted. Times are seconds since 1970, and offsets are seconds east of UTC. */
typedef struct pm_zone pm_zone;

/* A range of time in which the offset does not change. */
typedef struct pm_zone_span {
  int64_t start;
  int64_t end; /* Excluded, unless it is INT64_MAX. */
  int32_t offset;
} pm_zone_span;

/* Whether `name` is one of the names of UTC. Those need no database. */
bool pm_zone_is_utc(const char *name);

/* Loads a zone by any id that Java gives one: "Europe/Paris", "GMT+08:00", "PST". `name` may come
 * from a file. A zone that is unknown or unreadable is PAIMON_UNSUPPORTED. */
paimon_status pm_zone_load(pm_zone **out, const char *name, paimon_error *err);
paimon_status pm_zone_parse(pm_zone **out, pm_slice bytes, paimon_error *err);

/* Returns a span that holds `instant`. It need not be the longest such span. */
pm_zone_span pm_zone_at(const pm_zone *zone, int64_t instant);
/* Like pm_zone_at, but before 1900 it ignores the zone's history and applies today's standard
 * offset, as java.util.TimeZone does. */
pm_zone_span pm_zone_at_like_java(const pm_zone *zone, int64_t instant);
