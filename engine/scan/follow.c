#include "engine/scan/follow.h"

#include <inttypes.h>

#include "engine/meta/history/generations.h"
#include "engine/meta/history/travel.h"

paimon_status pm_follow_load(pm_snapshot **out, const pm_branch *branch, int64_t id,
                             paimon_error *err) {
  paimon_status status = pm_branch_snapshot(out, branch, id, err);
  if (status == PAIMON_NOT_FOUND) {
    status = pm_branch_changelog(out, branch, id, err);
  }
  return status == PAIMON_NOT_FOUND ? pm_travel_to_id(out, branch, id, err) : status;
}

paimon_status pm_follow_files(paimon_scan *scan, const pm_scan_request *request, pm_file_set set,
                              paimon_error *err) {
  const size_t first = PM_ITEM_COUNT(scan->splits, paimon_split *);
  pm_scan_request narrowed = *request;
  narrowed.file_set = &set;
  PM_TRY(pm_store_check_generation(request->store, set.snapshot, err));
  PM_TRY(pm_scan_add(scan, &narrowed, NULL, err));
  for (size_t i = first; i < PM_ITEM_COUNT(scan->splits, paimon_split *); i++) {
    paimon_split *split = PM_ITEMS(scan->splits, paimon_split *)[i];
    split->stamp = (pm_stamp){set.snapshot->id, set.merged, set.kind == PM_SET_GONE};
  }
  return PAIMON_OK;
}

static bool has_producer(const pm_store *store, const char *name) {
  return pm_opt_is(&store->options, PM_OPT_CHANGELOG_PRODUCER, name);
}

paimon_status pm_follow_start(paimon_scan *scan, const pm_scan_request *request,
                              const pm_snapshot *snapshot, paimon_error *err) {
  const pm_store *store = request->store;
  pm_file_set set = {.kind = PM_SET_STATE, .snapshot = snapshot, .merged = true};
  if (has_producer(store, "full-compaction")) {
    set.lowest_level = store->settings.levels - 1;
  } else if (has_producer(store, "lookup")) {
    set.lowest_level = 1;
  }
  PM_TRY(pm_follow_files(scan, request, set, err));
  set = (pm_file_set){.kind = PM_SET_POSTPONED, .snapshot = snapshot};
  return store->settings.buckets == PM_BUCKET_POSTPONE && has_producer(store, "none")
             ? pm_follow_files(scan, request, set, err)
             : PAIMON_OK;
}

/* Adds the rows that an overwrite replaced, as deletes, and then its new rows. `snapshot->base`
 * lists the replaced files. Only their deletion vectors must come from the previous snapshot. */
static paimon_status add_overwrite(paimon_scan *scan, const pm_scan_request *request,
                                   const pm_snapshot *snapshot, paimon_error *err) {
  const pm_store *store = request->store;
  pm_snapshot before = {.base = snapshot->base};
  if (store->settings.deletion_vectors && snapshot->id > 1) {
    pm_snapshot *previous;
    PM_TRY(pm_travel_to_id(&previous, &store->branch, snapshot->id - 1, err));
    PM_TRY(pm_hold(&scan->stores, previous, err));
    before.index = previous->index;
  }
  pm_file_set set = {.kind = PM_SET_GONE, .snapshot = snapshot, .before = &before, .merged = true};
  PM_TRY(pm_follow_files(scan, request, set, err));
  set.kind = PM_SET_NEW;
  return pm_follow_files(scan, request, set, err);
}

static paimon_status reads_overwrite(bool *out, const pm_store *store, const pm_snapshot *snapshot,
                                     bool no_gaps, paimon_error *err) {
  const pm_option_id for_append = PM_OPT_STREAMING_READ_APPEND_OVERWRITE;
  const pm_option_id id =
      !pm_store_has_key(store) && pm_opt_given(&store->options, for_append) != NULL
          ? for_append
          : PM_OPT_STREAMING_READ_OVERWRITE;
  const char *key = pm_opt_key(id);
  if (no_gaps && pm_opt_given(&store->options, id) == NULL) {
    return pm_invalid(err,
                      "snapshot %" PRId64
                      " of '%s' is an overwrite, which the stream would leave out; give the option "
                      "'%s' as true or false",
                      snapshot->id, store->path, key);
  }
  PM_TRY(pm_opt_flag(out, &store->options, id, err));
  return *out && (has_producer(store, "lookup") || has_producer(store, "full-compaction"))
             ? pm_invalid(err,
                          "option '%s' cannot be true for '%s': its changelog producer would "
                          "repeat the overwrite's rows",
                          key, store->path)
             : PAIMON_OK;
}

paimon_status pm_follow_snapshot(paimon_scan *scan, const pm_scan_request *request,
                                 const pm_snapshot *snapshot, bool no_gaps, paimon_error *err) {
  const pm_store *store = request->store;
  bool overwrite = false;
  /* The current options decide below which files hold the changes. A REPLACE TABLE may have changed
   * those options, so refuse a snapshot from before one. */
  if (!pm_snapshot_begins_replace(snapshot)) {
    PM_TRY(pm_store_check_generation(store, snapshot, err));
  }
  if (strcmp(snapshot->commit_kind, "OVERWRITE") == 0) {
    PM_TRY(reads_overwrite(&overwrite, store, snapshot, no_gaps, err));
  }
  if (overwrite && pm_store_has_key(store)) {
    return add_overwrite(scan, request, snapshot, err);
  }
  const bool by_delta = overwrite || has_producer(store, "none");
  const bool has_changes = by_delta ? overwrite || strcmp(snapshot->commit_kind, "APPEND") == 0
                                    : snapshot->changelog.name != NULL;
  const pm_file_set set = {.kind = by_delta ? PM_SET_DELTA : PM_SET_CHANGELOG,
                           .snapshot = snapshot};
  return has_changes ? pm_follow_files(scan, request, set, err) : PAIMON_OK;
}

static paimon_status follow_id(paimon_scan *scan, const pm_scan_request *request, int64_t id,
                               bool no_gaps, paimon_error *err) {
  pm_snapshot *snapshot;
  PM_TRY(pm_interrupt_check(&request->interrupt, err));
  PM_TRY(pm_follow_load(&snapshot, &request->store->branch, id, err));
  const paimon_status status = pm_follow_snapshot(scan, request, snapshot, no_gaps, err);
  pm_release(snapshot);
  return status;
}

/* If the table's start options name an expired snapshot, `*first` is already the earliest one that
 * remains. A query that asks for an expired id would then silently lose rows. So if the snapshot
 * before `*first` is gone, this lowers `*first` to 1, and loading that id will fail. */
static paimon_status undo_skip_of_expired(int64_t *first, const pm_store *store,
                                          paimon_error *err) {
  pm_snapshot *before = NULL;
  const paimon_status status =
      pm_follow_load(&before, &store->branch, PM_MIN(*first - 1, store->snapshot->id), err);
  pm_release(before);
  *first = status == PAIMON_NOT_FOUND ? 1 : *first;
  return status == PAIMON_NOT_FOUND ? PAIMON_OK : status;
}

paimon_status pm_follow_all(paimon_scan *scan, const pm_scan_request *request, int64_t first,
                            const pm_leaf *ids, paimon_error *err) {
  const pm_interval every = {{.integer = INT64_MIN}, {.integer = INT64_MAX}, false};
  const pm_interval *intervals = ids != NULL ? ids->intervals : &every;
  const size_t count = ids != NULL ? ids->interval_count : 1;
  const pm_store *store = request->store;
  if (store->snapshot == NULL || count == 0) {
    return PAIMON_OK;
  }
  const bool bounded = intervals[0].low.integer > INT64_MIN;
  int64_t earliest = PM_MAX(first, (int64_t)1);
  if (bounded && first > 1) {
    PM_TRY(undo_skip_of_expired(&earliest, store, err));
  } else if (!bounded && first == 0) {
    pm_ids retained;
    PM_TRY(pm_branch_ids(&retained, &scan->arena, &store->branch, "snapshot", err));
    earliest = retained.count > 0 ? retained.items[0] : earliest;
  }
  for (size_t i = 0; i < count; i++) {
    const int64_t last = PM_MIN((int64_t)intervals[i].high.integer, store->snapshot->id);
    for (int64_t id = PM_MAX((int64_t)intervals[i].low.integer, earliest); id <= last; id++) {
      PM_TRY(follow_id(scan, request, id, bounded, err));
    }
  }
  return PAIMON_OK;
}
