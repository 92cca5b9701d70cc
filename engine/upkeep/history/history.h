/* What tags, branches and rollback share: finding and publishing snapshot, tag and schema files. */
#pragma once

#include "engine/upkeep/clean/references.h"

/* Tells whether `path` exists. A NULL `path` means that memory has run out. */
paimon_status pm_history_exists(bool *out, const pm_sweep *sweep, const char *path,
                                paimon_error *err);
/* Creates a file atomically. Fails with PAIMON_EXISTS if it exists. */
paimon_status pm_history_publish(const pm_sweep *sweep, const char *path, const pm_buffer *text,
                                 paimon_error *err);
/* Writes `snapshot` as a snapshot or tag file. A tag expires after `retained_millis`, unless -1. */
paimon_status pm_history_publish_snapshot(const pm_sweep *sweep, const char *path,
                                          const pm_snapshot *snapshot, int64_t retained_millis,
                                          paimon_error *err);
/* Loads the snapshot `id`, or the latest for 0. If it has expired, loads a tag of it instead.
 * `*path` is the file that was read. */
paimon_status pm_history_find_snapshot(pm_snapshot **out, const char **path, pm_sweep *sweep,
                                       int64_t id, paimon_error *err);
