/* A hash index of the rows of one scan, for the inner loop of a join. SQLite builds no automatic
 * index on a virtual table, and would scan it once for each outer row. A search may also give rows
 * that do not match, which SQLite then rejects. */
#pragma once

#include "ext/cursor/scan.h"
#include "ext/join/join_spill.h"

typedef struct join_index join_index;

/* Indexes the rows of `request` by its join columns (TERM_JOINS). `p` must outlive the index. If
 * the rows exceed the memory budget, they go to disk with `may_spill`, or else `*out` is NULL. */
paimon_status join_index_build(join_index **out, const pushdown *request, const projection *p,
                               bool may_spill, paimon_error *err);
/* Adds the columns of `p` to the index, by reading the same request again. `p` must outlive the
 * index. An index can be extended only once. */
paimon_status join_index_extend(join_index *index, const pushdown *request, const projection *p,
                                paimon_error *err);
/* With `in_use`, counts the index's memory against the budget; a new index starts that way. Clear
 * it while the index is only kept for a later statement. Accepts NULL. */
void join_index_set_in_use(join_index *index, bool in_use);
/* The bytes that the index holds in memory. */
size_t join_index_size(const join_index *index);
void join_index_free(join_index *index);

/* A walk over the rows that may match one outer row. Zero-initialised is closed. */
typedef struct join_probe {
  const join_index *index;
  uint64_t hash;
  bool everything; /* Walk all rows, since the outer value could match several hashes. */
  bool at_end;
  uint32_t next; /* For an index in memory: the next row to try, plus one. */
  size_t row;    /* The number of the current row. */
  spill_cursor spilled;
  spill_cursor spilled_extension;
} join_probe;

/* Moves to the first row that may match the outer row, whose values are in `request`. */
paimon_status join_probe_start(join_probe *probe, const join_index *index, const pushdown *request,
                               paimon_error *err);
paimon_status join_probe_next(join_probe *probe, paimon_error *err);
void join_probe_close(join_probe *probe);

/* Where an index keeps a column. Columns are numbered as in `projection`, with the rowid last. */
typedef enum join_place { JOIN_NOWHERE, JOIN_IN_MEMORY, JOIN_ON_DISK } join_place;
join_place join_index_place(const join_index *index, size_t column);
/* Points `values`, which has an item for each declared column, at the columns in memory. */
void join_index_bind(column_values *values, const join_index *index);
/* The current row's value in a column that is on disk. It lasts until the probe is next used. */
paimon_status join_probe_read(cell *out, join_probe *probe, size_t column, paimon_error *err);
