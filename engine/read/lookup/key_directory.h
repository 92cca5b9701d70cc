/* A cache that speeds up repeated lookups by primary key in one open table.
 *
 * The table's "key directory" remembers the data files of each partition that has been searched,
 * and where keys lie in them (sorted_file.h), so a search needs no plan and no reader. It handles
 * only the common cases. In any other it fails, and the caller must plan and read as usual, which
 * also gives a proper message for a real error. */
#pragma once

#include "engine/read/lookup/sorted_file.h"
#include "engine/read/table.h"

/* One search through a table's directory. The caller sets `table`, and in `search` the filter, the
 * interrupt, the counters and the room for hits. The rest starts zeroed. */
typedef struct pm_cached_probe {
  const paimon_table *table;
  pm_search search;
  pm_arena arena;
  /* Whether the filter has other conditions than equalities on the partition and the key's leading
   * columns. The caller must then apply it to the records found. */
  bool tests_more;

  /* Private. A search takes the directory out of the table, so that no other thread uses it. */
  struct pm_key_directory *directory;
  bool is_half_built;
} pm_cached_probe;

/* The filter must give one value for each partition column and for the key's leading columns. Puts
 * each matching key's newest record, even a retraction, in `probe->search`, in read order. */
paimon_status pm_cached_probe_run(pm_cached_probe *probe, paimon_error *err);
/* Gives the directory back to the table and frees the rest, after which the hits are invalid.
 * `status` is the result of the run and of whatever the caller did with the hits. */
void pm_cached_probe_end(pm_cached_probe *probe, paimon_status status);
