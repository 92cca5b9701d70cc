/* The proleptic Gregorian calendar, with no time zones and no leap seconds. Year 0 exists. */
#pragma once

#include "engine/data/vector/value.h"

#define PM_NANOS_PER_MILLI INT64_C(1000000)
#define PM_NANOS_PER_SECOND INT64_C(1000000000)
#define PM_SECONDS_PER_DAY INT64_C(86400)
#define PM_MILLIS_PER_DAY INT64_C(86400000)
#define PM_NANOS_PER_DAY (PM_SECONDS_PER_DAY * PM_NANOS_PER_SECOND)
/* The calendar repeats every 400 years. */
#define PM_DAYS_PER_CYCLE 146097
/* The range, in days since 1970, of the years 0 to 9999. Other years are written with a sign. */
#define PM_FIRST_PLAIN_DAY (-719528)
#define PM_END_OF_PLAIN_DAYS 2932897

typedef struct pm_date {
  int64_t year;
  int month; /* January is 1. */
  int day;   /* The first of the month is 1. */
} pm_date;

/* A timestamp, split into a day and a time of day. */
typedef struct pm_moment {
  pm_int128 days; /* Days since 1970. */
  int64_t nanos;  /* Nanoseconds since midnight. */
} pm_moment;

static inline int pm_days_in_month(int64_t year, int month) {
  if (month == 2) {
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) ? 29 : 28;
  }
  return month == 4 || month == 6 || month == 9 || month == 11 ? 30 : 31;
}

/* Both conversions count from 0000-03-01, so that a leap day is the last day of its year. They are
 * right for up to 2^60 days before or after it. */
#define PM_DAYS_TO_1970 719468

/* Gives the days since 1970. */
static inline int64_t pm_days_of_date(pm_date date) {
  const int64_t years = date.year - (date.month <= 2);
  const int64_t cycles = (int64_t)pm_floor_divide(years, 400);
  const int64_t year = years - cycles * 400;
  const int day_of_year = (153 * ((date.month + 9) % 12) + 2) / 5 + date.day - 1;
  return cycles * PM_DAYS_PER_CYCLE + year * 365 + year / 4 - year / 100 + day_of_year -
         PM_DAYS_TO_1970;
}

static inline pm_date pm_date_of_days(int64_t days) {
  const int64_t cycles = (int64_t)pm_floor_divide(days + PM_DAYS_TO_1970, PM_DAYS_PER_CYCLE);
  const uint32_t day = (uint32_t)(days + PM_DAYS_TO_1970 - cycles * PM_DAYS_PER_CYCLE);
  const uint32_t century = (4 * day + 3) / PM_DAYS_PER_CYCLE;
  const uint32_t quarter_days = ((4 * day + 3) % PM_DAYS_PER_CYCLE) | 3;
  const uint32_t fifths = 5 * (quarter_days % 1461 / 4) + 2;
  const uint32_t month = fifths / 153;
  return (pm_date){cycles * 400 + century * 100 + quarter_days / 1461 + (month >= 10),
                   (int)(month >= 10 ? month - 9 : month + 3), (int)(fifths % 153 / 5 + 1)};
}

static inline pm_moment pm_moment_in_units(pm_int128 value, int64_t unit_nanos) {
  const int64_t per_day = PM_NANOS_PER_DAY / unit_nanos;
  const pm_int128 days = pm_floor_divide(value, per_day);
  return (pm_moment){days,
                     (int64_t)((uint64_t)value - (uint64_t)days * (uint64_t)per_day) * unit_nanos};
}

/* Splits a stored value of a TIMESTAMP or TIMESTAMP_LTZ. */
static inline pm_moment pm_moment_of(const paimon_type *type, pm_int128 value) {
  /* Each branch has a constant divisor, which the compiler turns into a multiplication. */
  return type->precision <= 3   ? pm_moment_in_units(value, PM_NANOS_PER_MILLI)
         : type->precision <= 6 ? pm_moment_in_units(value, 1000)
                                : pm_moment_in_units(value, 1);
}
