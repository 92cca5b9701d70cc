/* One scalar value, and the order of values. */
#pragma once

#include <math.h>

#include "engine/data/type/type.h"

/* The value does not know its own layout. Whoever holds it must know which member to read. */
typedef struct pm_value {
  union {
    pm_int128 integer; /* For every integer layout. */
    double real;       /* For DOUBLE, and for FLOAT too. */
    pm_slice bytes;    /* The bytes are borrowed. */
  };
  bool null;
} pm_value;

#define PM_NULL_VALUE ((pm_value){.null = true})

/* Compares as Java does: -0.0 comes before 0.0, and NaN comes last. */
static inline int pm_real_compare(double a, double b) {
  if (a < b || a > b) {
    return a < b ? -1 : 1;
  }
  if (isnan(a) || isnan(b)) {
    return !!isnan(a) - !!isnan(b);
  }
  return !!signbit(b) - !!signbit(a);
}

/* Compares in the order of primary keys, with NULL first. */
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
