/* Which of a virtual table's columns a read asks the engine for. The rowid, which the engine calls
 * the row locator, counts as one more column after the last. */
#pragma once

#include "ext/table/table.h"

typedef struct projection {
  const paimon_table *opened;
  bool exact_decimals;
  size_t width;      /* The number of declared columns. */
  size_t *positions; /* Each column's position in `opened`, or ABSENT if it is not there. */
  size_t *places;    /* Each column's index in `columns`, or ABSENT if it is not read. */
  size_t *columns;   /* The `count` columns that are read, in their order within a batch. */
  size_t *asked;     /* The positions of those columns in `opened`. */
  size_t count;
} projection;

/* Makes a projection of no columns. The caller releases it. */
paimon_status projection_init(projection *out, const table *t, const paimon_table *opened,
                              bool is_time_travel, paimon_error *err);
void projection_release(projection *p);

/* Adds a column, unless the projection has it already or `opened` lacks it. */
void projection_add(projection *p, size_t column);
void projection_add_from(projection *p, size_t first);
void projection_clear(projection *p);

/* Points `values`, which has `width` + 1 items, at the columns of `batch`. The batch holds the
 * first `count` columns of the projection. */
void projection_bind(column_values *values, const projection *p, const paimon_vector *batch,
                     size_t count);
