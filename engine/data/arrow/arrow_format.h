/* What an ArrowSchema's format string says. */
#pragma once

#include "engine/data/type/type.h"

/* How an array's buffers are laid out. */
typedef enum pm_arrow_shape {
  PM_ARROW_NULL,
  PM_ARROW_BITS,
  PM_ARROW_SIGNED, /* Decimals, dates and times too. */
  PM_ARROW_UNSIGNED,
  PM_ARROW_REAL,
  PM_ARROW_BYTES,
  PM_ARROW_FIXED_BYTES,
  PM_ARROW_BYTES_VIEW,
  PM_ARROW_LIST, /* Maps too. */
  PM_ARROW_FIXED_LIST,
  PM_ARROW_LIST_VIEW,
  PM_ARROW_STRUCT,
} pm_arrow_shape;

typedef struct pm_arrow_format {
  pm_arrow_shape shape;
  paimon_kind kind;   /* Of the type that suits it. */
  int32_t width;      /* The bytes of a value or an offset, or the items of a fixed list. */
  int32_t precision;  /* Of that type. */
  int64_t unit_nanos; /* Of a date, time or timestamp. */
  int32_t scale;
} pm_arrow_format;

/* Reads the format of `schema`, which lies `depth` levels down, and checks that it has the children
 * that go with it. Of a dictionary, this is the format of the indexes. */
paimon_status pm_arrow_format_of(pm_arrow_format *out, const struct ArrowSchema *schema, int depth,
                                 paimon_error *err);

static inline const char *pm_arrow_name(const struct ArrowSchema *schema) {
  return schema->name != NULL ? schema->name : "";
}
