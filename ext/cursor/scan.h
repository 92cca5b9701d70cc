/* Runs one read of a table, from planning to the last batch, and counts it in paimon_stats(). */
#pragma once

#include "ext/cursor/poll.h"
#include "ext/cursor/projection.h"
#include "ext/plan/sorting.h"

/* Zero-initialised is closed. */
typedef struct scan {
  connection *connection;
  host_poll poll;
  paimon_read_builder *builder;
  paimon_scan *planned; /* This and `reader` are NULL if paimon_look_up found the rows. */
  paimon_reader *reader;
  /* If `sort` has keys, the rows come from `sorted`, and not from `reader`. */
  paimon_sort_request sort;
  paimon_sort_key keys[MOST_ORDER_TERMS];
  paimon_sorted_reader *sorted;
  bool ends_after_one_batch; /* Only the first sorted row matters; see ext/plan/lone_min.h. */
  bool is_lookup;
  size_t column_count;  /* The number of columns in each batch. */
  paimon_vector *batch; /* NULL at the end. */
  size_t length;
  int64_t passed; /* The number of rows that came before `batch`. */
} scan;

/* Starts a read and fetches its first batch. The caller closes it even on failure. */
paimon_status scan_open(scan *s, const pushdown *request, const projection *p, paimon_error *err);
/* Works like scan_open, for a caller that has set `connection`, `builder` and `planned` itself. */
paimon_status scan_read_planned(scan *s, paimon_error *err);
paimon_status scan_next(scan *s, paimon_error *err);
/* Restarts the read with the columns that `p` has now, and skips to the row that was `*row` of the
 * current batch. This works because the order of rows does not depend on the columns. */
paimon_status scan_widen(scan *s, size_t *row, const projection *p, paimon_error *err);
/* Ends the read, and returns the number of rows that the engine decoded for it. */
int64_t scan_close(scan *s);

/* Counts the rows that a scan would give. It opens only the files that must be merged. */
paimon_status scan_count(int64_t *out, const pushdown *request, paimon_error *err);
