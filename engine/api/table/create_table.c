/* Creating a table, and undoing that when the transaction that created it is rolled back. */
#include "engine/api/table/publish_schema.h"
#include "engine/meta/catalog/catalog.h"
#include "engine/meta/ddl/definition.h"
#include "engine/meta/paths/confine.h"
#include "engine/read/table.h"
#include "paimonlite/sys/definition.h"

/* Fails unless the directory is empty. A new schema would hide any data files there, or take over
 * the remains of another table. */
static paimon_status check_vacant(pm_arena *arena, const pm_branch *branch, paimon_error *err) {
  const char *slash = strrchr(branch->path, '/');
  pm_listing listing;
  pm_ids ids;
  /* List the directory before the schemas. If another process is creating the table, we then never
   * see its files without also seeing its schema. */
  PM_TRY(branch->fs->list(&listing, branch->fs, arena, branch->path, err));
  PM_TRY(pm_branch_ids(&ids, arena, branch, "schema", err));
  if (ids.count > 0) {
    return pm_fail(err, PAIMON_EXISTS, "there is a table already");
  }
  for (size_t i = 0; i < listing.count; i++) {
    const char *name = listing.entries[i].name;
    if (name[0] != '.' && strcmp(name, "schema") != 0) {
      return pm_invalid(err, "the directory is not empty: it holds '%s'", name);
    }
  }
  return strchr(slash != NULL ? slash : branch->path, '$') == NULL
             ? PAIMON_OK
             : pm_invalid(err, "a $ in a table's name stands for a system table or a branch");
}

static paimon_status create_in_catalog(pm_arena *arena, paimon_context *context,
                                       const char *location, const char *definition,
                                       const pm_options *given, paimon_error *err) {
  const pm_catalog_kind *kind = pm_catalog_kind_of(location);
  pm_table_name name;
  pm_options options;
  pm_draft draft;
  PM_TRY(pm_table_name_parse(&name, arena, location, err));
  PM_TRY(kind->new_table_options(&options, arena, context, &name, given, err));
  PM_TRY(pm_blame_ddl(pm_definition_parse(&draft, arena, definition, &options, err), err));
  pm_buffer text = {0};
  pm_schema *schema = NULL;
  paimon_status status = pm_draft_finish(&text, &schema, &draft, err);
  if (status == PAIMON_OK) {
    status = kind->create_table(context, &name, &draft, err);
  }
  pm_release(schema);
  pm_buffer_release(&text);
  return status;
}

static paimon_status create(pm_arena *arena, paimon_context *context, const char *location,
                            const char *definition, const pm_options *options, paimon_error *err) {
  const pm_fs *fs;
  const char *path;
  pm_branch branch;
  pm_draft draft;
  PM_TRY(pm_fs_resolve(&fs, &path, context->storage, location, err));
  if (path[0] == 0) {
    return pm_invalid(err, "the path is empty");
  }
  PM_TRY(pm_branch_init(&branch, arena, fs, context, path, "main", err));
  PM_TRY(check_vacant(arena, &branch, err));
  PM_TRY(pm_blame_ddl(pm_definition_parse(&draft, arena, definition, options, err), err));
  return pm_draft_publish(&draft, NULL, &branch, path, err);
}

paimon_status paimon_table_create(paimon_context *context, const char *location,
                                  const char *definition, const paimon_option *options,
                                  size_t option_count, paimon_error *err) {
  pm_arena arena = {0};
  const bool in_catalog = pm_catalog_kind_of(location)->is_service;
  const paimon_status status = (in_catalog ? create_in_catalog : create)(
      &arena, context, location, definition, &(pm_options){options, option_count}, err);
  pm_arena_release(&arena);
  /* Name only the last part of a catalog's URL, because a malformed one may hold a password. */
  return pm_within(status, err, "cannot create '%s'",
                   in_catalog ? strrchr(location, '/') + 1 : location);
}

paimon_status paimon_table_check_definition(const paimon_table *table, const char *definition,
                                            paimon_error *err) {
  if (table->view != PM_VIEW_ROWS) {
    return pm_invalid(err, "a system table takes no column definitions");
  }
  return pm_within(pm_blame_ddl(pm_definition_match(definition, table->store->schema, err), err),
                   err, "the table at '%s' does not match the definition", table->store->path);
}

/* ---- Undoing ---- */

/* This is deeper than the partition folders of any real table. */
enum { DEEPEST_FOLDER = 32 };

/* Removes the empty folders that a write to the table may have made. Removal fails for a folder
 * that still holds a file, and that is ignored. */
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

/* Keeps us from undoing the creation of a table that has any manifest. That may be from a commit
 * with an unknown outcome, whose snapshot may still appear. */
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
  const char *schema = pm_schema_path(arena, &store->branch, 0);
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
