#include "engine/meta/history/branch.h"

#include <inttypes.h>
#include <stdio.h>

#include "engine/base/advice.h"
#include "engine/base/limits.h"
#include "engine/meta/catalog/catalog_table.h"
#include "engine/meta/paths/allowed_paths.h"

const char *pm_snapshot_path(pm_arena *arena, const pm_branch *branch, int64_t id) {
  return pm_arena_format(arena, "%s/snapshot/snapshot-%" PRId64, branch->path, id);
}

paimon_status pm_branch_check_name(const char *kind, const char *name, paimon_error *err) {
  return name[0] != 0 && strchr(name, '/') == NULL
             ? PAIMON_OK
             : pm_invalid(err, "'%s' cannot be the name of a %s, which is not empty and has no '/'",
                          name, kind);
}

paimon_status pm_branch_check_new_name(const char *kind, const char *name, paimon_error *err) {
  const pm_slice text = pm_slice_of(name);
  PM_TRY(pm_branch_check_name(kind, name, err));
  return pm_trim(text).size > 0 && pm_utf8_valid_prefix(text) == text.size
             ? PAIMON_OK
             : pm_invalid(err, "'%s' cannot be the name of a %s, which is UTF-8 and not blank",
                          name, kind);
}

paimon_status pm_branch_init(pm_branch *out, pm_arena *arena, const pm_fs *fs,
                             const paimon_context *context, const char *table_path,
                             const char *name, paimon_error *err) {
  *out = (pm_branch){
      .fs = fs, .cache = context->cache, .name = "main", .path = table_path, .context = context};
  if (name == NULL || name[0] == 0 || strcmp(name, "main") == 0) {
    return PAIMON_OK;
  }
  PM_TRY(pm_branch_check_name("branch", name, err));
  PM_ALLOCATED(out->name = pm_arena_text(arena, name));
  PM_ALLOCATED(out->path = pm_arena_format(arena, "%s/branch/branch-%s", table_path, name));
  return PAIMON_OK;
}

pm_slice pm_branch_table_path(const pm_branch *branch) {
  pm_slice path = pm_slice_of(branch->path);
  if (strcmp(branch->name, "main") != 0) {
    path.size -= strlen("/branch/branch-") + strlen(branch->name);
  }
  return path;
}

paimon_status pm_branch_names(pm_names *out, pm_arena *arena, const pm_branch *branch,
                              const char *kind, paimon_error *err) {
  const char *folder = pm_arena_format(arena, "%s/%s", branch->path, kind);
  PM_ALLOCATED(folder);
  pm_listing listing;
  PM_TRY(branch->fs->list(&listing, branch->fs, arena, folder, err));
  *out = (pm_names){PM_NEW(arena, const char *, listing.count), 0};
  PM_ALLOCATED(out->items);
  const size_t size = strlen(kind);
  for (size_t i = 0; i < listing.count; i++) {
    const char *name = listing.entries[i].name;
    if (strncmp(name, kind, size) == 0 && name[size] == '-') {
      out->items[out->count++] = name + size + 1;
    }
  }
  return PAIMON_OK;
}

static bool parse_id(int64_t *out, pm_slice text) {
  return pm_parse_int64(out, text) && *out >= 0 && *out < INT64_MAX;
}

/* Lists the ids as pm_branch_ids does, but only from files. The array has room for one more. */
static paimon_status list_ids(pm_ids *out, pm_arena *arena, const pm_branch *branch,
                              const char *kind, paimon_error *err) {
  pm_names names;
  PM_TRY(pm_branch_names(&names, arena, branch, kind, err));
  *out = (pm_ids){PM_NEW(arena, int64_t, names.count + 1), 0};
  PM_ALLOCATED(out->items);
  for (size_t i = 0; i < names.count; i++) {
    out->count += parse_id(&out->items[out->count], pm_slice_of(names.items[i]));
  }
  qsort(out->items, out->count, sizeof *out->items, pm_order_int64);
  return PAIMON_OK;
}

static paimon_status catalog_latest_id(int64_t *out, const pm_branch *branch, paimon_error *err) {
  pm_snapshot *latest;
  PM_TRY(pm_catalog_ops(branch)->latest_snapshot(&latest, branch, err));
  *out = latest == NULL ? 0 : latest->id;
  pm_release(latest);
  return PAIMON_OK;
}

paimon_status pm_branch_ids(pm_ids *out, pm_arena *arena, const pm_branch *branch, const char *kind,
                            paimon_error *err) {
  if (!pm_catalog_keeps_snapshots(branch) || strcmp(kind, "snapshot") != 0) {
    return list_ids(out, arena, branch, kind, err);
  }
  /* The list ends with the catalog's latest snapshot, whatever files exist. A branch that the
   * catalog does not know is listed from its files, so that its data is not removed as unused. */
  int64_t latest;
  const paimon_status status = catalog_latest_id(&latest, branch, err);
  if (status == PAIMON_NOT_FOUND && strcmp(branch->name, "main") != 0) {
    return list_ids(out, arena, branch, kind, err);
  }
  PM_TRY(status);
  PM_TRY(list_ids(out, arena, branch, kind, err));
  while (out->count > 0 && out->items[out->count - 1] >= latest) {
    out->count--;
  }
  if (latest > 0) {
    out->items[out->count++] = latest;
  }
  return PAIMON_OK;
}

static paimon_status parse_file(void **out, pm_file *file, pm_cached kind, paimon_error *err) {
  PM_TRY(pm_check_size("metadata", file->size, PM_MAX_METADATA_BYTES, err));
  pm_buffer text = {0};
  pm_schema *schema = NULL;
  pm_snapshot *snapshot = NULL;
  paimon_status status = pm_file_read_buffer(&text, file, 0, file->size, err);
  if (status == PAIMON_OK) {
    status = kind == PM_CACHED_SCHEMA ? pm_schema_parse(&schema, pm_buffer_slice(&text), err)
                                      : pm_snapshot_parse(&snapshot, pm_buffer_slice(&text), err);
  }
  *out = schema != NULL ? (void *)schema : snapshot;
  pm_buffer_release(&text);
  return status;
}

/* Loads a schema or snapshot whose id must be `id`, unless that is -1. Releases `path`. */
static paimon_status load(void **out, const pm_branch *branch, pm_cached kind, pm_buffer *path,
                          int64_t id, paimon_error *err) {
  pm_file *file = NULL;
  *out = NULL;
  const char *name = pm_buffer_string(path);
  paimon_status status =
      name == NULL ? pm_no_memory(err) : pm_allowed_open(&file, branch, branch->fs, name, err);
  pm_buffer_release(path);
  PM_TRY(status);
  const pm_cache_key key = pm_cache_key_of(file, kind, 0, 0);
  void *loaded = pm_cache_get(branch->cache, key);
  if (loaded == NULL) {
    PM_STEP(parse_file(&loaded, file, kind, err));
    pm_cache_put(branch->cache, key, loaded, 8 * file->size);
  }
  const int64_t found =
      kind == PM_CACHED_SCHEMA ? ((pm_schema *)loaded)->id : ((pm_snapshot *)loaded)->id;
  if (id >= 0 && found != id) {
    PM_STEP(pm_corrupt(err, "it holds the id %" PRId64, found));
  }
  *out = pm_retain(loaded);

done:
  pm_release(loaded);
  status = pm_within(status, err, "'%s'", file->path);
  pm_release(file);
  return status;
}

paimon_status pm_branch_schema(pm_schema **out, const pm_branch *branch, int64_t id,
                               paimon_error *err) {
  pm_buffer path = {0};
  void *loaded;
  pm_buffer_format(&path, "%s/schema/schema-%" PRId64, branch->path, id);
  const paimon_status status = load(&loaded, branch, PM_CACHED_SCHEMA, &path, id, err);
  *out = loaded;
  return status;
}

static paimon_status load_snapshot(pm_snapshot **out, const pm_branch *branch, const char *kind,
                                   int64_t id, paimon_error *err) {
  pm_buffer path = {0};
  void *loaded;
  pm_buffer_format(&path, "%s/%s/%s-%" PRId64, branch->path, kind, kind, id);
  const paimon_status status = load(&loaded, branch, PM_CACHED_SNAPSHOT, &path, id, err);
  *out = loaded;
  return status;
}

paimon_status pm_branch_snapshot(pm_snapshot **out, const pm_branch *branch, int64_t id,
                                 paimon_error *err) {
  const paimon_status status = load_snapshot(out, branch, "snapshot", id, err);
  if (status != PAIMON_NOT_FOUND || !pm_catalog_keeps_snapshots(branch)) {
    return status;
  }
  /* The catalog may not have written the file of its latest snapshot yet. */
  paimon_error asking;
  const paimon_status asked = pm_catalog_ops(branch)->latest_snapshot(out, branch, &asking);
  if (asked != PAIMON_OK) {
    *err = asking;
    return asked;
  }
  return pm_release_if_failed(out, *out != NULL && (*out)->id == id ? PAIMON_OK : status);
}

paimon_status pm_branch_changelog(pm_snapshot **out, const pm_branch *branch, int64_t id,
                                  paimon_error *err) {
  return load_snapshot(out, branch, "changelog", id, err);
}

paimon_status pm_branch_tag(pm_snapshot **out, const pm_branch *branch, const char *name,
                            paimon_error *err) {
  pm_buffer path = {0};
  void *loaded;
  *out = NULL;
  PM_TRY(pm_branch_check_name("tag", name, err));
  pm_buffer_format(&path, "%s/tag/tag-%s", branch->path, name);
  const paimon_status status = load(&loaded, branch, PM_CACHED_SNAPSHOT, &path, -1, err);
  *out = loaded;
  return status == PAIMON_NOT_FOUND
             ? pm_fail(err, PAIMON_NOT_FOUND, "'%s' has no tag '%s'; its $tags lists them",
                       branch->path, name)
             : status;
}

/* Gives the highest id among the files of a kind, or -1 if there are none. */
static paimon_status highest_id(int64_t *out, const pm_branch *branch, const char *kind,
                                paimon_error *err) {
  pm_arena arena = {0};
  pm_ids ids;
  const paimon_status status = list_ids(&ids, &arena, branch, kind, err);
  *out = status == PAIMON_OK && ids.count > 0 ? ids.items[ids.count - 1] : -1;
  pm_arena_release(&arena);
  return status;
}

paimon_status pm_branch_latest_schema(pm_schema **out, const pm_branch *branch, paimon_error *err) {
  if (pm_catalog_ops(branch)->latest_schema != NULL) {
    return pm_catalog_ops(branch)->latest_schema(out, branch, err);
  }
  int64_t id;
  *out = NULL;
  PM_TRY(highest_id(&id, branch, "schema", err));
  if (id < 0) {
    return strcmp(branch->name, "main") == 0
               ? pm_fail(err, PAIMON_NOT_FOUND, "there is no Paimon table at '%s'", branch->path)
               : pm_fail(err, PAIMON_NOT_FOUND,
                         "there is no Paimon branch at '%s'; the table's $branches lists them",
                         branch->path);
  }
  return pm_branch_schema(out, branch, id, err);
}

/* Returns the id in the hint file snapshot/LATEST if no snapshot follows it, and otherwise -1.
 * Writers overwrite the file in place, so it may be unreadable for a moment; that gives -1 too. */
static int64_t hinted_id(const pm_branch *branch) {
  pm_arena arena = {0};
  pm_buffer text = {0};
  paimon_error ignored;
  int64_t id = -1;
  pm_path_info next = {.kind = PM_PATH_FILE};
  const char *path = pm_arena_format(&arena, "%s/snapshot/LATEST", branch->path);
  if (path != NULL && pm_allowed_read_all(&text, branch, path, &ignored) == PAIMON_OK &&
      parse_id(&id, pm_trim(pm_buffer_slice(&text)))) {
    path = pm_snapshot_path(&arena, branch, id + 1);
    if (path == NULL || branch->fs->stat(&next, branch->fs, path, &ignored) != PAIMON_OK) {
      id = -1;
    }
  }
  pm_buffer_release(&text);
  pm_arena_release(&arena);
  return next.kind == PM_PATH_ABSENT ? id : -1;
}

paimon_status pm_branch_last_intact(pm_snapshot **out, const pm_branch *branch, paimon_error *err) {
  pm_arena arena = {0};
  pm_ids ids = {0};
  *out = NULL;
  paimon_status status = list_ids(&ids, &arena, branch, "snapshot", err);
  while (status == PAIMON_OK && *out == NULL && ids.count > 0) {
    status = load_snapshot(out, branch, "snapshot", ids.items[--ids.count], err);
    status = status == PAIMON_CORRUPT || status == PAIMON_NOT_FOUND ? PAIMON_OK : status;
  }
  pm_arena_release(&arena);
  return status;
}

/* `err` says how the newest snapshot is damaged. This adds what the user can do about it. */
static paimon_status advise_on_damage(const pm_branch *branch, paimon_error *err) {
  const paimon_error cause = *err;
  pm_snapshot *intact;
  PM_TRY(pm_branch_last_intact(&intact, branch, err));
  if (intact == NULL) {
    return pm_corrupt(err,
                      "%s; that is the newest snapshot, and no older one can be read: restore the "
                      "file, or %s",
                      cause.message, pm_advice()->roll_back_to_tag);
  }
  char id[24];
  (void)snprintf(id, sizeof id, "%" PRId64, intact->id);
  pm_release(intact);
  return pm_corrupt(err,
                    "%s; that is the newest snapshot: restore the file, read snapshot %s instead, "
                    "or give up what came after it with %s",
                    cause.message, id, pm_phrase_with(pm_advice()->rollback_to_snapshot, id).text);
}

paimon_status pm_branch_latest_file(pm_snapshot **out, const pm_branch *branch, paimon_error *err) {
  enum { ATTEMPTS = 20 }; /* A snapshot can expire between listing and opening. */
  *out = NULL;
  int64_t id = hinted_id(branch);
  paimon_status status =
      id < 0 ? PAIMON_NOT_FOUND : load_snapshot(out, branch, "snapshot", id, err);
  for (int i = 0; status == PAIMON_NOT_FOUND && i < ATTEMPTS; i++) {
    PM_TRY(highest_id(&id, branch, "snapshot", err));
    status = id < 0 ? PAIMON_OK : load_snapshot(out, branch, "snapshot", id, err);
  }
  return status == PAIMON_CORRUPT ? advise_on_damage(branch, err) : status;
}

paimon_status pm_branch_latest_snapshot(pm_snapshot **out, const pm_branch *branch,
                                        paimon_error *err) {
  return pm_catalog_keeps_snapshots(branch)
             ? pm_catalog_ops(branch)->latest_snapshot(out, branch, err)
             : pm_branch_latest_file(out, branch, err);
}

paimon_status pm_branch_check_in_step(const pm_branch *branch, paimon_error *err) {
  if (!pm_catalog_keeps_snapshots(branch)) {
    return PAIMON_OK;
  }
  int64_t in_files;
  int64_t latest;
  PM_TRY(highest_id(&in_files, branch, "snapshot", err));
  PM_TRY(catalog_latest_id(&latest, branch, err));
  return in_files <= latest
             ? PAIMON_OK
             : pm_fail(err, PAIMON_CONFLICT,
                       "'%s' has a snapshot %" PRId64 " that its catalog does not know",
                       branch->path, in_files);
}
