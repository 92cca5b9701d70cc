/* A hash index over one scan of a table, for the inner loop of a join: SQLite never builds one on a
 * virtual table, and would have us scan once for each outer row. It finds a superset of the rows
 * that match. */
#ifndef PAIMON_EXT_JOIN_INDEX_H
#define PAIMON_EXT_JOIN_INDEX_H

#include "ext/join_spill.h"
#include "ext/scan.h"

typedef struct join_index join_index;

/* Indexes the rows of `request` by the plan's join terms. `p` must outlive the index. Beyond the
 * connection's `memory` it spills to disk, or else, without `may_spill`, `*out` is NULL. */
paimon_status join_index_build(join_index **out, const pushdown *request, const projection *p,
                               bool may_spill, paimon_error *err);
void join_index_free(join_index *index);

/* A walk over the rows that may match one outer row. Zero-initialised is closed. */
typedef struct join_probe {
  const join_index *index;
  uint64_t hash;
  bool everything; /* No one hash covers the outer value. */
  bool at_end;
  uint32_t next; /* In memory, the row to try next, plus one. */
  /* The current row: of what join_index_bind gave, or, if the index has spilled, `spilled.cells`.
   */
  size_t row;
  spill_cursor spilled;
} join_probe;

/* Moves to the first row for the values of the request's join terms. */
paimon_status join_probe_start(join_probe *probe, const join_index *index, const pushdown *request,
                               paimon_error *err);
paimon_status join_probe_next(join_probe *probe, paimon_error *err);
void join_probe_close(join_probe *probe);

/* Points `values`, by declared column, at all the rows, unless the index has spilled. */
void join_index_bind(column_values *values, const join_index *index);
/* How many of its projection's columns the index has. */
size_t join_index_width(const join_index *index);

#endif
