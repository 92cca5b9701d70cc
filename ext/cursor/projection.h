/* Which of a table's declared columns a read asks the engine for. The row locator, which is the
 * rowid, counts as the column after the last. */
#pragma once

#include "ext/table/table.h"

typedef struct projection {
  const paimon_table *opened;
  bool exact_decimals;
  size_t width;      /* The declared columns. */
  size_t *positions; /* Of each, and of the locator, in `opened`; ABSENT if it lacks one. */
  size_t *places;    /* Of each in `columns`; ABSENT if it is not read. */
  size_t *columns;   /* The columns read, in the order of a batch's. */
  size_t *asked;     /* Their positions. */
  size_t count;
} projection;

/* An empty projection, which the caller releases even on failure. */
paimon_status projection_init(projection *out, const table *t, const paimon_table *opened,
                              bool is_time_travel, paimon_error *err);
void projection_release(projection *p);

/* Does nothing for a column that is there already, or that the table lacks. */
void projection_add(projection *p, size_t column);
void projection_add_from(projection *p, size_t first);
void projection_clear(projection *p);

/* Points `values`, which has `width` + 1 items, at the columns of `batch`; that has the first
 * `count` of the projection's. */
void projection_bind(column_values *values, const projection *p, const paimon_vector *batch,
                     size_t count);
