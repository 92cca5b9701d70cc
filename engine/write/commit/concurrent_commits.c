/* Checks a commit against the commits that others have made since a given snapshot. */
#include <inttypes.h>

#include "engine/meta/history/commit_users.h"
#include "engine/write/commit/attempt.h"

paimon_status pm_delta_visit(const pm_store *store, const pm_snapshot *snapshot,
                             pm_entry_visitor visit, void *context, paimon_error *err) {
  pm_manifest *list;
  PM_TRY(pm_manifest_load(&list, store, PM_MANIFEST_LIST, snapshot->delta, err));
  paimon_status status = PAIMON_OK;
  for (size_t m = 0; status == PAIMON_OK && m < list->count; m++) {
    pm_manifest *manifest;
    status = pm_manifest_load(&manifest, store, PM_MANIFEST_ENTRIES,
                              PM_ITEMS(list->lines, pm_manifest_meta)[m].file, err);
    for (size_t i = 0; status == PAIMON_OK && i < manifest->count; i++) {
      status = visit(PM_ITEMS(manifest->lines, pm_entry) + i, context, err);
    }
    pm_release(manifest);
  }
  pm_release(list);
  return status;
}

bool pm_snapshot_changes_no_rows(const pm_snapshot *snapshot) {
  return strcmp(snapshot->commit_kind, "COMPACT") == 0 ||
         strcmp(snapshot->commit_kind, "ANALYZE") == 0;
}

bool pm_snapshots_share_indexes(const pm_snapshot *a, const pm_snapshot *b) {
  return a->index.name == NULL || b->index.name == NULL ? a->index.name == b->index.name
                                                        : strcmp(a->index.name, b->index.name) == 0;
}

/* Another's commit, while its entries are being checked. */
typedef struct other_commit {
  pm_attempt *attempt;
  const pm_snapshot *snapshot;
  bool matters_to_buckets_read;
} other_commit;

/* ---- Buckets that were read, and commits that were made before ---- */

static paimon_status check_entry(const pm_entry *entry, void *context, paimon_error *err) {
  const other_commit *other = context;
  pm_attempt *a = other->attempt;
  PM_TRY(pm_attempt_check_not_added(a, entry, err));
  if (!other->matters_to_buckets_read) {
    return PAIMON_OK;
  }
  pm_changed_bucket *b;
  PM_TRY(pm_attempt_find_bucket(&b, a, entry->partition, entry->bucket, err));
  /* Without one fixed number of buckets, a key may be in any bucket of its partition. */
  const bool numbered_alike =
      entry->total_buckets == a->store->settings.buckets && entry->total_buckets > 0;
  if (b != NULL ||
      (!numbered_alike && pm_map_get(&a->partitions.numbers, entry->partition) != PM_ABSENT)) {
    return pm_conflict(err, "snapshot %" PRId64 " changed a bucket that this commit has read",
                       other->snapshot->id);
  }
  return PAIMON_OK;
}

static paimon_status check_later_commit(pm_attempt *a, const pm_snapshot *snapshot, bool depends,
                                        paimon_error *err) {
  const pm_commit_request *request = a->request;
  if (request->once && strcmp(snapshot->commit_user, request->user) == 0 &&
      snapshot->commit_identifier >= request->identifier) {
    return pm_conflict(err, "user '%s' has committed identifier %" PRId64 " in snapshot %" PRId64,
                       request->user, snapshot->commit_identifier, snapshot->id);
  }
  other_commit other = {a, snapshot, depends && !pm_snapshot_changes_no_rows(snapshot)};
  return other.matters_to_buckets_read || request->copied
             ? pm_delta_visit(a->store, snapshot, check_entry, &other, err)
             : PAIMON_OK;
}

/* The same identity may have been committed in a snapshot before `earliest` that we never saw. */
static paimon_status check_expired_commits(const pm_attempt *a, int64_t earliest,
                                           paimon_error *err) {
  const pm_commit_request *request = a->request;
  pm_commit_users record;
  paimon_status status = pm_commit_users_load(&record, &a->store->branch, earliest, err);
  const pm_commit_user *known = pm_commit_users_find(&record, request->user);
  if (status == PAIMON_OK && known != NULL && known->identifier >= request->identifier) {
    status = pm_conflict(err, "user '%s' has committed identifier %" PRId64, request->user,
                         known->identifier);
  }
  pm_commit_users_release(&record);
  return status;
}

static paimon_status check_later_commits(pm_attempt *a, paimon_error *err) {
  const pm_commit_request *request = a->request;
  const bool depends =
      request->depends && request->kind == PM_COMMIT_APPEND && pm_store_has_key(a->store);
  if (depends && a->id <= request->since) {
    return pm_conflict(err, "snapshot %" PRId64 " has been rolled back", request->since);
  }
  const int64_t since = depends ? request->since : INT64_MAX;
  const int64_t once_since = request->once ? request->once_since : INT64_MAX;
  const int64_t copied_since = request->copied ? request->copied_since : INT64_MAX;
  for (int64_t id = a->id - 1; id > PM_MIN(since, PM_MIN(once_since, copied_since)); id--) {
    pm_snapshot *snapshot;
    paimon_status status = pm_branch_snapshot(&snapshot, &a->store->branch, id, err);
    if (status == PAIMON_NOT_FOUND) {
      return id > since        ? pm_conflict(err, "snapshot %" PRId64 " has expired unseen", id)
             : id > once_since ? check_expired_commits(a, id + 1, err)
                               : PAIMON_OK;
    }
    if (status == PAIMON_OK) {
      status = check_later_commit(a, snapshot, id > since, err);
    }
    pm_release(snapshot);
    PM_TRY(status);
  }
  return PAIMON_OK;
}

/* ---- Strict mode ---- */

static const char *strict_option(const pm_attempt *a) {
  return pm_opt_setting(&a->store->options, PM_OPT_COMMIT_LAST_SAFE_SNAPSHOT).key;
}

static paimon_status check_partition(const other_commit *other, pm_slice partition,
                                     paimon_error *err) {
  const pm_attempt *a = other->attempt;
  const pm_snapshot *snapshot = other->snapshot;
  /* This is no PAIMON_CONFLICT, since trying again cannot help. */
  return pm_map_get(&a->partitions.numbers, partition) == PM_ABSENT &&
                 !pm_attempt_replaces(a, partition)
             ? PAIMON_OK
             : pm_invalid(err,
                          "user '%s' changed the same partition in the %s snapshot %" PRId64
                          ", which option '%s' does not allow",
                          snapshot->commit_user, snapshot->commit_kind, snapshot->id,
                          strict_option(a));
}

static paimon_status check_entry_strictly(const pm_entry *entry, void *context, paimon_error *err) {
  const other_commit *other = context;
  return entry->bucket < 0 && strcmp(other->snapshot->commit_kind, "APPEND") == 0
             ? PAIMON_OK
             : check_partition(other, entry->partition, err);
}

/* As in Java, a new index manifest counts as a change to every partition that it names. */
static paimon_status check_indexes_strictly(const other_commit *other, paimon_error *err) {
  const pm_store *store = other->attempt->store;
  pm_snapshot *before;
  pm_manifest *index = NULL;
  paimon_status status = pm_branch_snapshot(&before, &store->branch, other->snapshot->id - 1, err);
  PM_STEP(status == PAIMON_NOT_FOUND ? PAIMON_OK : status);
  if (before == NULL || !pm_snapshots_share_indexes(before, other->snapshot)) {
    PM_STEP(pm_manifest_load(&index, store, PM_MANIFEST_INDEX, other->snapshot->index, err));
    for (size_t i = 0; i < index->count; i++) {
      PM_STEP(check_partition(other, PM_ITEMS(index->lines, pm_index_entry)[i].partition, err));
    }
  }

done:
  pm_release(index);
  pm_release(before);
  return status;
}

static paimon_status check_strictly(pm_attempt *a, const pm_snapshot *snapshot, paimon_error *err) {
  other_commit other = {.attempt = a, .snapshot = snapshot};
  const bool appends = strcmp(snapshot->commit_kind, "APPEND") == 0;
  if (strcmp(snapshot->commit_user, a->request->user) == 0 ||
      strcmp(snapshot->commit_kind, "ANALYZE") == 0 ||
      (appends && strcmp(pm_commit_kind_name(a->request), "OVERWRITE") != 0)) {
    return PAIMON_OK;
  }
  PM_TRY(pm_delta_visit(a->store, snapshot, check_entry_strictly, &other, err));
  return appends ? PAIMON_OK : check_indexes_strictly(&other, err);
}

/* After the last safe snapshot, no other user may have compacted or overwritten a partition that
 * this commit changes, or appended to one that it overwrites. As in Java, each commit of our own
 * becomes the last safe one. */
static paimon_status check_strict_mode(pm_attempt *a, paimon_error *err) {
  int64_t safe = -1;
  bool enabled;
  PM_TRY(pm_opt_number(&safe, &a->store->options, PM_OPT_COMMIT_LAST_SAFE_SNAPSHOT, err));
  PM_TRY(pm_opt_flag(&enabled, &a->store->options, PM_OPT_COMMIT_STRICT_MODE_ENABLED, err));
  if (safe < 0 || !enabled) {
    return PAIMON_OK;
  }
  PM_ALLOCATED(a->strict_mark = pm_arena_format(&a->made.arena, "%s:%" PRId64,
                                                a->store->context->id.text, safe));
  for (int64_t id = a->id - 1; id > safe && !a->request->follows_commit; id--) {
    pm_snapshot *snapshot;
    paimon_status status = pm_branch_snapshot(&snapshot, &a->store->branch, id, err);
    if (status == PAIMON_NOT_FOUND) {
      return pm_invalid(err, "snapshot %" PRId64 " has expired, so option '%s' cannot be checked",
                        id, strict_option(a));
    }
    PM_TRY(status);
    const char *mark =
        pm_json_string(pm_json_member(snapshot->json, "properties"), PM_STRICT_PROPERTY);
    if (mark == NULL || strcmp(mark, a->strict_mark) != 0) {
      status = check_strictly(a, snapshot, err);
    } else if (!pm_snapshot_changes_no_rows(
                   snapshot)) { /* A compaction may have skipped this check. */
      safe = id;
    }
    pm_release(snapshot);
    PM_TRY(status);
  }
  return PAIMON_OK;
}

paimon_status pm_attempt_check_history(pm_attempt *attempt, paimon_error *err) {
  PM_TRY(check_later_commits(attempt, err));
  for (size_t i = 0; i < attempt->request->read_count; i++) {
    PM_TRY(pm_reads_check(attempt->request->reads[i], attempt->latest, err));
  }
  return check_strict_mode(attempt, err);
}
