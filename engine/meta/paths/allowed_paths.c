#include "engine/meta/paths/allowed_paths.h"

#include <stdio.h>

#include "engine/base/advice.h"
#include "engine/base/os/system.h"
#include "engine/io/local.h"

/* ---- Comparing names ---- */

/* Whether the relative path `rest` never climbs above the folder where it starts. */
static bool stays_below(const char *rest) {
  for (size_t depth = 0; *rest != 0;) {
    const size_t size = strcspn(rest, "/");
    if (size == 2 && rest[0] == '.' && rest[1] == '.') {
      if (depth-- == 0) {
        return false;
      }
    } else if (size > 1 || (size == 1 && rest[0] != '.')) {
      depth++;
    }
    rest += size + (rest[size] == '/');
  }
  return true;
}

/* Whether `path` is `folder` or lies in it, going by their text. Only whole names match. */
static bool lies_in(const char *path, pm_slice folder) {
  while (folder.size > 0 && folder.data[folder.size - 1] == '/') {
    folder.size--;
  }
  return strncmp(path, (const char *)folder.data, folder.size) == 0 &&
         (path[folder.size] == '/' || path[folder.size] == 0) && stays_below(path + folder.size);
}

/* Like lies_in, for URLs. The schemes s3://, s3a:// and s3n:// name the same bucket. */
static bool url_lies_in(const char *url, pm_slice folder) {
  const char *start = (const char *)folder.data;
  if (pm_schemes_are_aliases(url, start)) {
    const size_t scheme_size = strcspn(start, ":");
    return lies_in(strchr(url, ':'),
                   (pm_slice){folder.data + scheme_size, folder.size - scheme_size});
  }
  return lies_in(url, folder);
}

/* Returns the W of a table at W/NAME.db/TABLE, or an empty slice if the path has another form. */
static pm_slice warehouse_of(pm_slice table, bool is_local) {
  const char *path = (const char *)table.data;
  /* An object store's bucket is not a database, even if its name ends in ".db". */
  const char *start = is_local ? path : strstr(path, "://") + strlen("://");
  const char *slash = pm_memrchr(start, '/', table.size - (size_t)(start - path));
  if (slash == NULL || slash - start < 3 || memcmp(slash - 3, ".db", 3) != 0 ||
      strspn(slash + 1, ".") >= table.size - (size_t)(slash + 1 - path)) {
    return (pm_slice){0};
  }
  const char *end = pm_memrchr(start, '/', (size_t)(slash - start));
  return end != NULL ? (pm_slice){table.data, (size_t)(end - path)}
         : is_local  ? pm_slice_of(".")
                     : (pm_slice){0};
}

/* ---- Following links ---- */

/* Resolves the symbolic links in `path`, and writes the absolute result into `out`, which has
 * PM_PATH_MAX bytes. The last components need not exist: the file may be about to be created, and a
 * refusal should not reveal whether it exists. */
static paimon_status follow_links(char *out, pm_slice path, paimon_error *err) {
  char known[PM_PATH_MAX];
  if (path.size >= sizeof known) {
    return pm_invalid(err, "the path '%.200s...' is too long", (const char *)path.data);
  }
  memcpy(known, path.data, path.size);
  size_t size = path.size;
  for (;;) {
    known[size] = 0;
    bool unreachable;
    const char *start = path.data[0] == '/' ? "/" : ".";
    const paimon_status status = pm_os_resolve(out, &unreachable, size > 0 ? known : start, err);
    if (status == PAIMON_OK) {
      break;
    }
    const char *slash = strrchr(known, '/');
    const bool climbs = strcmp(slash != NULL ? slash + 1 : known, "..") == 0;
    if (size == 0 || climbs || !unreachable) {
      return status;
    }
    size = slash != NULL ? (size_t)(slash - known) : 0;
  }
  size += size < path.size && path.data[size] == '/';
  const size_t used = strcmp(out, "/") == 0 ? 0 : strlen(out);
  if (size < path.size &&
      (size_t)snprintf(out + used, PM_PATH_MAX - used, "/%.*s", (int)(path.size - size),
                       (const char *)path.data + size) >= PM_PATH_MAX - used) {
    return pm_invalid(err, "the path '%.200s...' is too long", out);
  }
  return PAIMON_OK;
}

/* ---- The folders that a table may use ---- */

typedef struct search {
  const char *path;
  bool is_local;
  /* If true, `path` has been resolved, and each folder is resolved before it is compared. */
  bool follows_links;
  bool found;
} search;

/* Sets `s->found` if the path lies in `folder`. The root directory counts only if `may_be_root`,
 * which is for folders that the user has named. */
static paimon_status look_in(search *s, pm_slice folder, bool may_be_root, paimon_error *err) {
  if (s->found || folder.size == 0) {
    return PAIMON_OK;
  }
  char real[PM_PATH_MAX];
  if (s->follows_links) {
    PM_TRY(follow_links(real, folder, err));
    folder = pm_slice_of(real);
  }
  /* In an unresolved path, a name made only of dots and slashes may also stand for the root. */
  const bool is_root = strspn((const char *)folder.data, "/.") >= folder.size;
  s->found = (may_be_root || !is_root) && (s->is_local ? lies_in : url_lies_in)(s->path, folder);
  return PAIMON_OK;
}

static paimon_status look_in_allowed(search *s, pm_storage *storage, paimon_error *err) {
  pm_storage_settings *settings = pm_storage_settings_of(storage);
  paimon_status status = PAIMON_OK;
  for (size_t i = 0; status == PAIMON_OK && i < settings->allowed_paths.count; i++) {
    const char *prefix = settings->allowed_paths.items[i];
    const char *local = pm_local_path_of(prefix);
    if ((local != NULL) == s->is_local) {
      status = look_in(s, pm_slice_of(local != NULL ? local : prefix), true, err);
    }
  }
  pm_release(settings);
  return status;
}

static paimon_status look_everywhere(search *s, const pm_branch *branch, paimon_error *err) {
  const pm_slice table = pm_branch_table_path(branch);
  if (pm_fs_is_local(branch->fs) == s->is_local) {
    PM_TRY(look_in(s, table, true, err));
    if (!s->found && branch->context->catalog_table == NULL) {
      PM_TRY(look_in(s, warehouse_of(table, s->is_local), false, err));
    }
  }
  return s->found ? PAIMON_OK : look_in_allowed(s, branch->context->storage, err);
}

static paimon_status refuse(const char *path, const char *real, paimon_error *err) {
  enum { SHOWN = 240 };
  const char *slash = strrchr(real, '/');
  pm_slice folder = pm_slice_of(real);
  folder.size = slash != NULL && slash != real ? (size_t)(slash - real) : folder.size;
  /* The message suggests a setting that the user may paste. The path comes from untrusted metadata,
   * so leave it out if it could close the quotes or add a second folder. */
  if (folder.size > SHOWN || strcspn(real, "',") < folder.size) {
    folder = pm_slice_of("FOLDER");
  }
  char shown[SHOWN + 1];
  (void)snprintf(shown, sizeof shown, "%.*s", (int)folder.size, (const char *)folder.data);
  const bool same = strcmp(path, real) == 0;
  return pm_invalid(err,
                    "'%.*s'%s%.*s%s lies outside the table's warehouse; if you trust the table, "
                    "allow that folder with %s",
                    SHOWN, path, same ? "" : " leads to '", SHOWN, same ? "" : real,
                    same ? "" : "', which", pm_phrase_with(pm_advice()->allow_folder, shown).text);
}

paimon_status pm_allowed_check(const pm_branch *branch, const pm_fs *fs, const char *path,
                               paimon_error *err) {
  char real[PM_PATH_MAX];
  search s = {.path = path, .is_local = pm_fs_is_local(fs)};
  if (s.is_local) {
    PM_TRY(follow_links(real, pm_slice_of(path), err));
    s.path = real;
    s.follows_links = true;
  }
  PM_TRY(look_everywhere(&s, branch, err));
  return s.found ? PAIMON_OK : refuse(path, s.path, err);
}

paimon_status pm_allowed_open(pm_file **out, const pm_branch *branch, const pm_fs *fs,
                              const char *path, paimon_error *err) {
  *out = NULL;
  /* Resolving links takes a system call for each component. Most paths have no links, so first
   * compare the text, and open the file in a way that fails on any link. */
  if (pm_fs_is_local(fs)) {
    search s = {.path = path, .is_local = true};
    PM_TRY(look_everywhere(&s, branch, err));
    const paimon_status status =
        s.found ? pm_local_open_without_links(out, path, err) : PAIMON_UNSUPPORTED;
    if (status != PAIMON_UNSUPPORTED) {
      return status;
    }
  }
  PM_TRY(pm_allowed_check(branch, fs, path, err));
  return fs->open(out, fs, path, err);
}

paimon_status pm_allowed_read_all(pm_buffer *out, const pm_branch *branch, const char *path,
                                  paimon_error *err) {
  pm_file *file;
  PM_TRY(pm_allowed_open(&file, branch, branch->fs, path, err));
  const paimon_status status = pm_file_read_all(out, file, err);
  pm_release(file);
  return status;
}
