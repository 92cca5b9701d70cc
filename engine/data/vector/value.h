/* One scalar value. */
#pragma once

#include <math.h>

#include "engine/data/type/type.h"

/* Which member holds the value follows from the layout, which is kept elsewhere. */
typedef struct pm_value {
  union {
    pm_int128 integer; /* Every integer layout. */
    double real;       /* A FLOAT is widened. */
    pm_slice bytes;    /* Borrowed. */
  };
  bool null;
} pm_value;

#define PM_NULL_VALUE ((pm_value){.null = true})

/* Java's order: -0.0 before 0.0, and NaN last. */
static inline int pm_real_compare(double a, double b) {
  if (a < b || a > b) {
    return a < b ? -1 : 1;
  }
  if (isnan(a) || isnan(b)) {
    return !!isnan(a) - !!isnan(b);
  }
  return !!signbit(b) - !!signbit(a);
}

/* The order of keys, with NULL first. */
static inline int pm_value_compare(paimon_layout layout, const pm_value *a, const pm_value *b) {
  if (a->null || b->null) {
    return b->null - a->null;
  }
  if (pm_layout_is_integer(layout)) {
    return PM_ORDER(a->integer, b->integer);
  }
  return layout == PAIMON_LAYOUT_BYTES ? pm_slice_compare(a->bytes, b->bytes)
                                       : pm_real_compare(a->real, b->real);
}

/* The largest value of an integer layout; the smallest is its complement. */
static inline pm_int128 pm_layout_max(paimon_layout layout) {
  return PM_INT128_MAX >> (128 - 8 * pm_layout_width(layout));
}

/* Division that rounds down, for a positive divisor. */
static inline pm_int128 pm_floor_divide(pm_int128 value, int64_t divisor) {
  if (value == (int64_t)value) {
    return (int64_t)value / divisor - ((int64_t)value % divisor < 0);
  }
  return value / divisor - (value % divisor < 0);
}
