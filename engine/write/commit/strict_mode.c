/* Strict mode, which guards a job against other writers as in Java. A commit fails if, after the
 * snapshot that `commit.last-safe-snapshot` names, another job has compacted or overwritten a
 * partition that it changes, or appended to one that it overwrites. Each of our own commits then
 * becomes the last safe snapshot. */
#include <inttypes.h>

#include "engine/write/commit/attempt.h"

typedef struct other_commit {
  const pm_attempt *attempt;
  const pm_snapshot *snapshot;
} other_commit;

static const char *strict_option(const pm_attempt *a) {
  return pm_opt_setting(&a->store->options, PM_OPT_COMMIT_LAST_SAFE_SNAPSHOT).key;
}

static paimon_status check_partition(const other_commit *other, pm_slice partition,
                                     paimon_error *err) {
  const pm_attempt *a = other->attempt;
  const pm_snapshot *snapshot = other->snapshot;
  /* The status is not PAIMON_CONFLICT, because a retry would fail in the same way. */
  return pm_map_get(&a->partitions.numbers, partition) == PM_ABSENT &&
                 !pm_attempt_overwrites(a, partition)
             ? PAIMON_OK
             : pm_invalid(err,
                          "user '%s' changed the same partition in the %s snapshot %" PRId64
                          ", which option '%s' does not allow",
                          snapshot->commit_user, snapshot->commit_kind, snapshot->id,
                          strict_option(a));
}

/* Checks a file of another job's commit. An append to the postpone bucket is always allowed. */
static paimon_status check_entry(const pm_entry *entry, void *context, paimon_error *err) {
  const other_commit *other = context;
  return entry->bucket < 0 && strcmp(other->snapshot->commit_kind, "APPEND") == 0
             ? PAIMON_OK
             : check_partition(other, entry->partition, err);
}

/* As in Java, a new index manifest counts as a change to every partition that it names. */
static paimon_status check_indexes(const other_commit *other, paimon_error *err) {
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

static paimon_status check_snapshot(pm_attempt *a, const pm_snapshot *snapshot, paimon_error *err) {
  other_commit other = {.attempt = a, .snapshot = snapshot};
  const bool appends = strcmp(snapshot->commit_kind, "APPEND") == 0;
  if (strcmp(snapshot->commit_user, a->request->user) == 0 ||
      strcmp(snapshot->commit_kind, "ANALYZE") == 0 ||
      (appends && strcmp(pm_commit_kind_name(a->request), "OVERWRITE") != 0)) {
    return PAIMON_OK;
  }
  PM_TRY(pm_delta_visit(a->store, snapshot, check_entry, &other, err));
  return appends ? PAIMON_OK : check_indexes(&other, err);
}

paimon_status pm_attempt_check_strict_mode(pm_attempt *a, paimon_error *err) {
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
      status = check_snapshot(a, snapshot, err);
    } else if (!pm_snapshot_changes_no_rows(snapshot)) {
      /* This commit of ours passed the same check, so earlier snapshots need none. Our compactions
       * do not count, because they may skip the check. */
      safe = id;
    }
    pm_release(snapshot);
    PM_TRY(status);
  }
  return PAIMON_OK;
}
