/* Tags, branches and rollback. */
#include <inttypes.h>

#include "engine/meta/catalog/managed.h"
#include "engine/meta/tag.h"
#include "engine/meta/travel.h"
#include "engine/upkeep/references.h"

static paimon_status check_name(const char *kind, const char *name, paimon_error *err) {
  return pm_trim(pm_slice_of(name)).size == 0 || strchr(name, '/') != NULL
             ? pm_invalid(err, "'%s' cannot be the name of a %s", name, kind)
             : PAIMON_OK;
}

static paimon_status exists(bool *out, const pm_sweep *sweep, const char *path, paimon_error *err) {
  pm_path_info info;
  PM_ALLOCATED(path);
  PM_TRY(sweep->branch->fs->stat(&info, sweep->branch->fs, path, err));
  *out = info.kind != PM_PATH_ABSENT;
  return PAIMON_OK;
}

static paimon_status publish(const pm_sweep *sweep, const char *path, const pm_buffer *text,
                             paimon_error *err) {
  const pm_fs *fs = sweep->branch->fs;
  bool uncertain;
  PM_TRY(pm_buffer_check(text, err));
  const paimon_status status = fs->publish(&uncertain, fs, path, pm_buffer_slice(text), err);
  return uncertain ? pm_within(status, err, "'%s' may have been published all the same", path)
                   : status;
}

/* Writes a new file; see pm_tag_print. */
static paimon_status publish_snapshot(const pm_sweep *sweep, const char *path,
                                      const pm_snapshot *snapshot, int64_t retained_millis,
                                      paimon_error *err) {
  PM_ALLOCATED(path);
  pm_buffer text = {0};
  pm_tag_print(&text, snapshot, retained_millis);
  const paimon_status status = publish(sweep, path, &text, err);
  pm_buffer_release(&text);
  return status;
}

/* Finds a snapshot, or else a tag of it, and the file that it came from. 0 is the latest. */
static paimon_status find_snapshot(pm_snapshot **out, const char **path, pm_sweep *sweep,
                                   int64_t id, paimon_error *err) {
  const pm_branch *branch = sweep->branch;
  const paimon_status status =
      id == 0 ? pm_branch_latest_snapshot(out, branch, err) : pm_travel_to_id(out, branch, id, err);
  if (status == PAIMON_OK && *out != NULL) {
    *path = pm_sweep_snapshot_path(sweep, branch, (*out)->id);
    return PAIMON_OK;
  }
  if (status != PAIMON_NOT_FOUND) {
    return status != PAIMON_OK ? status : pm_fail(err, PAIMON_NOT_FOUND, "it has no snapshot yet");
  }
  const paimon_error absence = *err;
  pm_names tags;
  PM_TRY(pm_branch_names(&tags, &sweep->arena, branch, "tag", err));
  for (size_t i = 0; i < tags.count; i++) {
    PM_TRY(pm_branch_tag(out, branch, tags.items[i], err));
    if ((*out)->id == id) {
      *path = pm_sweep_path(sweep, branch, "tag", tags.items[i]);
      return PAIMON_OK;
    }
    pm_release(*out);
    *out = NULL;
  }
  *err = absence;
  return PAIMON_NOT_FOUND;
}

/* ---- Tags ---- */

static paimon_status publish_tag(pm_sweep *sweep, const char *name, const pm_snapshot *snapshot,
                                 const char *source, paimon_error *err) {
  const char *path = pm_sweep_path(sweep, sweep->branch, "tag", name);
  int64_t retained = -1;
  PM_TRY(pm_option_millis(&retained, &sweep->store->options, "tag.default-time-retained", err));
  bool taken = false;
  PM_TRY(sweep->how.dry_run ? exists(&taken, sweep, path, err) : PAIMON_OK);
  if (sweep->how.dry_run && !taken) {
    return PAIMON_OK;
  }
  const paimon_status status =
      taken ? PAIMON_EXISTS : publish_snapshot(sweep, path, snapshot, retained, err);
  PM_TRY(status == PAIMON_EXISTS ? pm_fail(err, PAIMON_EXISTS, "the tag '%s' exists", name)
                                 : status);
  /* An expiry that took the snapshot meanwhile may not have seen the tag. */
  bool remains;
  PM_TRY(exists(&remains, sweep, source, err));
  if (!remains) {
    PM_TRY(pm_sweep_remove(sweep, path, err));
    return pm_fail(err, PAIMON_NOT_FOUND, "snapshot %" PRId64 " has just expired", snapshot->id);
  }
  return PAIMON_OK;
}

paimon_status paimon_table_create_tag(int64_t *tagged, const paimon_table *table, const char *name,
                                      int64_t snapshot_id, const paimon_upkeep *how,
                                      paimon_error *err) {
  pm_sweep sweep;
  pm_snapshot *snapshot = NULL;
  const char *source = NULL;
  paimon_status status;
  *tagged = 0;
  PM_STEP(pm_sweep_begin(&sweep, table, how, err));
  PM_STEP(check_name("tag", name, err));
  PM_STEP(find_snapshot(&snapshot, &source, &sweep, snapshot_id, err));
  PM_STEP(publish_tag(&sweep, name, snapshot, source, err));
  *tagged = snapshot->id;

done:
  pm_release(snapshot);
  return pm_sweep_end(NULL, &sweep, "tag", status, err);
}

static paimon_status delete_tag(pm_sweep *sweep, const char *name, const pm_snapshot *tag,
                                paimon_error *err) {
  const pm_holders others = {.but_tags = {&name, 1}};
  const char *path = pm_sweep_path(sweep, sweep->branch, "tag", name);
  bool retained;
  PM_TRY(exists(&retained, sweep, pm_sweep_snapshot_path(sweep, sweep->branch, tag->id), err));
  if (retained) {
    return pm_sweep_remove(sweep, path, err);
  }
  PM_TRY(pm_branch_check_in_step(sweep->branch, err));
  PM_TRY(pm_offer_files(sweep, tag, PM_FILES_METADATA | PM_FILES_LIVE, err));
  PM_TRY(pm_keep_held(sweep, others, err));
  PM_TRY(pm_sweep_remove(sweep, path, err));
  /* A tag or branch may have been made from this one meanwhile. */
  PM_TRY(
      pm_keep_held(sweep, (pm_holders){.own_from = INT64_MAX, .but_tags = others.but_tags}, err));
  return pm_sweep_remove_candidates(sweep, err);
}

paimon_status paimon_table_delete_tag(paimon_text *report, const paimon_table *table,
                                      const char *name, const paimon_upkeep *how,
                                      paimon_error *err) {
  pm_sweep sweep;
  pm_snapshot *tag = NULL;
  paimon_status status;
  PM_STEP(pm_sweep_begin(&sweep, table, how, err));
  PM_STEP(pm_branch_tag(&tag, sweep.branch, name, err));
  PM_STEP(delete_tag(&sweep, name, tag, err));

done:
  pm_release(tag);
  return pm_sweep_end(report, &sweep, "delete a tag of", status, err);
}

/* ---- Branches ---- */

static paimon_status name_branch(pm_branch *out, bool *found, pm_sweep *sweep, const char *name,
                                 paimon_error *err) {
  PM_TRY(check_name("branch", name, err));
  if (strcmp(name, "main") == 0) {
    return pm_invalid(err, "'main' is the table itself");
  }
  PM_TRY(pm_branch_init(out, &sweep->arena, sweep->branch->fs, sweep->branch->cache,
                        sweep->store->path, name, err));
  return exists(found, sweep, out->path, err);
}

static paimon_status copy_file(pm_sweep *sweep, const pm_branch *to, const char *kind,
                               const char *name, paimon_error *err) {
  const char *source = pm_sweep_path(sweep, sweep->branch, kind, name);
  const char *target = pm_sweep_path(sweep, to, kind, name);
  PM_ALLOCATED(source);
  PM_ALLOCATED(target);
  pm_buffer text = {0};
  paimon_status status = pm_fs_read_all(&text, to->fs, source, err);
  if (status == PAIMON_OK) {
    status = publish(sweep, target, &text, err);
  }
  pm_buffer_release(&text);
  return status;
}

/* The schemas come last, the newest first: with one the branch can be opened. */
static paimon_status fill_branch(pm_sweep *sweep, const pm_branch *branch, const char *tag_name,
                                 const pm_snapshot *tag, paimon_error *err) {
  if (tag != NULL) {
    bool remains;
    PM_TRY(copy_file(sweep, branch, "tag", tag_name, err));
    PM_TRY(exists(&remains, sweep, pm_sweep_path(sweep, sweep->branch, "tag", tag_name), err));
    if (!remains) {
      PM_TRY(pm_sweep_remove(sweep, pm_sweep_path(sweep, branch, "tag", tag_name), err));
      return pm_fail(err, PAIMON_NOT_FOUND, "the tag '%s' has just been deleted", tag_name);
    }
    PM_TRY(publish_snapshot(sweep, pm_sweep_snapshot_path(sweep, branch, tag->id), tag, -1, err));
  }
  pm_ids ids;
  PM_TRY(pm_branch_ids(&ids, &sweep->arena, sweep->branch, "schema", err));
  for (size_t i = ids.count; i-- > 0;) {
    if (tag == NULL || ids.items[i] <= tag->schema_id) {
      const char *id = pm_arena_format(&sweep->arena, "%" PRId64, ids.items[i]);
      PM_ALLOCATED(id);
      PM_TRY(copy_file(sweep, branch, "schema", id, err));
    }
  }
  return PAIMON_OK;
}

paimon_status paimon_table_create_branch(const paimon_table *table, const char *name,
                                         const char *tag, const paimon_upkeep *how,
                                         paimon_error *err) {
  pm_sweep sweep;
  pm_branch branch;
  pm_snapshot *start = NULL;
  bool found;
  paimon_status status;
  PM_STEP(pm_sweep_begin(&sweep, table, how, err));
  PM_STEP(name_branch(&branch, &found, &sweep, name, err));
  if (found) {
    PM_STEP(pm_fail(err, PAIMON_EXISTS, "the branch '%s' exists", name));
  }
  if (name[strspn(name, "0123456789")] == 0) {
    PM_STEP(pm_invalid(err, "a number cannot be the name of a branch"));
  }
  if (tag != NULL) {
    PM_STEP(pm_branch_tag(&start, sweep.branch, tag, err));
  }
  if (!sweep.how.dry_run) {
    status = pm_managed_keeps_snapshots(branch.fs)
                 ? pm_managed_create_branch(sweep.branch, name, tag, err)
                 : fill_branch(&sweep, &branch, tag, start, err);
  }

done:
  pm_release(start);
  return pm_sweep_end(NULL, &sweep, "branch", status, err);
}

static paimon_status refuse_if_named(const pm_options *options, const char *name,
                                     paimon_error *err) {
  static const char *const keys[] = {"scan.fallback-branch", "scan.primary-branch",
                                     "scan.fallback-snapshot-branch", "scan.fallback-delta-branch"};
  for (size_t i = 0; i < PM_COUNT(keys); i++) {
    const char *value = pm_option(options, keys[i]);
    if (value != NULL && strcmp(value, name) == 0) {
      return pm_invalid(err, "option '%s' names the branch '%s'", keys[i], name);
    }
  }
  return PAIMON_OK;
}

static paimon_status refuse_if_read_through(pm_sweep *sweep, const char *name, paimon_error *err) {
  pm_branch *branches;
  size_t count;
  PM_TRY(refuse_if_named(&sweep->store->options, name, err));
  PM_TRY(pm_all_branches(&branches, &count, sweep, err));
  for (size_t i = 0; i < count; i++) {
    pm_schema *schema = NULL;
    paimon_status status = strcmp(branches[i].name, name) == 0
                               ? PAIMON_NOT_FOUND
                               : pm_branch_latest_schema(&schema, &branches[i], err);
    status = status != PAIMON_OK ? status : refuse_if_named(&schema->options, name, err);
    pm_release(schema);
    PM_TRY(status == PAIMON_NOT_FOUND ? PAIMON_OK : status);
  }
  return PAIMON_OK;
}

/* A branch has folders of files, and nothing deeper. */
static paimon_status remove_folder(pm_sweep *sweep, const char *folder, bool nested,
                                   paimon_error *err) {
  const pm_fs *fs = sweep->branch->fs;
  pm_listing listing;
  PM_TRY(pm_sweep_check_folder(sweep, folder, err));
  PM_TRY(fs->list(&listing, fs, &sweep->arena, folder, err));
  for (size_t i = 0; i < listing.count; i++) {
    const char *path = pm_arena_format(&sweep->arena, "%s/%s", folder, listing.entries[i].name);
    PM_ALLOCATED(path);
    PM_TRY(listing.entries[i].is_directory && !nested ? remove_folder(sweep, path, true, err)
                                                      : pm_sweep_remove(sweep, path, err));
  }
  return sweep->how.dry_run ? PAIMON_OK : pm_fs_remove_folder(fs, folder, err);
}

paimon_status paimon_table_delete_branch(paimon_text *report, const paimon_table *table,
                                         const char *name, const paimon_upkeep *how,
                                         paimon_error *err) {
  pm_sweep sweep;
  pm_branch branch;
  bool found;
  paimon_status status;
  PM_STEP(pm_sweep_begin(&sweep, table, how, err));
  PM_STEP(name_branch(&branch, &found, &sweep, name, err));
  if (!found) {
    PM_STEP(pm_fail(err, PAIMON_NOT_FOUND, "there is no branch '%s'", name));
  }
  PM_STEP(refuse_if_read_through(&sweep, name, err));
  PM_STEP(pm_upkeep_step(&sweep.how, NULL, 0, 0, err));
  if (!pm_managed_keeps_snapshots(branch.fs)) {
    status = remove_folder(&sweep, branch.path, false, err);
  } else if (!sweep.how.dry_run) {
    status = pm_managed_delete_branch(sweep.branch, name, err);
  }

done:
  return pm_sweep_end(report, &sweep, "delete a branch of", status, err);
}

/* ---- Rollback ---- */

static paimon_status find_later_tags(pm_names *out, pm_sweep *sweep, int64_t id,
                                     paimon_error *err) {
  PM_TRY(pm_branch_names(out, &sweep->arena, sweep->branch, "tag", err));
  const size_t count = out->count;
  out->count = 0;
  for (size_t i = 0; i < count; i++) {
    pm_snapshot *tag;
    PM_TRY(pm_branch_tag(&tag, sweep->branch, out->items[i], err));
    if (tag->id > id) {
      out->items[out->count++] = out->items[i];
    }
    pm_release(tag);
  }
  return PAIMON_OK;
}

/* Removes the files KIND/KIND-N above `id`, from the top, so that no gap appears. */
static paimon_status remove_above(int64_t *count, pm_sweep *sweep, const char *kind, int64_t id,
                                  paimon_error *err) {
  pm_ids ids;
  PM_TRY(pm_branch_ids(&ids, &sweep->arena, sweep->branch, kind, err));
  *count = 0;
  for (size_t i = ids.count; i-- > 0 && ids.items[i] > id; ++*count) {
    const char *name = pm_arena_format(&sweep->arena, "%" PRId64, ids.items[i]);
    PM_ALLOCATED(name);
    /* It is too late to be interrupted. */
    if (sweep->how.progress != NULL) {
      sweep->how.progress(sweep->how.context, "rolling back", (size_t)*count, ids.count);
    }
    PM_TRY(pm_sweep_remove(sweep, pm_sweep_path(sweep, sweep->branch, kind, name), err));
  }
  return PAIMON_OK;
}

/* The target appears before the others go, so that a crash never leaves an empty table. */
static paimon_status restore(bool *restored, pm_sweep *sweep, const pm_snapshot *target,
                             paimon_error *err) {
  pm_snapshot *present;
  const paimon_status status = pm_branch_snapshot(&present, sweep->branch, target->id, err);
  if (status == PAIMON_OK) {
    const bool same = strcmp(present->delta.name, target->delta.name) == 0;
    pm_release(present);
    return same ? PAIMON_OK
                : pm_invalid(err, "the tag is not of today's snapshot %" PRId64, target->id);
  }
  if (status != PAIMON_NOT_FOUND || sweep->how.dry_run) {
    return status == PAIMON_NOT_FOUND ? PAIMON_OK : status;
  }
  *restored = true;
  return publish_snapshot(sweep, pm_sweep_snapshot_path(sweep, sweep->branch, target->id), target,
                          -1, err);
}

/* `*snapshots` counts those that go. */
static paimon_status roll_files_back(int64_t *snapshots, pm_sweep *sweep, const pm_snapshot *target,
                                     pm_names tags, paimon_error *err) {
  int64_t records;
  bool restored = false;
  /* Until the end, readers and writers must list the snapshots. A hint of the target would be
   * believed if its successor has expired, and commits after a crash would then be hidden as soon
   * as they reached the snapshots that remain. */
  PM_TRY(pm_sweep_write_hint(sweep, "LATEST", 0, err));
  PM_TRY(restore(&restored, sweep, target, err));
  /* Tags go first, so that a crash leaves none that points past the latest snapshot. */
  PM_TRY(pm_sweep_remove_named(sweep, "tag", tags, err));
  PM_TRY(remove_above(snapshots, sweep, "snapshot", target->id, err));
  PM_TRY(remove_above(&records, sweep, "expired", target->id, err));
  PM_TRY(restored ? pm_sweep_write_hint(sweep, "EARLIEST", target->id, err) : PAIMON_OK);
  return pm_sweep_write_hint(sweep, "LATEST", target->id, err);
}

/* The server removes the snapshots and tags. The records of expired commits are ours. */
static paimon_status have_rolled_back(int64_t *snapshots, pm_sweep *sweep, int64_t id,
                                      const char *tag, paimon_error *err) {
  pm_ids ids;
  int64_t records;
  PM_TRY(pm_branch_ids(&ids, &sweep->arena, sweep->branch, "snapshot", err));
  *snapshots = 0;
  for (size_t i = 0; i < ids.count; i++) {
    *snapshots += ids.items[i] > id;
  }
  PM_TRY(sweep->how.dry_run ? PAIMON_OK : pm_managed_rollback(sweep->branch, id, tag, err));
  return remove_above(&records, sweep, "expired", id, err);
}

/* `tag` is the name of `target`, or NULL. */
static paimon_status roll_back(pm_sweep *sweep, const pm_snapshot *target, const char *tag,
                               paimon_error *err) {
  pm_names tags;
  int64_t snapshots;
  PM_TRY(pm_refuse_old_changelog(sweep, sweep->branch, err));
  /* What takes the place of the present must at least have its metadata. */
  PM_TRY(pm_keep_files(sweep, target, PM_FILES_METADATA | PM_FILES_LIVE, err));
  PM_TRY(find_later_tags(&tags, sweep, target->id, err));
  PM_TRY(pm_upkeep_step(&sweep->how, NULL, 0, 0, err));
  PM_TRY(pm_managed_keeps_snapshots(sweep->branch->fs)
             ? have_rolled_back(&snapshots, sweep, target->id, tag, err)
             : roll_files_back(&snapshots, sweep, target, tags, err));
  pm_buffer_text(&sweep->report, "\"tags\":[");
  for (size_t i = 0; i < tags.count; i++) {
    pm_buffer_text(&sweep->report, i > 0 ? "," : "");
    pm_json_quote(&sweep->report, pm_slice_of(tags.items[i]));
  }
  pm_buffer_format(&sweep->report, "],\"snapshots\":%" PRId64 ",\"latest\":%" PRId64 ",", snapshots,
                   target->id);
  return PAIMON_OK;
}

paimon_status paimon_table_rollback(paimon_text *report, const paimon_table *table,
                                    int64_t snapshot_id, const char *tag, const paimon_upkeep *how,
                                    paimon_error *err) {
  pm_sweep sweep;
  pm_snapshot *target = NULL;
  const char *source;
  paimon_status status;
  PM_STEP(pm_sweep_begin(&sweep, table, how, err));
  if (tag == NULL && snapshot_id < 1) {
    PM_STEP(pm_invalid(err, "snapshots count from 1"));
  }
  PM_STEP(tag != NULL ? pm_branch_tag(&target, sweep.branch, tag, err)
                      : find_snapshot(&target, &source, &sweep, snapshot_id, err));
  PM_STEP(roll_back(&sweep, target, tag, err));

done:
  pm_release(target);
  return pm_sweep_end(report, &sweep, "roll back", status, err);
}
