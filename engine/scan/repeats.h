/* Files of a key table that may hold a key more than once. Java merges the records of a key before
 * it writes them, so a file that overlaps no other is read as it is. Up to 1.4, pypaimon did not.
 *
 * A manifest does not name the writer, but pypaimon leaves two traces: every file's name ends in
 * "-0", and the range of its sequence numbers starts one too early, at the end of the file before.
 * A file that only looks like that is merged for nothing, and still gives the right rows. */
#pragma once

#include "engine/scan/section.h"

/* Whether the file holds several records as a writer flushed them, and no compaction wrote it. */
static inline bool pm_is_flushed(const pm_live_file *live) {
  return live->entry->file.source != PM_SOURCE_COMPACT && live->entry->file.rows > 1 &&
         live->buffered == NULL;
}

/* False if the file's own entry rules pypaimon out. It holds for more files than the test below,
 * and is meant for precautions that cost little. */
bool pm_could_repeat_keys(const pm_live_file *live);
/* Whether the file must be merged even on its own. `bucket` has its neighbours. */
bool pm_is_likely_to_repeat_keys(const pm_store *store, const pm_live_file *live, pm_run bucket);
