/* Reads two branches of a table as one. The fallback supplies the partitions that the other
 * lacks. */
#pragma once

#include "engine/scan/plan.h"

/* Opens the branch that `scan.fallback-branch` or `scan.primary-branch` names, as of the time of
 * the store's snapshot. `*out` is NULL if there is none. */
paimon_status pm_fallback_open(pm_store **out, const pm_store *store, paimon_error *err);
/* Whether `other` has the same columns and partition columns as `store`. */
bool pm_fallback_suits(const pm_store *store, const pm_store *other);
/* Whether the branch from pm_fallback_open is the one that supplies a partition that both have. */
bool pm_fallback_comes_first(const pm_store *store);

/* Adds the splits of the request's store and of `other`, taking each partition from only one. */
paimon_status pm_fallback_plan(paimon_scan *scan, const pm_scan_request *request,
                               const pm_store *other, paimon_error *err);

/* The name of the branch that pm_fallback_open looks for, even if it does not exist; or NULL. */
const char *pm_fallback_name(const pm_store *store);
