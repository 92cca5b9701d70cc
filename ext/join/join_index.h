/* A hash index over one scan of a table, for the inner loop of a join: SQLite never builds one on a
 * virtual table, and would have us scan once for each outer row. It finds a superset of the rows
 * that match. */
#pragma once

#include "ext/cursor/scan.h"
#include "ext/join/join_spill.h"

typedef struct join_index join_index;

/* Indexes the rows of `request` by the plan's join terms. `p` must outlive the index. Beyond the
 * connection's `memory` it spills to disk, or else, without `may_spill`, `*out` is NULL. */
paimon_status join_index_build(join_index **out, const pushdown *request, const projection *p,
                               bool may_spill, paimon_error *err);
/* Gives the rows the columns of `p` too, which must outlive the index, by reading the same request
 * again. This can be done once. */
paimon_status join_index_extend(join_index *index, const pushdown *request, const projection *p,
                                paimon_error *err);
void join_index_free(join_index *index);

/* A walk over the rows that may match one outer row. Zero-initialised is closed. */
typedef struct join_probe {
  const join_index *index;
  uint64_t hash;
  bool everything; /* No one hash covers the outer value. */
  bool at_end;
  uint32_t next; /* In memory, the row to try next, plus one. */
  size_t row;    /* The current one, among all of the index. */
  spill_cursor spilled;
  spill_cursor spilled_extension;
} join_probe;

/* Moves to the first row for the values of the request's join terms. */
paimon_status join_probe_start(join_probe *probe, const join_index *index, const pushdown *request,
                               paimon_error *err);
paimon_status join_probe_next(join_probe *probe, paimon_error *err);
void join_probe_close(join_probe *probe);

/* Where an index has a declared column, or the locator after them. */
typedef enum join_place { JOIN_NOWHERE, JOIN_IN_MEMORY, JOIN_ON_DISK } join_place;
join_place join_index_place(const join_index *index, size_t column);
/* Points `values`, by declared column, at all the rows of the columns that are in memory. */
void join_index_bind(column_values *values, const join_index *index);
/* The current row's value in a column that is on disk. It lasts until the probe is next used. */
paimon_status join_probe_read(cell *out, join_probe *probe, size_t column, paimon_error *err);
