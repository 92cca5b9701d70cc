#include "engine/meta/bare/bare_search.h"

#include <ctype.h>

#include "engine/base/advice.h"
#include "engine/meta/paths/path_advice.h"

static pm_slice unescape(pm_arena *arena, const char *text, size_t size) {
  uint8_t *to = PM_NEW(arena, uint8_t, size + 1);
  size_t length = 0;
  for (size_t i = 0; to != NULL && i < size; i++) {
    if (text[i] == '%' && size - i >= 3 && isxdigit((uint8_t)text[i + 1]) &&
        isxdigit((uint8_t)text[i + 2])) {
      to[length++] = (uint8_t)strtol((char[]){text[i + 1], text[i + 2], 0}, NULL, 16);
      i += 2;
    } else {
      to[length++] = (uint8_t)text[i];
    }
  }
  return (pm_slice){to, length};
}

static paimon_status advise(const pm_bare_search *s, const char *folder, paimon_error *err) {
  const size_t size = strlen(folder);
  if (size > 3 && strcmp(folder + size - 3, ".db") == 0) {
    return pm_fail(err, PAIMON_NOT_FOUND,
                   "'%s' is a warehouse, not a table: name a table such as '%s/%s/<table>', or %s",
                   s->root, s->root, folder, pm_advice()->open_catalog);
  }
  if (strncmp(folder, "bucket-", 7) == 0 || strcmp(folder, "manifest") == 0) {
    return pm_fail(err, PAIMON_NOT_FOUND,
                   "'%s' holds parts of a Paimon table but no schema: name the table's own "
                   "directory, the one with schema/ and snapshot/",
                   s->root);
  }
  return pm_fail(err, PAIMON_NOT_FOUND,
                 "'%s' is not a table: it has no schema/, and its folder '%s' is not key=value. If "
                 "it is a database, name one of the tables in it",
                 s->root, folder);
}

/* Hadoop's file systems for S3 mark each folder with an object named NAME_$folder$. */
static bool is_skipped(const char *name) {
  static const char marker[] = "_$folder$";
  const size_t size = strlen(name);
  return name[0] == '.' || (name[0] == '_' && strchr(name, '=') == NULL) ||
         (size >= sizeof marker - 1 && strcmp(name + size - (sizeof marker - 1), marker) == 0);
}

static paimon_status add_file(pm_bare_search *s, const pm_bare_file *file, paimon_error *err) {
  return pm_buffer_push(&s->files, file, sizeof *file, err);
}

static paimon_status nothing_at(const char *path, paimon_error *err) {
  return pm_fail(err, PAIMON_NOT_FOUND, "there is no table or file at '%s'", path);
}

/* Adds the file unless it is empty. An empty one is still being written, or marks a folder. */
static paimon_status visit_file(pm_bare_search *s, const char *path,
                                const pm_directory_entry *entry, const pm_folders *above,
                                paimon_error *err) {
  pm_path_info info = {.kind = PM_PATH_FILE, .size = entry->size};
  if (entry->version == NULL) {
    PM_TRY(s->fs->stat(&info, s->fs, path, err));
  }
  if (info.kind != PM_PATH_FILE) {
    return nothing_at(path, err);
  }
  const pm_bare_file file = {path, (int64_t)info.size, entry->version, *above, 0};
  return info.size == 0 ? PAIMON_OK : add_file(s, &file, err);
}

static paimon_status visit_folder(pm_bare_search *s, const char *path, const pm_folders *above,
                                  paimon_error *err);

static paimon_status visit_entry(pm_bare_search *s, const char *folder,
                                 const pm_directory_entry *entry, pm_folders above,
                                 paimon_error *err) {
  const char *path = pm_arena_format(s->arena, "%s/%s", folder, entry->name);
  PM_ALLOCATED(path);
  if (!entry->is_directory) {
    return visit_file(s, path, entry, &above, err);
  }
  if (s->has_schema && above.depth == 0 && strcmp(entry->name, "schema") == 0) {
    return PAIMON_OK;
  }
  const char *equals = strchr(entry->name, '=');
  if (equals == NULL || above.depth == PM_MOST_FOLDER_KEYS) {
    return s->has_schema ? pm_invalid(err, "the folder '%s' is not a partition", path)
                         : advise(s, entry->name, err);
  }
  const pm_slice key = unescape(s->arena, entry->name, (size_t)(equals - entry->name));
  above.keys[above.depth] = (const char *)key.data;
  above.values[above.depth] = unescape(s->arena, equals + 1, strlen(equals + 1));
  PM_ALLOCATED(key.data);
  PM_ALLOCATED(above.values[above.depth++].data);
  return visit_folder(s, path, &above, err);
}

static paimon_status visit_folder(pm_bare_search *s, const char *path, const pm_folders *above,
                                  paimon_error *err) {
  pm_listing listing;
  PM_TRY(s->fs->list(&listing, s->fs, s->arena, path, err));
  PM_TRY(pm_path_refuse_other_table(s->fs, path, &listing, err));
  for (size_t i = 0; i < listing.count; i++) {
    if (!is_skipped(listing.entries[i].name)) {
      PM_TRY(visit_entry(s, path, &listing.entries[i], *above, err));
    }
  }
  return PAIMON_OK;
}

paimon_status pm_bare_search_run(pm_bare_search *s, paimon_error *err) {
  pm_path_info info;
  PM_TRY(s->fs->stat(&info, s->fs, s->root, err));
  if (info.kind == PM_PATH_ABSENT) {
    return s->has_schema ? PAIMON_OK : nothing_at(s->root, err);
  }
  /* In an object store, an empty object at `root` may only be the marker of a folder. */
  if (info.kind == PM_PATH_FILE && (info.size > 0 || !s->fs->remote)) {
    return add_file(s, &(pm_bare_file){.path = s->root, .size = (int64_t)info.size}, err);
  }
  PM_TRY(pm_path_refuse_part_of_other_table(s->fs, s->root, err));
  return visit_folder(s, s->root, &(pm_folders){0}, err);
}
