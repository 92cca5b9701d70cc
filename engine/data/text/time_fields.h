/* Takes apart a date, a time or a timestamp as people and programs spell them. */
#pragma once

#include "engine/data/text/calendar.h"

/* A field that the text leaves out has its value from 1970-01-01 00:00:00Z. */
typedef struct pm_time_fields {
  bool has_date;
  bool has_zone;
  pm_date date;
  int hour;
  int minute;
  int second;
  int64_t fraction_nanos;
  int zone_minutes; /* How far the zone is ahead of UTC. */
} pm_time_fields;

/* Whether all of `text` has the form of a date, of a time, or of both with a space or a T between
 * them. A time may lack its seconds, and may end with a zone. */
bool pm_time_scan(pm_time_fields *out, pm_slice text);
/* Whether the fields name a real day and time, unlike February 30 or 25:00. */
bool pm_time_exists(const pm_time_fields *time);

/* The nanoseconds since midnight, before any zone is applied. */
static inline int64_t pm_time_nanos(const pm_time_fields *time) {
  return (time->hour * 3600 + time->minute * 60 + time->second) * PM_NANOS_PER_SECOND +
         time->fraction_nanos;
}
