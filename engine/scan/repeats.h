/* Recognises files of a primary-key table that may have a key more than once. Java merges the
 * records of a key before it writes them, so a file that overlaps no other can be read without a
 * merge. pypaimon up to 1.4 did not merge them.
 *
 * A manifest does not name the writer, but pypaimon leaves two traces: every file's name ends in
 * "-0", and the range of its sequence numbers starts one too early, at the last number of the
 * previous file. Another writer's file that looks the same is merged needlessly, and still gives
 * the right rows. */
#pragma once

#include "engine/scan/section.h"

/* Whether the file has several records and came from a writer's buffer, not from a compaction. */
static inline bool pm_is_flushed(const pm_live_file *live) {
  return live->entry->file.source != PM_SOURCE_COMPACT && live->entry->file.rows > 1 &&
         live->buffered == NULL;
}

/* False if the file's manifest entry shows that pypaimon did not write it. It is true for more
 * files than pm_is_likely_to_repeat_keys, so use it where a false alarm costs little. */
bool pm_could_repeat_keys(const pm_live_file *live);
/* Whether the file may hold sequence numbers below its `min_sequence`. When pypaimon cuts a buffer
 * into several files, it records all the buffer's numbers for the first, and only the last number
 * for the others. Such a file with one record looks just like a commit of one row. */
bool pm_could_precede_range(const pm_data_file *file);
/* Whether the file must be merged even if it overlaps no other. `bucket` has all files of its
 * bucket. */
bool pm_is_likely_to_repeat_keys(const pm_store *store, const pm_live_file *live, pm_run bucket);
