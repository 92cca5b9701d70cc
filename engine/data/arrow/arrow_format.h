/* Parses the format string of an ArrowSchema. */
#pragma once

#include "engine/data/type/type.h"

/* How an array's buffers are laid out. */
typedef enum pm_arrow_shape {
  PM_ARROW_NULL,
  PM_ARROW_BITS,
  PM_ARROW_SIGNED, /* Also for decimals, dates and times. */
  PM_ARROW_UNSIGNED,
  PM_ARROW_REAL,
  PM_ARROW_BYTES,
  PM_ARROW_FIXED_BYTES,
  PM_ARROW_BYTES_VIEW,
  PM_ARROW_LIST, /* Also for maps. */
  PM_ARROW_FIXED_LIST,
  PM_ARROW_LIST_VIEW,
  PM_ARROW_STRUCT,
} pm_arrow_shape;

typedef struct pm_arrow_format {
  pm_arrow_shape shape;
  paimon_kind kind;   /* The kind of the matching Paimon type. */
  int32_t width;      /* The bytes of a value or an offset, or the items of a fixed list. */
  int32_t precision;  /* The precision of that Paimon type. */
  int64_t unit_nanos; /* The nanoseconds in one unit of a date, time or timestamp. */
  int32_t scale;
} pm_arrow_format;

/* Reads the format of `schema`, which is nested `depth` levels deep, and checks that the schema has
 * the right children. For a dictionary, it gives the format of the indexes. */
paimon_status pm_arrow_format_of(pm_arrow_format *out, const struct ArrowSchema *schema, int depth,
                                 paimon_error *err);

static inline const char *pm_arrow_name(const struct ArrowSchema *schema) {
  return schema->name != NULL ? schema->name : "";
}
