/* Publishes a snapshot by creating its file if that does not exist, and then confirms that the
 * snapshot is part of the table's history. Creating the file can succeed and yet lose the commit:
 *
 * - Our request is delayed. Meanwhile others commit the same id and more, and that snapshot
 *   expires. Our request then finds the name free, but no later snapshot includes our rows.
 * - Java checks that the id is free, we publish, and Java renames its own snapshot over ours. */
#include <inttypes.h>

#include "engine/meta/catalog/catalog_table.h"
#include "engine/meta/paths/confine.h"
#include "engine/write/commit/attempt.h"
#include "engine/write/commit/latest.h"

/* How long we wait for a Java writer that is about to rename its snapshot into place. */
enum { LONGEST_WAIT_MILLIS = 3000, PAUSE_MICROS = 5000 };

static const char *snapshot_path(pm_attempt *a, int64_t id) {
  return pm_snapshot_path(&a->made.arena, &a->store->branch, id);
}

/* Fails with PAIMON_EXISTS unless the attempt's id is free and the snapshot before it exists. If
 * that one has expired, our id may be free only because its snapshot has expired too. */
static paimon_status check_still_latest(pm_attempt *a, paimon_error *err) {
  const pm_fs *fs = a->store->branch.fs;
  const char *next = snapshot_path(a, a->id);
  const char *base = snapshot_path(a, a->id - 1);
  pm_path_info next_info;
  pm_path_info base_info = {.kind = PM_PATH_FILE};
  PM_ALLOCATED(next);
  PM_ALLOCATED(base);
  PM_TRY(fs->stat(&next_info, fs, next, err));
  if (a->latest != NULL) {
    PM_TRY(fs->stat(&base_info, fs, base, err));
  } else {
    pm_ids ids;
    PM_TRY(pm_branch_ids(&ids, &a->made.arena, &a->store->branch, "snapshot", err));
    base_info.kind = ids.count == 0 ? PM_PATH_FILE : PM_PATH_ABSENT;
  }
  return next_info.kind == PM_PATH_ABSENT && base_info.kind != PM_PATH_ABSENT
             ? PAIMON_OK
             : pm_fail(err, PAIMON_EXISTS, "another commit came first");
}

static bool is_own(const pm_snapshot *snapshot, const pm_attempt *a) {
  const char *uuid = pm_json_string(snapshot->json, "uuid");
  return uuid != NULL && strcmp(uuid, a->uuid.text) == 0;
}

/* Sets `*ours` to whether the table's snapshot with the attempt's id is the attempt's own. Returns
 * false if that snapshot cannot be read. */
static bool find_outcome(bool *ours, const pm_attempt *a) {
  pm_snapshot *found;
  paimon_error ignored;
  if (pm_branch_snapshot(&found, &a->store->branch, a->id, &ignored) != PAIMON_OK) {
    return false;
  }
  *ours = is_own(found, a);
  pm_release(found);
  return true;
}

/* ---- Whether later snapshots include our commit ---- */

/* Whether the base manifest list of `later` has our manifest, which proves that it includes our
 * commit. A false result proves nothing, because our manifest may have been merged into another. */
static bool builds_on(const pm_snapshot *later, const pm_attempt *a) {
  pm_manifest *base;
  paimon_error ignored;
  if (a->delta_manifest == NULL ||
      pm_manifest_load(&base, a->store, PM_MANIFEST_LIST, later->base, &ignored) != PAIMON_OK) {
    return false;
  }
  bool found = false;
  for (size_t i = 0; !found && i < base->count; i++) {
    found = strcmp(PM_ITEMS(base->lines, pm_manifest_meta)[i].file.name, a->delta_manifest) == 0;
  }
  pm_release(base);
  return found;
}

typedef enum verdict { UNKNOWN, INCLUDED, LOST } verdict;

/* Tells whether `next`, the snapshot whose id follows ours, includes our commit. Its base manifest
 * list has exactly the files of the snapshot it was built on, so we look for a new file of ours. */
static verdict judge_by_next(const pm_snapshot *next, const pm_attempt *a) {
  const size_t count = PM_ITEM_COUNT(a->delta, pm_entry);
  const pm_entry *last = count == 0 ? NULL : PM_ITEMS(a->delta, pm_entry) + count - 1;
  if (last == NULL || last->deletes) {
    return builds_on(next, a) ? INCLUDED : UNKNOWN;
  }
  pm_live live = {0};
  paimon_error ignored;
  verdict result = pm_live_add_lists(&live, a->store, &next->base, 1, NULL, &ignored) == PAIMON_OK
                       ? LOST
                       : UNKNOWN;
  for (size_t i = 0; result == LOST && i < pm_live_count(&live); i++) {
    const pm_data_file *file = &PM_ITEMS(live.files, pm_live_file)[i].entry->file;
    if (file->level == last->file.level && strcmp(file->name, last->file.name) == 0) {
      result = INCLUDED;
    }
  }
  pm_live_release(&live);
  return result;
}

/* Tells whether the table includes our commit, by the latest snapshot or the one after ours. */
static verdict judge(const pm_attempt *a) {
  const pm_branch *branch = &a->store->branch;
  pm_snapshot *later;
  paimon_error ignored;
  if (pm_branch_latest_snapshot(&later, branch, &ignored) != PAIMON_OK || later == NULL) {
    /* With no evidence, trust a table's first commit: it was doubted only for having no base. */
    return a->latest == NULL ? INCLUDED : UNKNOWN;
  }
  const bool has_successor = later->id > a->id;
  verdict result = UNKNOWN;
  if (later->id == a->id) {
    result = is_own(later, a) ? INCLUDED : LOST;
  } else if (builds_on(later, a)) {
    result = INCLUDED;
  }
  pm_release(later);
  if (result != UNKNOWN || !has_successor) {
    return result;
  }
  const paimon_status status = pm_branch_snapshot(&later, branch, a->id + 1, &ignored);
  if (status != PAIMON_OK) {
    return status == PAIMON_NOT_FOUND ? LOST : UNKNOWN;
  }
  result = judge_by_next(later, a);
  pm_release(later);
  return result;
}

/* Fails if we could create our snapshot file only because another with that id had expired. */
static paimon_status confirm_id_was_new(pm_attempt *a, paimon_error *err) {
  /* Snapshots expire oldest first, so if the one before ours still exists, our id was never
   * used. */
  if (a->latest != NULL &&
      !pm_snapshot_path_is(PM_PATH_ABSENT, &a->made.arena, &a->store->branch, a->id - 1)) {
    return PAIMON_OK;
  }
  const verdict result = judge(a);
  const bool local = !a->store->branch.fs->remote;
  bool ours = false;
  /* A local publish is never delayed or repeated, unlike a remote request. So a local commit counts
   * as lost only if our file still exists and later snapshots are known not to include it. */
  if (result == INCLUDED || (local && (result == UNKNOWN || !find_outcome(&ours, a) || !ours))) {
    return PAIMON_OK;
  }
  const char *path = snapshot_path(a, a->id);
  paimon_error ignored;
  /* Remove our snapshot file, which would otherwise look like a successful commit. */
  const bool removed = result == LOST && path != NULL &&
                       pm_confined_remove(&a->store->branch, path, &ignored) == PAIMON_OK;
  /* Only a local commit can safely be retried. A remote request may have arrived twice: the first
   * may have committed our rows and expired, and the second left the file that we found. */
  return local && removed ? pm_fail(err, PAIMON_EXISTS, "another commit came first")
                          : pm_fail(err, PAIMON_IO,
                                    "snapshot %" PRId64
                                    " may or may not have been published: others committed and "
                                    "expired snapshots while it was on its way",
                                    a->id);
}

/* ---- Whether Java has replaced our snapshot ---- */

/* Waits for a Java writer that is about to replace our snapshot. Java writes its snapshot to
 * ".snapshot-N.UUID.tmp" before it last checks that the id is free. So if that check came before we
 * published, the temporary file either exists now or has been renamed already. */
static void wait_for_java(pm_attempt *a) {
  const pm_branch *branch = &a->store->branch;
  const pm_fs *fs = branch->fs;
  pm_arena *arena = &a->made.arena;
  const char *folder = pm_arena_format(arena, "%s/snapshot", branch->path);
  const char *prefix = pm_arena_format(arena, ".snapshot-%" PRId64 ".", a->id);
  const int64_t deadline = pm_now_millis() + LONGEST_WAIT_MILLIS;
  pm_listing listing;
  paimon_error ignored;
  if (folder == NULL || prefix == NULL ||
      fs->list(&listing, fs, arena, folder, &ignored) != PAIMON_OK) {
    return;
  }
  for (size_t i = 0; i < listing.count; i++) {
    const char *name = listing.entries[i].name;
    const bool is_temporary =
        strncmp(name, prefix, strlen(prefix)) == 0 &&
        strlen(name) == strlen(prefix) + strlen(a->uuid.text) + strlen(".tmp");
    const char *path = is_temporary ? pm_arena_format(arena, "%s/%s", folder, name) : NULL;
    pm_path_info info;
    while (path != NULL && pm_now_millis() < deadline &&
           fs->stat(&info, fs, path, &ignored) == PAIMON_OK && info.kind != PM_PATH_ABSENT) {
      pm_sleep_micros(PAUSE_MICROS);
    }
  }
}

static paimon_status report_replacement(const pm_attempt *a, const pm_snapshot *other,
                                        paimon_error *err) {
  const verdict result = judge(a);
  /* A third writer may have built on our snapshot before it was replaced. Then our rows are in the
   * table, and it is the other commit that is lost. */
  if (result == INCLUDED) {
    return PAIMON_OK;
  }
  const paimon_status status = result == LOST ? PAIMON_CONFLICT : PAIMON_IO;
  return pm_fail(err, status,
                 "snapshot %" PRId64
                 " was replaced by one of user '%.200s', who committed at the "
                 "same moment, so this commit %s in the table",
                 a->id, other->commit_user, result == LOST ? "is not" : "may or may not be");
}

/* Fails unless the published snapshot is part of the table's history. PAIMON_EXISTS means that it
 * never was and has been removed, and PAIMON_CONFLICT that another snapshot has replaced it. */
static paimon_status confirm(pm_attempt *a, bool contended, paimon_error *err) {
  if (contended || !pm_snapshot_is_in_burst(a->latest)) {
    wait_for_java(a);
  }
  pm_snapshot *found;
  paimon_error ignored;
  const bool replaced =
      pm_branch_snapshot(&found, &a->store->branch, a->id, &ignored) == PAIMON_OK &&
      !is_own(found, a);
  const paimon_status status =
      replaced ? report_replacement(a, found, err) : confirm_id_was_new(a, err);
  pm_release(found);
  return status;
}

paimon_status pm_attempt_publish(bool *keep_files, pm_attempt *attempt, bool contended,
                                 paimon_error *err) {
  const pm_fs *fs = attempt->store->branch.fs;
  const pm_slice text = pm_buffer_slice(&attempt->text);
  if (pm_catalog_ops(&attempt->store->branch)->commit != NULL) {
    return pm_catalog_ops(&attempt->store->branch)
        ->commit(keep_files, attempt->store, attempt->latest, text, &attempt->delta, err);
  }
  const char *path = snapshot_path(attempt, attempt->id);
  PM_ALLOCATED(path);
  PM_TRY(check_still_latest(attempt, err));
  bool uncertain;
  paimon_status status = fs->publish(&uncertain, fs, path, text, err);
  if (uncertain) {
    bool ours;
    if (!find_outcome(&ours, attempt)) {
      *keep_files = true;
      return pm_within(status, err, "snapshot %" PRId64 " may or may not have been published",
                       attempt->id);
    }
    status = ours ? PAIMON_OK : PAIMON_EXISTS;
  }
  PM_TRY(status);
  status = confirm(attempt, contended, err);
  *keep_files = status != PAIMON_EXISTS;
  return status;
}
