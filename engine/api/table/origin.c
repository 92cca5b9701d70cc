/* Where a table lies, what it was made with, and taking back its making. */
#include "engine/meta/catalog/catalog_table.h"
#include "engine/meta/options/option_rules.h"
#include "engine/meta/paths/confine.h"
#include "engine/read/table.h"
#include "paimonlite/sys/definition.h"

/* Enough for the folders of any real table's partitions. */
enum { DEEPEST_FOLDER = 32 };

const char *paimon_table_directory(const paimon_table *table) {
  return table->store->branch.path;
}

paimon_status paimon_option_check_storable(paimon_option option, bool allow_custom,
                                           paimon_error *err) {
  return pm_option_check_storable(&option, allow_custom, err);
}

paimon_status paimon_table_is_override(bool *out, const paimon_table *table, paimon_option option,
                                       paimon_error *err) {
  *out = false;
  const pm_option_id id = pm_opt_find(option.key);
  if (id == PM_OPT_UNKNOWN || pm_opt_has_trait(id, PM_DEFINES_LAYOUT) ||
      table->store->listing != NULL) {
    return PAIMON_OK;
  }
  const pm_schema *first;
  const paimon_status status = pm_store_schema(&first, table->store, 0, err);
  if (status != PAIMON_OK && status != PAIMON_NOT_FOUND) {
    return status;
  }
  const char *stored = status == PAIMON_OK ? pm_option(&first->options, option.key) : NULL;
  *out = stored == NULL || strcmp(stored, option.value) != 0;
  return PAIMON_OK;
}

/* Removing a folder that holds a file fails, which is as wanted. */
static void remove_empty_folders(const pm_branch *branch, pm_arena *arena, const char *path,
                                 int depth) {
  const pm_fs *fs = branch->fs;
  paimon_error ignored;
  pm_listing listing;
  if (depth > DEEPEST_FOLDER || fs->list(&listing, fs, arena, path, &ignored) != PAIMON_OK) {
    return;
  }
  for (size_t i = 0; i < listing.count; i++) {
    const char *name = listing.entries[i].name;
    const bool ours = strcmp(name, "schema") == 0 || strcmp(name, "manifest") == 0 ||
                      strcmp(name, "snapshot") == 0 || strcmp(name, "index") == 0 ||
                      strncmp(name, "bucket-", 7) == 0 || strchr(name, '=') != NULL;
    char *folder = pm_arena_format(arena, "%s/%s/", path, name);
    if (ours && listing.entries[i].is_directory && folder != NULL && pm_confined(branch, folder)) {
      *strrchr(folder, '/') = 0;
      remove_empty_folders(branch, arena, folder, depth + 1);
      fs->remove(fs, folder, &ignored);
    }
  }
}

/* A commit whose outcome is unknown leaves its manifests, and its snapshot may yet appear. */
static paimon_status check_no_commit_pending(const pm_store *store, pm_arena *arena,
                                             paimon_error *err) {
  pm_names manifests;
  PM_TRY(pm_branch_names(&manifests, arena, &store->branch, "manifest", err));
  return manifests.count == 0 ? PAIMON_OK
                              : pm_fail(err, PAIMON_CONFLICT,
                                        "a commit to '%s' may have been published", store->path);
}

static paimon_status undo_create(const pm_store *store, pm_arena *arena, paimon_error *err) {
  pm_ids schemas;
  pm_ids snapshots;
  pm_names branches;
  PM_TRY(pm_branch_ids(&schemas, arena, &store->branch, "schema", err));
  PM_TRY(pm_branch_ids(&snapshots, arena, &store->branch, "snapshot", err));
  PM_TRY(pm_branch_names(&branches, arena, &store->branch, "branch", err));
  if (schemas.count != 1 || schemas.items[0] != 0 || snapshots.count + branches.count > 0) {
    return pm_fail(err, PAIMON_CONFLICT, "'%s' has been used since it was made", store->path);
  }
  const char *schema = pm_arena_format(arena, "%s/schema/schema-0", store->branch.path);
  PM_ALLOCATED(schema);
  PM_TRY(pm_confined_remove(&store->branch, schema, err));
  remove_empty_folders(&store->branch, arena, store->branch.path, 0);
  return PAIMON_OK;
}

paimon_status paimon_table_undo_create(const paimon_table *table, paimon_error *err) {
  const pm_store *store = table->store;
  const pm_branch_ops *catalog = pm_catalog_ops(&store->branch);
  pm_arena arena = {0};
  paimon_status status = check_no_commit_pending(store, &arena, err);
  if (status == PAIMON_OK) {
    status = catalog->undo_create != NULL ? catalog->undo_create(&store->branch, err)
                                          : undo_create(store, &arena, err);
  }
  pm_arena_release(&arena);
  return status;
}
