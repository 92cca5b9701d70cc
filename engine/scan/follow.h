/* Plans the changes of a table snapshot by snapshot, as Java's streaming reader does. */
#pragma once

#include "engine/scan/plan.h"

/* Loads snapshot `id`, or its changelog if only that has been kept. The caller releases it. If
 * there is neither, the error says whether it has expired. */
paimon_status pm_follow_load(pm_snapshot **out, const pm_branch *branch, int64_t id,
                             paimon_error *err);

/* The pm_follow_ functions below add splits to `scan`, each marked with its snapshot's id. */

paimon_status pm_follow_files(paimon_scan *scan, const pm_scan_request *request, pm_file_set set,
                              paimon_error *err);
/* Adds the rows of `snapshot`, with which a streaming read starts. If changelogs are written by
 * compaction, it leaves out files that await one, since a later changelog will have their rows. */
paimon_status pm_follow_start(paimon_scan *scan, const pm_scan_request *request,
                              const pm_snapshot *snapshot, paimon_error *err);
/* Adds the changes that `snapshot` made. An overwrite is skipped by default. With `no_gaps` it is
 * an error instead, unless the option streaming-read-overwrite or streaming-read-append-overwrite
 * is given, as true or as false. */
paimon_status pm_follow_snapshot(paimon_scan *scan, const pm_scan_request *request,
                                 const pm_snapshot *snapshot, bool no_gaps, paimon_error *err);
/* Adds the changes of each snapshot from `first`, or the earliest if that is 0, up to the store's
 * own. `ids` is NULL or a filter on their ids. If it has a lower bound, an expired id fails. */
paimon_status pm_follow_all(paimon_scan *scan, const pm_scan_request *request, int64_t first,
                            const pm_leaf *ids, paimon_error *err);
