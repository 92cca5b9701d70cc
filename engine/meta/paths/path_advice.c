#include "engine/meta/paths/path_advice.h"

#include "engine/base/advice.h"
#include "engine/base/os/system.h"
#include "engine/base/spelling.h"

/* A walk up a path. The current directory is the first `size` bytes of `path`. */
typedef struct climb {
  const pm_fs *fs;
  const char *path;
  size_t size;
  pm_slice step; /* The component of `path` that follows the current directory. */
  pm_arena arena;
} climb;

/* Moves to the parent directory. Returns false at the top, and at a "..", beyond which the text
 * does not show the parent. */
static bool go_up(climb *c) {
  const char *slash = pm_memrchr(c->path, '/', c->size);
  if (slash == NULL) {
    return false;
  }
  c->step = (pm_slice){(const uint8_t *)slash + 1, (size_t)(c->path + c->size - slash - 1)};
  c->size = (size_t)(slash - c->path);
  return !pm_slice_is(c->step, "..");
}

/* Ignores a failure to examine a parent folder, which the user may have no permission to read. */
static paimon_status unless_out_of_reach(paimon_status status) {
  return status == PAIMON_NO_MEMORY || status == PAIMON_INTERRUPTED ? status : PAIMON_OK;
}

static paimon_status look(pm_path_kind *out, climb *c, const char *below, paimon_error *err) {
  const char *path = pm_arena_format(&c->arena, "%.*s/%s", (int)c->size, c->path, below);
  PM_ALLOCATED(path);
  pm_path_info info;
  const paimon_status status = c->fs->stat(&info, c->fs, path, err);
  *out = status == PAIMON_OK ? info.kind : PM_PATH_ABSENT;
  return unless_out_of_reach(status);
}

static paimon_status refuse_part_of_table(climb *c, paimon_error *err) {
  while (go_up(c)) {
    pm_path_kind schema;
    pm_path_kind snapshots;
    PM_TRY(look(&schema, c, "schema/schema-0", err));
    PM_TRY(look(&snapshots, c, "snapshot", err));
    if (schema == PM_PATH_FILE && snapshots == PM_PATH_DIRECTORY) {
      return pm_fail(err, PAIMON_NOT_FOUND,
                     "'%s' is a part of the Paimon table '%.*s': name that, and choose %s", c->path,
                     (int)c->size, c->path, pm_advice()->partition_and_history_options);
    }
  }
  return PAIMON_OK;
}

/* Returns the name in `listing` that `typed` misspells, or that is `typed` plus ".db", or NULL. */
static const char *nearest_entry(const pm_listing *listing, pm_slice typed) {
  const char *nearest = NULL;
  size_t fewest = SIZE_MAX;
  for (size_t i = 0; i < listing->count; i++) {
    const pm_slice name = pm_slice_of(listing->entries[i].name);
    const bool is_database = name.size == typed.size + 3 &&
                             memcmp(name.data, typed.data, typed.size) == 0 &&
                             strcmp(listing->entries[i].name + typed.size, ".db") == 0;
    const size_t edits = is_database ? 0 : pm_edits_between(name, typed);
    if (edits < fewest && pm_is_slip(edits, typed) && !pm_slice_equal(name, typed)) {
      fewest = edits;
      nearest = listing->entries[i].name;
    }
  }
  return nearest;
}

static paimon_status explain_absence(climb *c, paimon_error *err) {
  pm_path_kind kind = PM_PATH_ABSENT;
  while (kind == PM_PATH_ABSENT && go_up(c)) {
    PM_TRY(look(&kind, c, "", err));
  }
  const char *folder = pm_arena_format(&c->arena, "%.*s/", (int)c->size, c->path);
  PM_ALLOCATED(folder);
  pm_listing listing;
  const bool listed = kind == PM_PATH_DIRECTORY &&
                      c->fs->list(&listing, c->fs, &c->arena, folder, err) == PAIMON_OK;
  const char *nearest = listed ? nearest_entry(&listing, c->step) : NULL;
  if (nearest != NULL) {
    return pm_fail(err, PAIMON_NOT_FOUND,
                   "there is no table or file at '%s'; did you mean '%s%s%s'?", c->path, folder,
                   nearest, (const char *)c->step.data + c->step.size);
  }
  return pm_fail(err, PAIMON_NOT_FOUND, "there is no table or file at '%s'%s", c->path,
                 strpbrk(c->path + c->size, "*$") != NULL
                     ? "; patterns and variables are not expanded, so name a directory"
                     : "");
}

paimon_status pm_path_check_bare(const pm_fs *fs, const char *path, paimon_error *err) {
  pm_path_info info;
  PM_TRY(fs->stat(&info, fs, path, err));
  climb c = {.fs = fs, .path = path, .size = strlen(path)};
  const paimon_status status = info.kind == PM_PATH_ABSENT      ? explain_absence(&c, err)
                               : info.kind == PM_PATH_DIRECTORY ? refuse_part_of_table(&c, err)
                                                                : PAIMON_OK;
  pm_arena_release(&c.arena);
  return status;
}

/* ---- Tables of other formats ---- */

/* The folders that hold the logs of other table formats. Iceberg's has the common name "metadata",
 * so refuse_iceberg examines its content. */
static const struct {
  const char *name;
  const char *format;
} logs[] = {{"_delta_log", "Delta Lake"}, {".hoodie", "Hudi"}};

static paimon_status refuse_other(const climb *c, const char *format, paimon_error *err) {
  const char *why = "its files include rows that were deleted, replaced or never committed";
  return c->path[c->size] == 0
             ? pm_unsupported(err, "'%s' is a table of %s, which is not supported: %s", c->path,
                              format, why)
             : pm_unsupported(err,
                              "'%s' is a part of the %s table '%.*s', which is not supported: %s",
                              c->path, format, (int)c->size, c->path, why);
}

static paimon_status refuse_iceberg(climb *c, paimon_error *err) {
  const char *path = pm_arena_format(&c->arena, "%.*s/metadata", (int)c->size, c->path);
  PM_ALLOCATED(path);
  pm_listing listing;
  const paimon_status status = c->fs->list(&listing, c->fs, &c->arena, path, err);
  for (size_t i = 0; status == PAIMON_OK && i < listing.count; i++) {
    if (strstr(listing.entries[i].name, ".metadata.json") != NULL) {
      return refuse_other(c, "Iceberg", err);
    }
  }
  return unless_out_of_reach(status);
}

static paimon_status refuse_by_entry(climb *c, const pm_directory_entry *entry, paimon_error *err) {
  static const char hudi_partition[] = ".hoodie_partition_metadata";
  if (strncmp(entry->name, hudi_partition, sizeof hudi_partition - 1) == 0) {
    return refuse_other(c, "Hudi", err);
  }
  for (size_t i = 0; i < PM_COUNT(logs); i++) {
    if (strcmp(entry->name, logs[i].name) == 0) {
      return refuse_other(c, logs[i].format, err);
    }
  }
  return entry->is_directory && strcmp(entry->name, "metadata") == 0 ? refuse_iceberg(c, err)
                                                                     : PAIMON_OK;
}

paimon_status pm_path_refuse_other_table(const pm_fs *fs, const char *path,
                                         const pm_listing *listing, paimon_error *err) {
  climb c = {.fs = fs, .path = path, .size = strlen(path)};
  paimon_status status = PAIMON_OK;
  for (size_t i = 0; status == PAIMON_OK && i < listing->count; i++) {
    status = refuse_by_entry(&c, &listing->entries[i], err);
  }
  pm_arena_release(&c.arena);
  return status;
}

static paimon_status refuse_by_log(climb *c, paimon_error *err) {
  for (size_t i = 0; i < PM_COUNT(logs); i++) {
    pm_path_kind kind;
    PM_TRY(look(&kind, c, logs[i].name, err));
    if (kind != PM_PATH_ABSENT) {
      return refuse_other(c, logs[i].format, err);
    }
  }
  return PAIMON_OK;
}

paimon_status pm_path_refuse_part_of_other_table(const pm_fs *fs, const char *path,
                                                 paimon_error *err) {
  climb c = {.fs = fs, .path = path, .size = strlen(path)};
  const char *scheme_end = strstr(path, "://");
  const size_t top = scheme_end == NULL ? 0 : (size_t)(scheme_end - path) + 3;
  paimon_status status = PAIMON_OK;
  /* On a remote file system each check is a request, so we go up only through partition folders. */
  for (bool may_be_part = true; go_up(&c) && c.size >= top;) {
    may_be_part = may_be_part && (!fs->remote || memchr(c.step.data, '=', c.step.size) != NULL);
    if (may_be_part) {
      PM_STEP(refuse_by_log(&c, err));
    }
    if (pm_slice_is(c.step, "data")) {
      PM_STEP(refuse_iceberg(&c, err));
    }
  }

done:
  pm_arena_release(&c.arena);
  return status;
}
