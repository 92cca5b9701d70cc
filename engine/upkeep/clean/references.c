#include "engine/upkeep/clean/references.h"

#include <inttypes.h>

#include "engine/base/options/option_table.h"
#include "engine/meta/history/generations.h"
#include "engine/meta/paths/paths.h"
#include "engine/meta/paths/python_folders.h"
#include "engine/scan/live.h"
#include "engine/upkeep/clean/known_tags.h"

enum { NEWEST_SNAPSHOT_VERSION = 3 };

typedef struct walk {
  pm_sweep *sweep;
  bool keeps; /* Whether files are marked as needed. Otherwise they become candidates. */
  /* Where the walk records its findings: in the sweep, or for a tag in the sweep's `known_tags`. */
  pm_map *needed;
  pm_map *visited;
  pm_buffer text;
  /* The store used for the paths of files written with schema `path_schema`; NULL at first. */
  const pm_store *path_store;
  int64_t path_schema;
} walk;

/* Chooses the store that gives the paths of a schema's files. A REPLACE TABLE may have changed the
 * partition types, or the options that name folders, so older files need an older store. */
static paimon_status choose_path_store(walk *w, int64_t schema_id, paimon_error *err) {
  const pm_store *store = w->sweep->store;
  if (w->path_store != NULL && w->path_schema == schema_id) {
    return PAIMON_OK;
  }
  int64_t end = -1;
  pm_store *older = NULL;
  if (!w->keeps && schema_id < store->schema->id) {
    PM_TRY(pm_store_generation_end(&end, store, schema_id, err));
  }
  if (end >= 0) {
    const paimon_option branch = {pm_opt_key(PM_OPT_BRANCH), store->branch.name};
    const pm_store_pin pin = {.latest_id = end, .schema_id = end};
    PM_TRY(pm_store_open_pinned(&older, store->context, store->branch.fs, store->path,
                                &(pm_options){&branch, 1}, &pin, err));
  }
  pm_release(w->path_store);
  w->path_store = older != NULL ? older : pm_retain(store);
  w->path_schema = schema_id;
  return PAIMON_OK;
}

static paimon_status keep_name(walk *w, const char *path, paimon_error *err) {
  const char *slash = strrchr(path, '/');
  return pm_map_put(w->needed, pm_slice_of(slash != NULL ? slash + 1 : path), 0, err);
}

/* Tells whether this is the first visit to `name` with these values of `which` and `w->keeps`. */
static paimon_status is_new(bool *out, walk *w, const char *name, int which, paimon_error *err) {
  w->text.size = 0;
  pm_buffer_byte(&w->text, (uint8_t)(2 * which + w->keeps));
  pm_buffer_text(&w->text, name);
  PM_TRY(pm_buffer_check(&w->text, err));
  *out = pm_map_get(w->visited, pm_buffer_slice(&w->text)) == PM_ABSENT;
  return *out ? pm_map_put(w->visited, pm_buffer_slice(&w->text), 0, err) : PAIMON_OK;
}

static paimon_status visit_in_root(walk *w, const char *folder, const char *name,
                                   paimon_error *err) {
  if (name == NULL) {
    return PAIMON_OK;
  }
  if (w->keeps) {
    return keep_name(w, name, err);
  }
  w->text.size = 0;
  pm_buffer_format(&w->text, "%s/%s", w->sweep->store->path, folder);
  const char *path = pm_buffer_string(&w->text);
  PM_ALLOCATED(path);
  return pm_add_candidate(w->sweep, path, name, err);
}

static paimon_status visit_in_bucket(walk *w, pm_slice partition, int32_t bucket, const char *name,
                                     paimon_error *err) {
  if (w->keeps) {
    return keep_name(w, name, err);
  }
  w->text.size = 0;
  PM_TRY(pm_path_of_bucket(&w->text, w->path_store, partition, bucket, err));
  w->text.size--; /* Drop the trailing slash. */
  const char *path = pm_buffer_string(&w->text);
  PM_ALLOCATED(path);
  pm_names others;
  PM_TRY(pm_python_folders(&others, &w->sweep->arena, w->path_store, partition, bucket, err));
  return pm_add_candidate_with_fallbacks(w->sweep, path, others, name, err);
}

/* Visits a data file. One with an `external_path` lies outside the table, and is never deleted. */
static paimon_status visit_entry(walk *w, const pm_entry *entry, paimon_error *err) {
  const pm_data_file *file = &entry->file;
  if (file->external_path != NULL && !w->keeps) {
    w->sweep->left_outside++;
    return PAIMON_OK;
  }
  if (file->external_path != NULL) {
    PM_TRY(keep_name(w, file->external_path, err));
  }
  PM_TRY(choose_path_store(w, file->schema_id, err));
  for (size_t i = 0; i < file->extra_files.count; i++) {
    PM_TRY(visit_in_bucket(w, entry->partition, entry->bucket, file->extra_files.items[i], err));
  }
  return visit_in_bucket(w, entry->partition, entry->bucket, file->name, err);
}

/* Visits a manifest's data files: PM_FILES_ADDED, PM_FILES_DELETED or both, as `which` says. */
static paimon_status visit_manifest(walk *w, pm_manifest_name name, int which, paimon_error *err) {
  bool fresh;
  PM_TRY(is_new(&fresh, w, name.name, which, err));
  if (!fresh) {
    return PAIMON_OK;
  }
  pm_manifest *manifest;
  PM_TRY(pm_upkeep_step(&w->sweep->how, NULL, 0, 0, err));
  PM_TRY(pm_manifest_load(&manifest, w->sweep->store, PM_MANIFEST_ENTRIES, name, err));
  paimon_status status = PAIMON_OK;
  for (size_t i = 0; status == PAIMON_OK && i < manifest->count; i++) {
    const pm_entry *entry = PM_ITEMS(manifest->lines, pm_entry) + i;
    if (which & (entry->deletes ? PM_FILES_DELETED : PM_FILES_ADDED)) {
      status = visit_entry(w, entry, err);
    }
  }
  pm_release(manifest);
  return status;
}

static paimon_status allow_missing_changelog(paimon_status status, int which) {
  return status == PAIMON_NOT_FOUND && (which & PM_FILES_CHANGELOG) ? PAIMON_OK : status;
}

/* Visits a manifest's own file and its extra files, and not the data files that it lists. */
static paimon_status visit_manifest_files(walk *w, const pm_manifest_meta *meta,
                                          paimon_error *err) {
  bool fresh;
  PM_TRY(is_new(&fresh, w, meta->file.name, PM_FILES_METADATA, err));
  if (!fresh) {
    return PAIMON_OK;
  }
  for (size_t i = 0; i < meta->extra_files.count; i++) {
    PM_TRY(visit_in_root(w, "manifest", meta->extra_files.items[i], err));
  }
  return visit_in_root(w, "manifest", meta->file.name, err);
}

static paimon_status visit_list(walk *w, pm_manifest_name name, int which, paimon_error *err) {
  if (name.name == NULL || which == 0) {
    return PAIMON_OK;
  }
  const int entry_kinds = which & (PM_FILES_ADDED | PM_FILES_DELETED);
  pm_manifest *list;
  paimon_status status = pm_manifest_load(&list, w->sweep->store, PM_MANIFEST_LIST, name, err);
  if (status != PAIMON_OK) {
    return allow_missing_changelog(status, which);
  }
  for (size_t i = 0; i < list->count; i++) {
    const pm_manifest_meta *meta = PM_ITEMS(list->lines, pm_manifest_meta) + i;
    if (entry_kinds != 0 && (entry_kinds != PM_FILES_DELETED || meta->deleted != 0)) {
      PM_STEP(allow_missing_changelog(visit_manifest(w, meta->file, entry_kinds, err), which));
    }
    if (which & PM_FILES_METADATA) {
      PM_STEP(visit_manifest_files(w, meta, err));
    }
  }
  if (which & PM_FILES_METADATA) {
    status = visit_in_root(w, "manifest", name.name, err);
  }

done:
  pm_release(list);
  return status;
}

static paimon_status visit_index(walk *w, const pm_index_entry *entry, paimon_error *err) {
  if (entry->external_path != NULL && !w->keeps) {
    w->sweep->left_outside++;
    return PAIMON_OK;
  }
  if (entry->external_path != NULL) {
    PM_TRY(keep_name(w, entry->external_path, err));
  }
  return w->path_store->settings.indexes_beside_data
             ? visit_in_bucket(w, entry->partition, entry->bucket, entry->name, err)
             : visit_in_root(w, "index", entry->name, err);
}

static paimon_status visit_indexes(walk *w, pm_manifest_name name, paimon_error *err) {
  bool fresh = false;
  if (name.name != NULL) {
    PM_TRY(is_new(&fresh, w, name.name, PM_FILES_METADATA, err));
  }
  if (!fresh) {
    return PAIMON_OK;
  }
  pm_manifest *manifest;
  PM_TRY(pm_manifest_load(&manifest, w->sweep->store, PM_MANIFEST_INDEX, name, err));
  paimon_status status = visit_in_root(w, "manifest", name.name, err);
  for (size_t i = 0; status == PAIMON_OK && i < manifest->count; i++) {
    status = visit_index(w, PM_ITEMS(manifest->lines, pm_index_entry) + i, err);
  }
  pm_release(manifest);
  return status;
}

static paimon_status visit_live(walk *w, const pm_snapshot *snapshot, paimon_error *err) {
  pm_live live = {0};
  paimon_status status = pm_live_add_snapshot(&live, w->sweep->store, snapshot, NULL, err);
  for (size_t i = 0; status == PAIMON_OK && i < pm_live_count(&live); i++) {
    status = visit_entry(w, PM_ITEMS(live.files, pm_live_file)[i].entry, err);
  }
  pm_live_release(&live);
  return status;
}

static paimon_status visit_snapshot(walk *w, const pm_snapshot *snapshot, int which,
                                    paimon_error *err) {
  int64_t version = 1;
  PM_TRY(pm_json_integer(&version, snapshot->json, "version", false, err));
  if (version > NEWEST_SNAPSHOT_VERSION) {
    return pm_unsupported(err, "snapshot %" PRId64 " has version %" PRId64 ", which we do not know",
                          snapshot->id, version);
  }
  const int both = PM_FILES_ADDED | PM_FILES_DELETED;
  const int of_base = (which & PM_FILES_METADATA) | (which & PM_FILES_MENTIONED ? both : 0);
  PM_TRY(visit_list(w, snapshot->base, of_base, err));
  PM_TRY(visit_list(w, snapshot->delta, of_base | (which & both), err));
  if (which & PM_FILES_CHANGELOG) {
    PM_TRY(visit_list(w, snapshot->changelog,
                      PM_FILES_CHANGELOG | PM_FILES_METADATA | PM_FILES_ADDED, err));
  }
  if (which & PM_FILES_METADATA) {
    PM_TRY(choose_path_store(w, snapshot->schema_id, err));
    PM_TRY(visit_indexes(w, snapshot->index, err));
    PM_TRY(visit_in_root(w, "statistics", pm_json_string(snapshot->json, "statistics"), err));
  }
  return which & PM_FILES_LIVE ? visit_live(w, snapshot, err) : PAIMON_OK;
}

static walk walk_of(pm_sweep *sweep, bool keeps) {
  return (walk){
      .sweep = sweep, .keeps = keeps, .needed = &sweep->needed, .visited = &sweep->visited};
}

static paimon_status visit(walk w, const pm_snapshot *snapshot, int which, paimon_error *err) {
  const char *identity = pm_arena_format(&w.sweep->arena, "%" PRId64 " %s %s %s", snapshot->id,
                                         snapshot->base.name, snapshot->delta.name,
                                         snapshot->index.name != NULL ? snapshot->index.name : "");
  PM_ALLOCATED(identity);
  bool fresh;
  paimon_status status = is_new(&fresh, &w, identity, which, err);
  if (status == PAIMON_OK && fresh) {
    status = visit_snapshot(&w, snapshot, which, err);
  }
  pm_release(w.path_store);
  pm_buffer_release(&w.text);
  return status;
}

paimon_status pm_keep_files(pm_sweep *sweep, const pm_snapshot *snapshot, int which,
                            paimon_error *err) {
  return visit(walk_of(sweep, true), snapshot, which, err);
}

paimon_status pm_add_candidates_of(pm_sweep *sweep, const pm_snapshot *snapshot, int which,
                                   paimon_error *err) {
  return visit(walk_of(sweep, false), snapshot, which, err);
}

static paimon_status keep_snapshots(pm_sweep *sweep, const pm_branch *branch, int64_t first,
                                    bool whole_manifests, paimon_error *err) {
  pm_ids ids;
  PM_TRY(pm_branch_ids(&ids, &sweep->arena, branch, "snapshot", err));
  int64_t previous = -2;
  for (size_t i = 0; i < ids.count; i++) {
    const int64_t id = ids.items[i];
    if (id < first) {
      continue;
    }
    /* A snapshot has only its predecessor's files and those that it adds, so after the predecessor
     * we need to mark only the additions. The newest snapshot is always read in full. */
    const int data = id == previous + 1 && i + 1 < ids.count ? PM_FILES_ADDED : PM_FILES_LIVE;
    const int which =
        PM_FILES_METADATA | PM_FILES_CHANGELOG | (whole_manifests ? PM_FILES_MENTIONED : data);
    pm_snapshot *snapshot;
    PM_TRY(pm_upkeep_step(&sweep->how, "reading snapshots", i, ids.count, err));
    PM_TRY(pm_branch_snapshot(&snapshot, branch, id, err));
    const paimon_status status = pm_keep_files(sweep, snapshot, which, err);
    pm_release(snapshot);
    PM_TRY(status);
    previous = id;
  }
  return PAIMON_OK;
}

static paimon_status keep_tag(pm_sweep *sweep, const pm_branch *branch, const pm_listed_tag *listed,
                              int which, paimon_error *err) {
  walk w = walk_of(sweep, true);
  if (listed->version != NULL) {
    w.needed = &sweep->known_tags->needed;
    w.visited = &sweep->known_tags->visited;
  }
  pm_snapshot *tag;
  PM_TRY(pm_branch_tag(&tag, branch, listed->name, err));
  paimon_status status = visit(w, tag, which, err);
  if (status == PAIMON_OK && listed->version != NULL) {
    status = pm_known_tags_add(sweep->known_tags, listed->version, tag, err);
  }
  pm_release(tag);
  return pm_within(status, err, "tag '%s'", listed->name);
}

/* Adds to `*remembered` how many of the branch's tags are among the sweep's `known_tags` now. */
static paimon_status keep_tags(size_t *remembered, pm_sweep *sweep, const pm_branch *branch,
                               pm_names except, bool whole_manifests, paimon_error *err) {
  const int which = PM_FILES_METADATA |
                    (whole_manifests ? PM_FILES_MENTIONED | PM_FILES_CHANGELOG : PM_FILES_LIVE);
  pm_listed_tag *tags = sweep->listed_tags;
  size_t count = sweep->listed_tag_count;
  /* Reuse the listing from the search for expired tags, but only once: the call that comes just
   * before files are deleted must see the tags that were made meanwhile. */
  if (tags != NULL && strcmp(branch->path, sweep->branch->path) == 0) {
    sweep->listed_tags = NULL;
  } else {
    PM_TRY(pm_list_tags(&tags, &count, sweep, branch, err));
  }
  for (size_t i = 0; i < count; i++) {
    if (pm_names_contain(&except, tags[i].name)) {
      continue;
    }
    *remembered += tags[i].version != NULL;
    if (!tags[i].is_known) {
      PM_TRY(pm_upkeep_step(&sweep->how, "reading tags", i, count, err));
      PM_TRY(keep_tag(sweep, branch, &tags[i], which, err));
    }
  }
  return PAIMON_OK;
}

paimon_status pm_refuse_old_changelog(pm_sweep *sweep, const pm_branch *branch, paimon_error *err) {
  pm_ids ids;
  PM_TRY(pm_branch_ids(&ids, &sweep->arena, branch, "changelog", err));
  return ids.count == 0 ? PAIMON_OK
                        : pm_unsupported(err,
                                         "changelog that outlives its snapshots "
                                         "('changelog.time-retained', 'changelog.num-retained.*') "
                                         "is not supported");
}

paimon_status pm_all_branches(pm_branch **out, size_t *count, pm_sweep *sweep, paimon_error *err) {
  pm_branch root = *sweep->branch;
  root.name = "main";
  root.path = sweep->store->path;
  pm_names names;
  PM_TRY(pm_branch_names(&names, &sweep->arena, &root, "branch", err));
  PM_ALLOCATED(*out = PM_NEW(&sweep->arena, pm_branch, names.count + 1));
  (*out)[0] = root;
  for (size_t i = 0; i < names.count; i++) {
    const char *path = pm_sweep_path(sweep, &root, "branch", names.items[i]);
    PM_ALLOCATED(path);
    (*out)[i + 1] = root;
    (*out)[i + 1].name = names.items[i];
    (*out)[i + 1].path = path;
  }
  *count = names.count + 1;
  return PAIMON_OK;
}

static paimon_status keep_branch(size_t *remembered, pm_sweep *sweep, const pm_branch *branch,
                                 pm_keep_scope scope, paimon_error *err) {
  const bool own = strcmp(branch->path, sweep->branch->path) == 0;
  PM_TRY(pm_refuse_old_changelog(sweep, branch, err));
  if (!own || scope.first_snapshot != INT64_MAX) {
    PM_TRY(
        keep_snapshots(sweep, branch, own ? scope.first_snapshot : 0, scope.whole_manifests, err));
  }
  /* Read the tags last. Another process may tag a snapshot and expire it while we work, and its
   * files are then found only through the new tag. */
  return keep_tags(remembered, sweep, branch, own ? scope.except_tags : (pm_names){0},
                   scope.whole_manifests, err);
}

static paimon_status keep_branches(size_t *remembered, pm_sweep *sweep, pm_keep_scope scope,
                                   paimon_error *err) {
  pm_branch *branches;
  size_t count;
  PM_TRY(pm_all_branches(&branches, &count, sweep, err));
  for (size_t i = 0; i < count; i++) {
    const paimon_status status = keep_branch(remembered, sweep, &branches[i], scope, err);
    PM_TRY(i == 0 ? status : pm_within(status, err, "branch '%s'", branches[i].name));
  }
  return PAIMON_OK;
}

paimon_status pm_keep_referenced(pm_sweep *sweep, pm_keep_scope scope, paimon_error *err) {
  size_t remembered = 0;
  PM_TRY(keep_branches(&remembered, sweep, scope, err));
  if (sweep->known_tags == NULL || scope.is_repeat || remembered == sweep->known_tags->tags.count) {
    return PAIMON_OK;
  }
  /* A known tag is gone or skipped. We cannot tell which files only it needed, so start again. */
  pm_known_tags_clear(sweep->known_tags);
  return keep_branches(&remembered, sweep, scope, err);
}
