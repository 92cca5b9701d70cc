/* Plans the changes of a table snapshot by snapshot, as Java's streaming reader does. */
#pragma once

#include "engine/scan/plan.h"

/* Loads snapshot `id`, or its changelog if only that has been kept. The caller releases it. If
 * there is neither, the error says whether it has expired. */
paimon_status pm_follow_load(pm_snapshot **out, const pm_branch *branch, int64_t id,
                             paimon_error *err);

/* The functions below add splits to `scan`, each with a pm_stamp for its snapshot. */

paimon_status pm_follow_files(paimon_scan *scan, const pm_scan_request *request, pm_file_set set,
                              paimon_error *err);
/* The rows of `snapshot`, apart from those in levels whose changelog a later snapshot will have. */
paimon_status pm_follow_start(paimon_scan *scan, const pm_scan_request *request,
                              const pm_snapshot *snapshot, paimon_error *err);
/* The changes that `snapshot` made. With `no_gaps`, an overwrite fails unless an option says
 * whether to read it. */
paimon_status pm_follow_snapshot(paimon_scan *scan, const pm_scan_request *request,
                                 const pm_snapshot *snapshot, bool no_gaps, paimon_error *err);
/* The changes of each retained snapshot up to the store's; if `ids` is not NULL, only of those that
 * it has. Unless `first` is 0, snapshots before that one are left out. */
paimon_status pm_follow_all(paimon_scan *scan, const pm_scan_request *request, int64_t first,
                            const pm_leaf *ids, paimon_error *err);
