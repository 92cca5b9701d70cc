/* What tags, branches and rollback share: finding and publishing the files of a history. */
#pragma once

#include "engine/upkeep/clean/references.h"

/* `path` is NULL if memory has run out. */
paimon_status pm_history_exists(bool *out, const pm_sweep *sweep, const char *path,
                                paimon_error *err);
/* PAIMON_EXISTS if the file is there already. */
paimon_status pm_history_publish(const pm_sweep *sweep, const char *path, const pm_buffer *text,
                                 paimon_error *err);
/* Writes a new file; see pm_tag_print. */
paimon_status pm_history_publish_snapshot(const pm_sweep *sweep, const char *path,
                                          const pm_snapshot *snapshot, int64_t retained_millis,
                                          paimon_error *err);
/* Finds a snapshot, or else a tag of it, and the file that it came from. 0 is the latest. */
paimon_status pm_history_find_snapshot(pm_snapshot **out, const char **path, pm_sweep *sweep,
                                       int64_t id, paimon_error *err);
