/* A cache in front of the probe by key, for queries that come back to the same table.
 *
 * An open table has a key directory. It remembers the data files of each partition that has been
 * searched, and where keys lie in them (sorted_file.h), so a search needs no plan and no reader. It
 * handles only the common cases. In any other it fails, and the caller must plan and read as usual,
 * which also gives a proper message for a real error. */
#pragma once

#include "engine/read/lookup/sorted_file.h"
#include "engine/read/table.h"

/* One search through a table's directory. The caller sets `table`, and in `search` the filter, the
 * interrupt, the counters and the room for hits. The rest starts zeroed. */
typedef struct pm_cached_probe {
  const paimon_table *table;
  pm_search search;
  pm_arena arena;
  /* Whether the filter has more conditions than those that fix the partition and the start of the
   * key. The caller must then test the hits against it. */
  bool tests_more;

  /* Private. The directory is taken out of the table meanwhile, so other threads do not see it. */
  struct pm_key_directory *directory;
  bool is_half_built;
} pm_cached_probe;

/* Leaves in `probe->search` the newest record of each key that the filter fixes the start of, in
 * the order in which a reader gives them. Some may be retractions. */
paimon_status pm_cached_probe_run(pm_cached_probe *probe, paimon_error *err);
/* Gives the directory back to the table and frees the rest, after which the hits are invalid.
 * `status` is the result of the run and of whatever the caller did with the hits. */
void pm_cached_probe_end(pm_cached_probe *probe, paimon_status status);
