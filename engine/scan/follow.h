/* Plans the changes of a table snapshot by snapshot, as Java's streaming reader does. */
#pragma once

#include "engine/scan/plan.h"

/* Loads snapshot `id`, or its changelog if only that has been kept. The caller releases it. If
 * there is neither, the error says whether it has expired. */
paimon_status pm_follow_load(pm_snapshot **out, const pm_branch *branch, int64_t id,
                             paimon_error *err);

/* The functions below add splits to `scan`, and mark each with its snapshot's id (pm_stamp). */

paimon_status pm_follow_files(paimon_scan *scan, const pm_scan_request *request, pm_file_set set,
                              paimon_error *err);
/* The rows of `snapshot`, with which a streaming read starts. If compaction writes the changelog,
 * files that await compaction are left out, since a later changelog will have their rows. */
paimon_status pm_follow_start(paimon_scan *scan, const pm_scan_request *request,
                              const pm_snapshot *snapshot, paimon_error *err);
/* The changes that `snapshot` made. By default an overwrite is skipped. With `no_gaps` it is an
 * error, unless an option such as streaming-read-overwrite says whether to read it. */
paimon_status pm_follow_snapshot(paimon_scan *scan, const pm_scan_request *request,
                                 const pm_snapshot *snapshot, bool no_gaps, paimon_error *err);
/* The changes of each retained snapshot up to the store's own. If `ids` is not NULL, a snapshot's
 * id must pass that condition. Unless `first` is 0, snapshots before that one are left out. */
paimon_status pm_follow_all(paimon_scan *scan, const pm_scan_request *request, int64_t first,
                            const pm_leaf *ids, paimon_error *err);
