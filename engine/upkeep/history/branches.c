/* Creates and deletes branches. */
#include <inttypes.h>

#include "engine/meta/catalog/catalog_table.h"
#include "engine/meta/paths/allowed_paths.h"
#include "engine/upkeep/history/history.h"
#include "engine/write/commit/owner_rules.h"

static paimon_status find_branch(pm_branch *out, bool *found, pm_sweep *sweep, const char *name,
                                 paimon_error *err) {
  PM_TRY(pm_branch_check_new_name("branch", name, err));
  if (strcmp(name, "main") == 0) {
    return pm_invalid(err, "'main' is the table itself");
  }
  PM_TRY(pm_branch_init(out, &sweep->arena, sweep->branch->fs, sweep->branch->context,
                        sweep->store->path, name, err));
  return pm_history_exists(found, sweep, out->path, err);
}

static paimon_status copy_file(pm_sweep *sweep, const pm_branch *to, const char *kind,
                               const char *name, paimon_error *err) {
  const char *source = pm_sweep_path(sweep, sweep->branch, kind, name);
  const char *target = pm_sweep_path(sweep, to, kind, name);
  PM_ALLOCATED(source);
  PM_ALLOCATED(target);
  pm_buffer text = {0};
  paimon_status status = pm_allowed_read_all(&text, sweep->branch, source, err);
  if (status == PAIMON_OK) {
    status = pm_history_publish(sweep, target, &text, err);
  }
  pm_buffer_release(&text);
  return status;
}

/* Starts a branch from `tag`, if any, by copying the tag, its snapshot and the schemas. Others can
 * open the branch once it has a schema, so the schemas come last, and the newest of them first. */
static paimon_status fill_branch(pm_sweep *sweep, const pm_branch *branch, const char *tag_name,
                                 const pm_snapshot *tag, paimon_error *err) {
  if (tag != NULL) {
    bool remains;
    PM_TRY(copy_file(sweep, branch, "tag", tag_name, err));
    PM_TRY(pm_history_exists(&remains, sweep, pm_sweep_path(sweep, sweep->branch, "tag", tag_name),
                             err));
    if (!remains) {
      PM_TRY(pm_sweep_remove(sweep, pm_sweep_path(sweep, branch, "tag", tag_name), err));
      return pm_fail(err, PAIMON_NOT_FOUND, "the tag '%s' has just been deleted", tag_name);
    }
    PM_TRY(pm_history_publish_snapshot(sweep, pm_snapshot_path(&sweep->arena, branch, tag->id), tag,
                                       -1, err));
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

/* A failure leaves the copied files, since another process may be creating the same branch. */
static paimon_status make_branch(pm_sweep *sweep, const pm_branch *branch, const char *tag_name,
                                 const pm_snapshot *tag, paimon_error *err) {
  const paimon_status status = fill_branch(sweep, branch, tag_name, tag, err);
  bool begun;
  paimon_error ignored;
  if (status == PAIMON_OK || status == PAIMON_EXISTS ||
      (pm_history_exists(&begun, sweep, branch->path, &ignored) == PAIMON_OK && !begun)) {
    return status;
  }
  return pm_within(status, err, "'%s' may be half made; delete that branch before trying again",
                   branch->name);
}

paimon_status paimon_table_create_branch(const paimon_table *table, const char *name,
                                         const char *tag, const paimon_upkeep *how,
                                         paimon_error *err) {
  pm_sweep sweep;
  pm_branch branch;
  pm_snapshot *start = NULL;
  bool found;
  paimon_status status;
  PM_TRY(pm_sweep_begin(&sweep, "branch", table, how, err));
  PM_STEP(find_branch(&branch, &found, &sweep, name, err));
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
    status = pm_catalog_ops(sweep.branch)->create_branch != NULL
                 ? pm_catalog_ops(sweep.branch)->create_branch(sweep.branch, name, tag, err)
                 : make_branch(&sweep, &branch, tag, start, err);
  }

done:
  pm_release(start);
  return pm_sweep_end(NULL, &sweep, status, err);
}

static paimon_status refuse_if_named(const pm_options *options, const char *name,
                                     paimon_error *err) {
  static const pm_option_id naming[] = {PM_OPT_SCAN_FALLBACK_BRANCH, PM_OPT_SCAN_PRIMARY_BRANCH,
                                        PM_OPT_SCAN_FALLBACK_SNAPSHOT_BRANCH,
                                        PM_OPT_SCAN_FALLBACK_DELTA_BRANCH};
  for (size_t i = 0; i < PM_COUNT(naming); i++) {
    const char *value = pm_opt_given(options, naming[i]);
    if (value != NULL && strcmp(value, name) == 0) {
      return pm_invalid(err, "option '%s' names the branch '%s'", pm_opt_key(naming[i]), name);
    }
  }
  return PAIMON_OK;
}

/* Fails if the options of the table, or of another branch, make reads fall back to this branch. */
static paimon_status refuse_if_fallback(pm_sweep *sweep, const char *name, paimon_error *err) {
  pm_branch *branches;
  size_t count;
  PM_TRY(refuse_if_named(&sweep->store->options, name, err));
  PM_TRY(pm_all_branches(&branches, &count, sweep, err));
  for (size_t i = 0; i < count; i++) {
    if (strcmp(branches[i].name, name) == 0) {
      continue;
    }
    pm_schema *schema;
    paimon_status status = pm_branch_latest_schema(&schema, &branches[i], err);
    if (status == PAIMON_OK) {
      status = refuse_if_named(&schema->options, name, err);
      pm_release(schema);
    }
    PM_TRY(status == PAIMON_NOT_FOUND ? PAIMON_OK : status);
  }
  return PAIMON_OK;
}

/* Deletes a branch's directory. That holds folders of files, so the recursion is one level deep. */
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
  PM_TRY(pm_sweep_begin(&sweep, "delete a branch of", table, how, err));
  PM_STEP(find_branch(&branch, &found, &sweep, name, err));
  if (!found) {
    PM_STEP(pm_fail(err, PAIMON_NOT_FOUND, "there is no branch '%s'", name));
  }
  PM_STEP(refuse_if_fallback(&sweep, name, err));
  status = pm_branch_permits(sweep.store, &branch, PM_ACTION_DELETE_BRANCH, err);
  PM_STEP(status == PAIMON_CORRUPT ? PAIMON_OK : status); /* A damaged branch can be deleted. */
  PM_STEP(pm_upkeep_step(&sweep.how, NULL, 0, 0, err));
  if (pm_catalog_ops(sweep.branch)->delete_branch == NULL) {
    status = remove_folder(&sweep, branch.path, false, err);
  } else if (!sweep.how.dry_run) {
    status = pm_catalog_ops(sweep.branch)->delete_branch(sweep.branch, name, err);
  }

done:
  return pm_sweep_end(report, &sweep, status, err);
}
