/* Following a table snapshot by snapshot, as Java's streaming reader does. */
#pragma once

#include "engine/scan/plan.h"

/* Snapshot `id`, or the changelog that has outlived it. The caller releases it. If there is
 * neither, the error says whether it has expired. */
paimon_status pm_follow_load(pm_snapshot **out, const pm_branch *branch, int64_t id,
                             paimon_error *err);

/* These add splits that know their snapshot, and how to treat the kinds of their records. */

paimon_status pm_follow_part(paimon_scan *scan, const pm_scan_request *request, pm_part part,
                             paimon_error *err);
/* The rows of `snapshot`, less those that a later changelog will bring. */
paimon_status pm_follow_start(paimon_scan *scan, const pm_scan_request *request,
                              const pm_snapshot *snapshot, paimon_error *err);
/* The changes that `snapshot` made. With `no_gaps`, an overwrite fails unless an option says
 * whether to read it. */
paimon_status pm_follow_snapshot(paimon_scan *scan, const pm_scan_request *request,
                                 const pm_snapshot *snapshot, bool no_gaps, paimon_error *err);
/* The changes of the retained snapshots up to the store's, or of those that `ids` has. Unless
 * `first` is 0, they start no earlier than that snapshot. */
paimon_status pm_follow_all(paimon_scan *scan, const pm_scan_request *request, int64_t first,
                            const pm_leaf *ids, paimon_error *err);
