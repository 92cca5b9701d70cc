/* Steps to the next floating-point number, as nextafter does. We avoid nextafter so that an
 * optimised build does not have to load libm. */
#pragma once

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

/* The least double above `value`; infinity and NaN stay as they are. */
static inline double pm_double_above(double value) {
  if (value == 0 || !(value < INFINITY)) {
    return value == 0 ? DBL_TRUE_MIN : value;
  }
  int64_t bits;
  memcpy(&bits, &value, sizeof bits);
  bits += value > 0 ? 1 : -1;
  memcpy(&value, &bits, sizeof bits);
  return value;
}

static inline double pm_double_below(double value) {
  return -pm_double_above(-value);
}

/* The least float above `value`, which is finite. */
static inline float pm_float_above(float value) {
  if (value == 0) {
    return FLT_TRUE_MIN;
  }
  int32_t bits;
  memcpy(&bits, &value, sizeof bits);
  bits += value > 0 ? 1 : -1;
  memcpy(&value, &bits, sizeof bits);
  return value;
}
